// Lanes in one cell, beside the earlier traces there: what conflicts.c finds out for keeping.c.
#pragma once

#include "soft/check/race/races.h"

// An earlier trace that has some of the piece's bytes.
typedef struct {
    Trace *trace;
    Earlier earlier;
    Clash clash;
    bool is_own;           // of this block
    uint32_t ordered;      // the bytes in which all its lanes are known to precede the piece's
    Mask lanes, unordered; // for the lane that is being checked
} Meeting;

typedef struct {
    Visit *visit;
    Trace piece;
    const uint8_t *bytes;
    Meeting meetings[MOST_TRACES]; // newest first
    unsigned count;
    bool updates, has_lost;
} Encounter;

static inline bool meeting_has_same_threads(const Encounter *all, const Meeting *old) {
    const Trace *a = &all->piece, *b = old->trace;
    if (!old->is_own || old->earlier.warp != all->visit->warp || old->earlier.site->async ||
        a->lanes != b->lanes)
        return false;
    if (is_one_lane(a->lanes)) return true;
    return a->stamp & b->stamp & STAMP_SPREAD && a->bytes == b->bytes &&
           old->earlier.site->bytes == all->visit->site->bytes;
}

// Whether the block has already found that this site neither clashes in these bytes nor need be
// kept.
bool keeping_is_quiet(const Visit *visit, Cell cell, uint32_t bytes);
// Puts the piece into the cell, and drops the traces that it stands for.
void keeping_record(Encounter *all, Cell *cell, Traces *traces, bool all_settled);
