// The launcher's own messages and its progress line, on standard error or in the --log-file.
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/progress.h"
#include "profile/profile.h"

// Under the name nvprof, messages take nvprof's form, and notes and progress are not shown.
void console_act_as_nvprof(void);
bool console_is_nvprof(void);
// NULL silences all but errors. With `repeat_errors`, warpsight's go to standard error as well.
void console_redirect(FILE *stream, bool repeat_errors);
FILE *console_stream(void);

// One line each. The text is cleaned of terminal escapes.
void console_note(const char *format, ...) PRINTF_LIKE(1);
void console_warning(const char *format, ...) PRINTF_LIKE(1);
// Returns `status`, so that a command can write `return console_error(EXIT_FAILURE, ...)`.
int console_error(int status, const char *format, ...) PRINTF_LIKE(2);

// A line in nvprof's form, "==PID== text"; with no pid, "======== text".
void console_status(uint32_t pid, const char *format, ...) PRINTF_LIKE(2);
void console_notice(const Profile *profile, const Notice *notice);

// Shows on a terminal, once work has taken half a second, until console_progress_end.
Progress *console_progress(void);
void console_progress_end(void);

// The columns of the terminal behind a stream (or $COLUMNS), or 0 if it is not one.
int console_width(FILE *stream);
// The same, but for text that is wrapped even in a pipe, and to 100 columns at most.
int console_prose_width(FILE *stream);
