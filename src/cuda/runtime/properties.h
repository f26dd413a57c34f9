// What a device says of itself.
#pragma once

#include "cuda/entry/call.h"

// An attribute of the model, which is the same for every device.
int property(enum cudaDeviceAttr attribute);

// Writes the device's record.
void properties_record(int device);
