// Finds barriers that only some of a block's threads reach.
//
// A barrier does not wait for threads that have exited, so `if (i >= n) return;` before one is
// sound. In PTX that looks the same as `if (i < n) { __syncthreads(); }`, which is not. Two things
// tell them apart: the source has no `return` on the way to the barrier, or the absent threads went
// on to code that the others reach after it.
#include <string.h>

#include "base/memory.h"
#include "soft/check/analysis.h"
#include "soft/code/lanes.h"

// A barrier that threads missed, to report if another thread reaches `rejoin`.
typedef struct {
    const Op *barrier, *rejoin;
    unsigned absent, arrived; // the first such thread; how many came
    unsigned count;
} MissedBarrier;

// Each lane's last access since the last barrier.
typedef struct {
    const Op *of_all; // but the lanes of `apart`
    Mask apart;
    const Op *of_lane[WARP_LANES];
} LastAccesses;

typedef struct Barriers {
    MissedBarrier suspect;
    const Op *last_barrier;
    Mask gone[WARP_LANES]; // by warp: the lanes that missed an earlier barrier
    LastAccesses last[];   // by warp
} Barriers;

static size_t barriers_size_for(const Block *block) {
    return sizeof(Barriers) + block->warp_count * sizeof(LastAccesses);
}

Barriers *barriers_new(const Block *block) { return xmalloc(barriers_size_for(block)); }

static void forget_last_accesses(Barriers *barriers, const Block *block) {
    for (LastAccesses *last = barriers->last; last < barriers->last + block->warp_count; last++)
        last->of_all = NULL, last->apart = 0;
}

static const Op *last_access_of(const Barriers *barriers, unsigned thread) {
    const LastAccesses *last = &barriers->last[thread / WARP_LANES];
    return lanes_has(last->apart, thread % WARP_LANES) ? last->of_lane[thread % WARP_LANES]
                                                       : last->of_all;
}

void barriers_restart(Barriers *barriers, const Block *block) {
    memset(barriers, 0, sizeof *barriers);
    forget_last_accesses(barriers, block);
}

void barriers_free(Barriers *barriers) { free(barriers); }

static Exits exits_before_barrier(Analysis *analysis, const Arrival *arrival, const Op *since) {
    const SoftKernel *kernel = arrival->warp->block->launch->kernel;
    OpFacts *facts = analysis_facts(analysis, arrival->warp, arrival->op);
    if (!facts->exits || facts->exits_since != since)
        facts->exits = exits_between(since ? op_place(kernel, since) : (SoftPlace){0},
                                     op_place(kernel, arrival->op));
    facts->exits_since = since;
    return facts->exits;
}

static void report_absent_threads(Analysis *analysis, const Block *block,
                                  const MissedBarrier *suspect) {
    const Warp *warp = &block->warps[suspect->absent / WARP_LANES];
    for (unsigned i = 0; i < suspect->count; i++) {
        char **text = analysis_count_defect(analysis, DIVERGENT_BARRIER, warp, suspect->barrier);
        if (text)
            *text =
                xasprintf("only %u of the %u threads of %s reach this barrier: %s goes around it",
                          suspect->arrived, block->thread_count, phrase_block(warp).text,
                          phrase_thread(warp, suspect->absent % WARP_LANES).text);
    }
}

static void report_different_barriers(Analysis *analysis, const Arrival *first,
                                      const Arrival *other) {
    EACH_LANE(lane, other->mask) {
        char **text = analysis_count_defect(analysis, DIVERGENT_BARRIER, first->warp, first->op);
        if (text)
            *text = xasprintf("%s of %s waits at this barrier, but %s at another, %s",
                              phrase_thread(first->warp, __builtin_ctz(first->mask)).text,
                              phrase_block(first->warp).text, phrase_thread(other->warp, lane).text,
                              phrase_place(other->warp, other->op).text);
    }
}

void barriers_warp_absent(Analysis *analysis, const Warp *warp, const Op *op, Mask members,
                          Mask absent) {
    EACH_LANE(lane, absent) {
        char **text = analysis_count_defect(analysis, DIVERGENT_BARRIER, warp, op);
        if (text)
            *text = xasprintf(
                "the mask 0x%08x names %s of %s, which waits elsewhere and never comes here",
                members, phrase_thread(warp, lane).text, phrase_block(warp).text);
    }
}

void barriers_access(Analysis *analysis, Warp *warp, const Op *op, Mask mask) {
    Barriers *barriers = watched_block_of(warp)->barriers;
    LastAccesses *last = &barriers->last[warp->number];
    if (mask == ALL_LANES) {
        last->of_all = op, last->apart = 0;
    } else {
        EACH_LANE(lane, mask) last->of_lane[lane] = op;
        last->apart |= mask;
    }
    if (barriers->suspect.rejoin != op) return;
    report_absent_threads(analysis, warp->block, &barriers->suspect);
    barriers->suspect = (MissedBarrier){0};
}

// The threads that exited since the last barrier.
static MissedBarrier find_absent_threads(const Block *block, Barriers *barriers,
                                         const Mask *present) {
    MissedBarrier suspect = {0};
    for (unsigned i = 0; i < block->thread_count; i++) {
        Mask *gone = &barriers->gone[i / WARP_LANES], bit = 1U << i % WARP_LANES;
        if ((*gone | present[i / WARP_LANES]) & bit) continue;
        *gone |= bit;
        if (suspect.count++ == 0 || (!suspect.rejoin && last_access_of(barriers, i)))
            suspect.absent = i, suspect.rejoin = last_access_of(barriers, i);
    }
    // What both kinds of thread did lies before the barrier.
    for (unsigned i = 0; i < block->thread_count; i++)
        if (lanes_has(present[i / WARP_LANES], i % WARP_LANES) &&
            last_access_of(barriers, i) == suspect.rejoin)
            suspect.rejoin = NULL;
    return suspect;
}

void barriers_open(Analysis *analysis, Block *block, const Arrival *arrivals, size_t count) {
    Barriers *barriers = ((Watched *)block->observed)->barriers;
    Mask present[WARP_LANES] = {0};
    unsigned arrived = 0;
    bool aligned = analysis_facts(analysis, arrivals->warp, arrivals->op)->aligned;
    for (const Arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
        present[arrival->warp->number] |= arrival->mask;
        arrived += __builtin_popcount(arrival->mask);
        if (aligned && arrival->op->origin != arrivals->op->origin)
            report_different_barriers(analysis, arrivals, arrival);
    }
    MissedBarrier suspect = arrived < block->thread_count
                                ? find_absent_threads(block, barriers, present)
                                : (MissedBarrier){0};
    if (suspect.count) {
        suspect.barrier = arrivals->op, suspect.arrived = arrived;
        Exits exits = exits_before_barrier(analysis, arrivals, barriers->last_barrier);
        if (exits == EXITS_NONE)
            report_absent_threads(analysis, block, &suspect);
        else if (exits != EXITS_OTHER && suspect.rejoin)
            barriers->suspect = suspect;
    }
    barriers->last_barrier = arrivals->op;
    forget_last_accesses(barriers, block);
}
