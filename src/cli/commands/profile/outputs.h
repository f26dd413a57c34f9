// Where a profiling run's files go.
#pragma once

#include "cli/commands/profile/options.h"

// Before the run: false if the guard refuses a file that is asked for. Call it again once more of
// the run's inputs are known.
bool destinations_check(const Options *options, Error *error);

// Whether a writer takes standard output.
bool destinations_use_stdout(const Options *options);

bool destination_write(const Output *output, const Report *report, uint32_t pid, Error *error);

// Saves the profile for -o: with %p, a file for each process.
bool destination_save(const Options *options, const Profile *profile, uint32_t pid, Error *error);
