// The options of a profiling run, as a table for the parser and for --help.
#pragma once

#include "cli/option_parser.h"

// A vector of all options, those of the writers included, for the struct Options. The caller frees
// it.
Option *option_table(void);
