// nvprof's patterns in file names and labels: %p, %h, %q{VARIABLE}, %% and, in labels, %i.
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum { PATTERN_GOOD, PATTERN_MALFORMED, PATTERN_UNSET_VARIABLE } PatternFault;

PatternFault pattern_check(const char *pattern, bool is_label, Error *error);
// Whether it has a % with that letter.
bool pattern_has(const char *pattern, char letter);
// Whether it has a %q{} whose variable holds that number.
bool pattern_has_number(const char *pattern, int64_t number);
// For a pattern that is good. The caller frees the text.
char *pattern_expand(const char *pattern, uint32_t pid, uint32_t id);
