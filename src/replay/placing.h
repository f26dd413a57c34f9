// Gives a captured launch its memory on the software device, at the addresses that it had.
#pragma once

#include "record/capture.h"

// A context must be current.
bool place_captured_memory(const CapturedLaunch *launch);
