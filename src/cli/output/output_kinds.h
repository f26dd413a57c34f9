// Tells warpsight's own outputs from other files, by what they hold.
#pragma once

#include <stdbool.h>

// A kind of output is named by its writer ("json", "html"), by the command whose JSON it is
// ("check", "info"), or by one of these.
#define OUTPUT_LOG "log"
#define OUTPUT_PROFILE "profile"
#define OUTPUT_CHECK_SARIF "check sarif"

// Whether a file is output of that kind. No file is for a kind that is not known here, nor for
// OUTPUT_PROFILE: a profile holds a run that cannot be had again, and so only -f replaces it.
bool output_is_of_kind(const char *path, const char *kind);

// Whether a file is a report that warpsight wrote, from which no profile can be read.
bool output_is_report(const char *path);
