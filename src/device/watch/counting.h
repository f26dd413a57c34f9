// Turns what the software device counted into records.
#pragma once

#include "device/objects/work.h"

// Whether this launch is within the sample of its kernel and shape. Each yes counts toward that.
bool counting_wants(const KernelWork *work);

// Writes the launch's sample, and adds its lines to the kernel's. Returns the sample's id.
uint32_t counting_add(const KernelWork *work, const WorkOrigin *origin, const SoftResult *result);

// Writes the lines that have been added since the last time.
void counting_flush(void);
