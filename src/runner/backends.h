// Chooses between the GPU and the software device.
#pragma once

#include "runner/backend.h"
#include "runner/listener.h"

// `wanted` is "gpu", "soft", or else "auto" or NULL. Where that leads to the software device, the
// listener hears why. NULL if the GPU is wanted and there is none.
const BackendOps *backend_choose(const char *wanted, const RunListener *listener, Error *error);
