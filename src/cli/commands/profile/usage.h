// The --help of a profiling run, which is also that of warpsight as a whole.
#pragma once

#include "cli/option_parser.h"

void usage_print(const Option *options, bool nvprof);
