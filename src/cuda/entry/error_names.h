// The names of errors, and the texts that programs print for them.
#pragma once

#include "cuda/entry/call.h"

EXPORT const char *cudaGetErrorName(cudaError_t error);
EXPORT const char *cudaGetErrorString(cudaError_t error);
