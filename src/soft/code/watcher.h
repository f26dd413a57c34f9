// How an analysis listens to a launch's memory accesses without slowing it down.
//
// Unlike an Observer it cannot stop an access, and so it hears of one on the fast path, for several
// warps at a time. It hears all of a block on one thread, and may hear other blocks on other
// threads meanwhile.
#pragma once

#include "soft/code/op.h"

enum { STRIDE_NONE = INT32_MIN };

// One instruction's valid accesses to one space, by neighbouring warps. Thread T is lane T % 32 of
// warp `first_warp` + T / 32. If its mask has it, it is at `base` + `offsets[T]`.
typedef struct {
    const Op *op;
    uint64_t base; // in shared, local and parameter space, an offset
    // Any two of the threads are this many bytes apart for each step between their numbers. It is
    // STRIDE_NONE if they are not, and may be if their addresses or masks do not repeat.
    int32_t stride;
    int32_t low;   // no offset is less,
    uint32_t span; // and all bytes lie within this many from there; 0 if that is not known
    const int32_t *offsets;
    const Mask *masks;             // by warp; some may be 0
    struct LineResidues *residues; // the time model's note on offsets and masks that last, or NULL
    uint8_t first_warp, warp_count;
    uint8_t space; // PtxSpace, never generic
    uint8_t kind;  // AccessKind
    uint8_t bytes; // a thread
} WatchedAccess;

// Before the bytes move, with one access or several in order. A warp's come in its own order.
typedef void AccessHearer(void *context, const Block *block, const WatchedAccess *const *accesses,
                          size_t count);

typedef struct AccessWatcher {
    void *context;
    AccessHearer *hear;
} AccessWatcher;
