// How much of a part of a card is taken at each time.
#include "device/schedule/capacity.h"

#include <math.h>
#include <string.h>

typedef struct CapacitySpan CapacitySpan;

// Work that could go no faster than this waits instead.
static const double SLOWEST = 1.0 / 32;

static double speed_beside(const Shares *taken, const Shares *needs) {
    double speed = 1;
    for (int i = 0; i < CAPACITY_SHARES; i++)
        if (needs->of[i] > 0) speed = fmin(speed, (1 - taken->of[i]) / needs->of[i]);
    return speed < SLOWEST ? 0 : speed;
}

static int span_at(const Capacity *capacity, Time time) {
    int index = capacity->count - 1;
    while (index && capacity->spans[index].start > time) index--;
    return index;
}

// Returns the span that now starts at that time.
static int split_at(Capacity *capacity, Time time) {
    int index = span_at(capacity, time);
    CapacitySpan *span = &capacity->spans[index];
    if (span->start == time) return index;
    memmove(span + 1, span, (size_t)(capacity->count++ - index) * sizeof *span);
    span[1].start = time;
    return index + 1;
}

static void join_with_next(Capacity *capacity, int index) {
    CapacitySpan *next = &capacity->spans[index + 1];
    memmove(next, next + 1, (size_t)(--capacity->count - index - 1) * sizeof *next);
}

static void join_if_alike(Capacity *capacity, int index) {
    const CapacitySpan *span = &capacity->spans[index];
    for (int i = 0; i < CAPACITY_SHARES; i++)
        if (span[0].taken.of[i] != span[1].taken.of[i]) return;
    join_with_next(capacity, index);
}

// The first span is the idle time before any work, and stays.
static void average_oldest(Capacity *capacity) {
    CapacitySpan *span = &capacity->spans[1];
    double later =
        (double)(span[2].start - span[1].start) / (double)(span[2].start - span[0].start);
    for (int i = 0; i < CAPACITY_SHARES; i++)
        span->taken.of[i] += (span[1].taken.of[i] - span->taken.of[i]) * later;
    join_with_next(capacity, 1);
}

static void occupy(Capacity *capacity, Time start, Time end, const Shares *needs) {
    int first = split_at(capacity, start), after = split_at(capacity, end);
    for (CapacitySpan *span = &capacity->spans[first]; span < &capacity->spans[after]; span++) {
        double speed = speed_beside(&span->taken, needs);
        for (int i = 0; i < CAPACITY_SHARES; i++) span->taken.of[i] += speed * needs->of[i];
    }
    join_if_alike(capacity, after - 1);
    if (first) join_if_alike(capacity, first - 1);
    while (capacity->count > CAPACITY_SPANS) average_oldest(capacity);
}

Time capacity_take(Capacity *capacity, Time ready, Time alone, Shares needs) {
    if (alone <= 0) return ready;
    if (!capacity->count) capacity->count = 1;
    Time start = ready, now = ready;
    double left = (double)alone;
    for (int index = span_at(capacity, ready); index < capacity->count - 1; index++) {
        Time next = capacity->spans[index + 1].start;
        double speed = speed_beside(&capacity->spans[index].taken, &needs);
        if (left <= speed * (double)(next - now)) {
            left /= speed;
            break;
        }
        left -= speed * (double)(next - now);
        now = next;
        if (speed == 0) start = next, left = (double)alone;
    }
    Time end = now + (Time)ceil(left);
    occupy(capacity, start, end, &needs);
    return end;
}
