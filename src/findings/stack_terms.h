// Puts advice that was written for CUDA C into the terms of a Python stack.
#pragma once

#include "profile/scripts.h"

// `subject` is the id of the rule or of the kind of defect whose fix this is, or NULL for other
// text. Gives `text` itself where nothing changes.
const char *stack_terms_apply(Arena *arena, Stack stack, const char *subject, const char *text);
