// The options of a profiling run, as a table for the parser and for --help.
#pragma once

#include "cli/option_parser.h"

// A vector of all options, those of the writers included, for the struct Options. The caller frees
// it. nvprof has no --schedule.
Option *option_table(bool nvprof);
