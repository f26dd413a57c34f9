// Remembers launches, so that one that would only write the same bytes again need not run.
#pragma once

#include "device/objects/module.h"
#include "device/watch/write_log.h"
#include "soft/touch.h"

// What the launch would give, if running it is certain to change nothing; otherwise NULL. It may
// give up the lock for a while, and the result and its touches last until the lock is next given
// up.
const SoftResult *repeats_recall(const Function *function, const SoftLaunch *launch,
                                 const MemoryTouch **touches);

typedef struct {
    WriteMark mark;
    Time time;
} RunStart;

// These go round every launch that does run. The second takes over the result, and the touches if
// it has any. A launch in which the checker found defects is never recalled, since they are no part
// of its result.
RunStart repeats_before_run(const Function *function, const SoftLaunch *launch);
void repeats_after_run(RunStart start, Function *function, const SoftLaunch *launch,
                       SoftResult *result, MemoryTouch *touches, bool had_defects);
