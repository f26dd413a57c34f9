// --query-metrics and --query-events.
#pragma once

#include "cli/commands/profile/options.h"

// Lists, on standard output, what each device of the chosen back end can give.
Fault list_metrics(const Options *options, Error *error);
