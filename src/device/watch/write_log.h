// The latest writes to device memory, and those under way. Whatever changes the bytes of a live
// allocation while the device's lock is given up goes between write_log_begin and write_log_end.
//
// A write takes constant time, and a question at most time in step with WRITE_LOG_KEPT.
#pragma once

#include "soft/soft.h"

enum { WRITE_LOG_KEPT = 4096 }; // ranges

// For a writer that cannot say where.
#define ALL_MEMORY ((SoftRange){0, UINT64_MAX})

// A moment in the log: how many writers had begun, and how many ranges those that ended had left.
typedef struct {
    uint64_t writers, ranges;
} WriteMark;

WriteMark write_log_now(void);

// A writer starts, which will stay within `bounds`. Others may wait for it until the time `due`,
// which is 0 if it might itself be waiting for them. Returns the moment just before.
WriteMark write_log_begin(SoftRange bounds, Time due);
void write_log_end(WriteMark begun, const SoftRange *written, size_t count);

// Whether it is certain that no writer that has ended since `mark` wrote in the launch's ranges.
bool write_log_spares(const SoftResult *launch, WriteMark mark);

typedef enum { WRITERS_NONE, WRITERS_AWAITED, WRITERS_OVERDUE } EarlierWriters;

// Looks for writers that began before `mark`, are still under way, and may write in the launch's
// ranges. If there are some and none is overdue, it gives up the lock for a while: ask again.
EarlierWriters write_log_await_earlier(const SoftResult *launch, WriteMark mark);

// `ranges` is a vector in order of address, with no overlap.
bool ranges_overlap(const SoftRange *ranges, SoftRange other);
