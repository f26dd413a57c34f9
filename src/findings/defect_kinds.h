// The kinds of bug that the software device reports: the one table behind `check`'s help, its
// --ignore and the rules of a SARIF file.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    const char *id;      // a Defect's `kind`
    const char *meaning; // a phrase with a lower-case start
    bool is_note;
} DefectKindInfo;

// The kinds in turn, and then NULL.
const DefectKindInfo *defect_kind_at(size_t index);
// NULL for one that only a later release knows.
const DefectKindInfo *defect_kind_named(const char *id);

// A bit for each index of defect_kind_at.
typedef uint64_t DefectKindSet;

bool defect_kinds_include(DefectKindSet set, const char *id);
// Adds a list with commas between. False if it is empty, or a word is no kind.
bool defect_kinds_add(DefectKindSet *set, const char *list, Error *error);
