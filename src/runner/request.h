// What a caller wants of a run. Zeroed, it traces everything but call sites.
#pragma once

#include "base/text.h"
#include "findings/findings.h"
#include "gpu/model.h"
#include "runner/backend.h"

// What is run again for counters that need several passes.
typedef enum { REPLAY_KERNEL, REPLAY_NOTHING, REPLAY_APPLICATION } ReplayMode;

// Where a GPU's counts come from: its counters, captured launches on the software device, or those
// where the counters cannot be read.
typedef enum { COUNTERS_AUTO, COUNTERS_HARDWARE, COUNTERS_REPLAY } CounterSource;

typedef struct {
    const BackendOps *backend;
    // Vectors. The first word is a program, found as the shell would, or a .cu or .py file.
    const char *const *words;
    const char *const *nvcc_flags; // each may hold several
    // The software device poses as the first already. The program is run again for each other.
    const GpuModel *const *cards;

    double timeout;    // seconds from the start of CUDA; 0 for none
    bool only_child;   // its children are not recorded, and so not waited for
    bool real_clock;   // its timers stay real on the software device
    bool output_aside; // its standard output goes to standard error

    // What is recorded: see record/settings.h.
    bool paused, no_runtime_calls, no_driver_calls, no_gpu_work, no_managed, serial_kernels;
    bool sensors, latencies, call_sites, annotate_mpi;
    bool check; // look for bugs; a run without kernels then needs no explaining

    // What is counted, beside the profile's `requests`.
    const Text *insisted_on; // a vector of those requests' names that a chip must not lack silently
    ReplayMode replay;
    CounterSource counters;
    bool deep;           // get the counts and lines of the kernels that matter
    RuleSet gated_rules; // if there are any, every kernel matters
} RunRequest;

// Whether it would be given to the python3 on the PATH. A script that can run itself does.
bool runner_is_plain_script(const char *program);
// Whether a request's first word would be built before it is run.
static inline bool runner_is_source(const char *program) { return text_ends_with(program, ".cu"); }
