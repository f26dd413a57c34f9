// Chooses between the GPU and the software device.
#include "runner/backends.h"

#include <string.h>

#include "machine/presence.h"

const BackendOps *backend_choose(const char *wanted, const RunListener *listener, Error *error) {
    if (wanted && strcmp(wanted, "soft") == 0) return &soft_backend;
    Error why;
    if (presence_check(&why) == GPU_USABLE) return &gpu_backend;
    if (wanted && strcmp(wanted, "gpu") == 0) {
        error_set(error, "There is no GPU to use: %s. See `warpsight doctor`.", why.message);
        return NULL;
    }
    listener_tell(listener, NEWS_NO_GPU, 0, "Using the software device: %s.", why.message);
    return &soft_backend;
}
