// Kernels of the collector's own, which no profile is to show.
#pragma once

#include "machine/cupti.h"

// How their symbols start.
#define OWN_KERNEL_PREFIX "warpsight_own_"

// In the current context, with which it goes. NULL if it cannot be loaded.
CUfunction own_kernel_load(const char *ptx, const char *symbol);
