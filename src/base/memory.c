// Allocation that cannot fail.
#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void *abort_if_out_of_memory(void *block) {
    if (block) return block;
    fputs("warpsight: out of memory\n", stderr);
    abort();
}

void *xmalloc(size_t size) { return abort_if_out_of_memory(malloc(size ? size : 1)); }

void *xcalloc(size_t count, size_t size) {
    return abort_if_out_of_memory(calloc(count ? count : 1, size));
}

void *xrealloc(void *block, size_t size) {
    return abort_if_out_of_memory(realloc(block, size ? size : 1));
}

char *xstrdup(const char *text) { return abort_if_out_of_memory(strdup(text)); }

char *xvasprintf(const char *format, va_list arguments) {
    char *text;
    int length = vasprintf(&text, format, arguments);
    return abort_if_out_of_memory(length < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}
