// The files of a profiling run: the writers' reports, the log and the saved profile.
#pragma once

#include "cli/commands/profile/options.h"

// As destinations_claim, for them all.
bool profile_outputs_claim(const Options *options, Error *error);

// For one of the options' `outputs`. `pid` is for %p.
const Writer *profile_output_writer(const Destination *output);
bool profile_output_write(const Destination *output, const Report *report, uint32_t pid,
                          Error *error);

// Saves the profile for -o: with %p, a file for each process.
bool profile_output_save(const Options *options, const Profile *profile, uint32_t pid,
                         Error *error);
