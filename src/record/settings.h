// What the launcher tells a back end, through the program's environment. A switch is on when set.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SETTING_SPOOL "WARPSIGHT_SPOOL"
// Unless children are followed: the launcher's pid. Only its direct child records.
#define SETTING_ONLY_CHILD_OF "WARPSIGHT_ONLY_CHILD_OF"
// Switches. PAUSED: record nothing until cudaProfilerStart.
#define SETTING_PAUSED "WARPSIGHT_PAUSED"
#define SETTING_NO_RUNTIME_CALLS "WARPSIGHT_NO_RUNTIME_CALLS"
#define SETTING_NO_DRIVER_CALLS "WARPSIGHT_NO_DRIVER_CALLS"
#define SETTING_NO_GPU_WORK "WARPSIGHT_NO_GPU_WORK"
#define SETTING_NO_MANAGED "WARPSIGHT_NO_MANAGED"
#define SETTING_SERIAL_KERNELS "WARPSIGHT_SERIAL_KERNELS"
#define SETTING_SENSORS "WARPSIGHT_SENSORS"
#define SETTING_CALL_SITES "WARPSIGHT_CALL_SITES"
#define SETTING_NO_REPLAY "WARPSIGHT_NO_REPLAY"
#define SETTING_LATENCIES "WARPSIGHT_LATENCIES"
// Leave the program's own timers on the real clock (--clock real).
#define SETTING_REAL_CLOCK "WARPSIGHT_REAL_CLOCK"
// Read only this pass of the counters, from 0. A NOTICE_REPLAY then says that there is a later one.
#define SETTING_PASS "WARPSIGHT_PASS"
// The second run of --deep counts, samples and captures only these launches: a line "BLOCKS THREADS
// NANOSECONDS SYMBOL" for each shape of a kernel. A '*' starts the one whose lines the GPU counts.
#define SETTING_ONLY_LAUNCHES "WARPSIGHT_ONLY_LAUNCHES"
// The file for captured launches (see capture.h). They stand in for counters that cannot be read.
#define SETTING_CAPTURES "WARPSIGHT_CAPTURES"
// Switches. Where counters cannot be read, capture all kernels, and not just those that metrics
// were asked of; and act as if they could not.
#define SETTING_CAPTURE_ALL "WARPSIGHT_CAPTURE_ALL"
#define SETTING_NO_HARDWARE_COUNTERS "WARPSIGHT_NO_HARDWARE_COUNTERS"
// On a GPU, python/hooks only has kernels compiled with their lines, which brings their PTX.
#define SETTING_PYTHON_LINES_ONLY "WARPSIGHT_PYTHON_LINES_ONLY"
// The software device runs a captured launch, and of that about so many blocks.
#define SETTING_REPLAYED_BLOCKS "WARPSIGHT_REPLAYED_BLOCKS"
// Look for bugs (`warpsight check`).
#define SETTING_CHECK "WARPSIGHT_CHECK"
// The seed of --schedule.
#define SETTING_SCHEDULE "WARPSIGHT_SCHEDULE"
// Samples for each kernel and launch shape; unset means all.
#define SETTING_LAUNCHES_PER_KERNEL "WARPSIGHT_LAUNCHES_PER_KERNEL"
// Launches share their estimates only where those are the same.
#define SETTING_ESTIMATE_EACH "WARPSIGHT_ESTIMATE_EACH"
// The counters to read; see collector/kernels/counter_plan.h.
#define SETTING_COUNTERS "WARPSIGHT_COUNTERS"

// The ptxas that makes machine code for the time model. The user may set it, to nothing for none.
#define SETTING_PTXAS "WARPSIGHT_SOFT_PTXAS"
// The user's own: the MiB that the software device takes the host to have for the whole process.
#define SETTING_HOST_MIB "WARPSIGHT_SOFT_HOST_MIB"

bool setting_on(const char *name);
int64_t setting_number(const char *name, int64_t fallback);

// This process's rank under torchrun, mpirun or srun, or unknown.
int setting_rank(void);
