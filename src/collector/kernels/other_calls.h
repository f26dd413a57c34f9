// Tells which of the driver's calls cannot run a kernel of the driver's own.
#pragma once

#include <stdbool.h>

// By its name. A launch is one of them: it runs only the program's.
bool call_runs_no_hidden_kernel(const char *name);
