// The process's side of the search for races: call sites, and the host's faults and system calls on
// guarded memory.
#pragma once

#include <stdbool.h>

// Under `check`, as the devices start. With `watches_host` false, no memory is guarded.
void host_races_start(bool watches_host);
