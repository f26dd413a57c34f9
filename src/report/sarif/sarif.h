// Writes results as a SARIF 2.1.0 log, the form that code scanning takes; docs/ci.md describes it.
#pragma once

#include <stdio.h>

#include "profile/profile.h"

typedef struct {
    const char *file; // NULL or "" if it is not known
    uint32_t line;
} SarifPlace;

typedef struct {
    const char *rule, *meaning; // the meaning is a phrase with a lower-case start
    const char *level;          // "error", "warning" or "note"
    const char *message;        // whole sentences
    Text kernel;
    SarifPlace place, other;
    int64_t count; // of occurrences, or 0
} SarifResult;

typedef struct {
    const Profile *profile;
    const char *tool;
    const char *subject; // the file at which a result with no place is shown
    const char *gap;     // why the run is incomplete, or NULL
    // Vectors.
    SarifResult *results;
    const char **remarks; // sentences about the run
    Arena arena;          // for their strings
} SarifLog;

// Adds a result for each of the profile's defects, and then for each of its notes.
void sarif_add_defects(SarifLog *log);
// Also frees the log.
void sarif_write(SarifLog *log, FILE *stream);
