// What the program's tensor maps were made of. Their bytes are the card's secret, so the software
// device makes its own from that.
#pragma once

#include "record/capture.h"

// Before the program's first call.
void tensor_maps_start(void);
// A vector of the maps among a kernel's arguments.
CapturedTensorMap *tensor_maps_among(const uint8_t *arguments, size_t size);
