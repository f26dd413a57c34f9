// The driver's description of a copy of rows and slices.
#pragma once

#include "cuda/common/copy.h"

Status driver_copy_volume(const CUDA_MEMCPY3D *copy, DeviceWork *work);
