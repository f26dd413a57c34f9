// How much of a part of a card is taken at each time, by the work that has been given its times.
#pragma once

#include "record/record.h"

enum { CAPACITY_SHARES = 3, CAPACITY_SPANS = 48 };

// From 0 to 1, of each thing that pieces of work compete for.
typedef struct {
    double of[CAPACITY_SHARES];
} Shares;

// It starts zeroed. When the spans run out, the two oldest become one, with their average.
typedef struct {
    int count;
    struct CapacitySpan {
        Time start; // it lasts until the next, and the last one for ever
        Shares taken;
    } spans[CAPACITY_SPANS + 2];
} Capacity;

// When work ends that may start at `ready`, and that takes `alone` with all that it `needs`. With
// less it goes more slowly, and it does not slow what came before it. It is never interrupted.
Time capacity_take(Capacity *capacity, Time ready, Time alone, Shares needs);
