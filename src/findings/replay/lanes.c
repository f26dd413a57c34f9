// Gives each process, thread, device and stream of a profile its lane in a model.
#include "findings/replay/builder.h"

bool directory_find(Directory *directory, uint64_t key, uint32_t *value) {
    if (!directory->primed || directory->latest.key != key) {
        ptrdiff_t at = hmgeti(directory->map, key);
        if (at < 0) return false;
        directory->latest = directory->map[at];
        directory->primed = true;
    }
    *value = directory->latest.value;
    return true;
}

void directory_put(Directory *directory, uint64_t key, uint32_t value) {
    hmput(directory->map, key, value);
    directory->primed = false;
}

// Finds `key`, or else enters it as `next` and returns false.
static bool find_or_enter(Directory *directory, uint64_t key, size_t next, uint32_t *index) {
    if (directory_find(directory, key, index)) return true;
    *index = (uint32_t)next;
    directory_put(directory, key, *index);
    return false;
}

static uint32_t lane_of_process(Builder *builder, uint32_t pid) {
    uint32_t index;
    if (find_or_enter(&builder->process_index, pid, arrlenu(builder->processes), &index))
        return index;
    arrput(builder->model->processes, ((ProcessLane){.pid = pid, .start = INT64_MAX}));
    arrput(builder->processes, (ProcessState){0});
    return index;
}

uint32_t lane_of_thread(Builder *builder, uint32_t pid, uint32_t thread) {
    uint32_t index;
    if (find_or_enter(&builder->thread_index, pair_key(pid, thread), arrlenu(builder->threads),
                      &index))
        return index;
    ThreadLane lane = {.process = lane_of_process(builder, pid)};
    arrput(builder->model->threads, lane);
    arrput(builder->threads, ((ThreadState){.stream = UINT32_MAX, .covered = UNKNOWN(Time)}));
    return index;
}

static uint32_t lane_of_device(Builder *builder, uint32_t pid, uint32_t id) {
    Model *model = builder->model;
    uint32_t index;
    if (find_or_enter(&builder->device_index, pair_key(pid, id), arrlenu(model->devices), &index))
        return index;
    DeviceLane lane = {.process = lane_of_process(builder, pid),
                       .id = id,
                       .properties = profile_device(builder->profile, pid, id)};
    arrput(model->devices, lane);
    return index;
}

uint32_t lane_of_stream(Builder *builder, const Work *work) {
    uint32_t device = lane_of_device(builder, work->pid, work->device), index;
    // Some tools number streams by device, so the key holds the device.
    if (find_or_enter(&builder->stream_index, pair_key(device, work->stream),
                      arrlenu(builder->streams), &index))
        return index;
    const Stream *stream = profile_stream(builder->profile, work->pid, work->stream);
    StreamLane lane = {.device = device, .kind = stream ? stream->kind : STREAM_UNKNOWN};
    arrput(builder->model->streams, lane);
    arrput(builder->streams, (StreamState){.next_issue = INT64_MAX});
    directory_put(&builder->contexts, pair_key(work->pid, work->context), index);
    directory_put(&builder->stream_ids, pair_key(work->pid, work->stream), index);
    return index;
}

bool find_stream(Builder *builder, const Sync *sync, uint32_t *lane) {
    if (directory_find(&builder->stream_ids, pair_key(sync->pid, sync->stream), lane)) return true;
    // A stream with no work of its own still passes events on.
    uint32_t sibling;
    if (!directory_find(&builder->contexts, pair_key(sync->pid, sync->context), &sibling))
        return false;
    const Model *model = builder->model;
    *lane =
        lane_of_stream(builder, &(Work){.pid = sync->pid,
                                        .device = model->devices[model->streams[sibling].device].id,
                                        .context = sync->context,
                                        .stream = sync->stream});
    return true;
}

Role builder_role(Builder *builder, Text name) {
    if (!builder->roles[name])
        builder->roles[name] = (uint8_t)(role_of(profile_string(builder->profile, name)) + 1);
    return (Role)(builder->roles[name] - 1);
}

uint32_t builder_push(Builder *builder, const Step *step, Time end) {
    Model *model = builder->model;
    arrput(model->steps, *step);
    arrput(model->ends, end);
    return model->count++;
}
