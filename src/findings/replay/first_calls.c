// Tells which part of a slow call is start-up, where no record says so.
#include "base/memory.h"
#include "findings/replay/builder.h"

enum {
    // A kernel's first launch loads its code if it takes this many times the usual.
    FIRST_LAUNCH_FACTOR = 20,
    // A call is compared with at most this many others of its function.
    MOST_PEERS = 64,
};

static uint64_t function_key(Builder *builder, const Call *call) {
    return pair_key(lane_of_thread(builder, call->pid, call->thread), call->name);
}

static void index_peers(Builder *builder) {
    const Profile *profile = builder->profile;
    builder->next_peer = xcalloc(arrlenu(profile->calls), sizeof *builder->next_peer);
    for (uint32_t i = (uint32_t)arrlen(profile->calls); i-- > 0;) {
        if (builder->first_work[i] == NESTED) continue;
        uint64_t function = function_key(builder, &profile->calls[i]);
        directory_find(&builder->first_peers, function, &builder->next_peer[i]);
        directory_put(&builder->first_peers, function, i);
    }
    arreach(allocation, profile->allocations) {
        directory_put(&builder->allocations, pair_key(allocation->pid, allocation->correlation),
                      (uint32_t)(allocation - profile->allocations));
    }
}

static const Copy *copy_of_call(const Builder *builder, uint32_t index) {
    size_t work = builder->first_work[index], kernels = arrlenu(builder->profile->kernels);
    return work > kernels ? &builder->profile->copies[work - 1 - kernels] : NULL;
}

// What a call copied or allocated, or unknown.
static int64_t bytes_of_call(Builder *builder, uint32_t index) {
    const Call *call = &builder->profile->calls[index];
    uint32_t allocation;
    if (copy_of_call(builder, index)) return copy_of_call(builder, index)->bytes;
    if (call->correlation &&
        directory_find(&builder->allocations, pair_key(call->pid, call->correlation), &allocation))
        return builder->profile->allocations[allocation].bytes;
    return UNKNOWN(int64_t);
}

// What a call would take with nothing to start: the median of its thread's other calls of that
// function and size, the first aside. With none, what its bytes account for.
static Time steady_cost(Builder *builder, uint32_t index, Role role) {
    const Call *calls = builder->profile->calls;
    if (!builder->next_peer) index_peers(builder);
    int64_t bytes = bytes_of_call(builder, index);
    Time times[MOST_PEERS];
    size_t count = 0;
    uint32_t peer = 0;
    directory_find(&builder->first_peers, function_key(builder, &calls[index]), &peer);
    for (int i = 0; i < MOST_PEERS && (peer = builder->next_peer[peer]); i++)
        if (peer != index && bytes_of_call(builder, peer) == bytes)
            times[count++] = DURATION(&calls[peer]);
    if (count) return median_time(times, count);
    if (copy_of_call(builder, index)) return DURATION(copy_of_call(builder, index));
    return role == ROLE_PIN ? (Time)(USUAL_PIN_NS_PER_BYTE * (double)bytes) : 0;
}

// Whether this is the process's first use of a call or kernel.
static bool take_first_use(Builder *builder, uint32_t process, Text name) {
    bool first = builder->first_in[name] != process + 1;
    builder->first_in[name] = process + 1;
    return first;
}

Time first_call_cost(Builder *builder, const Step *step, Time own) {
    const Profile *profile = builder->profile;
    uint32_t lane = builder->model->threads[step->thread].process;
    uint32_t work = builder->first_work[step->record];
    ProcessState *process = &builder->processes[lane];
    Role role = role_is_inquiry(step->role) && !role_is_setup(step->role) ? ROLE_OTHER : step->role;
    Time usual = builder->model->launch_call;
    bool first = take_first_use(builder, lane, profile->calls[step->record].name);
    bool started = process->started;
    if (role != ROLE_OTHER && !role_is_setup(role)) process->started = true;
    if (own >= SETUP_NS) process->started = true;

    if (role == ROLE_LAUNCH && work && work <= arrlenu(profile->kernels)) {
        process->launched = true;
        first = take_first_use(builder, lane, profile->kernels[work - 1].name);
        return first && own > FIRST_LAUNCH_FACTOR * usual ? own - usual : 0;
    }
    if (own < SETUP_NS) return 0;
    if (role == ROLE_SETUP) return own;
    // Libraries start with cudaFree(0), and no buffer takes this long to free.
    if (role == ROLE_RELEASE)
        return first || !process->launched || own >= 10 * SETUP_NS ? own - usual : 0;
    // These take long by right, unless they are the first to need a context.
    bool slow_by_right = role != ROLE_OTHER && role != ROLE_ALLOCATE && role != ROLE_STREAM_LIFE &&
                         !role_is_setup(role);
    if (slow_by_right ? started || role_is_sync(role) : !first && process->launched) return 0;
    Time excess = own - later(steady_cost(builder, step->record, role), usual);
    return excess >= SETUP_NS ? excess : 0;
}
