// Replays a model: one pass over its steps, which works out when each would end.
#include "findings/replay/replay.h"

#include "findings/replay/queues.h"

static void apply_change(const Model *model, const Change *change, Step *step) {
    step->gap = (Time)((double)step->gap * change->gap);
    step->duration = (Time)((double)step->duration * change->duration);
    if (change->flags & CHANGE_REMOVED) step->removed = true;
    if (step_on_host(step)) {
        if (change->flags & (CHANGE_NO_WAIT | CHANGE_REMOVED)) step->wait = WAIT_NONE;
        return;
    }
    if (change->flags & CHANGE_REMOVED) step->pace = PACE_NONE;
    if (change->flags & CHANGE_PINNED) step->pinned = true;
    if (change->flags & CHANGE_GRAPHED) step->pace = PACE_GRAPH;
    if (change->flags & CHANGE_SERIAL) {
        step->engine = ENGINE_COMPUTE;
        step->share = 1;
    }
    if (change->joins) {
        step->stream = model->steps[change->joins].stream;
        step->after = 0;
    }
}

static inline Time run_on_host(Model *model, const Step *step) {
    ThreadLane *thread = &model->threads[step->thread];
    Time start = later(model->ends[step->prior] + step->gap, thread->clock);
    Time end = later(start, later(start, wait_over(model, step)) + step->duration);
    return thread->clock = earlier(end, TIME_LIMIT);
}

static inline Time run_in_stream(Model *model, const Step *step) {
    const Latency *latency = &model->latencies[step->pace];
    Time ready = later(step_ready(model, step), engine_ready(model, step));
    Time start = later(model->ends[step->prior] + latency->launch, ready + latency->queue);
    start = earlier(later(start + step->gap, 0), TIME_LIMIT);
    work_done(model, step, start, start + step->duration);
    return start + step->duration;
}

static void reset_clocks(Model *model) {
    arreach(thread, model->threads) thread->clock = 0;
    arreach(stream, model->streams) stream->clock = 0;
    arreach(device, model->devices) device->clocks = (DeviceClocks){0};
    arreach(process, model->processes) process->clock = 0;
}

static Time run_length(Model *model) {
    arreach(thread, model->threads) {
        Time *clock = &model->processes[thread->process].clock;
        *clock = later(*clock, thread->clock);
    }
    arreach(device, model->devices) {
        Time *clock = &model->processes[device->process].clock;
        *clock = later(*clock, device->clocks.fronts[FRONT_ALL]);
    }
    return model_length(model);
}

static inline void replay_step(Model *model, uint32_t index, const Step *step) {
    model->ends[index] = step_on_host(step) ? run_on_host(model, step) : run_in_stream(model, step);
}

Time replay(Model *model, const Change *changes) {
    reset_clocks(model);
    size_t next = 0, count = arrlenu(changes);
    for (uint32_t index = 1; index < model->count; index++) {
        if (next == count || changes[next].step != index) {
            replay_step(model, index, &model->steps[index]);
            continue;
        }
        Step step = model->steps[index];
        for (; next < count && changes[next].step == index; next++)
            apply_change(model, &changes[next], &step);
        replay_step(model, index, &step);
    }
    return run_length(model);
}

static bool drives_device(Role role) {
    return role_is_sync(role) || (role >= ROLE_LAUNCH && role <= ROLE_PREFETCH);
}

Time replay_device_bound(Model *model) {
    reset_clocks(model);
    for (uint32_t index = 1; index < model->count; index++) {
        Step step = model->steps[index];
        // The first step's gap places its process in time.
        if (step_on_host(&step) && step.prior) step.gap = 0;
        if (step_on_host(&step) && !drives_device(step.role)) step.duration = 0;
        replay_step(model, index, &step);
    }
    return run_length(model);
}

void replay_commit(Model *model, const Change *changes) {
    arreach(change, changes) apply_change(model, change, &model->steps[change->step]);
}
