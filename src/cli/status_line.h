// A line on the terminal behind standard error, which the running program also writes to.
//
// The line takes the bottom row, and the terminal is told to scroll only the rows above it. The
// cursor stays where the program left it, so no output is overwritten, not even half a line.
#pragma once

#include <stdbool.h>

// Whether standard error is a terminal that can move its cursor.
bool status_line_is_possible(void);
// The columns that the line may take.
int status_line_columns(void);
// `text` is clean, and fits. Nothing is shown while another job is in the foreground.
void status_line_show(const char *text);
void status_line_erase(void);
