// How long a piece of work takes on the modelled card, and on its way there.
#pragma once

#include "device/blas/operands.h"
#include "device/watch/kernel_cost.h"
#include "device/watch/residency.h"

// What the driver does for work, which is known before that runs.
typedef struct {
    Time call;    // the host's time in the call, but for any wait
    Time latency; // from then to its start on an idle card
    Time gap;     // from the end of what it follows to its start
} WorkDelays;

WorkDelays work_delays(const DeviceWork *work, const WorkOrigin *origin);
// The same for the record of an event that has a time, or that has none.
WorkDelays event_delays(bool has_time);

// What running work showed of its cost. It starts zeroed.
typedef struct {
    bool completed;
    KernelCost *kernel;
    BlasTraffic *traffic; // a vector
    Time host_function;
    MovedPages moved;
    Time calls;          // that a kernel spends in the device runtime
    struct Brood *brood; // of a kernel that calls it. The rest is then in there
} WorkOutcome;

// Gives work that has run its place on the card, no earlier than `ready`, and writes the records of
// the pages that it moved. Each call changes what later ones give. It uses the outcome up.
WorkSpan work_place(const DeviceWork *work, const WorkOrigin *origin, WorkOutcome *outcome,
                    Time ready);
