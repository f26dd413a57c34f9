// The call on whose behalf the device acts. An entry point hands it in, as it does the context and
// the stream: the device knows nothing else of the thread that calls it.
#pragma once

#include <stdint.h>

#include "device/status.h"
#include "record/record.h"

typedef struct {
    const char *name; // of the API's function; a constant
    uint32_t correlation, thread;
    enum cudaStreamCaptureMode capture_mode; // the thread's
    Time now;           // on the clock; the device moves it on by what the call would take
    Time polled;        // for how long the thread has asked in vain whether work has ended
    bool is_frameworks; // under `check`: a package such as CuPy calls, and not the user's own code
    // An autotuner tries a kernel out. The call and its launch take no time on the clock, and only
    // `check` records them.
    bool is_trial;
    // The device sets these.
    bool waited;     // for work of a device
    bool wants_site; // a defect may name this call later
} DeviceCaller;

static inline void caller_spend(DeviceCaller *caller, double ns) { caller->now += (Time)ns; }

static inline uint64_t address_of(const void *pointer) { return (uintptr_t)pointer; }
static inline void *pointer_to(uint64_t address) { return (void *)(uintptr_t)address; }
