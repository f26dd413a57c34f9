// Finds accesses that are out of bounds, misaligned, to freed memory, or of bytes never written.
//
// A read counts as uninitialised only if none of its bytes was written: compilers copy a struct's
// padding along with its members.
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "soft/check/analysis.h"
#include "soft/code/lanes.h"
#include "soft/memory/stray.h"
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

static Phrase phrase_global(const LaneAccess *probe) {
    uint64_t address = probe->address;
    HeapBlock block;
    if (heap_find(address, &block) && block.address)
        return phrase_printf("%s of the %s-byte %sblock from malloc in a kernel",
                             phrase_offset((int64_t)(address - block.address)).text,
                             units_count(block.bytes).text, block.freed ? "freed " : "");
    Phrase name;
    if (stray_describe(probe->warp->block->launch, address, probe->access->bytes,
                       probe->analysis->namer, name.text, sizeof name.text))
        return phrase_printf("at 0x%" PRIx64 ", %s", address, name.text);
    const SoftAllocation *allocation = soft_find_near(address);
    if (!allocation) return phrase_printf("at 0x%" PRIx64, address);
    probe->analysis->namer(allocation, name.text, sizeof name.text);
    return phrase_printf("%s of %s", phrase_offset((int64_t)(address - allocation->address)).text,
                         name.text);
}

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
    default: return phrase_global(probe);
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
static void check_and_mark_written(const LaneAccess *probe, uint8_t *shadow, DefectKind kind) {
    const ObservedAccess *access = probe->access;
    bool excused = probe->library && access->kind == ACCESS_LOAD &&
                   (kind == UNINITIALIZED_SHARED || access->ordered);
    if (probe->reads && !*shadow && !excused && !memchr(shadow, true, access->bytes))
        report_bad_access(probe, kind);
    if (access->kind != ACCESS_LOAD) memset(shadow, true, access->bytes);
}

static SoftAllocation *find_allocation(Analysis *analysis, uint64_t address) {
    for (unsigned i = 0; i < RECENT_ALLOCATIONS; i++) {
        SoftAllocation *recent = analysis->recent[i];
        if (recent && address - recent->address < recent->bytes && !recent->freed) return recent;
    }
    SoftAllocation *found = soft_find(address);
    if (found && found->freed) return NULL;
    if (found) analysis->recent[analysis->next_recent++ % RECENT_ALLOCATIONS] = found;
    return found;
}

static bool check_global_access(const LaneAccess *probe) {
    const SoftAllocation *allocation = find_allocation(probe->analysis, probe->address);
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
        check_and_mark_written(
            probe, (uint8_t *)allocation->shadow + (probe->address - allocation->address),
            UNINITIALIZED);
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
    if (probe->access->space == PTX_SHARED)
        check_and_mark_written(probe,
                               watched_block_of(probe->warp)->shared_written + probe->address,
                               UNINITIALIZED_SHARED);
    return true;
}

// ---- All lanes at once ----

// Marks what is stored in the shadow of the access's range. False if a lane needs a closer look.
static bool check_and_mark_range(uint8_t *shadow, const ObservedAccess *access) {
    const uint32_t *offsets = access->offsets;
    if (access->kind == ACCESS_STORE && access->bytes == 4) {
        ALL_LANES_DO(lane) memset(shadow + offsets[lane], true, 4);
        return true;
    }
    if (access->kind == ACCESS_STORE) {
        ALL_LANES_DO(lane) memset(shadow + offsets[lane], true, access->bytes);
        return true;
    }
    uint8_t written = true;
#pragma GCC unroll 8
    ALL_LANES_DO(lane) written &= shadow[offsets[lane]];
    return written;
}

static bool range_is_sound(Analysis *analysis, Warp *warp, const ObservedAccess *access,
                           bool global) {
    if (!global) {
        const Watched *state = watched_block_of(warp);
        return window_contains(access, access->low, access->span) &&
               (access->space != PTX_SHARED || state->all_written ||
                check_and_mark_range(state->shared_written + access->low, access));
    }
    const SoftAllocation *allocation = find_allocation(analysis, access->low);
    if (!allocation ||
        !range_contains(allocation->address, allocation->bytes, access->low, access->span))
        return false;
    // A variable has no shadow, and the heap's blocks have bounds of their own.
    if (!allocation->shadow || allocation->name) return !allocation->shadow;
    return check_and_mark_range((uint8_t *)allocation->shadow + (access->low - allocation->address),
                                access);
}

Mask bounds_check(Analysis *analysis, Warp *warp, const Op *op, const ObservedAccess *access) {
    bool global = access->space == PTX_GLOBAL || access->space == PTX_CONST;
    if (access->span && range_is_sound(analysis, warp, access, global)) return access->mask;
    const OpFacts *facts = analysis_facts(analysis, warp, op);
    LaneAccess probe = {.analysis = analysis,
                        .warp = warp,
                        .op = op,
                        .access = access,
                        .reads = access->kind != ACCESS_STORE && !facts->exchanges,
                        .library = facts->library};
    Mask valid = 0;
    EACH_LANE(lane, access->mask) {
        probe.lane = lane;
        probe.address = access->addresses[lane];
        valid |= (Mask)(global ? check_global_access(&probe) : check_window_access(&probe)) << lane;
    }
    return valid;
}
