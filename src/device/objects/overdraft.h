// Device memory that is granted on credit: the host cannot back all of it.
//
// If the program touches so much of it that the host is about to run out, the devices fail with
// cudaErrorMemoryAllocation, as after a fault, and the memory's contents are dropped.
#pragma once

#include "soft/memory.h"

// Until the allocation is freed.
void overdraft_watch(SoftAllocation *allocation);
