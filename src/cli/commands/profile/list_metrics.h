// --query-metrics and --query-events.
#pragma once

#include "cli/commands/profile/options.h"

// Lists, on standard output, what each device of the back end can give.
Fault list_metrics(const Options *options, Backend backend, Error *error);
