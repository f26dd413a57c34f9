// What the kernel says of the machine, in /sys, /proc and /dev. $WARPSIGHT_SYSROOT names a folder
// that holds copies of those to read instead. Each function takes its path as a printf format.
#pragma once

#include "base/error.h"
#include "base/unknown.h"

typedef struct {
    char text[4096];
} SystemText;

// The start of a file, without the white space at its end; empty if it cannot be read.
SystemText system_read(const char *format, ...) PRINTF_LIKE(1);
// A file that holds one number, decimal or 0x...; unknown if it does not.
long system_number(const char *format, ...) PRINTF_LIKE(1);
// A path with its links resolved; empty if it does not exist.
SystemText system_resolve(const char *format, ...) PRINTF_LIKE(1);
// `mode` is as for access(), which sets errno.
bool system_access(int mode, const char *format, ...) PRINTF_LIKE(2);

// A vector of the last components of the paths that match a glob, in version order.
char **system_list(const char *format, ...) PRINTF_LIKE(1);
void system_list_free(char **names);

// In text of "Name: value" lines, the value for a name; empty if there is none.
SystemText system_field(const char *text, const char *name);

bool system_is_wsl(void);
bool system_is_container(void);
