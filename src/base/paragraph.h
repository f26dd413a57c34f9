// Prose, wrapped at spaces. A word is never cut, so that paths and flags can be copied.
#pragma once

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    int indent;          // of each line after the first
    int width;           // 0 keeps it all on one line
    bool whole_commands; // a command in backquotes counts as one word
} Wrapping;

// Prints text with the cursor at `column`, where its first word stays. Returns the column reached.
int paragraph_flow(FILE *stream, const char *text, int column, Wrapping wrapping);

// Prints `lead` and then `text`, whose further lines are indented as far as `lead` is long, and a
// newline.
void paragraph_print(FILE *stream, const char *lead, const char *text, int width);
