// A graph for each executable one, kept in step with it. The driver does not show what an
// executable graph holds, and the program may have changed or destroyed the one that it was made
// from.
#pragma once

#include "machine/cupti.h"

// Before the program's first call.
void graph_copies_start(void);

// NULL if there is none: the driver could not clone it, or a change could not be followed. The
// program cannot change or destroy it during its launch.
CUgraph graph_copy_of(CUgraphExec exec);
// Whether it has been launched since it was made or changed. It then has.
bool graph_copy_was_launched(CUgraphExec exec);
