// Failures, each kept once however often it happens.
#include "device/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "device/notice.h"

enum { REASON_BYTES = 400 };

static Status intern_failure(StatusDetail detail) {
    static struct {
        char *key;
        Status value;
    } * failures;
    if (!failures) sh_new_arena(failures);
    char key[REASON_BYTES + 64];
    snprintf(key, sizeof key, "%d %d %p %s", detail.code, detail.is_our_lack, detail.fix,
             detail.reason ? detail.reason : "");
    Status status = shget(failures, key);
    if (status) return status;
    if (detail.reason) detail.reason = xstrdup(detail.reason);
    status = memcpy(xmalloc(sizeof detail), &detail, sizeof detail);
    shput(failures, key, status);
    return status;
}

Status status_with_code(cudaError_t code) { return intern_failure((StatusDetail){.code = code}); }

Status status_with_reason(cudaError_t code, const char *fix, const char *format, ...) {
    char reason[REASON_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return intern_failure((StatusDetail){.code = code, .reason = reason, .fix = fix});
}

Status status_recoded(Status status, cudaError_t code) {
    if (!status) return STATUS_OK;
    StatusDetail detail = *status;
    detail.code = code;
    return intern_failure(detail);
}

Status status_for_our_lack(cudaError_t code) {
    return intern_failure((StatusDetail){.code = code, .is_our_lack = true});
}

Status status_unsupported(const char *format, ...) {
    char what[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    notice_once(NOTICE_ERROR,
                "The software device does not support %s, so the call returned "
                "cudaErrorNotSupported. Run this program on a GPU.",
                what);
    return status_for_our_lack(cudaErrorNotSupported);
}
