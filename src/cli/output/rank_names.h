// File names that no two ranks of a job share.
#pragma once

#include <stdint.h>

// In a job of several ranks, the path with this process's rank before its extension. A pipe, a
// device and "-" stay as they are. The caller frees the path.
char *rank_path(const char *path);

// The same for the file that a pattern names for a process, unless the pattern itself tells the
// ranks apart.
char *rank_path_of_pattern(const char *pattern, uint32_t pid);
