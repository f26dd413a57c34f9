// Sets of addresses, as runs or as a bitmap. A set never changes, and is counted by reference,
// which is not safe across threads.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h>

typedef struct {
    uint64_t start, end;
} ByteRun;

// If they share no byte, it starts at or after its end.
static inline ByteRun byte_run_within(ByteRun run, ByteRun bounds) {
    return (ByteRun){MAX(run.start, bounds.start), MIN(run.end, bounds.end)};
}

// Bit N stands for the 2^shift bytes from base + (N << shift).
typedef struct {
    uint32_t *words;
    size_t word_count;
    uint64_t base;
    unsigned shift;
} ByteBitmap;

typedef struct {
    ByteRun bounds;
    // The rest is byte_set.c's.
    ByteRun *runs; // a vector: in order, and apart. NULL for one run, or with a bitmap
    ByteBitmap bitmap;
    unsigned references;
} ByteSet;

// These take over what they are given, which must hold at least a byte. The vector of runs may be
// in any order, and overlap.
ByteSet *byte_set_of_runs(ByteRun *runs);
ByteSet *byte_set_of_bitmap(ByteBitmap bitmap);
// One that needs no release.
static inline ByteSet byte_set_of_range(uint64_t start, uint64_t end) {
    return (ByteSet){.bounds = {start, end}};
}

ByteSet *byte_set_keep(ByteSet *set);
void byte_set_release(ByteSet *set);

// Whether they share a byte. If so, `first` gets the lowest.
bool byte_sets_meet(const ByteSet *a, const ByteSet *b, uint64_t *first);
bool byte_set_covers(const ByteSet *whole, const ByteSet *part);
// Of host memory that it holds.
size_t byte_set_weight(const ByteSet *set);
