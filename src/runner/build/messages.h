// What nvcc said, for the user: each warning once, and the remedy for an error that is known.
#pragma once

#include "base/error.h"
#include "binary/vendor.h"

// nvcc compiles a file for the host and for each GPU, and warns each time. The caller frees the
// text.
char *build_messages_without_repeats(const char *messages);

// Whether a line matches that extended regular expression.
bool build_messages_show(const char *messages, const char *sign);
#define SIGN_OF_HOPPER_ONLY \
    "'(wgmma|setmaxnreg|tensormap\\.replace)[^']*' not supported on|not_supported_before_SM_90a"

// The library of the next function that the linker lacked, after which it leaves the text; or NULL.
const VendorLibrary *build_messages_next_library(const char **messages);

// Says that the build failed, and what to change where that is known. Returns false.
bool build_messages_explain(const char *messages, const char *source, Error *error);
