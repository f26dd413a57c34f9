// The checker as an observer: hands each core's events to an analysis of its own.
#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "soft/check/matrices.h"
#include "soft/code/lanes.h"
#include "soft/run/state.h"

struct Checker {
    Observer observer;
    AllocationNamer *namer;
    const CodeFacts *facts;
    TouchLog *touches;
    CellRegions regions;
    pthread_mutex_t lock; // for `analyses`
    Analysis **analyses;  // a vector
    SoftDefect *defects;  // a vector: what check_defects gave last
};

static Analysis *analysis_of_this_thread(Checker *checker) {
    Analysis *found = NULL;
    pthread_mutex_lock(&checker->lock);
    arreach(analysis, checker->analyses) {
        if (pthread_equal((*analysis)->thread, pthread_self())) found = *analysis;
    }
    if (!found) {
        found = xmalloc(sizeof *found);
        *found = (Analysis){.thread = pthread_self(),
                            .namer = checker->namer,
                            .code_facts = checker->facts,
                            .touches = touches_new_core(checker->touches),
                            .regions = &checker->regions};
        arrput(checker->analyses, found);
    }
    pthread_mutex_unlock(&checker->lock);
    return found;
}

// ---- Blocks ----

static Watched *watched_new(Analysis *analysis, const Block *block) {
    Watched *state = xmalloc(sizeof *state);
    *state = (Watched){.analysis = analysis,
                       .shared_written = xmalloc(block->shared_bytes + 1),
                       .barriers = barriers_new(block)};
    if (analysis->code_facts->has_bulk_reads) state->sources = bulk_sources_new(block);
    races_new(&state->races, analysis, block);
    return state;
}

static void watched_free(Watched *state) {
    free(state->shared_written);
    races_free(&state->races);
    barriers_free(state->barriers);
    bulk_sources_free(state->sources);
    free(state);
}

static void check_block_begin(void *context, Block *block) {
    Analysis *analysis = analysis_of_this_thread(context);
    Watched *state =
        arrlen(analysis->spares) ? arrpop(analysis->spares) : watched_new(analysis, block);
    memset(state->shared_written, false, block->shared_bytes);
    state->all_written = false;
    races_begin(&state->races, block);
    barriers_restart(state->barriers, block);
    block->observed = state;
}

static void check_block_end(void *context, Block *block) {
    (void)context;
    Watched *state = block->observed;
    if (state->sources) bulk_sources_end(block);
    races_end(&state->races, state->analysis);
    undefined_end(state, block);
    matrices_end_block(state, block);
    arrput(state->analysis->spares, state);
}

// ---- Accesses ----

static void follow_global_lanes(Analysis *analysis, Warp *warp, const Op *op,
                                const ObservedAccess *access, Mask mask, KnownAllocation *known) {
    touches_note(analysis->touches, op, access, mask);
    if (!known->region && access->kind != ACCESS_LOAD)
        known->region = regions_find(analysis->regions, known->allocation, true);
    if (!known->region) return;
    unsigned replicas = analysis->code_facts->sites[access->site].replicas;
    if (!replicas) return races_access(analysis, warp, op, access, mask, known->region);
    ObservedAccess some = *access;
    some.span = 0;
    unsigned first = warp->number * WARP_LANES, width = warp->block->launch->block.x;
    mask &= LANES_WHERE(lane, !((first + lane) % width & replicas));
    if (mask) races_access(analysis, warp, op, &some, mask, known->region);
}

static void follow_shared_lanes(Warp *warp, const Op *op, const ObservedAccess *access, Mask mask) {
    Watched *state = watched_block_of(warp);
    races_access(state->analysis, warp, op, access, mask, NULL);
    if (state->sources) bulk_sources_access(warp, op, access, mask);
}

static bool check_sound_access(void *context, Warp *warp, const Op *op,
                               const ObservedAccess *access) {
    (void)context;
    Analysis *analysis = watched_block_of(warp)->analysis;
    KnownAllocation *known = NULL;
    if (!bounds_check_range(analysis, access, &known)) return false;
    if (access->space == PTX_PARAM) return true;
    if (known) follow_global_lanes(analysis, warp, op, access, access->mask, known);
    if (access->space == PTX_SHARED) follow_shared_lanes(warp, op, access, access->mask);
    barriers_access(analysis, warp, op, access->mask);
    return true;
}

static bool is_reserved_shared_access(const ObservedAccess *access) {
    uint32_t offset = (uint32_t)access->low - (uint32_t)RESERVED_SHARED_START;
    return access->space == PTX_SHARED && offset < RESERVED_SHARED_BYTES && access->span &&
           access->span <= RESERVED_SHARED_BYTES - offset && !access->variable;
}

static void follow_lanes_by_allocation(Analysis *analysis, Warp *warp, const Op *op,
                                       ObservedAccess access, Mask valid) {
    access.span = 0; // it may take in lanes that are not valid
    for (Mask rest = valid, inside; rest; rest &= ~inside) {
        KnownAllocation *known =
            bounds_find_allocation(analysis, access.addresses[__builtin_ctz(rest)]);
        if (!known) return; // another thread has just freed it
        const SoftAllocation *allocation = known->allocation;
        inside = rest & LANES_WHERE(lane, access.addresses[lane] - allocation->address <
                                              allocation->bytes);
        follow_global_lanes(analysis, warp, op, &access, inside, known);
    }
}

static Mask check_access(void *context, Warp *warp, const Op *op, const ObservedAccess *access) {
    Analysis *analysis = watched_block_of(warp)->analysis;
    if (is_reserved_shared_access(access))
        return races_access_reserved(warp, op, access), access->mask;
    if (access->span && check_sound_access(context, warp, op, access)) return access->mask;
    Mask valid = bounds_check(analysis, warp, op, access);
    if (access->space == PTX_PARAM) return valid;
    if (access->space == PTX_GLOBAL || access->space == PTX_CONST) {
        follow_lanes_by_allocation(analysis, warp, op, *access, valid);
    } else if (access->space == PTX_SHARED && valid) {
        ObservedAccess some = *access;
        if (valid != access->mask) some.span = 0;
        follow_shared_lanes(warp, op, &some, valid);
    }
    barriers_access(analysis, warp, op, access->mask);
    return valid;
}

static void check_texels(void *context, Warp *warp, const Op *op, const ObservedAccess *access) {
    (void)context;
    touches_note(watched_block_of(warp)->analysis->touches, op, access, access->mask);
}

static void check_allocated(void *context, Warp *warp, uint64_t address, uint64_t bytes) {
    (void)context;
    Analysis *analysis = watched_block_of(warp)->analysis;
    const KnownAllocation *heap = bounds_find_allocation(analysis, address);
    if (heap && heap->region) races_forget(analysis, heap->region, address, bytes);
}

// ---- What orders them ----

static BlockOrder *order_of(const Warp *warp) { return watched_block_of(warp)->races.order; }

static const PtxInstruction *instruction_at(const Warp *warp, const Op *op) {
    return op_instruction(warp->block->launch->kernel, op);
}

static void check_barrier_passed(void *context, Warp *warp, const Op *op, Mask mask,
                                 unsigned number) {
    (void)context;
    if (number == CLUSTER_BARRIER)
        waits_cluster_arrive(order_of(warp), warp, instruction_at(warp, op), mask);
    else
        order_pass_barrier(order_of(warp), warp, mask, number);
}

static void check_barrier(void *context, Block *block, const Arrival *arrivals, size_t count,
                          unsigned number, bool whole_block) {
    (void)context;
    Watched *state = block->observed;
    state->all_written =
        state->all_written || !memchr(state->shared_written, false, block->shared_bytes);
    if (order_open_barrier(state->races.order, arrivals, count, number, whole_block))
        races_settle(&state->races, state->analysis);
    if (whole_block && count) barriers_open(state->analysis, block, arrivals, count);
}

static void check_warp_sync(void *context, Warp *warp, const Op *op, Mask mask,
                            const Mask members[WARP_LANES]) {
    (void)context;
    Analysis *analysis = watched_block_of(warp)->analysis;
    bool of_matrices = analysis_facts(analysis, warp, op)->of_matrices;
    if (of_matrices) matrices_meet(warp, op, mask);
    for (Mask rest = mask, group; rest; rest &= ~group) {
        unsigned first = __builtin_ctz(rest);
        group = (members[first] & mask) | 1U << first;
        if (analysis_facts(analysis, warp, op)->orders_lanes)
            order_warp_sync(order_of(warp), warp, group);
        Mask absent = members[first] & warp->live & ~mask;
        if (absent && !of_matrices)
            barriers_warp_absent(analysis, warp, op, members[first], absent);
    }
    shuffles_check(analysis, warp, op, mask, members);
}

static void check_before_op(void *context, Warp *warp, const Op *op, Mask mask, const Run *run) {
    (void)context;
    bool follows_values = undefined_before_op(warp, op, mask, run);
    if (op == run->last) warp->traced = matrices_end_run(warp, run) || follows_values;
}

static void check_fence(void *context, Warp *warp, const Op *op, Mask mask) {
    (void)context;
    if (watched_block_of(warp)->sources) bulk_sources_fence(warp, instruction_at(warp, op));
    signals_fence(order_of(warp), warp, mask, instruction_at(warp, op));
}

static void check_copies(void *context, Warp *warp, Mask mask, CopyEvent event, uint32_t groups) {
    (void)context;
    waits_copies(order_of(warp), warp, mask, event, groups);
}

static void check_mbarrier(void *context, Warp *warp, const Op *op, Mask mask, const void *barrier,
                           MbarrierEvent event) {
    (void)context;
    waits_mbarrier(order_of(warp), warp, instruction_at(warp, op), mask, barrier, event);
}

// ---- The launch ----

Checker *check_begin(const SoftLaunch *launch, AllocationNamer *namer, TouchLog *touches) {
    Checker *checker = xcalloc(1, sizeof *checker);
    checker->namer = namer;
    checker->touches = touches;
    checker->facts = code_facts(launch->kernel->code);
    regions_begin(&checker->regions, launch, checker->facts);
    pthread_mutex_init(&checker->lock, NULL);
    checker->observer = (Observer){.context = checker,
                                   .block_begin = check_block_begin,
                                   .block_end = check_block_end,
                                   .access = check_access,
                                   .sound_access = check_sound_access,
                                   .texels = check_texels,
                                   .barrier_passed = check_barrier_passed,
                                   .barrier = check_barrier,
                                   .warp_sync = check_warp_sync,
                                   .before_op = check_before_op,
                                   .fence = check_fence,
                                   .copies = check_copies,
                                   .mbarrier = check_mbarrier,
                                   .allocated = check_allocated};
    return checker;
}

const Observer *check_observer(Checker *checker) { return &checker->observer; }

const SoftDefect *check_defects(Checker *checker, size_t *count) {
    arrfree(checker->defects);
    checker->defects = defects_join(checker->analyses);
    *count = arrlenu(checker->defects);
    return checker->defects;
}

static void analysis_free(Analysis *analysis) {
    arreach(known, analysis->defects) free(known->defect.text);
    arreach(spare, analysis->spares) watched_free(*spare);
    arrfree(analysis->spares);
    arrfree(analysis->defects);
    arrfree(analysis->facts);
    cell_pool_free(&analysis->pool);
    releases_free(&analysis->far_words);
    free(analysis);
}

void check_end(Checker *checker) {
    arreach(analysis, checker->analyses) analysis_free(*analysis);
    arrfree(checker->analyses);
    arrfree(checker->defects);
    regions_end(&checker->regions);
    pthread_mutex_destroy(&checker->lock);
    free(checker);
}
