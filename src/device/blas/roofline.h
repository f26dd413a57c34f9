// How long a cuBLAS call takes on the modelled card. docs/libraries.md states the formula.
#pragma once

#include "device/blas/operands.h"
#include "device/watch/kernel_cost.h"

// Frees the traffic, and tells the model of L2 of it.
KernelTime blas_roofline(const BlasWork *work, int device, BlasTraffic *traffic);
