// The GPUs that the software device can pose as.
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "gpu/architecture.h"
#include "gpu/card.h"

// Each built-in one in turn, from the oldest, and then NULL.
const GpuModel *model_at(unsigned index);
// By id, in any case, or else by the path of a card file; NULL or "" gives the default. The error
// lists the ids. A model lasts as long as the process.
const GpuModel *model_find(const char *id, Error *error);
// Gives a model the constants that it lacks, from the H100's.
void model_complete(GpuModel *model);

// The cards that the software device poses as: these variables name their model and their number.
#define MODEL_VARIABLE "WARPSIGHT_SOFT_MODEL"
#define MODEL_COUNT_VARIABLE "WARPSIGHT_SOFT_DEVICES"
enum { MAX_DEVICES = 16 };
bool model_from_environment(const GpuModel **model, int *count, Error *error);
// Makes it the model of this process, and of those that it starts.
void model_choose(const GpuModel *model);

const Architecture *model_architecture(const GpuModel *model);
// As in a target's name: 90 for sm_90.
int model_sm_number(const GpuModel *model);
uint64_t model_memory_bytes(const GpuModel *model);
uint64_t model_memory_bytes_per_second(const GpuModel *model);

// What the card answers to cudaDeviceGetAttribute (a cudaDeviceAttr or CUdevice_attribute: their
// numbers are the same), which covers cudaDeviceProp but for its name, UUID and memory size. 0 for
// an attribute that is not listed, as for any feature that the card lacks.
int model_attribute(const GpuModel *model, int attribute);
