// Chooses between the GPU and the software device.
#include "runner/backends.h"

#include "cli/console.h"
#include "machine/presence.h"

bool backend_choose(const Options *options, Backend *backend, Error *error) {
    const char *wanted = options->backend;
    *backend = BACKEND_SOFT;
    if (option_is(wanted, "soft")) return true;
    Error why;
    if (presence_check(&why) == GPU_USABLE) return *backend = BACKEND_GPU, true;
    if (option_is(wanted, "gpu"))
        return error_set(error, "There is no GPU to use: %s. See `warpsight doctor`.", why.message);
    // warpsight says the rest after its tables, where nvprof adds no line.
    console_status(0, "Using the software device: %s.%s", why.message,
                   options->style.nvprof ? " Timers show CPU time." : "");
    return true;
}
