// What is ordered by a wait for something that began earlier: cp.async, an mbarrier's phase, and
// the barrier of a cluster.
//
// A copy is the work of an agent of its own, which not even its thread knows of until it has
// waited.
#include <sys/param.h>

#include "base/memory.h"
#include "soft/check/race/order.h"
#include "soft/run/state.h"

// Domains of the core's releases that no flag has.
#define PHASE_UNDER_WAY (UINT64_MAX - 1)
#define PHASES_ENDED (UINT64_MAX - 2)

// ---- cp.async ----

// The copies before this tick are complete.
static Tick end_of_awaited_groups(const Commits *commits, uint32_t groups) {
    groups = MIN(groups, COMMITS_KEPT - 1);
    return commits->count > groups ? commits->ticks[(commits->count - 1 - groups) % COMMITS_KEPT]
                                   : 0;
}

static void wait_for_groups(WarpOrder *own, Mask mask, uint32_t groups) {
    for (Mask rest = mask, alike; rest; rest &= ~alike) {
        Tick end = end_of_awaited_groups(&own->commits[first_lane(rest)], groups);
        alike = knowledge_alike(own, rest);
        EACH_LANE(lane, alike) {
            if (end_of_awaited_groups(&own->commits[lane], groups) != end) alike &= ~(1U << lane);
        }
        Knowledge *knowledge = knowledge_to_change(own, alike);
        knowledge->copied_before = MAX(knowledge->copied_before, end);
    }
}

void waits_copies(BlockOrder *order, const Warp *warp, Mask mask, CopyEvent event,
                  uint32_t groups) {
    WarpOrder *own = &order->warps[warp->number];
    order->now++;
    if (event == COPIES_BULK) return (void)(own->bulk_at = order->now);
    if (!own->commits) own->commits = xcalloc(WARP_LANES, sizeof *own->commits);
    EACH_LANE(lane, event == COPIES_WAIT ? 0 : mask) {
        Commits *commits = &own->commits[lane];
        commits->ticks[commits->count++ % COMMITS_KEPT] = order->now;
    }
    if (event != COPIES_COMMIT) wait_for_groups(own, mask, groups);
}

// ---- mbarrier ----

// One that is relaxed releases only what a fence has prepared.
static void release_at_arrival(BlockOrder *order, const Warp *warp, const PtxInstruction *arrival,
                               Mask mask, View **into) {
    if (ptx_has_modifier(arrival, "relaxed"))
        knowledge_add_fenced(order, warp->number, mask, SCOPE_BLOCK, into);
    else
        knowledge_add_all(order, warp->number, mask, into);
}

void waits_mbarrier(BlockOrder *order, const Warp *warp, const PtxInstruction *instruction,
                    Mask mask, const void *barrier, MbarrierEvent event) {
    WarpOrder *own = &order->warps[warp->number];
    View **under_way = releases_at(order->far_words, barrier, PHASE_UNDER_WAY, true);
    View **ended = releases_at(order->far_words, barrier, PHASES_ENDED, true);
    switch (event) {
    case MBARRIER_INIT: view_drop(under_way), view_drop(ended); break;
    case MBARRIER_ARRIVE: release_at_arrival(order, warp, instruction, mask, under_way); break;
    case MBARRIER_AFTER_COPIES:
        knowledge_add_lanes(order, warp->number, mask, AGENT_WARP_COPIES, ++order->now, under_way);
        break;
    case MBARRIER_AFTER_BULK:
        view_raise(under_way,
                   agent_of(order->block->number, AGENT_BULK_COPY, own->bulk_at % BULK_AGENTS),
                   ++order->now);
        break;
    case MBARRIER_PHASE_END: view_join(ended, *under_way), view_drop(under_way); break;
    case MBARRIER_PASS: knowledge_learn(own, mask, *ended); break;
    }
}

// ---- A cluster's barrier. It opens for all its blocks at once ----

static View **releases_of_cluster(BlockOrder *order) {
    return releases_at(order->far_words, NULL, order->cluster, true);
}

void waits_cluster_arrive(BlockOrder *order, const Warp *warp, const PtxInstruction *instruction,
                          Mask mask) {
    bool is_whole = mask == warp->live && !ptx_has_modifier(instruction, "relaxed");
    release_at_arrival(order, warp, instruction, is_whole ? warp_threads(warp) : mask,
                       releases_of_cluster(order));
    order->warps[warp->number].arrived = is_whole;
}

bool waits_cluster_open(BlockOrder *order) {
    view_join(&order->all.known, *releases_of_cluster(order));
    bool all_rested = true;
    for (unsigned i = 0; i < order->warp_count; i++)
        all_rested &= order->warps[i].arrived || !order->block->warps[i].live;
    return all_rested;
}
