// Order that a program makes for itself, with flags in memory or with a host function that waits.
//
// How far each side had come when it spoke is not known. So all of the speaker, and what it
// follows, counts as preceding all of the listener, and what follows that.
#pragma once

#include "device/races/activity.h"

// One of the two accesses of a race.
typedef struct {
    Activity *activity;
    const MemoryTouch *touch;
} RaceSide;

// For two unordered touches that share a byte: whether they are a signal and its reception. If so,
// the talk is noted.
bool talks_note_if_signal(RaceSide a, RaceSide b);
// The host may tell the work when to go on, or learn from the work that it has come some way.
void talks_note_from_host(Activity *listener);
void talks_note_to_host(Activity *speaker);

// Whether talks order the two, either way. Also true when there are too many to follow.
bool talks_order(const Activity *a, const Activity *b);
// Nothing with a number below `now` will be asked about again.
void talks_forget_before(uint64_t now);
