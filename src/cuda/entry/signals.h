// Signals that end the program: says what it was doing, saves the records, and lets it end.
#pragma once

#include <stdbool.h>

void signals_install(void);

// The program has called exit. If its own handler of Ctrl-C did that, this stops the kernels and
// returns true.
bool signals_before_exit(void);
