// Imitating how ptxas merges memory accesses. This changes counts, never results.
//
// Shared and local accesses of one size, at constant offsets from a register whose alignment it can
// prove, become one access of up to 16 bytes. Later loads move up to the first, even out of a
// branch; stores must follow one another. Lanes of an atomic may be merged too.
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/decode/builder.h"

enum { MOST_WINDOWS = 128, MOST_MEMBERS = 16 };

// A constant away from what one write left in a register. Write 0 is the number 0.
typedef struct {
    uint32_t write;
    uint8_t alignment; // of what it left
    int64_t offset;
} TracedAddress;

// The accesses so far to 16 bytes that start at a multiple of 16 from one register.
typedef struct {
    TracedAddress start;
    int32_t block; // of the first
    unsigned count;
    struct WindowMember {
        SiteInfo *site;
        unsigned at;
    } members[MOST_MEMBERS];
} MergeWindow;

typedef struct {
    FunctionBuilder *function;
    TracedAddress *addresses; // by value
    uint32_t writes;
    unsigned count;
    MergeWindow windows[MOST_WINDOWS]; // that later accesses can still join
} AccessMerger;

// ---- Addresses ----

static TracedAddress traced_address_of(AccessMerger *merger, Operand operand) {
    uint32_t bits;
    if (!operand_is_constant(operand)) return merger->addresses[operand / 2];
    if (!constant_bits(merger->function->kernel, operand, &bits))
        return (TracedAddress){.alignment = 1};
    return (TracedAddress){0, WIDEST_ACCESS, bits};
}

static void trace_written_addresses(AccessMerger *merger, const DecodedStep *step) {
    EACH_LANE(index, step->origin.written) {
        Operand result = step->op.operands[index];
        TracedAddress address = {++merger->writes, operand_alignment(merger->function, result), 0};
        if (step_adds_immediate(step) && merger->function->values[result / 2].writes == 1) {
            address = traced_address_of(merger, step->op.operands[1]);
            address.offset += (int32_t)step->instruction->operands[2].value;
        }
        merger->addresses[result / 2] = address;
    }
}

// ---- Windows ----

static bool is_unmerged(const SiteInfo *site) {
    return site->counted && site->counted_bytes == site->bytes;
}

// Merges the `width` bytes around an access, if enough of them are accessed: all, or for a load,
// three quarters.
static void merge_around(const MergeWindow *window, const struct WindowMember *leader,
                         unsigned width) {
    SiteInfo *site = leader->site;
    if (!is_unmerged(site) || site->bytes >= width || width > 4U * site->bytes) return;
    unsigned covered = 0, members = 0;
    for (unsigned i = 0; i < window->count; i++) {
        const struct WindowMember *other = &window->members[i];
        if (other->at / width != leader->at / width || !is_unmerged(other->site)) continue;
        covered |= 1U << other->at;
        members |= 1U << i;
    }
    unsigned bytes = (unsigned)__builtin_popcount(covered) * site->bytes;
    if (bytes < (site->kind == ACCESS_LOAD ? width * 3 / 4 : width)) return;
    EACH_LANE(i, members) window->members[i].site->counted = 0;
    site->counted = 1;
    site->counted_bytes = (uint8_t)width;
    site->counted_at[0] = (int8_t) - (leader->at % width);
}

static void close_window(AccessMerger *merger, unsigned index) {
    MergeWindow *window = &merger->windows[index];
    for (unsigned width = window->start.alignment; width >= 4; width /= 2)
        for (unsigned i = 0; i < window->count; i++)
            merge_around(window, &window->members[i], width);
    *window = merger->windows[--merger->count];
}

static void join_window(AccessMerger *merger, SiteInfo *site, TracedAddress address,
                        int32_t block) {
    struct WindowMember member = {site, (unsigned)address.offset % WIDEST_ACCESS};
    address.offset -= member.at;
    for (MergeWindow *window = merger->windows; window < merger->windows + merger->count;
         window++) {
        const SiteInfo *first = window->members->site;
        if (window->start.write != address.write || window->start.offset != address.offset ||
            first->space != site->space || first->kind != site->kind ||
            first->bytes != site->bytes || first->framed != site->framed)
            continue;
        if (window->count < MOST_MEMBERS) window->members[window->count++] = member;
        return;
    }
    if (merger->count == MOST_WINDOWS) close_window(merger, 0);
    merger->windows[merger->count++] = (MergeWindow){address, block, 1, {member}};
}

static bool stops_all_accesses(const DecodedStep *step) {
    if (step->end == END_COLLECTIVE) return step_is(step, "bar");
    return (step->end != END_NEXT && step->end != END_BRANCH) || step_is(step, "membar fence") ||
           step_has_slow_path(step);
}

// Whether an access keeps later ones from moving up to a window.
static bool separates_from_window(const SiteInfo *site, TracedAddress address,
                                  const MergeWindow *window) {
    const SiteInfo *first = window->members->site;
    if (site->space != first->space && site->space != PTX_GENERIC) return false;
    if (site->kind != first->kind || site->ordered) return true;
    return site->kind == ACCESS_STORE && (address.write != window->start.write ||
                                          (uint64_t)(address.offset - window->start.offset) >= 16);
}

// Loads stay open in the blocks that cannot be reached without them, but for loops.
static void close_windows_before_block(AccessMerger *merger, int32_t index) {
    int32_t earliest = index;
    arreach(from, merger->function->blocks[index].predecessors) {
        if (*from >= index) earliest = NONE;
        if (*from < earliest) earliest = *from;
    }
    const BasicBlock *before = &merger->function->blocks[index ? index - 1 : 0];
    if (before->target != NONE && before->target < index) earliest = NONE;
    for (unsigned i = merger->count; i--;) {
        const MergeWindow *window = &merger->windows[i];
        if (window->block > earliest || window->members->site->kind != ACCESS_LOAD)
            close_window(merger, i);
    }
}

// ---- Single accesses ----

// Of a vector that is at most half used, only the used elements are loaded.
static void narrow_load(const FunctionBuilder *function, const DecodedStep *step, SiteInfo *site) {
    unsigned used = 0, element_bytes = site->bytes / site->elements;
    for (unsigned i = 0; i < site->elements; i++)
        used |= (unsigned)(function->values[step->op.operands[site->operand + 1 + i] / 2].reads > 0)
                << i;
    if (!used || element_bytes < 4 || 2 * __builtin_popcount(used) > site->elements) return;
    bool aligned_pair = used == 0x3 || used == 0xc;
    site->counted_bytes = (uint8_t)(aligned_pair ? 2 * element_bytes : element_bytes);
    site->counted = 0;
    EACH_LANE(element, aligned_pair ? used & -used : used)
    site->counted_at[site->counted++] = (int8_t)(element * element_bytes);
}

// An integer atomic at an address that all lanes share is done by one of them; of 64 bits, only if
// they all add the same. Shared memory can also count the lanes at each address, for an increment
// whose result is dropped.
static bool combines_lanes(const FunctionBuilder *function, const DecodedStep *step,
                           const SiteInfo *site) {
    if (!step_is(step, "atom red") || !step_has_modifier(step, "u32 s32 b32 u64")) return false;
    const PtxOperand *amount = &step->instruction->operands[step->instruction->operand_count - 1];
    bool dropped = !step->polls, adds = step_has_modifier(step, "add");
    if (site->bytes == 8 && !operand_is_uniform(function, step->op.operands[site->operand - 1]))
        return false;
    if (operand_is_uniform(function, step->op.operands[site->operand]))
        return adds || (dropped && site->bytes == 4 && step_has_modifier(step, "min max and or"));
    return site->space == PTX_SHARED && site->bytes == 4 && adds && dropped &&
           amount->kind == PTX_INTEGER && amount->value == 1;
}

static void merge_access(AccessMerger *merger, const DecodedStep *step, int32_t block) {
    FunctionBuilder *function = merger->function;
    SiteInfo *site = &function->kernel->code->sites[step->op.site];
    TracedAddress address = traced_address_of(merger, step->op.operands[site->operand]);
    address.offset += (int32_t)site->offset;
    for (unsigned i = merger->count; i--;)
        if (separates_from_window(site, address, &merger->windows[i])) close_window(merger, i);
    site->combined = combines_lanes(function, step, site);
    if (!site->elements || !site->counted || site->ordered || step->guard) return;
    if (site->kind == ACCESS_LOAD) narrow_load(function, step, site);
    bool extends_sign = site->kind == ACCESS_LOAD && step_has_modifier(step, "s16");
    if (is_unmerged(site) && site->bytes > 1 && address.alignment > site->bytes && !extends_sign &&
        (site->space == PTX_SHARED || site->space == PTX_LOCAL))
        join_window(merger, site, address, block);
}

void imitate_merging(FunctionBuilder *function) {
    AccessMerger *merger = xcalloc(1, sizeof *merger);
    merger->function = function;
    merger->addresses = xcalloc(arrlenu(function->values) + 1, sizeof(TracedAddress));
    for (int32_t index = 0; index < arrlen(function->blocks); index++) {
        close_windows_before_block(merger, index);
        for (uint32_t i = function->blocks[index].first; i < function->blocks[index].last; i++) {
            const DecodedStep *step = &function->steps[i];
            while (merger->count && stops_all_accesses(step)) close_window(merger, 0);
            if (step->site_count) merge_access(merger, step, index);
            trace_written_addresses(merger, step);
        }
    }
    while (merger->count) close_window(merger, 0);
    free(merger->addresses);
    free(merger);
}
