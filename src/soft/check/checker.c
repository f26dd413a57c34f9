// The checker as an observer: hands each core's events to an analysis of its own.
#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "soft/check/analysis.h"

struct Checker {
    Observer observer;
    AllocationNamer *namer;
    TouchLog *touches;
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
        *found = (Analysis){.thread = pthread_self(), .namer = checker->namer};
        found->touches = touches_new_core(checker->touches);
        arrput(checker->analyses, found);
    }
    pthread_mutex_unlock(&checker->lock);
    return found;
}

static Watched *watched_new(const Block *block) {
    Watched *state = xmalloc(sizeof *state);
    *state = (Watched){.shared_written = xmalloc(block->shared_bytes + 1),
                       .races = races_new(block),
                       .barriers = barriers_new(block)};
    return state;
}

static void watched_free(Watched *state) {
    free(state->shared_written);
    races_free(state->races);
    barriers_free(state->barriers);
    free(state);
}

static void check_block_begin(void *context, Block *block) {
    Analysis *analysis = analysis_of_this_thread(context);
    Watched *state = arrlen(analysis->spares) ? arrpop(analysis->spares) : watched_new(block);
    state->analysis = analysis;
    // What other blocks of a cluster write here goes unseen.
    memset(state->shared_written, block->launch->cluster.x != 0, block->shared_bytes);
    state->all_written = false;
    races_restart(state->races);
    barriers_restart(state->barriers, block);
    block->observed = state;
}

static void check_block_end(void *context, Block *block) {
    (void)context;
    Watched *state = block->observed;
    arrput(state->analysis->spares, state);
}

static bool is_reserved_shared_access(const ObservedAccess *access) {
    uint32_t offset = (uint32_t)access->low - (uint32_t)RESERVED_SHARED_START;
    return access->space == PTX_SHARED && offset < RESERVED_SHARED_BYTES && access->span &&
           access->span <= RESERVED_SHARED_BYTES - offset && !access->variable;
}

static Mask check_access(void *context, Warp *warp, const Op *op, const ObservedAccess *access) {
    (void)context;
    Analysis *analysis = watched_block_of(warp)->analysis;
    if (is_reserved_shared_access(access)) {
        ObservedAccess ordering =
            *access; // it may order other accesses, as one in global memory may
        ordering.space = PTX_GLOBAL;
        races_access(analysis, warp, op, &ordering, access->mask);
        return access->mask;
    }
    Mask valid = bounds_check(analysis, warp, op, access);
    if (access->space == PTX_PARAM) return valid;
    touches_note(analysis->touches, op, access, valid);
    if (valid) races_access(analysis, warp, op, access, valid);
    barriers_access(analysis, warp, op, access->mask);
    return valid;
}

static void check_texels(void *context, Warp *warp, const Op *op, const ObservedAccess *access) {
    (void)context;
    touches_note(watched_block_of(warp)->analysis->touches, op, access, access->mask);
}

static void check_barrier(void *context, Block *block, const Arrival *arrivals, size_t count,
                          bool whole_block) {
    (void)context;
    Watched *state = block->observed;
    state->all_written =
        state->all_written || !memchr(state->shared_written, false, block->shared_bytes);
    races_barrier(block, arrivals, count, whole_block);
    if (whole_block) barriers_open(state->analysis, block, arrivals, count);
}

static void check_warp_sync(void *context, Warp *warp, const Op *op, Mask mask,
                            const Mask members[WARP_LANES]) {
    (void)context;
    for (Mask rest = mask, group; rest; rest &= ~group) {
        unsigned first = __builtin_ctz(rest);
        group = (members[first] & mask) | 1U << first;
        races_warp_sync(warp, group);
        Mask absent = members[first] & warp->live & ~mask;
        if (absent)
            barriers_warp_absent(watched_block_of(warp)->analysis, warp, op, members[first],
                                 absent);
    }
}

static void check_fence(void *context, Warp *warp, Mask mask) {
    (void)context, (void)mask;
    races_fence(warp);
}

Checker *check_begin(AllocationNamer *namer) {
    Checker *checker = xcalloc(1, sizeof *checker);
    checker->namer = namer;
    pthread_mutex_init(&checker->lock, NULL);
    checker->observer = (Observer){.context = checker,
                                   .block_begin = check_block_begin,
                                   .block_end = check_block_end,
                                   .access = check_access,
                                   .texels = check_texels,
                                   .barrier = check_barrier,
                                   .warp_sync = check_warp_sync,
                                   .fence = check_fence};
    return checker;
}

void check_record_touches(Checker *checker, TouchLog *log) { checker->touches = log; }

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
    free(analysis);
}

void check_end(Checker *checker) {
    arreach(analysis, checker->analyses) analysis_free(*analysis);
    arrfree(checker->analyses);
    arrfree(checker->defects);
    pthread_mutex_destroy(&checker->lock);
    free(checker);
}
