// Does the work of a cuBLAS call.
#pragma once

#include "device/blas/operands.h"

// Gives up the lock meanwhile. Returns a vector, for the roofline.
BlasTraffic *blas_run(const BlasWork *work, const WorkOrigin *origin);
