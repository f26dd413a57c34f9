// What it costs to pin the host memory behind pageable copies: see pinning.h.
#include "findings/timeline/pinning.h"

#include "base/memory.h"

// A copy this many times slower than the link is taken to be staged.
enum { SURELY_STAGED = 4 };

// Pinning this much takes long enough to show the cost of a byte.
enum { TELLING_BYTES = 16 << 20 };

// A host may pin this many times faster than the usual one.
enum { QUICKEST_HOST = 2 };

// Unpinning takes this part of pinning's time: see docs/savings.md.
static const double UNPIN_SHARE = 0.4;

typedef struct {
    uint64_t key; // see pair_key
    uint64_t value;
} CallEntry;

// The cost of a byte by the run's own large pinned allocations, or unknown.
static double observed_per_byte(const Model *model) {
    CallEntry *sizes = NULL;
    arreach(allocation, model->profile->allocations) {
        uint64_t call = pair_key(allocation->pid, allocation->correlation);
        if (allocation->memory == MEMORY_PINNED && !allocation->release &&
            allocation->bytes >= TELLING_BYTES)
            hmput(sizes, call, (uint64_t)allocation->bytes);
    }
    if (!sizes) return UNKNOWN(double);
    double bytes = 0, time = 0;
    model_each(model, step) {
        if (step->kind != STEP_CALL || step->role != ROLE_PIN || step->removed) continue;
        uint64_t call = pair_key(step_call(model, step)->pid, step_call(model, step)->correlation);
        if (!hmget(sizes, call)) continue;
        bytes += (double)hmget(sizes, call);
        time += (double)step->duration;
    }
    hmfree(sizes);
    return time > 0 ? (1 + UNPIN_SHARE) * time / bytes : UNKNOWN(double);
}

PinCost pin_cost(const Diagnosis *diagnosis) {
    const Calibration *bench = diagnosis->calibration;
    double fixed = known_or(bench->pin_ns, USUAL_PIN_NS);
    double observed =
        diagnosis->model->timed ? observed_per_byte(diagnosis->model) : UNKNOWN(double);
    if (is_known(observed)) return (PinCost){fixed, observed, "by this run's own pinning", false};
    if (is_known(bench->pin_ns_per_byte))
        return (PinCost){fixed, bench->pin_ns_per_byte, bench->basis, false};
    return (PinCost){fixed, (1 + UNPIN_SHARE) * USUAL_PIN_NS_PER_BYTE, "on a usual host", true};
}

bool copy_is_staged(const Model *model, const Step *step, const LinkRates *rates) {
    const Copy *copy = step_copy(model, step);
    if (!copy || step->removed || step->pinned || !copy_crosses_link(copy) ||
        copy->bytes < SMALL_COPY_BYTES)
        return false;
    if (copy_host_memory(copy) != MEMORY_UNKNOWN) return copy_host_memory(copy) == MEMORY_PAGEABLE;
    return (double)step->duration > SURELY_STAGED * link_time(rates, copy);
}

// ---- Buffers ----

typedef struct {
    uint32_t step;
    const HostBuffer *range;
} BufferUse;

static int by_address(const void *left, const void *right) {
    const HostBuffer *a = ((const BufferUse *)left)->range, *b = ((const BufferUse *)right)->range;
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->address, b->address);
}

// A graph's launch has a record for each of its copies. `next` holds, by call, the index plus 1 of
// the first that no copy has taken.
static const HostBuffer *take_host_buffer(const Profile *profile, CallEntry **next,
                                          const Copy *copy) {
    uint64_t call = pair_key(copy->pid, copy->correlation);
    for (size_t at = hmget(*next, call); at && at <= arrlenu(profile->host_buffers); at++) {
        const HostBuffer *range = &profile->host_buffers[at - 1];
        if (pair_key(range->pid, range->correlation) != call) break;
        hmput(*next, call, at + 1);
        if (range->bytes >= copy->bytes) return range;
    }
    return NULL;
}

static void join_uses(Buffer **buffers, BufferUse *uses) {
    arrsort(uses, by_address);
    const HostBuffer *first = NULL;
    arreach(use, uses) {
        const HostBuffer *range = use->range;
        if (!first || first->pid != range->pid ||
            (double)(range->address - first->address) > arrlast(*buffers).bytes) {
            arrput(*buffers, ((Buffer){.known = true}));
            first = range;
        }
        Buffer *buffer = &arrlast(*buffers);
        buffer->bytes =
            fmax(buffer->bytes, (double)(range->address - first->address) + (double)range->bytes);
        arrput(buffer->copies, use->step);
    }
}

Buffer *buffers_of(const Model *model, const uint32_t *copies) {
    const Profile *profile = model->profile;
    CallEntry *next = NULL;
    for (size_t at = copies ? arrlenu(profile->host_buffers) : 0; at > 0; at--) {
        const HostBuffer *range = &profile->host_buffers[at - 1];
        uint64_t call = pair_key(range->pid, range->correlation);
        hmput(next, call, at);
    }
    Buffer *buffers = NULL;
    BufferUse *uses = NULL;
    arreach(index, copies) {
        const Copy *copy = step_copy(model, &model->steps[*index]);
        BufferUse use = {*index, take_host_buffer(profile, &next, copy)};
        if (use.range) {
            arrput(uses, use);
            continue;
        }
        arrput(buffers, ((Buffer){.bytes = (double)copy->bytes}));
        arrput(arrlast(buffers).copies, *index);
    }
    join_uses(&buffers, uses);
    arrfree(uses);
    hmfree(next);
    return buffers;
}

void buffers_free(Buffer *buffers) {
    arreach(buffer, buffers) arrfree(buffer->copies);
    arrfree(buffers);
}

Outlay buffers_outlay(const Diagnosis *diagnosis, const Buffer *buffers, const PinCost *cost) {
    double known = 0, unknown = 0, largest = 0;
    arreach(buffer, buffers) {
        double time = pin_time(cost, buffer->bytes);
        *(buffer->known ? &known : &unknown) += time;
        if (!buffer->known) largest = fmax(largest, time);
    }
    if (trace_is_excerpt(diagnosis))
        largest = 0;
    else if (unknown > largest && cost->is_usual)
        largest /= QUICKEST_HOST;
    return (Outlay){as_time(known + largest), as_time(known + unknown)};
}
