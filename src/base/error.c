// Errors as values.
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void format_error_message(Error *error, const char *cause, const char *format,
                                 va_list arguments) {
    vsnprintf(error->message, sizeof error->message, format, arguments);
    size_t used = strlen(error->message);
    if (cause) snprintf(error->message + used, sizeof error->message - used, ": %s", cause);
}

bool error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_error_message(error, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool error_errno(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_error_message(error, strerror(errno), format, arguments);
    va_end(arguments);
    return false;
}

bool error_prefix(Error *error, const char *format, ...) {
    Error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    format_error_message(error, cause.message, format, arguments);
    va_end(arguments);
    return false;
}
