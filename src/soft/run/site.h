// A worker's memory of one memory operand.
//
// Successive warps nearly always repeat a pattern of addresses from a new start. A site keeps the
// last pattern, so a repeat needs one comparison and one bounds check, and counting it is one
// increment: what the pattern costs is worked out only when it gives way to another.
#pragma once

#include "base/vec.h"
#include "soft/code/isa.h"
#include "soft/code/watcher.h"
#include "soft/run/halves.h"
#include "soft/run/state.h"

enum { SECTOR_BYTES = 32, SECTOR_BITS = 5 };
// A pattern that spreads further than this is left to the slow path.
enum { WIDEST_OFFSET = 1 << 30 };
// In the `detail` of a load.
enum { LOAD_SIGNED = 1 };

// What each half of the warp does. Halves, because 16 x 16 blocks are so common.
typedef enum { SHAPE_SCATTERED, SHAPE_UNIFORM, SHAPE_CONTIGUOUS } PatternShape;

// What a site has counted in one space, for its one kind of access.
typedef struct {
    uint64_t requests, passes, ideal, distinct, lanes;
    uint64_t scattered; // see COUNT_GLOBAL_LOAD_SCATTERED
    uint32_t worst_waste;
    Access worst;
} SiteTotals;

typedef struct Site {
    LANES_ALIGNED int32_t
        pattern[WARP_LANES]; // from the first lane's address; 0 for inactive lanes
    Mask mask;               // 0 until there is a pattern
    int32_t low;             // its least offset
    uint32_t span;           // from there to the end of its last byte
    int32_t halves[2]; // unless scattered: the offset that lane 0 and lane 16 have, or would have
    uint32_t phases;   // a bit for each entry of `hits` in use
    uint8_t shape;
    uint8_t space;        // of the pattern: a generic operand may change it
    bool heard, observed; // by watchers, and by the observer
    bool watched;         // by either
    int32_t stride;       // if heard, as in WatchedAccess
    int64_t offset;
    // Global: the range that accesses can use with no further ado, and where its start is. Shared:
    // `host` is where the last access had its first lane, or NULL if that was not by the pattern.
    uint64_t start, bytes;
    uint8_t *host;
    uint64_t lowest, end;        // of the addresses that it has used in `reach`
    uint64_t previous;           // global address
    uint64_t hits[SECTOR_BYTES]; // of the pattern, by its first address within a sector
    const SiteInfo *info;
    const SharedVariable *variable; // if observed, the one that `info` names
    Reach reach;
    SiteTotals *totals[PTX_SPACES]; // made at first need
} Site;

// ---- watching.c ----

// Due whenever the worker's watchers change.
void sites_follow_watchers(Worker *worker);
// Works out `stride` from the offsets and masks.
void watched_find_stride(WatchedAccess *access);

static inline void watchers_tell(const Worker *worker, const Block *block,
                                 const WatchedAccess *const *accesses, size_t count) {
    arreach(watcher, worker->watchers) watcher->hear(watcher->context, block, accesses, count);
}

// Of an access by the pattern of `leader`, which may be the site itself.
void site_tell_watchers(const Warp *warp, const Op *op, const Site *site, const Site *leader,
                        uint64_t first);
void lanes_tell_watchers(const Warp *warp, const Op *op, const SiteInfo *info, PtxSpace space,
                         const uint64_t addresses[WARP_LANES], Mask mask);

static inline void site_hit(const Warp *warp, const Op *op, Site *site, uint64_t address,
                            bool watched) {
    site->hits[address % SECTOR_BYTES]++;
    site->phases |= 1U << address % SECTOR_BYTES;
    if (watched) site_tell_watchers(warp, op, site, site, address);
}

// All but the lanes and where they are. `values` is room for a store's.
static inline ObservedAccess observed_access_of(const Warp *warp, const Op *op, const Site *site,
                                                PtxSpace space, const void **values) {
    const SiteInfo *info = site->info;
    bool has_values = info->kind == ACCESS_STORE && info->elements;
    for (unsigned i = 0; has_values && i < info->elements; i++)
        values[i] = op_lanes(warp, op, info->operand + 1 + i);
    return (ObservedAccess){.site = (uint32_t)(site - warp->sites),
                            .space = space,
                            .kind = info->kind,
                            .ordered = info->ordered,
                            .bytes = info->bytes,
                            .values = has_values ? values : NULL,
                            .element_bytes =
                                has_values ? info->bytes >> __builtin_ctz(info->elements) : 0,
                            .variable = space == PTX_SHARED ? site->variable : NULL,
                            .owner = warp->block};
}

// Whether a global access lies in the range that needs no further ado.
static inline bool site_holds(const Site *site, uint64_t low, uint64_t bytes) {
    return low - site->start < site->bytes && bytes <= site->bytes - (low - site->start);
}

// Warps tend to advance evenly, but with too much between for the processor to notice.
static inline void site_prefetch(Site *site, uint64_t address, const uint8_t *host) {
    uintptr_t ahead = (uintptr_t)host + 2 * (address - site->previous);
    __builtin_prefetch((void *)ahead);
    __builtin_prefetch((void *)(ahead + (uintptr_t)site->pattern[HALF_WARP]));
    site->previous = address;
}

static inline void site_cover(Site *site, uint64_t low, uint64_t bytes) {
    site->lowest = low < site->lowest ? low : site->lowest;
    site->end = low + bytes > site->end ? low + bytes : site->end;
}

// ---- range.c ----

// The lanes of `masks` are at `base` plus their offsets, all within `span` bytes from `low`.
typedef struct {
    uint64_t base, low;
    uint32_t span;
    const int32_t *offsets;
    const Mask *masks;
    unsigned warp_count;
    bool in_halves; // each half of a warp lies between its first lane and its last, within a page's
                    // length
} GlobalLanes;

// The host address of `base`, or NULL unless the launch may reach all the lanes in one allocation.
uint8_t *site_find_global(Worker *worker, Site *site, PtxSpace space, const GlobalLanes *access);
// The same for bytes that are read by no site. It marks only the first one's page.
uint8_t *worker_find_read(Worker *worker, uint64_t address, uint64_t bytes);
void site_enter_space(Worker *worker, Site *site, PtxSpace space);

// ---- footprint.c ----

// Keeps what the site has covered, and makes it forget its reach.
void site_leave_reach(Worker *worker, Site *site);

// ---- counts.c ----

// Adds the pattern's hits to the totals, if the launch is counting, and clears them.
void site_flush(Worker *worker, Site *site);
// Counts what the GPU does in place of the site's access at `first` plus each lane's offset.
void site_count_offsets(Worker *worker, Site *site, PtxSpace space, uint32_t first,
                        const int32_t offsets[WARP_LANES], Mask mask, uint64_t times);
// Counts one access with any addresses.
void site_count(Worker *worker, Site *site, PtxSpace space, const uint64_t addresses[WARP_LANES],
                Mask mask);

// ---- access.c ----

// Any plain load or store, lane by lane. `data` has each lane's bytes, one lane after another.
void access_slowly(Warp *warp, const Op *op, Site *site, Mask mask, uint8_t *data);

static inline uint64_t site_address(const Warp *warp, const Op *op, const Site *site,
                                    unsigned lane) {
    const void *base = op_lanes(warp, op, site->info->operand);
    if (site->info->wide) return ((const uint64_t *)base)[lane] + (uint64_t)site->offset;
    return (uint32_t)(((const uint32_t *)base)[lane] + (uint64_t)site->offset);
}

// ---- ops/load_store.c ----

// A handler for any scalar load or store of 4 or 8 bytes.
void PER_ISA(access_scalar_slowly)(Warp *warp, const Op *op, Mask mask);

// ---- timing/logging.c: for one warp of an access that timing/hearing.c picks out ----

void PER_ISA(log_request)(Sampler *sampler, const Block *block, const WatchedAccess *access,
                          unsigned warp);
void PER_ISA(log_sampled_lanes)(Sampler *sampler, const Block *block, const WatchedAccess *access,
                                unsigned warp, Mask lanes);

// ---- cost.c, locate.c and timing/hearing.c: see Isa ----

AccessHearer PER_ISA(sampler_hear);
AccessCost PER_ISA(access_cost)(const SiteInfo *info, PtxSpace space, uint32_t start,
                                const int32_t offsets[WARP_LANES], Mask mask);
uint8_t *PER_ISA(site_locate)(Warp *warp, const Op *op, Site *site, Mask mask);
// Tells the observer of an access by the pattern of `leader`, as site_tell_watchers does. False
// unless all lanes go ahead.
bool PER_ISA(site_tell_observer)(Warp *warp, const Op *op, const Site *site, const Site *leader,
                                 uint64_t first);
// As site_locate for local memory, where it gives the first lane's address in that space.
bool PER_ISA(site_locate_local)(Warp *warp, const Op *op, Site *site, Mask mask, uint32_t *first);

// Whether the lanes of `mask` are at the site's pattern from `first`.
LANES_INLINE bool site_repeats(const Site *site, const void *base, bool wide, uint64_t first,
                               Mask mask) {
    if (mask != site->mask) return false;
#ifdef __AVX512F__
    Mask different = 0;
    if (wide) {
        __m512i start = _mm512_set1_epi64((int64_t)first);
#pragma GCC unroll 4
        for (unsigned at = 0; at < WARP_LANES; at += 8) {
            __m512i offsets =
                _mm512_cvtepi32_epi64(_mm256_load_si256((const void *)(site->pattern + at)));
            different |=
                (Mask)_mm512_cmpneq_epi64_mask(_mm512_add_epi64(start, offsets),
                                               _mm512_load_si512((const uint64_t *)base + at))
                << at;
        }
    } else {
        __m512i start = _mm512_set1_epi32((int32_t)first);
        const __m512i *pattern = (const __m512i *)site->pattern, *lanes = base;
        different = _mm512_kunpackw(
            _mm512_cmpneq_epi32_mask(_mm512_add_epi32(start, pattern[1]), lanes[1]),
            _mm512_cmpneq_epi32_mask(_mm512_add_epi32(start, pattern[0]), lanes[0]));
    }
    return !(different & mask);
#else
    const uint64_t *wides = base;
    const uint32_t *narrows = base;
    uint64_t wide_difference = 0;
    uint32_t difference = 0;
    if (mask != ALL_LANES && wide)
        return !(mask &
                 LANES_WHERE(lane, wides[lane] != first + (uint64_t)(int64_t)site->pattern[lane]));
    if (mask != ALL_LANES)
        return !(mask & LANES_WHERE(lane, narrows[lane] !=
                                              (uint32_t)first + (uint32_t)site->pattern[lane]));
    if (wide) ALL_LANES_DO(lane)
    wide_difference |= wides[lane] ^ (first + (uint64_t)(int64_t)site->pattern[lane]);
    else ALL_LANES_DO(lane) difference |=
        narrows[lane] ^ ((uint32_t)first + (uint32_t)site->pattern[lane]);
    return !wide_difference && !difference;
#endif
}
