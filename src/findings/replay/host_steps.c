// Adds a call to a model: what it followed, what it waited for, and what it cost only once.
#include "findings/replay/builder.h"
#include "findings/replay/queues.h"
#include "profile/source.h"

enum {
    // The host's and the device's clocks may disagree by this much.
    SKEW_NS = 20000,
    // A launch behind this much unfinished work may block on the driver's queue.
    DEEP_QUEUE = 128,
    // So many queries in a row, each right after the last, are one wait.
    SPIN_QUERIES = 8,
};

// The call being added.
typedef struct {
    Step step;
    const Call *call;
    const Sync *sync; // or NULL
    uint32_t process, first_work;
    Time start, end;
} Pending;

// ---- Order among threads ----

static void heap_push(ProcessState *process, const Time *ends, uint32_t step) {
    size_t at = arrlenu(process->pending);
    arrput(process->pending, step);
    for (; at && ends[process->pending[(at - 1) / 2]] > ends[step]; at = (at - 1) / 2)
        process->pending[at] = process->pending[(at - 1) / 2];
    process->pending[at] = step;
}

static uint32_t heap_pop(ProcessState *process, const Time *ends) {
    uint32_t *heap = process->pending, first = heap[0], last = arrpop(heap);
    size_t at = 0, count = arrlenu(heap);
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        if (child + 1 < count && ends[heap[child + 1]] < ends[heap[child]]) child++;
        if (ends[heap[child]] >= ends[last]) break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}

// Locks and joins are not traced, so a call is taken to follow whichever call of its process ended
// last before it: that is how PyTorch's main thread waits for its backward thread.
static uint32_t latest_ended(Builder *builder, const Pending *pending) {
    ProcessState *process = &builder->processes[pending->process];
    const Time *ends = builder->model->ends;
    while (arrlen(process->pending) && ends[process->pending[0]] <= pending->start)
        process->ended = heap_pop(process, ends);
    return process->ended;
}

// ---- Waiting ----

static void wait_for_step(Step *step, uint32_t other) {
    step->wait = other ? WAIT_STEP : WAIT_NONE;
    step->after = other;
}

// Sets the wait that CUDA's rules and the call's Sync record give.
static void declared_wait(Builder *builder, Pending *pending) {
    Step *step = &pending->step;
    const Sync *sync = pending->sync;
    if (step->role == ROLE_SYNC_EVENT) {
        uint32_t event = 0;
        if (sync) directory_find(&builder->events, pair_key(sync->pid, sync->event), &event);
        wait_for_step(step, event);
        return;
    }
    uint32_t stream = builder->threads[step->thread].stream;
    if (sync && step->role == ROLE_SYNC_STREAM)
        find_stream(builder, sync, &stream);
    else if (sync)
        directory_find(&builder->contexts, pair_key(sync->pid, sync->context), &stream);
    if (stream == UINT32_MAX) return;
    step->stream = stream;
    step->wait = step->role == ROLE_SYNC_STREAM ? WAIT_STREAM : WAIT_DEVICE;
}

// Where the declared wait does not fit the recording, the call waited for what ended last.
static void fit_wait(Builder *builder, Pending *pending) {
    Step *step = &pending->step;
    Time over = wait_over(builder->model, step);
    bool too_late = over > pending->end + SKEW_NS;
    if (step->wait && !too_late && pending->end - later(over, pending->start) <= STALL_NS) return;
    uint32_t latest = latest_work_by(builder, pending->process, pending->end);
    if (too_late || !step->wait || builder->model->ends[latest] > later(over, pending->start))
        wait_for_step(step, latest);
}

// A slow launch behind a deep queue waited for room in it.
static void wait_for_queue(Builder *builder, Pending *pending) {
    const Model *model = builder->model;
    if (pending->end - pending->start <= 2 * model->launch_call) return;
    Work work = numbered_work(builder->profile, pending->first_work);
    uint32_t lane = lane_of_stream(builder, &work);
    StreamState *stream = &builder->streams[lane];
    size_t count = arrlenu(stream->work);
    while (stream->finished < count && model->ends[stream->work[stream->finished]] <= pending->end)
        stream->finished++;
    if (!stream->finished || count - stream->finished < DEEP_QUEUE) return;
    wait_for_step(&pending->step, stream->work[stream->finished - 1]);
    pending->start = pending->end - model->launch_call;
}

// Whether a call returns only when its copy is done, or nearly so: the driver stages pageable
// memory through a buffer of its own even in an asynchronous call.
static bool blocks_on_copy(const Builder *builder, const Pending *pending) {
    size_t kernels = arrlenu(builder->profile->kernels);
    if (pending->first_work <= kernels) return false;
    const Copy *copy = &builder->profile->copies[pending->first_work - 1 - kernels];
    bool expected = (pending->step.role == ROLE_COPY && copy->kind != COPY_DTOD) ||
                    (pending->step.role == ROLE_COPY_ASYNC && copy_is_pageable(copy));
    if (!builder->model->timed) return expected;
    return (expected || pending->end - pending->start > STALL_NS) &&
           model_time(builder->model, copy->start) < pending->end;
}

static void find_wait(Builder *builder, Pending *pending, bool spun) {
    Step *step = &pending->step;
    if (role_is_sync(step->role) || step->role == ROLE_RELEASE || step->role == ROLE_UNPIN) {
        declared_wait(builder, pending);
        fit_wait(builder, pending);
    } else if (spun) {
        fit_wait(builder, pending);
    } else if (pending->first_work) {
        Work work = numbered_work(builder->profile, pending->first_work);
        step->stream = lane_of_stream(builder, &work);
        // A small upload returns before it runs, but not before the work ahead of it has.
        bool drained = stream_ready(builder->model, step->stream) <= pending->end;
        if (step->role == ROLE_COPY && drained)
            step->wait = WAIT_STREAM;
        else if (step->role != ROLE_COPY)
            wait_for_queue(builder, pending);
    }
}

// A long pause that ends soon after some work does was a wait for it.
static void add_hidden_wait(Builder *builder, Pending *pending) {
    enum { SHORTEST_NS = 300000 };
    const Time *ends = builder->model->ends;
    Step *call = &pending->step;
    if (!call->prior || call->gap < SHORTEST_NS) return;
    uint32_t work = latest_work_by(builder, pending->process, pending->start);
    Time over = ends[work];
    if (over - ends[call->prior] <= STALL_NS || pending->start - over > SLOWEST_WAKING_NS) return;
    Step wait = *call;
    wait.kind = STEP_RETURN;
    wait.role = ROLE_SYNC_EVENT;
    wait.gap = STALL_NS;
    wait_for_step(&wait, work);
    call->prior = builder_push(builder, &wait, over);
    call->gap = pending->start - over;
}

// ---- Costs paid once, and the profiler's ----

static void add_one_time_cost(Builder *builder, Pending *pending, StepKind kind, Time time) {
    if (time <= 0) return;
    Step *call = &pending->step;
    Step step = {.kind = kind,
                 .role = call->role,
                 .duration = time,
                 .record = call->record,
                 .prior = call->prior,
                 .thread = call->thread};
    // A process's first step keeps its place in time.
    if (!call->prior) {
        step.gap = call->gap;
        call->gap = 0;
    }
    call->prior = builder_push(builder, &step, builder->model->ends[step.prior] + step.gap + time);
}

// Takes the overheads on the call's thread out of the call and the gap before it.
static void split_overheads(Builder *builder, Pending *pending) {
    const ThreadState *thread = &builder->threads[pending->step.thread];
    Time origin = builder->model->origin, from = pending->start;
    if (pending->step.prior) from -= pending->step.gap;
    Time profiler = spans_within(thread->profiler, origin + from, origin + pending->end);
    Time all = spans_within(thread->overheads, origin + from, origin + pending->end);
    Time jit =
        earlier(spans_within(thread->jit, origin + from, origin + pending->end), all - profiler);
    Time in_gap = spans_within(thread->overheads, origin + from, origin + pending->start);
    pending->step.gap -= in_gap;
    pending->start += all - in_gap;

    Time busy_from = later(pending->start, wait_over(builder->model, &pending->step));
    builder->processes[pending->process].started |= all - profiler - jit >= SETUP_NS;
    Time unrecorded = first_call_cost(builder, &pending->step, pending->end - busy_from);
    pending->start += unrecorded;
    add_one_time_cost(builder, pending, STEP_PROFILER, profiler);
    add_one_time_cost(builder, pending, STEP_JIT, jit);
    add_one_time_cost(builder, pending, STEP_STARTUP, all - profiler - jit + unrecorded);
}

// The first runtime call from `first` on, if the runtime's own start leads straight up to it.
static const Call *first_runtime_call(const Profile *profile, const Call *first) {
    const Call *end = profile->calls + arrlen(profile->calls);
    for (const Call *call = first; call < end && call->start - first->start < SETUP_NS; call++)
        if (call->pid == first->pid && call->api == API_RUNTIME) return call;
    return first;
}

// Our collector is loaded while the driver starts, inside the program's first call, so that call's
// record lacks its beginning. Only a trace that saw the context created can have started there.
static void add_driver_start(Builder *builder, Pending *pending) {
    Model *model = builder->model;
    const Profile *profile = builder->profile;
    const Call *call = pending->call;
    const Process *process = profile_process(profile, call->pid);
    if (!profile_has_trait(profile, TRAIT_STARTS_IN_DRIVER) || !process ||
        process->start < model->origin || process->start >= call->start)
        return;
    bool saw_context = false;
    arreach(overhead, profile->overheads) {
        saw_context |= overhead->kind == OVERHEAD_CONTEXT && overhead->pid == call->pid &&
                       overhead->start >= call->start;
    }
    if (!saw_context) return;

    Pending start = *pending;
    const Call *billed = first_runtime_call(profile, call);
    start.step.record = (uint32_t)(billed - profile->calls);
    start.step.role = builder_role(builder, billed->name);
    start.step.gap = model_time(model, process->start);
    model->processes[pending->process].start =
        earlier(model->processes[pending->process].start, start.step.gap);
    Time profiler =
        spans_within(builder->threads[start.step.thread].profiler, process->start, call->start);
    add_one_time_cost(builder, &start, STEP_PROFILER, profiler);
    add_one_time_cost(builder, &start, STEP_STARTUP, call->start - process->start - profiler);
    pending->step.prior = start.step.prior;
    pending->step.gap = 0;
}

// ---- The call itself ----

// How many calls from `index` on make up one polling loop, or 1.
static uint32_t spin_length(const Builder *builder, uint32_t index) {
    const Call *calls = builder->profile->calls;
    uint32_t end = index + 1;
    while (end < arrlenu(calls) && calls[end].name == calls[index].name &&
           calls[end].thread == calls[index].thread && calls[end].pid == calls[index].pid &&
           builder->first_work[end] == 0 && calls[end].start - calls[end - 1].end < STALL_NS)
        end++;
    return end - index >= SPIN_QUERIES ? end - index : 1;
}

static uint32_t push_call(Builder *builder, Pending *pending, Time end) {
    Model *model = builder->model;
    Step *step = &pending->step;
    Time over = wait_over(model, step);
    step->duration = end - later(pending->start, over);
    if (role_is_sync(step->role) && step->duration <= STALL_NS && over > pending->start) {
        mean_add(&builder->wake, step->duration);
        arrput(builder->woken, model->count);
    }
    return builder_push(builder, step, end);
}

// A call that waits for its copy is two steps, with the copy between them.
static uint32_t add_blocking_copy(Builder *builder, Pending *pending) {
    Model *model = builder->model;
    Work first = numbered_work(builder->profile, pending->first_work);
    Time copy_start = later(model_time(model, first.start), pending->start);
    // Time before the copy starts is the call's own only if nothing else was running.
    bool queued =
        model->ends[latest_work_by(builder, pending->process, copy_start)] > pending->start;
    Time issued = queued ? earlier(copy_start, pending->start + model->launch_call) : copy_start;
    uint32_t call = push_call(builder, pending, issued);

    Step rest = pending->step;
    for (uint32_t work = pending->first_work; work; work = builder->next_work[work]) {
        uint32_t added = add_work(builder, work, call, true);
        if (work == pending->first_work || model->ends[added] <= pending->end + SKEW_NS)
            wait_for_step(&rest, added);
    }
    rest.kind = STEP_RETURN;
    rest.prior = call;
    rest.gap = 0;
    rest.duration = pending->end - later(issued, model->ends[rest.after]);
    return builder_push(builder, &rest, pending->end);
}

static uint32_t add_plain_call(Builder *builder, Pending *pending) {
    uint32_t call = push_call(builder, pending, pending->end);
    for (uint32_t work = pending->first_work; work; work = builder->next_work[work])
        add_work(builder, work, call, false);
    const Sync *sync = pending->sync;
    if (sync && (sync->kind == SYNC_EVENT_RECORD || sync->kind == SYNC_STREAM_WAIT))
        add_event(builder, sync, call);
    return call;
}

uint32_t add_call(Builder *builder, uint32_t index) {
    Model *model = builder->model;
    const Call *call = &builder->profile->calls[index];
    Pending pending = {.call = call, .first_work = builder->first_work[index]};
    if (builder->sync_of[index])
        pending.sync = &builder->profile->syncs[builder->sync_of[index] - 1];
    Step *step = &pending.step;
    *step = (Step){.kind = STEP_CALL, .record = index, .role = builder_role(builder, call->name)};
    step->thread = lane_of_thread(builder, call->pid, call->thread);
    pending.process = model->threads[step->thread].process;

    uint32_t taken = step->role == ROLE_QUERY && model->timed ? spin_length(builder, index) : 1;
    pending.start = later(model_time(model, call->start), model->threads[step->thread].clock);
    pending.end = later(model_time(model, call[taken - 1].end), pending.start);
    step->prior = latest_ended(builder, &pending);
    step->gap = pending.start - model->ends[step->prior];
    if (builder->hides_waits) add_hidden_wait(builder, &pending);
    ProcessLane *process = &model->processes[pending.process];
    process->start = earlier(process->start, pending.start);
    process->end = later(process->end, pending.end);

    bool blocking = blocks_on_copy(builder, &pending);
    if (!blocking) find_wait(builder, &pending, taken > 1);
    if (model->timed && !builder->processes[pending.process].called)
        add_driver_start(builder, &pending);
    builder->processes[pending.process].called = true;
    if (model->timed) split_overheads(builder, &pending);
    uint32_t last =
        blocking ? add_blocking_copy(builder, &pending) : add_plain_call(builder, &pending);

    if (pending.first_work) {
        Work work = numbered_work(builder->profile, pending.first_work);
        uint32_t stream = lane_of_stream(builder, &work);
        builder->threads[step->thread].stream = stream;
    }
    model->threads[step->thread].clock = pending.end;
    heap_push(&builder->processes[pending.process], model->ends, last);
    return taken;
}
