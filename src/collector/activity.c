// Turns CUPTI's activity records into the spool's. CUPTI only ever adds fields at a record's end,
// so the oldest version that has the fields we need reads those of every later CUPTI.
#include "collector/activity.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "collector/kernels/own_kernel.h"
#include "collector/managed_queue.h"
#include "collector/own_work.h"
#include "record/spool.h"

enum { KNOWN_CALLBACK_IDS = 1024 };
#define DAY (24 * 3600 * 1000000000LL)

static _Atomic uint32_t own_threads[4];
static atomic_uint own_thread_count, untimed_work;

void activity_ignore_this_thread(void) {
    uint32_t thread = (uint32_t)gettid();
    for (size_t i = 0; i < COUNT_OF(own_threads); i++)
        if (own_threads[i] == thread) return;
    own_threads[own_thread_count++ % COUNT_OF(own_threads)] = thread;
}

static struct { _Atomic int64_t start, end; } own_loads[16]; // one for each context
static atomic_uint own_load_count;

void activity_ignore_loading(int64_t start, int64_t end) {
    unsigned place = own_load_count++ % COUNT_OF(own_loads);
    own_loads[place].start = start;
    own_loads[place].end = end;
}

static bool is_own_loading(uint64_t time) {
    for (size_t i = 0; i < COUNT_OF(own_loads); i++)
        if (own_loads[i].start <= (int64_t)time && (int64_t)time <= own_loads[i].end) return true;
    return false;
}

unsigned activity_take_untimed(void) { return atomic_exchange(&untimed_work, 0); }

// A record without times cannot be placed, and counts as dropped.
static bool has_times(uint64_t start, uint64_t end) {
    if (start && end >= start) return true;
    spool_count_dropped(1);
    return false;
}

static bool has_finished(uint64_t start, uint64_t end) {
    if (has_times(start, end)) return true;
    untimed_work++;
    return false;
}

// The fields that kernels, copies and memsets share.
#define WORK_OF(record)                                                                       \
    .start = (Time)(record)->start, .end = (Time)(record)->end, .device = (record)->deviceId, \
    .context = (record)->contextId, .stream = (record)->streamId,                             \
    .correlation = (record)->correlationId, .graph = (record)->graphId

#define IS_OWN(record) (!(record)->graphId && own_work_in((record)->correlationId))

#define KNOWN_OR_0(value, limit) ((uint8_t)((unsigned)(value) < (limit) ? (value) : 0))

// The fields that plain and peer copies share.
#define COPY_OF(record)                                                          \
    WORK_OF(record), .bytes = (int64_t)(record)->bytes,                          \
                     .kind = KNOWN_OR_0((record)->copyKind, COPY_MEMSET),        \
                     .from_memory = KNOWN_OR_0((record)->srcKind, MEMORY_KINDS), \
                     .to_memory = KNOWN_OR_0((record)->dstKind, MEMORY_KINDS),   \
                     .async = ((record)->flags & CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC) != 0

static void put_kernel(const CUpti_ActivityKernel9 *kernel) {
    if (kernel->name && text_starts_with(kernel->name, OWN_KERNEL_PREFIX)) return;
    if (!kernel->graphId && own_work_in(kernel->correlationId) == OWN_KERNELS_TOO) return;
    Kernel record = {WORK_OF(kernel),
                     .name = spool_text(kernel->name),
                     .grid_x = kernel->gridX,
                     .grid_y = kernel->gridY,
                     .grid_z = kernel->gridZ,
                     .block_x = kernel->blockX,
                     .block_y = kernel->blockY,
                     .block_z = kernel->blockZ,
                     .registers = kernel->registersPerThread,
                     .static_shared = kernel->staticSharedMemory,
                     .dynamic_shared = kernel->dynamicSharedMemory,
                     .local_bytes = (int32_t)kernel->localMemoryPerThread};
    if (has_finished(kernel->start, kernel->end)) spool_put(&record);
    if (kernel->queued != CUPTI_TIMESTAMP_UNKNOWN && kernel->submitted != CUPTI_TIMESTAMP_UNKNOWN)
        spool_put(&(LaunchLatency){.queued = (Time)kernel->queued,
                                   .submitted = (Time)kernel->submitted,
                                   .correlation = kernel->correlationId});
}

static void put_copy(const CUpti_ActivityMemcpy5 *copy) {
    if (!IS_OWN(copy) && has_finished(copy->start, copy->end)) spool_put(&(Copy){COPY_OF(copy)});
}

static void put_peer_copy(const CUpti_ActivityMemcpyPtoP4 *copy) {
    if (IS_OWN(copy) || !has_finished(copy->start, copy->end)) return;
    spool_put(&(Copy){COPY_OF(copy), .from_device = (uint8_t)copy->srcDeviceId,
                      .to_device = (uint8_t)copy->dstDeviceId});
}

static void put_memset(const CUpti_ActivityMemset4 *fill) {
    if (IS_OWN(fill) || !has_finished(fill->start, fill->end)) return;
    spool_put(&(Copy){WORK_OF(fill), .bytes = (int64_t)fill->bytes, .kind = COPY_MEMSET,
                      .to_memory = KNOWN_OR_0(fill->memoryKind, MEMORY_KINDS),
                      .async = (fill->flags & CUPTI_ACTIVITY_FLAG_MEMSET_ASYNC) != 0});
}

static Text name_of_call(Api api, CUpti_CallbackId id) {
    static _Atomic Text known[2][KNOWN_CALLBACK_IDS];
    if (id < KNOWN_CALLBACK_IDS && known[api][id]) return known[api][id];
    const char *versioned = "<unknown>";
    cupti.cuptiGetCallbackName(api == API_DRIVER ? CUPTI_CB_DOMAIN_DRIVER_API
                                                 : CUPTI_CB_DOMAIN_RUNTIME_API,
                               id, &versioned);
    // Every suffix (_v2, _v7000, _ptsz) starts with the name's first underscore.
    char name[128];
    size_t lead = strspn(versioned, "_");
    snprintf(name, sizeof name, "%.*s", (int)(lead + strcspn(versioned + lead, "_")), versioned);
    Text text = spool_text(name);
    if (id < KNOWN_CALLBACK_IDS) known[api][id] = text;
    return text;
}

static void put_call(const CUpti_ActivityAPI *call, Api api) {
    for (size_t i = 0; i < COUNT_OF(own_threads); i++)
        if (own_threads[i] == call->threadId) return;
    // A call that began before tracing, or in which a thread still waits at the end, is no loss.
    if (!call->start != !call->end || !has_times(call->start, call->end)) return;
    spool_put(&(Call){.start = (Time)call->start,
                      .end = (Time)call->end,
                      .thread = call->threadId,
                      .correlation = call->correlationId,
                      .name = name_of_call(api, call->cbid),
                      .result = (int32_t)call->returnValue,
                      .api = api});
}

static void put_allocation(const CUpti_ActivityMemory3 *memory) {
    if (!has_times(memory->timestamp, memory->timestamp) || is_own_loading(memory->timestamp) ||
        own_work_in(memory->correlationId))
        return;
    spool_put(&(Allocation){.time = (Time)memory->timestamp,
                            .address = memory->address,
                            .bytes = (int64_t)memory->bytes,
                            .device = memory->deviceId,
                            .correlation = memory->correlationId,
                            .memory = KNOWN_OR_0(memory->memoryKind, MEMORY_KINDS),
                            .release = memory->memoryOperationType ==
                                       CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE,
                            .async = memory->isAsync != 0});
}

static MigrationCause cause_of_migration(uint32_t flags) {
    switch (flags) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER: return CAUSE_PREFETCH;
    // CUPTI's "prefetch" is the driver's guess at the pages next to a fault.
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_PREFETCH:
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_COHERENCE: return CAUSE_FAULT;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_EVICTION: return CAUSE_EVICTION;
    default: return CAUSE_UNKNOWN;
    }
}

static void put_managed(const CUpti_ActivityUnifiedMemoryCounter2 *event) {
    managed_queue_start();
    if (!has_times(event->start, event->start)) return;
    uint8_t kind = KNOWN_OR_0(event->counterKind, MANAGED_DTOD + 1);
    bool moves = kind == MANAGED_HTOD || kind == MANAGED_DTOH || kind == MANAGED_DTOD;
    uint32_t device = kind == MANAGED_HTOD || kind == MANAGED_DTOD        ? event->dstId
                      : kind == MANAGED_DTOH || kind == MANAGED_GPU_FAULT ? event->srcId
                                                                          : 0;
    // For a CPU fault `value` is the faulting instruction, and there is no end.
    spool_put(&(Managed){.start = (Time)event->start,
                         .end = (Time)(event->end > event->start ? event->end : event->start),
                         .address = event->address,
                         .amount = moves || kind == MANAGED_GPU_FAULT ? (int64_t)event->value : 1,
                         .device = device,
                         .kind = kind,
                         .cause = moves ? cause_of_migration(event->flags) : CAUSE_UNKNOWN});
}

static void put_stream(const CUpti_ActivityStream *stream) {
    // CUPTI's flags, in their order.
    static const StreamKind kinds[] = {STREAM_UNKNOWN, STREAM_BLOCKING, STREAM_NON_BLOCKING,
                                       STREAM_DEFAULT};
    unsigned flag = stream->flag & CUPTI_ACTIVITY_STREAM_CREATE_MASK;
    spool_put(&(Stream){.context = stream->contextId,
                        .id = stream->streamId,
                        .kind = kinds[KNOWN_OR_0(flag, COUNT_OF(kinds))],
                        .priority = (int32_t)stream->priority});
}

static void put_context(const CUpti_ActivityContext *context) {
    spool_put(&(Stream){
        .context = context->contextId, .id = context->nullStreamId, .kind = STREAM_DEFAULT});
}

static uint32_t valid_or_0(uint32_t id) {
    return id == (uint32_t)CUPTI_SYNCHRONIZATION_INVALID_VALUE ? 0 : id;
}

static void put_sync(const CUpti_ActivitySynchronization *sync) {
    if (!KNOWN_OR_0(sync->type, SYNC_EVENT_RECORD) || own_work_in(sync->correlationId)) return;
    spool_put(&(Sync){.correlation = sync->correlationId,
                      .kind = sync->type,
                      .context = sync->contextId,
                      .stream = valid_or_0(sync->streamId),
                      .event = valid_or_0(sync->cudaEventId)});
}

static void put_event(const CUpti_ActivityCudaEvent *event) {
    spool_put(&(Sync){.correlation = event->correlationId,
                      .kind = SYNC_EVENT_RECORD,
                      .context = event->contextId,
                      .stream = event->streamId,
                      .event = event->eventId});
}

static void put_marker(const CUpti_ActivityMarker2 *marker) {
    if (!has_times(marker->timestamp, marker->timestamp)) return;
    Time time = (Time)marker->timestamp;
    if (marker->flags & CUPTI_ACTIVITY_FLAG_MARKER_END) {
        spool_put(&(Range){.start = UNKNOWN(Time), .end = time, .id = marker->id + 1});
        return;
    }
    bool opens = marker->flags & CUPTI_ACTIVITY_FLAG_MARKER_START;
    if (!opens && !(marker->flags & CUPTI_ACTIVITY_FLAG_MARKER_INSTANTANEOUS)) return;
    spool_put(&(Range){.start = time,
                       .end = opens ? UNKNOWN(Time) : time,
                       .thread = marker->objectId.pt.threadId,
                       .name = spool_text(marker->name),
                       .domain = spool_text(marker->domain),
                       .kind = opens ? RANGE_NVTX : RANGE_MARK,
                       .id = opens ? marker->id + 1 : 0});
}

static void put_label(const CUpti_ActivityName *name) {
    const CUpti_ActivityObjectKindId *object = &name->objectId;
    Label label;
    switch (name->objectKind) {
    case CUPTI_ACTIVITY_OBJECT_THREAD:
        label = (Label){.kind = LABEL_THREAD, .id = object->pt.threadId};
        break;
    case CUPTI_ACTIVITY_OBJECT_DEVICE:
        label = (Label){.kind = LABEL_DEVICE, .id = object->dcs.deviceId};
        break;
    case CUPTI_ACTIVITY_OBJECT_CONTEXT:
        label = (Label){.kind = LABEL_CONTEXT, .id = object->dcs.contextId};
        break;
    case CUPTI_ACTIVITY_OBJECT_STREAM:
        label = (Label){.kind = LABEL_STREAM, .id = object->dcs.streamId};
        break;
    default: return;
    }
    label.name = spool_text(name->name);
    spool_put(&label);
}

static void put_overhead(const CUpti_ActivityOverhead3 *overhead) {
    OverheadKind kind = OVERHEAD_PROFILER;
    switch (overhead->overheadKind) {
    case CUPTI_ACTIVITY_OVERHEAD_UNKNOWN:
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER: return; // the JIT record tells of it
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING: kind = OVERHEAD_MODULE_LOAD; break;
    case CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL: kind = OVERHEAD_QUEUE_FULL; break;
    default: break;
    }
    if (!overhead->start || overhead->end < overhead->start || is_own_loading(overhead->start))
        return;
    bool on_thread = overhead->objectKind == CUPTI_ACTIVITY_OBJECT_THREAD;
    spool_put(&(Overhead){.start = (Time)overhead->start,
                          .end = (Time)overhead->end,
                          .thread = on_thread ? overhead->objectId.pt.threadId : 0,
                          .correlation = overhead->correlationId,
                          .kind = kind});
}

static void put_jit(const CUpti_ActivityJit2 *jit) {
    if (!has_times(jit->start, jit->end) || is_own_loading(jit->start)) return;
    bool cached = jit->jitOperationType == CUPTI_ACTIVITY_JIT_OPERATION_CACHE_LOAD;
    spool_put(&(Overhead){.start = (Time)jit->start,
                          .end = (Time)jit->end,
                          .thread = jit->threadId,
                          .correlation = jit->correlationId,
                          .kind = cached ? OVERHEAD_JIT_CACHED : OVERHEAD_JIT});
}

void activity_record(const CUpti_Activity *record) {
    const void *typed = record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return put_kernel(typed);
    case CUPTI_ACTIVITY_KIND_MEMCPY: return put_copy(typed);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return put_peer_copy(typed);
    case CUPTI_ACTIVITY_KIND_MEMSET: return put_memset(typed);
    case CUPTI_ACTIVITY_KIND_RUNTIME: return put_call(typed, API_RUNTIME);
    case CUPTI_ACTIVITY_KIND_DRIVER: return put_call(typed, API_DRIVER);
    case CUPTI_ACTIVITY_KIND_MEMORY2: return put_allocation(typed);
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: return put_managed(typed);
    case CUPTI_ACTIVITY_KIND_STREAM: return put_stream(typed);
    case CUPTI_ACTIVITY_KIND_CONTEXT: return put_context(typed);
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION: return put_sync(typed);
    case CUPTI_ACTIVITY_KIND_CUDA_EVENT: return put_event(typed);
    case CUPTI_ACTIVITY_KIND_MARKER: return put_marker(typed);
    case CUPTI_ACTIVITY_KIND_NAME: return put_label(typed);
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return put_overhead(typed);
    case CUPTI_ACTIVITY_KIND_JIT: return put_jit(typed);
    default: return;
    }
}

// Until CUPTI has finished with a record, its times are 0 or on the GPU's own clock.
#define ENDED_BY(Type, record, now)                                      \
    ((now)-DAY < (Time)((const Type *)(record))->start &&                \
     ((const Type *)(record))->start <= ((const Type *)(record))->end && \
     (Time)((const Type *)(record))->end <= (now))

bool activity_is_complete(const CUpti_Activity *record, int64_t now) {
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL: return ENDED_BY(CUpti_ActivityKernel9, record, now);
    case CUPTI_ACTIVITY_KIND_MEMCPY: return ENDED_BY(CUpti_ActivityMemcpy5, record, now);
    case CUPTI_ACTIVITY_KIND_MEMCPY2: return ENDED_BY(CUpti_ActivityMemcpyPtoP4, record, now);
    case CUPTI_ACTIVITY_KIND_MEMSET: return ENDED_BY(CUpti_ActivityMemset4, record, now);
    case CUPTI_ACTIVITY_KIND_RUNTIME:
    case CUPTI_ACTIVITY_KIND_DRIVER: return ENDED_BY(CUpti_ActivityAPI, record, now);
    case CUPTI_ACTIVITY_KIND_SYNCHRONIZATION:
        return ENDED_BY(CUpti_ActivitySynchronization, record, now);
    case CUPTI_ACTIVITY_KIND_OVERHEAD: return ENDED_BY(CUpti_ActivityOverhead3, record, now);
    case CUPTI_ACTIVITY_KIND_JIT: return ENDED_BY(CUpti_ActivityJit2, record, now);
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: return false;
    default: return true;
    }
}
