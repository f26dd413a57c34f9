// Lets the hooks in python/hooks time work as a benchmark would, and keep their own off the clock.
#include "cuda/entry/export.h"
#include "cuda/entry/process.h"
#include "cuda/entry/thread.h"
#include "device/platform.h"
#include "device/schedule/timeline.h"
#include "hooks/host_clock.h"

// See host_clock_set_apart.
EXPORT void warpsight_set_host_apart(bool apart) { host_clock_set_apart(apart); }

// See DeviceCaller.is_trial.
EXPORT void warpsight_set_trial(bool is_trial) { this_thread.caller.is_trial = is_trial; }

// Once all work so far has run, and with nothing on the clock: for how long the devices have been
// busy, in nanoseconds. L2 may then be emptied.
EXPORT int64_t warpsight_busy_ns(bool empties_l2) {
    Time busy = 0;
    if (!process_enter()) {
        queues_settle();
        busy = timeline_busy_time();
        if (empties_l2) kernel_cost_empty_l2(thread_context()->device);
    }
    process_leave();
    return busy;
}

// What a pair of events adds to the time of the work between them.
EXPORT double warpsight_event_pair_ns(void) {
    double ns = process_enter() ? 0 : host_costs()->event_pair_ns;
    process_leave();
    return ns;
}
