// The kinds of bug that the software device reports: the one table behind `check`'s help, its
// --ignore and the rules of a SARIF file.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *id;      // a Defect's `kind`
    const char *meaning; // a phrase with a lower-case start
    bool is_note;
} DefectKindInfo;

// The kinds in turn, and then NULL.
const DefectKindInfo *defect_kind_at(size_t index);
