// The lists in a --help, on standard output. packaging/interface.py reads them.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "cli/option_parser.h"

// A term in a column of that width, and its text beside it, or below if the term is too long.
void help_print_entry(const char *term, int term_width, const char *text);

// Those that have a `help`, under their sections.
void help_print_options(const Option *options, int term_width);
// One in which they all fit.
int help_term_width(const Option *options);
