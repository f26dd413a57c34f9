// A worker's store of patterns. It is looked up for single ops, which a general map is too slow
// for.
#include "soft/gang/patterns.h"

#include "soft/code/watcher.h"
#include "soft/run/state.h"

// Making an entry takes about as long as using one saves DEBT_OF_ENTRY times.
enum { MOST_BYTES = 8 << 20, DEBT_OF_ENTRY = 8, MOST_DEBT = 16 * DEBT_OF_ENTRY };

const LanePattern uniform_pattern;

static void *insert_stored(PatternStore *store, uint64_t hash, size_t bytes) {
    StoreEntry *entry = line_aligned(arena_alloc(&store->arena, bytes + CACHE_LINE));
    *entry = (StoreEntry){*store_bucket(store, hash), hash};
    store->bytes += bytes + CACHE_LINE;
    return *store_bucket(store, hash) = entry;
}

void *store_add(PatternStore *store, OpRecall *recall, uint64_t hash, size_t bytes) {
    if (recall->debt >= MOST_DEBT || store->bytes >= MOST_BYTES) {
        recall->misses++;
        return NULL;
    }
    recall->debt += DEBT_OF_ENTRY;
    return recall->last = insert_stored(store, hash, bytes);
}

static void describe_pattern(LanePattern *pattern) {
    const int32_t *lanes = pattern->lanes;
    int32_t low = 0, high = 0, bits = 0;
    for (unsigned i = 0; i < GANG_LANES; i++) {
        low = lanes[i] < low ? lanes[i] : low;
        high = lanes[i] > high ? lanes[i] : high;
        bits |= lanes[i];
    }
    bool even = true, straight = true, apart = true;
    for (const int32_t *warp = lanes; warp < lanes + GANG_LANES; warp += WARP_LANES) {
        Mask banks = 0;
        ALL_LANES_DO(lane) even &= warp[lane] == warp[0] + (int64_t)lanes[1] * lane;
        ALL_LANES_DO(lane) banks |= 1U << (warp[lane] >> 2 & 31);
        apart &= banks == ALL_LANES;
        straight &= warp[0] == (int64_t)lanes[1] * (warp - lanes);
    }
    pattern->low = low;
    pattern->high = high;
    pattern->bits = (uint32_t)bits;
    pattern->lane_stride = even ? lanes[1] : STRIDE_NONE;
    pattern->stride = straight ? pattern->lane_stride : STRIDE_NONE;
    pattern->one_lane_a_bank = apart && !(bits & 3);
}

const LanePattern *pattern_of(PatternStore *store, const int32_t lanes[GANG_LANES]) {
    if (memcmp(lanes, uniform_pattern.lanes, sizeof uniform_pattern.lanes) == 0)
        return &uniform_pattern;
    uint64_t hash = 0;
    for (unsigned i = 0; i < GANG_LANES; i += 4)
        hash = hash_more(hash,
                         *(const uint64_t *)(lanes + i) + 3 * *(const uint64_t *)(lanes + i + 2));
    hash = hash_of_kind(hash, STORED_PATTERN);
    EACH_STORED(entry, store, hash) {
        const LanePattern *known = (const LanePattern *)entry;
        if (memcmp(known->lanes, lanes, sizeof known->lanes) == 0) return known;
    }
    LanePattern *pattern = insert_stored(store, hash, sizeof *pattern);
    memcpy(pattern->lanes, lanes, sizeof pattern->lanes);
    describe_pattern(pattern);
    return pattern;
}

Memo *memo_for(PatternStore *store, const MemoKey *key, bool *is_new) {
    OpRecall *recall = &store->recalls[key->op->number];
    *is_new = false;
    if (recall_is_resting(recall)) return NULL;
    uint64_t hash = key->op->number;
    for (unsigned i = 0; i < 3; i++)
        hash = hash_more(hash, (uintptr_t)key->patterns[i] + (key->bases[i] << 7));
    hash = hash_of_kind(hash, STORED_MEMO);
    EACH_STORED(entry, store, hash) {
        if (memcmp(&((Memo *)entry)->key, key, sizeof *key) == 0)
            return recall_entry(recall, entry);
    }
    Memo *memo = store_add(store, recall, hash, sizeof *memo);
    if (memo) memo->key = *key;
    *is_new = memo;
    return memo;
}
