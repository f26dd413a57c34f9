// What can be wrong with a copy by itself, and that a GPU lets pass.
#pragma once

#include "device/objects/work.h"
#include "device/races/activity.h"

// As it is queued: reports a direction that contradicts the pointers, and an end that overruns a
// block of the host's heap, to which it then gives an `excess`.
void copy_check_ends(CopyWork *copy, uint32_t site);

// What a copy takes from device memory that nothing has written. It starts zeroed.
typedef struct {
    uint64_t bytes, first;
} UnwrittenBytes;

// For each row, by the address of its source. Needs no lock.
void copy_count_unwritten(const CopyWork *copy, uint64_t row, UnwrittenBytes *unwritten);
void copy_note_unwritten(const CopyWork *copy, Activity *activity, UnwrittenBytes unwritten);
