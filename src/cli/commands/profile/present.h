// From a finished profile to all that the user asked to see of it.
#pragma once

#include "cli/commands/profile/log.h"
#include "runner/outcome.h"

// Whether anything asked for needs more of a run than its totals.
bool present_needs_records(const Options *options);

// Prints the tables and findings, writes the files, and gives the verdict of --fail-on. `outcome`
// is NULL for a saved profile. A fault in one output does not keep the others from being made.
Fault present_profile(const Options *options, const Profile *profile, const Outcome *outcome,
                      Log *log, Error *error);

// The same, for a caller that makes its own report.
Fault present_report(const Options *options, const Report *report, const Outcome *outcome, Log *log,
                     Error *error);

// The notices of a saved profile, other than the notes that follow its tables.
void present_notices(const Options *options, const Profile *profile);
