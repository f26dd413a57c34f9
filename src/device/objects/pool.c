// Stream-ordered allocation. A pool keeps accounts and settings, but caches no memory.
#include "device/objects/pool.h"

#include "device/graph/capture.h"
#include "device/handle.h"
#include "device/objects/allocation.h"
#include "device/objects/graph_memory.h"

typedef struct CUmemPoolHandle_st {
    Context *context;
    bool is_default;
    int reuse[cudaMemPoolReuseAllowInternalDependencies + 1];
    uint64_t release_threshold, limit, used, most_used;
    uint64_t readers; // a bit for each device
} Pool;

static struct { Pool *standard, *current; } pools[MAX_DEVICES];

static Pool *pool_new(Context *context, size_t limit) {
    Pool *pool = handle_new(HANDLE_POOL, sizeof *pool);
    *pool = (Pool){.context = context,
                   .reuse = {0, 1, 1, 1},
                   .limit = limit ? limit : UINT64_MAX,
                   .readers = UINT64_C(1) << context->device};
    return pool;
}

static Pool *default_pool(int device) {
    if (!pools[device].standard) {
        pools[device].standard = pool_new(context_of(device), 0);
        pools[device].standard->is_default = true;
    }
    return pools[device].standard;
}

static Pool *current_pool(int device) {
    return handle_is(pools[device].current, HANDLE_POOL) ? pools[device].current
                                                         : default_pool(device);
}

// A destroyed pool lasts as long as its allocations.
void pool_give_back(Pool *pool, size_t bytes) {
    pool->used -= bytes;
    if (!pool->used && !handle_is(pool, HANDLE_POOL)) free(pool);
}

// ---- Allocating ----

// `pool` is NULL for the current one of the stream's device.
static cudaError_t allocate(void **pointer, size_t bytes, Pool *pool, Queue *queue) {
    if (!queue) return cudaErrorInvalidResourceHandle;
    TRY(PUT(pointer, NULL));
    if (!bytes) return cudaSuccess;
    if (!pool) pool = current_pool(queue->context->device);
    if (queue->capture)
        return capture_add(queue, graph_memory_allocation(pool->context, bytes, pointer));
    TRY(capture_refuse_use(queue));
    if (pool->limit != UINT64_MAX && bytes > pool->limit - pool->used)
        return FAIL(
            cudaErrorMemoryAllocation, "raise the pool's maxSize, or free some of it first.",
            "it needs %s bytes, and the pool has %s left of its %s", units_count(bytes).text,
            units_count(pool->limit - pool->used).text, units_count(pool->limit).text);
    SoftAllocation *allocation = allocation_new(MEMORY_DEVICE, pool->context, bytes);
    if (!allocation) return cudaErrorMemoryAllocation;
    provenance_of(allocation)->pool = pool;
    pool->used += bytes;
    if (pool->used > pool->most_used) pool->most_used = pool->used;
    return PUT(pointer, pointer_to(allocation->address));
}

static cudaError_t free_in_order(void *pointer, Queue *queue) {
    if (!queue) return cudaErrorInvalidResourceHandle;
    if (!pointer) return cudaSuccess;
    if (queue->capture) return capture_add(queue, graph_memory_free(pointer));
    TRY(capture_refuse_use(queue));
    SoftAllocation *allocation = allocation_at(pointer);
    if (allocation && allocation->kind == MEMORY_MANAGED)
        return FAIL(cudaErrorNotSupported, "free it with cudaFree.",
                    "the pointer is to managed memory");
    if (!allocation || allocation->kind != MEMORY_DEVICE) return allocation_refuse_free(pointer);
    if (graph_memory_of(allocation)) {
        Work work = graph_memory_free(pointer);
        graph_memory_queue(&work);
        return stream_submit(queue, work, SUBMIT_ASYNC);
    }
    allocation_release(allocation);
    return stream_submit(queue, (Work){.kind = WORK_FREE, .allocation = allocation}, SUBMIT_ASYNC);
}

STREAM_API(cudaMallocAsync, (void **pointer, size_t bytes, cudaStream_t stream),
           allocate(pointer, bytes, NULL, queue_of(stream)));
STREAM_API(cudaMallocFromPoolAsync,
           (void **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream),
           handle_check(pool, HANDLE_POOL) ? allocate(pointer, bytes, pool, queue_of(stream))
                                           : cudaErrorInvalidValue);
STREAM_API(cudaFreeAsync, (void *pointer, cudaStream_t stream),
           free_in_order(pointer, queue_of(stream)));

// ---- Pools ----

static Context *context_at(const struct cudaMemLocation *location) {
    return location && location->type == cudaMemLocationTypeDevice ? context_of(location->id)
                                                                   : NULL;
}

static cudaError_t create(cudaMemPool_t *pool, const struct cudaMemPoolProps *wanted) {
    if (!wanted || wanted->allocType == cudaMemAllocationTypeInvalid) return cudaErrorInvalidValue;
    if (wanted->handleTypes) return unsupported("memory pools that other processes share");
    if (wanted->location.type > cudaMemLocationTypeDevice ||
        wanted->allocType != cudaMemAllocationTypePinned)
        return unsupported("pools of host or managed memory");
    Context *context = context_at(&wanted->location);
    return context ? PUT(pool, pool_new(context, wanted->maxSize)) : cudaErrorInvalidValue;
}

static cudaError_t destroy(Pool *pool) {
    if (!handle_check(pool, HANDLE_POOL)) return cudaErrorInvalidValue;
    if (pool->is_default) return INVALID(NULL, "a device's default pool cannot be destroyed");
    handle_forget(pool);
    pool_give_back(pool, 0);
    return cudaSuccess;
}

static cudaError_t make_current(int device, Pool *pool) {
    if (!context_of(device)) return cudaErrorInvalidDevice;
    if (!handle_check(pool, HANDLE_POOL) || pool->context->device != device)
        return cudaErrorInvalidValue;
    pools[device].current = pool;
    return cudaSuccess;
}

static cudaError_t access_attribute(Pool *pool, enum cudaMemPoolAttr attribute, void *value,
                                    bool set) {
    if (!handle_check(pool, HANDLE_POOL) || !value) return cudaErrorInvalidValue;
    uint64_t *number = value;
    switch (attribute) {
    case cudaMemPoolReuseFollowEventDependencies:
    case cudaMemPoolReuseAllowOpportunistic:
    case cudaMemPoolReuseAllowInternalDependencies:
        if (set) pool->reuse[attribute] = *(int *)value;
        return set ? cudaSuccess : PUT((int *)value, pool->reuse[attribute]);
    case cudaMemPoolAttrReleaseThreshold:
        if (set) pool->release_threshold = *number;
        return set ? cudaSuccess : PUT(number, pool->release_threshold);
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent:
        return set ? cudaErrorInvalidValue : PUT(number, pool->used);
    case cudaMemPoolAttrReservedMemHigh:
    case cudaMemPoolAttrUsedMemHigh:
        if (set && *number) return cudaErrorInvalidValue;
        if (set) pool->most_used = pool->used;
        return set ? cudaSuccess : PUT(number, pool->most_used);
    default: return cudaErrorInvalidValue;
    }
}

// A device that may reach one pool of another can reach all of that device's memory.
static cudaError_t set_access(Pool *pool, const struct cudaMemAccessDesc *list, size_t count) {
    if (!handle_check(pool, HANDLE_POOL) || (count && !list)) return cudaErrorInvalidValue;
    for (size_t i = 0; i < count; i++) {
        Context *reader = context_at(&list[i].location);
        if (!reader) return cudaErrorInvalidValue;
        pool->readers &= ~(UINT64_C(1) << reader->device);
        if (list[i].flags == cudaMemAccessFlagsProtNone) continue;
        pool->readers |= UINT64_C(1) << reader->device;
        reader->pool_peers |= UINT64_C(1) << pool->context->device;
    }
    return cudaSuccess;
}

static cudaError_t get_access(enum cudaMemAccessFlags *flags, const Pool *pool,
                              const struct cudaMemLocation *location) {
    if (!handle_check(pool, HANDLE_POOL) || !context_at(location)) return cudaErrorInvalidValue;
    return PUT(flags, pool->readers >> location->id & 1 ? cudaMemAccessFlagsProtReadWrite
                                                        : cudaMemAccessFlagsProtNone);
}

API(cudaMemPoolCreate, (cudaMemPool_t * pool, const struct cudaMemPoolProps *wanted),
    create(pool, wanted));
API(cudaMemPoolDestroy, (cudaMemPool_t pool), destroy(pool));
API(cudaDeviceGetDefaultMemPool, (cudaMemPool_t * pool, int device),
    context_of(device) ? PUT(pool, default_pool(device)) : cudaErrorInvalidDevice);
API(cudaDeviceGetMemPool, (cudaMemPool_t * pool, int device),
    context_of(device) ? PUT(pool, current_pool(device)) : cudaErrorInvalidDevice);
API(cudaDeviceSetMemPool, (int device, cudaMemPool_t pool), make_current(device, pool));
API(cudaMemPoolSetAttribute, (cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
    access_attribute(pool, attribute, value, true));
API(cudaMemPoolGetAttribute, (cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
    access_attribute(pool, attribute, value, false));
API(cudaMemPoolSetAccess, (cudaMemPool_t pool, const struct cudaMemAccessDesc *list, size_t count),
    set_access(pool, list, count));
API(cudaMemPoolGetAccess,
    (enum cudaMemAccessFlags * flags, cudaMemPool_t pool, struct cudaMemLocation *location),
    get_access(flags, pool, location));
API(cudaMemPoolTrimTo, (cudaMemPool_t pool),
    handle_check(pool, HANDLE_POOL) ? cudaSuccess : cudaErrorInvalidValue);
