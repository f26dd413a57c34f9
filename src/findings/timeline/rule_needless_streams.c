// needless-streams: one job is cut into so many streams that issuing the pieces costs more than
// overlapping them gains. The replay decides, by putting the pieces together again.
#include "base/memory.h"
#include "findings/timeline/timeline.h"

enum { FEWEST_STREAMS = 4 };
// With no times, it takes this many streams or this many calls.
enum { MANY_STREAMS = 16, MANY_CALLS = 256 };

// One device's work since the host last waited. It is a split if every stream does the same.
typedef struct {
    uint32_t *steps;   // a vector
    uint32_t *leaders; // a vector: the first step seen at each position of a stream
    uint32_t number;   // counts the bursts, from 1
    uint32_t streams;
    bool mixed;
} Burst;

typedef struct {
    uint32_t burst, position;
} StreamPlace;

typedef struct {
    const Diagnosis *diagnosis;
    const Model *model;
    LinkRates rates;
    StreamPlace *places; // by stream
    Change *changes;
    uint64_t pieces;
    uint32_t streams;
    double time;
} SplitSearch;

static bool same_operation(const Model *model, const Step *a, const Step *b) {
    if (a->kind != b->kind) return false;
    return a->kind == STEP_KERNEL ? step_kernel(model, a)->name == step_kernel(model, b)->name
                                  : step_copy(model, a)->kind == step_copy(model, b)->kind;
}

static void extend_burst(SplitSearch *search, Burst *burst, const Step *step) {
    const Model *model = search->model;
    StreamPlace *place = &search->places[step->stream];
    if (place->burst != burst->number + 1) {
        *place = (StreamPlace){burst->number + 1, 0};
        burst->streams++;
    }
    if (burst->mixed) return;
    uint32_t position = place->position++;
    if (position == arrlenu(burst->leaders)) arrput(burst->leaders, step_index(model, step));
    burst->mixed = step_work(model, step).graph ||
                   !same_operation(model, step, &model->steps[burst->leaders[position]]);
    arrput(burst->steps, step_index(model, step));
}

// What a piece would add to one large operation: its bytes, or its part of the device's time.
static double marginal_time(const SplitSearch *search, const Step *step) {
    const Copy *copy = step_copy(search->model, step);
    if (copy && copy_crosses_link(copy) && copy_is_small(copy))
        return link_time(&search->rates, copy);
    Time fixed = search->model->latencies[step->pace].queue;
    return (double)(step->duration - fixed) * (copy ? 1 : step->share);
}

// Beside pieces that are longer than a stall, calls are not the cost.
static bool has_short_pieces(const Model *model, const Burst *burst) {
    double time = 0;
    arreach(index, burst->steps) time += (double)model->steps[*index].duration;
    return time <= STALL_NS * (double)arrlen(burst->steps);
}

// With no times, only small copies and brief kernels are surely too small.
static bool is_surely_too_fine(const SplitSearch *search, const Burst *burst) {
    if (burst->streams < MANY_STREAMS && arrlen(burst->steps) < MANY_CALLS) return false;
    bool copies = false, brief = true;
    arreach(index, burst->leaders) {
        const Step *step = &search->model->steps[*index];
        const Copy *copy = step_copy(search->model, step);
        if (copy && copy_crosses_link(copy) && !copy_is_small(copy)) return false;
        copies |= copy && copy_crosses_link(copy);
        if (!copy)
            brief &= kernel_is_brief(search->diagnosis, step_kernel(search->model, step)->name);
    }
    return copies || brief;
}

static void merge_burst(SplitSearch *search, const Burst *burst) {
    const Model *model = search->model;
    size_t leader = 0;
    arreach(index, burst->steps) {
        const Step *step = &model->steps[*index], *call = step_issuer(model, step);
        if (leader < arrlenu(burst->leaders) && burst->leaders[leader] == *index) {
            change_add(&search->changes, model, step, 1, 1, CHANGE_SERIAL);
            leader++;
            continue;
        }
        change_add(&search->changes, model, call,
                   shrink_factor(call->gap, (double)(call->gap - model->launch_call)), 0,
                   CHANGE_REMOVED);
        change_shorten(&search->changes, model, step, marginal_time(search, step),
                       CHANGE_REMOVED | CHANGE_SERIAL);
        search->pieces++;
        search->time += (double)step->duration;
    }
    if (burst->streams > search->streams) search->streams = burst->streams;
}

static void end_burst(SplitSearch *search, Burst *burst) {
    const Model *model = search->model;
    if (!burst->mixed && burst->streams >= FEWEST_STREAMS &&
        (model->timed ? has_short_pieces(model, burst) : is_surely_too_fine(search, burst)))
        merge_burst(search, burst);
    arrfree(burst->steps);
    arrfree(burst->leaders);
    *burst = (Burst){.number = burst->number + 1};
}

// A launch or a pinned copy waits only by chance: for a full queue, or in a call that is slow.
static bool waits_by_design(const Model *model, const Step *step) {
    if (!step_on_host(step) || !step->wait || step->role == ROLE_LAUNCH) return false;
    if (step->role != ROLE_COPY_ASYNC || step->wait != WAIT_STEP) return true;
    const Copy *copy = step_copy(model, &model->steps[step->after]);
    return copy && copy_is_pageable(copy);
}

static void find_needless_streams(Diagnosis *diagnosis) {
    const Model *model = diagnosis->model;
    if (arrlen(model->streams) < FEWEST_STREAMS) return;
    SplitSearch search = {.diagnosis = diagnosis,
                          .model = model,
                          .rates = link_rates(diagnosis),
                          .places = xcalloc(arrlenu(model->streams), sizeof(StreamPlace))};
    Burst *bursts = xcalloc(arrlenu(model->devices), sizeof *bursts);
    model_each(model, step) {
        Burst *burst = &bursts[step_device_index(model, step)];
        if (step_is_work(step) && step->prior &&
            model->streams[step->stream].kind != STREAM_DEFAULT)
            extend_burst(&search, burst, step);
        else if (waits_by_design(model, step))
            end_burst(&search, burst);
    }
    for (size_t i = 0; i < arrlenu(model->devices); i++) end_burst(&search, &bursts[i]);
    free(bursts);
    free(search.places);
    if (!search.pieces) return;

    model_each(model, step) {
        if (step->kind == STEP_CALL && step->role == ROLE_STREAM_LIFE)
            change_remove(&search.changes, model, step);
    }
    const char *size = model->timed
                           ? arena_printf(diagnosis->arena, "run for %s on average",
                                          units_time(search.time / (double)search.pieces).text)
                           : "take less time than their calls";
    Finding finding = {
        .title = "Work split over more streams than pays",
        .evidence =
            arena_printf(diagnosis->arena,
                         "Up to %s streams do the same job on pieces that %s. The %s extra calls "
                         "cost more than the overlap gains.",
                         units_count(search.streams).text, size, units_count(search.pieces).text),
        .fix = "do the job whole, in one stream. Split it only where each piece keeps the GPU busy "
               "for much longer than a call takes.",
        .waste = (double)search.pieces};
    rule_propose(diagnosis, &finding, search.changes);
}

const Rule rule_needless_streams = {
    .id = "needless-streams",
    .meaning = "a job split over streams in pieces too small to gain from it",
    .example = "examples/too_many_streams.cu",
    .run = find_needless_streams,
    .stage = STAGE_CAUSE,
    .needs = NEEDS_CALLS | NEEDS_WORK,
    .least_share = 0.1,
    .unsuited = IN_XLA | IN_PYTORCH}; // their streams are their libraries', not the user's
