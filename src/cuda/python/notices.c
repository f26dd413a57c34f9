// Lets the hooks in python/hooks tell the user something, in the report.
#include "cuda/entry/export.h"
#include "cuda/entry/process.h"
#include "device/notice.h"

// An error makes the run fail.
EXPORT void warpsight_notice(bool is_error, const char *text) {
    process_enter_to_record();
    notice_once(is_error ? NOTICE_ERROR : NOTICE_WARNING, "%s", text);
    process_leave();
}
