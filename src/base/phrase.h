// Parts of a sentence, returned by value.
#pragma once

#include "base/error.h"

typedef struct {
    char text[400];
} Phrase;

// What does not fit is cut off.
Phrase phrase_printf(const char *format, ...) PRINTF_LIKE(1);
