// What the software device tells the user about itself.
#include "device/notice.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/vec.h"
#include "record/spool.h"

void notice_once(NoticeLevel level, const char *format, ...) {
    static struct {
        char *key;
        bool value;
    } * given;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!given) sh_new_strdup(given);
    if (shgeti(given, text) >= 0) return;
    shput(given, text, true);
    spool_notice(level, "%s", text);
}
