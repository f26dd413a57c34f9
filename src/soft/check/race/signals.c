// Release and acquire: fences, and the flags and locks that carry order from one thread to another.
//
// A write that is not plain releases what its thread knew at its last fence, or now, if it releases
// by itself. A read that is not plain sees what its word has had released, and a later fence
// acquires that. Each passes only as far as the narrowest scope on the way.
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "soft/check/race/order.h"
#include "soft/code/lanes.h"
#include "soft/run/state.h"

// The operands of an atomic.
enum { ATOMIC_B = 1, ATOMIC_C = 2 };

static bool launch_has_scope(const BlockOrder *order, MemoryScope scope) {
    return scope != SCOPE_CLUSTER || order->block->launch->cluster.x;
}

// ---- Fences ----

static void acquire_what_was_seen(const BlockOrder *order, Knowledge *own, MemoryScope widest) {
    for (MemoryScope scope = 0; scope <= widest; scope++) {
        view_join(&own->known, own->seen[scope]);
        view_join(&own->known, order->all.seen[scope]);
        view_drop(&own->seen[scope]);
    }
}

static void prepare_release(BlockOrder *order, unsigned warp, Mask alike, MemoryScope widest) {
    View *past = NULL;
    knowledge_add_past(order, warp, alike, &past);
    Knowledge *own = knowledge_to_change(&order->warps[warp], alike);
    order->now++;
    for (MemoryScope scope = 0; scope <= widest; scope++) {
        if (!launch_has_scope(order, scope)) continue;
        view_join(&own->fenced[scope], past);
        own->fenced_at[scope] = order->now;
    }
    view_drop(&past);
}

// After a __syncwarp of some lanes, each knows others.
static Mask lanes_with_one_past(const WarpOrder *own, Mask rest) {
    Mask alike = knowledge_alike(own, rest);
    EACH_LANE(lane, own->has_pairs ? alike : 0) {
        if (memcmp(own->pairs[lane], own->pairs[first_lane(rest)], sizeof *own->pairs) != 0)
            alike &= ~(1U << lane);
    }
    return alike;
}

void signals_fence(BlockOrder *order, const Warp *warp, Mask mask, const PtxInstruction *fence) {
    if (ptx_has_modifier(fence, "proxy") || ptx_has_modifier(fence, "mbarrier_init")) return;
    WarpOrder *own = &order->warps[warp->number];
    MemoryScope scope = instruction_scope(fence, SCOPE_GRID);
    bool acquires = !ptx_has_modifier(fence, "release"),
         releases = !ptx_has_modifier(fence, "acquire");
    for (Mask rest = mask, alike; rest; rest &= ~alike) {
        alike = lanes_with_one_past(own, rest);
        if (acquires) acquire_what_was_seen(order, knowledge_to_change(own, alike), scope);
        if (releases) prepare_release(order, warp->number, alike, scope);
    }
    if (!acquires) return;
    EACH_LANE(lane, mask & own->taking)
    own->locks[lane].scope = (int8_t)MAX(own->locks[lane].scope, (int)scope);
    if (scope >= SCOPE_GRID) own->unfenced &= ~mask;
}

// ---- Locks ----

// Lanes of one instruction at one word.
typedef struct {
    BlockOrder *order;
    Warp *warp;
    const Op *op;
    const ObservedAccess *access;
    const SiteFacts *site;
    const void *word;
} WordAccess;

static bool lane_is_zero(const void *lanes, unsigned bytes, unsigned lane) {
    return bytes == 8 ? !((const uint64_t *)lanes)[lane] : !((const uint32_t *)lanes)[lane];
}

static bool operand_is_zero(const WordAccess *at, unsigned operand, unsigned lane) {
    return lane_is_zero(op_lanes(at->warp, at->op, operand), at->site->bytes, lane);
}

static bool may_be_lock(const SiteFacts *site) { return site->bytes == 4 || site->bytes == 8; }

static bool lane_takes_lock(const WordAccess *at, unsigned lane) {
    const SiteFacts *site = at->site;
    if (!may_be_lock(site) || !site->tested || !lane_is_zero(at->word, site->bytes, 0))
        return false;
    if (site->exchanges) return !operand_is_zero(at, ATOMIC_B, lane);
    return site->swaps && operand_is_zero(at, ATOMIC_B, lane) &&
           !operand_is_zero(at, ATOMIC_C, lane);
}

static bool lane_frees_lock(const WordAccess *at, unsigned lane) {
    const HeldLock *locks = at->order->warps[at->warp->number].locks;
    const SiteFacts *site = at->site;
    if (!locks || locks[lane].word != at->word || !may_be_lock(site)) return false;
    if (site->kind == ACCESS_STORE)
        return lane_is_zero(*at->access->values, at->access->element_bytes, lane);
    return (site->swaps || site->exchanges) &&
           operand_is_zero(at, site->swaps ? ATOMIC_C : ATOMIC_B, lane);
}

static void take_lock(const WordAccess *at, unsigned lane) {
    WarpOrder *own = &at->order->warps[at->warp->number];
    if (!own->locks) own->locks = xcalloc(WARP_LANES, sizeof *own->locks);
    own->locks[lane] = (HeldLock){at->word, (int8_t)(at->site->acquires ? at->site->scope : -1)};
    own->taking |= 1U << lane;
    if (!at->site->acquires) own->unfenced |= 1U << lane;
}

// Any holder might have come second. So one that took a lock with too weak a fence passes on no
// more than it could have received. Returns the widest scope for the lanes' release, or -1.
static int free_locks(const WordAccess *at, Mask lanes) {
    WarpOrder *own = &at->order->warps[at->warp->number];
    int widest = SCOPE_GRID;
    EACH_LANE(lane, own->locks ? lanes : 0) {
        if (!lane_frees_lock(at, lane)) continue;
        if (!lanes_has(own->taking, lane)) widest = MIN(widest, own->locks[lane].scope);
        own->locks[lane].word = NULL;
        own->taking &= ~(1U << lane), own->unfenced &= ~(1U << lane);
    }
    return widest;
}

// ---- Words ----

// NULL if no other block can read the word, or it has had nothing released and `make` is false.
static View **releases_of_word(const WordAccess *at, MemoryScope scope, bool make) {
    BlockOrder *order = at->order;
    if (scope == SCOPE_BLOCK) return releases_at(&order->own_words, at->word, 0, make);
    bool is_read = at->access->space == PTX_SHARED ? scope == SCOPE_CLUSTER
                                                   : order->block->launch->kernel->code->races;
    if (!is_read || !launch_has_scope(order, scope)) return NULL;
    return releases_at(order->far_words, at->word,
                       scope == SCOPE_GRID ? UINT64_MAX : order->cluster, make);
}

// A store replaces what the word had, and an atomic adds to it. Returns whether it released any.
static bool release_through_word(const WordAccess *at, Mask lanes, int widest) {
    View *now = NULL;
    bool any = false;
    if (at->site->releases) knowledge_add_all(at->order, at->warp->number, lanes, &now);
    for (MemoryScope scope = 0; scope < SCOPES; scope++) {
        View *released = NULL;
        if ((int)scope <= MIN(widest, at->site->scope)) {
            released = view_keep(now);
            knowledge_add_fenced(at->order, at->warp->number, lanes, scope, &released);
        }
        bool replaces = at->site->kind == ACCESS_STORE;
        View **place = released || replaces ? releases_of_word(at, scope, released) : NULL;
        if (place && replaces) view_drop(place);
        if (place) view_join(place, released);
        any |= released != NULL;
        view_drop(&released);
    }
    view_drop(&now);
    return any;
}

static void read_releases(const WordAccess *at, Mask lanes, bool acquires) {
    WarpOrder *own = &at->order->warps[at->warp->number];
    for (MemoryScope scope = 0; scope <= at->site->scope; scope++) {
        View **released = releases_of_word(at, scope, false);
        for (Mask rest = released && *released ? lanes : 0, alike; rest; rest &= ~alike) {
            Knowledge *knowledge = knowledge_to_change(own, alike = knowledge_alike(own, rest));
            view_join(acquires ? &knowledge->known : &knowledge->seen[scope], *released);
        }
    }
}

void signals_access(BlockOrder *order, Warp *warp, const Op *op, const ObservedAccess *access,
                    Mask lanes, const void *word) {
    const SiteFacts *site = &order->facts->sites[access->site];
    WordAccess at = {order, warp, op, access, site, word};
    bool released =
        site->kind != ACCESS_LOAD && release_through_word(&at, lanes, free_locks(&at, lanes));
    bool is_locking = site->swaps || site->exchanges;
    // CUDA's own way to find the last block has one fence, before the atomic that counts blocks.
    bool counts_arrivals = released && !site->names_order && !is_locking;
    if (site->used) read_releases(&at, lanes, site->acquires || counts_arrivals);
    if (is_locking && lane_takes_lock(&at, first_lane(lanes))) take_lock(&at, first_lane(lanes));
}
