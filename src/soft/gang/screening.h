// Whether a launch's warps may run in lockstep.
//
// Where two warps use one address with no barrier between, the result depends on their order, and
// lockstep would often hide the mistake. So the first block runs warp by warp, and is watched for
// a while. If it has such a race, or the launch is too short to gain, the other blocks run warp by
// warp too.
#pragma once

#include "soft/run/state.h"

// For the worker that takes the first block, before it does.
void screening_begin(Worker *worker);
// Decides the grid's `lockstep`, unless that has been done.
void screening_end(Worker *worker);
