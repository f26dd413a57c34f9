// Formats a Phrase.
#include "base/phrase.h"

#include <stdarg.h>
#include <stdio.h>

Phrase phrase_printf(const char *format, ...) {
    Phrase made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}
