// The names of errors, and the texts that programs print for them.
#pragma once

#include <driver_types.h>

#include "cuda/entry/export.h"

EXPORT const char *cudaGetErrorName(cudaError_t error);
EXPORT const char *cudaGetErrorString(cudaError_t error);
