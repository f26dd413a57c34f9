// What warpsight adds to nvcc's command because the source needs it: removed names, separate
// compilation, Hopper's own instructions, the driver and NVIDIA's libraries.
#pragma once

#include "runner/build/removed_names.h"

typedef struct {
    BuildCommand *command;
    const BackendOps *backend;
    RemovedNames names;
    const char *libraries; // the names of those that were added, each after a comma; or NULL
    bool relocatable, hopper, driver, driver_stub;
} BuildAmendments;

// Before any build: spares a failed one where the source's text shows its need.
void amend_for_source(BuildAmendments *amendments, const char *source);

// These two return whether they changed the command. No change is made twice.
bool amend_for_errors(BuildAmendments *amendments, const char *messages);
// After a build that left out, with no error, code that it could have had. `files` is a vector.
bool amend_for_files(BuildAmendments *amendments, const char *const *files);

// Sentences for the user, in the command's arena, or NULL.
const char *amendments_tell_names(const BuildAmendments *amendments, const char *source);
const char *amendments_tell_options(const BuildAmendments *amendments);
