// A profile's findings, as they are on this machine.
#pragma once

#include "findings/findings.h"

// They are priced with what `warpsight bench` has measured of the card. Each one's `example` is a
// path that opens from the current folder, or NULL if the examples are not installed.
Findings local_findings_of(const Profile *profile, const Metrics *metrics, RuleSet named);
