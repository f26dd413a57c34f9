// The rules of gpu/stream_order.h, and the sharing of engines, as operations on a model's clocks.
// Building a model applies them to the recorded times, and a replay to its own.
#pragma once

#include "findings/replay/model.h"

static inline Time stream_and_front_end(const Model *model, uint32_t index, Front front) {
    const StreamLane *stream = &model->streams[index];
    return later(stream->clock, model->devices[stream->device].clocks.fronts[front]);
}

// When all that a new entry of a stream would wait for has ended.
static inline Time stream_ready(const Model *model, uint32_t index) {
    return stream_and_front_end(model, index, front_before_work(model->streams[index].kind));
}

// The same for a step in a stream, with the event that it waits for.
static inline Time step_ready(const Model *model, const Step *step) {
    Time stream =
        step->unordered ? model->streams[step->stream].clock : stream_ready(model, step->stream);
    return later(stream, model->ends[step->after]);
}

static inline Time engine_time(const Step *step) {
    return step->share == 1 ? step->duration : (Time)((double)step->duration * step->share);
}

// An engine is shared like a pipe: work that takes all of it waits until it is empty, and work that
// takes a part may start so much sooner that the pipe stays full.
static inline Time engine_ready(const Model *model, const Step *step) {
    if (step->engine == ENGINE_NONE) return 0;
    return step_device(model, step)->clocks.engines[step->engine] -
           (step->duration - engine_time(step));
}

static inline void work_done(Model *model, const Step *step, Time start, Time end) {
    StreamLane *stream = &model->streams[step->stream];
    DeviceClocks *device = &model->devices[stream->device].clocks;
    stream->clock = later(stream->clock, end);
    for (Front front = 0; front < FRONTS; front++)
        if (front_includes(front, stream->kind))
            device->fronts[front] = later(device->fronts[front], end);
    Time *engine = &device->engines[step->engine];
    *engine = earlier(later(*engine, start) + engine_time(step), later(*engine, end));
}

// When what a host step waits for has ended.
static inline Time wait_over(const Model *model, const Step *step) {
    switch (step->wait) {
    case WAIT_STEP: return model->ends[step->after];
    case WAIT_STREAM:
        if (step->role == ROLE_COPY) return stream_ready(model, step->stream);
        return stream_and_front_end(model, step->stream,
                                    front_before_host(model->streams[step->stream].kind));
    case WAIT_DEVICE: return step_device(model, step)->clocks.fronts[FRONT_ALL];
    default: return 0;
    }
}
