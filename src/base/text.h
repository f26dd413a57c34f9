// Strings.
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

// False for the later bytes of a character in UTF-8.
static inline bool text_starts_character(char byte) { return ((unsigned char)byte & 0xC0) != 0x80; }

// A copy that is safe to show: valid UTF-8, with control characters, changes of direction and stray
// bytes written as \xNN. Cleaning twice changes nothing. The caller frees it.
char *text_clean(const char *text, size_t length);

// Finds the nearest of the candidates offered to a misspelt word: `best` is NULL if none is near.
typedef struct {
    const char *word, *best;
    size_t distance;
} Suggestion;
void text_suggest(Suggestion *suggestion, const char *candidate);

// The C++ name behind a symbol, or a copy of the symbol if it is not mangled or its name is over
// 64 KiB. The caller frees it.
char *text_demangle(const char *symbol);
