// Finds accesses that are out of bounds, misaligned, to freed memory, or of bytes never written.
//
// A read counts as uninitialised only if none of its bytes was written: compilers copy a struct's
// padding along with its members.
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "soft/check/analysis.h"
#include "soft/code/lanes.h"
#include "soft/memory/shadow.h"
#include "soft/run/halves.h"
#include "soft/services.h"

// ---- One lane's access ----

typedef struct {
    Analysis *analysis;
    Warp *warp;
    const Op *op;
    const ObservedAccess *access;
    bool reads, library;
    unsigned lane;
    uint64_t address;
} LaneAccess;

static Phrase phrase_location(const LaneAccess *probe) {
    const ObservedAccess *access = probe->access;
    switch (access->space) {
    case PTX_SHARED: return phrase_shared(probe->warp, access->variable, probe->address);
    case PTX_LOCAL:
    case PTX_PARAM:
        return phrase_printf("%s of its %s bytes of %s",
                             phrase_offset((int32_t)probe->address).text,
                             units_count(access->limit).text,
                             access->space == PTX_LOCAL ? "local memory" : "parameters");
    default: return phrase_global(probe->analysis, probe->warp, probe->address, access->bytes);
    }
}

// Returns false, for `return report(...)`.
static bool report_bad_access(const LaneAccess *probe, DefectKind kind) {
    static const char *const endings[] = {
        [OUT_OF_BOUNDS] = "",
        [MISALIGNED] = ": the address must be a multiple of the size",
        [USE_AFTER_FREE] = "",
        [UNINITIALIZED] = ", which nothing has written",
        [UNINITIALIZED_SHARED] = ", which no thread of the block has written",
    };
    char **text = analysis_count_defect(probe->analysis, kind, probe->warp, probe->op);
    if (text)
        *text = xasprintf("%s %s%s", phrase_access(probe->warp, probe->lane, probe->access).text,
                          phrase_location(probe).text, endings[kind]);
    return false;
}

static bool range_contains(uint64_t start, uint64_t size, uint64_t address, uint64_t bytes) {
    return address - start < size && bytes <= size - (address - start);
}

static bool access_lies_within(const LaneAccess *probe, uint64_t start, uint64_t size) {
    return range_contains(start, size, probe->address, probe->access->bytes);
}

static bool check_alignment(const LaneAccess *probe) {
    return (probe->address & (probe->access->bytes - 1)) == 0 ||
           report_bad_access(probe, MISALIGNED);
}

// CUB reads shared cells and other blocks' results ahead of need, and ignores those not yet
// written.
static void report_unwritten(const LaneAccess *probe, DefectKind kind) {
    const ObservedAccess *access = probe->access;
    bool excused = probe->library && access->kind == ACCESS_LOAD &&
                   (kind == UNINITIALIZED_SHARED || access->ordered);
    if (probe->reads && !excused) report_bad_access(probe, kind);
}

static void check_and_mark_global(const LaneAccess *probe, WrittenBytes *shadow, uint64_t offset) {
    if (!bits_any(shadow->bits, offset, probe->access->bytes))
        report_unwritten(probe, UNINITIALIZED);
    if (probe->access->kind != ACCESS_LOAD)
        bits_set_shared(shadow->bits, offset, probe->access->bytes);
}

static void check_and_mark_shared(const LaneAccess *probe) {
    const ObservedAccess *access = probe->access;
    uint8_t *written = ((Watched *)access->owner->observed)->shared_written + probe->address;
    if (!memchr(written, true, access->bytes)) report_unwritten(probe, UNINITIALIZED_SHARED);
    if (access->kind != ACCESS_LOAD) memset(written, true, access->bytes);
}

KnownAllocation *bounds_find_allocation(Analysis *analysis, uint64_t address) {
    for (KnownAllocation *known = analysis->recent;
         known < analysis->recent + RECENT_ALLOCATIONS && known->allocation; known++)
        if (address - known->allocation->address < known->allocation->bytes &&
            !known->allocation->freed)
            return known;
    SoftAllocation *found = soft_find(address);
    if (!found || found->freed) return NULL;
    if (found->shadow) shadow_extend_prefix(found);
    KnownAllocation *known = &analysis->recent[analysis->next_recent++ % RECENT_ALLOCATIONS];
    *known = (KnownAllocation){found, regions_find(analysis->regions, found, false)};
    return known;
}

static bool check_global_access(const LaneAccess *probe) {
    const KnownAllocation *known = bounds_find_allocation(probe->analysis, probe->address);
    const SoftAllocation *allocation = known ? known->allocation : NULL;
    if (!allocation) {
        allocation = soft_find_near(probe->address);
        bool freed =
            allocation && access_lies_within(probe, allocation->address, allocation->bytes);
        return report_bad_access(probe, freed ? USE_AFTER_FREE : OUT_OF_BOUNDS);
    }
    if (!check_alignment(probe)) return false;
    if (!access_lies_within(probe, allocation->address, allocation->bytes))
        return report_bad_access(probe, OUT_OF_BOUNDS);
    HeapBlock block;
    if (allocation->name && heap_find(probe->address, &block)) {
        if (!access_lies_within(probe, block.address, block.bytes))
            return report_bad_access(probe, OUT_OF_BOUNDS);
        if (block.freed) return report_bad_access(probe, USE_AFTER_FREE);
    }
    if (allocation->shadow)
        check_and_mark_global(probe, allocation->shadow, probe->address - allocation->address);
    return true;
}

// Shared, local and parameter space.
static bool window_contains(const ObservedAccess *access, uint64_t address, uint64_t bytes) {
    const SharedVariable *variable = access->variable;
    return range_contains(0, access->limit, address, bytes) &&
           (!variable ||
            range_contains(variable->offset, variable->bytes ? variable->bytes : UINT32_MAX,
                           address, bytes));
}

static bool check_window_access(const LaneAccess *probe) {
    if (!window_contains(probe->access, probe->address, probe->access->bytes))
        return report_bad_access(probe, OUT_OF_BOUNDS);
    if (!check_alignment(probe)) return false;
    if (probe->access->space == PTX_SHARED) check_and_mark_shared(probe);
    return true;
}

// ---- All lanes at once ----

// These two mark what is stored. They are false if a lane needs a closer look.

static bool check_and_mark_shared_range(uint8_t *written, const ObservedAccess *access) {
    const uint32_t *offsets = access->offsets;
    if (access->kind == ACCESS_STORE && access->bytes == 4) {
        ALL_LANES_DO(lane) memset(written + offsets[lane], true, 4);
        return true;
    }
    if (access->kind == ACCESS_STORE) {
        ALL_LANES_DO(lane) memset(written + offsets[lane], true, access->bytes);
        return true;
    }
    uint8_t all = true;
#pragma GCC unroll 8
    ALL_LANES_DO(lane) all &= written[offsets[lane]];
    return all;
}

static bool check_and_mark_global_range(WrittenBytes *shadow, uint64_t low,
                                        const ObservedAccess *access) {
    if (low + access->span <= shadow->prefix) return true;
    bool in_halves = access->in_halves && access->mask == ALL_LANES;
    uint64_t bytes = in_halves ? HALF_WARP * access->bytes : access->bytes;
    EACH_LANE(lane, in_halves ? 1U | 1U << HALF_WARP : access->mask) {
        if (access->kind == ACCESS_STORE)
            bits_set_shared(shadow->bits, low + access->offsets[lane], bytes);
        else if (!bits_all(shadow->bits, low + access->offsets[lane], bytes))
            return false;
    }
    return true;
}

bool bounds_check_range(Analysis *analysis, const ObservedAccess *access, KnownAllocation **known) {
    if (access->space != PTX_GLOBAL && access->space != PTX_CONST) {
        const Watched *state = access->owner->observed;
        return window_contains(access, access->low, access->span) &&
               (access->space != PTX_SHARED || state->all_written ||
                check_and_mark_shared_range(state->shared_written + access->low, access));
    }
    if (!(*known = bounds_find_allocation(analysis, access->low))) return false;
    const SoftAllocation *allocation = (*known)->allocation;
    if (!range_contains(allocation->address, allocation->bytes, access->low, access->span))
        return false;
    // A variable has no shadow, and the heap's blocks have bounds of their own.
    if (!allocation->shadow || allocation->name) return !allocation->shadow;
    return check_and_mark_global_range(allocation->shadow, access->low - allocation->address,
                                       access);
}

Mask bounds_check(Analysis *analysis, Warp *warp, const Op *op, const ObservedAccess *access) {
    bool global = access->space == PTX_GLOBAL || access->space == PTX_CONST;
    const SiteFacts *site = &analysis->code_facts->sites[access->site];
    LaneAccess probe = {.analysis = analysis,
                        .warp = warp,
                        .op = op,
                        .access = access,
                        .reads = access->kind != ACCESS_STORE && !site->exchanges,
                        .library = site->library};
    Mask valid = 0;
    EACH_LANE(lane, access->mask) {
        probe.lane = lane;
        probe.address = access->addresses[lane];
        valid |= (Mask)(global ? check_global_access(&probe) : check_window_access(&probe)) << lane;
    }
    return valid;
}
