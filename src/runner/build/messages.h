// What nvcc said, for the user: each warning once, and the remedy for an error that is known.
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "record/record.h"

// nvcc compiles a file for the host and for each GPU, and warns each time.
void build_messages_print(const char *messages, FILE *stream);

// Says that the build failed, and what to change where that is known. Returns false.
bool build_messages_explain(const char *messages, const char *source, Backend backend,
                            Error *error);
