// What a worker's gangs have worked out and may need again: patterns, and results made from them.
//
// Nothing here changes a result or a count. An op whose inputs do not repeat runs out of credit,
// and the store has a size limit; the gang then does the work lane by lane.
#pragma once

#include "base/arena.h"
#include "soft/code/gang_code.h"
#include "soft/code/lanes.h"

enum { GANG_WARPS = 8, GANG_LANES = GANG_WARPS * WARP_LANES };

// A Mask for each warp.
typedef Mask GangMask __attribute__((vector_size(4 * GANG_WARPS), aligned(4 * GANG_WARPS)));

// The start of everything in the store.
typedef struct StoreEntry {
    struct StoreEntry *next;
    uint64_t hash;
} StoreEntry;

// How far each lane's value is from the first lane's. No two are alike, so an address names one.
typedef struct {
    StoreEntry entry;
    int32_t low, high;
    uint32_t bits;        // that any lane has
    int32_t lane_stride;  // between all neighbours within a warp, or STRIDE_NONE
    int32_t stride;       // the same from warp to warp too
    bool one_lane_a_bank; // as offsets in shared memory, in every warp
    LANES_ALIGNED int32_t lanes[GANG_LANES];
} LanePattern;

extern const LanePattern uniform_pattern;

// An op's sources.
typedef struct {
    const GangOp *op;
    const LanePattern *patterns[3];
    uint64_t bases[3];
} MemoKey;

typedef struct {
    StoreEntry entry;
    MemoKey key;
    const LanePattern *pattern; // NULL if the result's lanes are too far apart for one
    uint64_t base;
    GangMask mask; // in place of those two, for a predicate
} Memo;

// A worker's, for one op.
typedef struct {
    void *last; // the entry that it used last, or NULL
    int32_t debt;
    uint32_t misses; // since it last found one
} OpRecall;

typedef struct PatternStore {
    Arena arena;
    size_t bytes;
    struct AccessShape *shapes; // a list
    StoreEntry *buckets[1 << 11];
    OpRecall recalls[]; // by op
} PatternStore;

static inline uint64_t hash_more(uint64_t hash, uint64_t word) {
    return ((hash << 23 | hash >> 41) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

// The low two bits of a hash tell the kinds of entry apart.
typedef enum { STORED_PATTERN, STORED_MEMO, STORED_SHAPE } StoredKind;
static inline uint64_t hash_of_kind(uint64_t hash, StoredKind kind) {
    return (hash & ~3ULL) | kind;
}

static inline StoreEntry **store_bucket(PatternStore *store, uint64_t hash) {
    return &store->buckets[hash >> 53];
}

// Runs the statement that follows for each entry with this hash.
#define EACH_STORED(entry, store, wanted)                                              \
    for (StoreEntry *entry = *store_bucket(store, wanted); entry; entry = entry->next) \
        if (entry->hash == (wanted))

// An op has found an entry other than its last.
static inline void *recall_entry(OpRecall *recall, StoreEntry *entry) {
    recall->debt -= recall->debt > 0;
    recall->misses = 0;
    return recall->last = entry;
}

// An op that has long found nothing looks only now and then.
static inline bool recall_is_resting(OpRecall *recall) {
    enum { MISSES_BEFORE_REST = 256, REST = 17 };
    if (recall->misses < MISSES_BEFORE_REST || recall->misses % REST == 0) return false;
    recall->misses++;
    return true;
}

// A new entry, zeroed and on a cache line, which becomes the op's last. NULL if the op may not
// have another.
void *store_add(PatternStore *store, OpRecall *recall, uint64_t hash, size_t bytes);

// The first of `lanes` must be 0.
const LanePattern *pattern_of(PatternStore *store, const int32_t lanes[GANG_LANES]);

// NULL if there is none and may not be. If `*is_new`, the caller fills in the result.
Memo *memo_for(PatternStore *store, const MemoKey *key, bool *is_new);
