// The functions by which Numba synchronises a cooperative grid. libcudadevrt has no PTX for them.
#pragma once

#include "soft/soft.h"

// PTX that defines them weakly, if one of the sources names any. Otherwise its text is NULL.
SoftSource grid_group_source_for(const SoftSource *sources, size_t count);
