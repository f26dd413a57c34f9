// The API functions for stream-ordered allocation and its pools.
#include "cuda/common/api.h"
#include "device/calls/memory.h"
#include "device/calls/sharing.h"

// `pool` is NULL for the current one of the stream's device.
static Status allocate_from_pool(void **pointer, size_t bytes, MemoryPool *pool, Queue *queue) {
    TRY(NEEDS_PLACE(pointer));
    if (!pool) pool = pool_current(queue->context->device);
    return memory_allocate_in_order(thread_caller(), queue, pool, bytes, pointer);
}

BOTH_IN_STREAM(cudaMallocAsync, cuMemAllocAsync,
               (void **pointer, size_t bytes, cudaStream_t stream),
               IN_STREAM(stream, allocate_from_pool(pointer, bytes, NULL, queue)));
BOTH_IN_STREAM(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync,
               (void **pointer, size_t bytes, cudaMemPool_t pool, cudaStream_t stream),
               handle_check(pool, HANDLE_POOL)
                   ?: IN_STREAM(stream, allocate_from_pool(pointer, bytes, pool, queue)));
BOTH_IN_STREAM(cudaFreeAsync, cuMemFreeAsync, (void *pointer, cudaStream_t stream),
               IN_STREAM(stream, pointer ? memory_free_in_order(thread_caller(), queue, pointer)
                                         : STATUS_OK));

// ---- Pools ----

static Status check_pool_location(const struct cudaMemLocation *location) {
    TRY(REQUIRE(location && location->type == cudaMemLocationTypeDevice));
    return status_recoded(device_check(location->id), cudaErrorInvalidValue);
}

static Status check_pool_kind(const struct cudaMemLocation *location,
                              enum cudaMemAllocationType type) {
    TRY(REQUIRE(location && type != cudaMemAllocationTypeInvalid));
    if (location->type > cudaMemLocationTypeDevice || type != cudaMemAllocationTypePinned)
        return status_unsupported("pools of host or managed memory");
    return check_pool_location(location);
}

static Status create_pool(cudaMemPool_t *pool, const struct cudaMemPoolProps *wanted) {
    TRY(REQUIRE(wanted));
    if (wanted->handleTypes > cudaMemHandleTypePosixFileDescriptor)
        return status_unsupported("sharing memory by other means than a file descriptor");
    TRY(check_pool_kind(&wanted->location, wanted->allocType));
    TRY(PUT(pool, pool_new(context_primary(wanted->location.id), wanted->maxSize)));
    (*pool)->is_exportable = wanted->handleTypes;
    return STATUS_OK;
}

static Status access_pool_attribute(MemoryPool *pool, enum cudaMemPoolAttr attribute, void *value,
                                    bool set) {
    TRY(handle_check(pool, HANDLE_POOL) ?: REQUIRE(value));
    uint64_t *number = value;
    switch (attribute) {
    case cudaMemPoolReuseFollowEventDependencies:
    case cudaMemPoolReuseAllowOpportunistic:
    case cudaMemPoolReuseAllowInternalDependencies:
        if (set) pool->reuse[attribute] = *(int *)value;
        return set ? STATUS_OK : PUT((int *)value, pool->reuse[attribute]);
    case cudaMemPoolAttrReleaseThreshold:
        if (set) pool->release_threshold = *number;
        return set ? STATUS_OK : PUT(number, pool->release_threshold);
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent:
        return set ? FAILED(cudaErrorInvalidValue) : PUT(number, pool->used);
    case cudaMemPoolAttrReservedMemHigh:
    case cudaMemPoolAttrUsedMemHigh:
        if (set && *number) return FAILED(cudaErrorInvalidValue);
        if (set) pool->most_used = pool->used;
        return set ? STATUS_OK : PUT(number, pool->most_used);
    default: return FAILED(cudaErrorInvalidValue);
    }
}

static Status set_pool_access(MemoryPool *pool, const struct cudaMemAccessDesc *list,
                              size_t count) {
    TRY(handle_check(pool, HANDLE_POOL) ?: REQUIRE(list || !count));
    for (size_t i = 0; i < count; i++) {
        TRY(REQUIRE(list[i].location.type == cudaMemLocationTypeDevice)
                ?: device_check(list[i].location.id));
        if (list[i].location.id == pool->context->device && !pool->is_imported &&
            list[i].flags != cudaMemAccessFlagsProtReadWrite)
            return FAIL(cudaErrorInvalidDevice, NULL,
                        "a pool's own device cannot lose access to it");
        pool_set_access(pool, context_primary(list[i].location.id),
                        list[i].flags != cudaMemAccessFlagsProtNone);
    }
    return STATUS_OK;
}

static Status get_pool_access(enum cudaMemAccessFlags *flags, const MemoryPool *pool,
                              const struct cudaMemLocation *location) {
    TRY(handle_check(pool, HANDLE_POOL) ?: check_pool_location(location));
    return PUT(flags, pool->readers >> location->id & 1 ? cudaMemAccessFlagsProtReadWrite
                                                        : cudaMemAccessFlagsProtNone);
}

BOTH_ON_OBJECT(cudaMemPoolCreate, cuMemPoolCreate,
               (cudaMemPool_t * pool, const struct cudaMemPoolProps *wanted),
               create_pool(pool, wanted));
BOTH_ON_OBJECT(cudaMemPoolDestroy, cuMemPoolDestroy, (cudaMemPool_t pool), pool_destroy(pool));
BOTH_BEYOND_CONTEXTS(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool,
                     (cudaMemPool_t * pool, int device),
                     device_check(device) ?: PUT(pool, pool_default(device)));
BOTH_BEYOND_CONTEXTS(cudaDeviceGetMemPool, cuDeviceGetMemPool, (cudaMemPool_t * pool, int device),
                     device_check(device) ?: PUT(pool, pool_current(device)));
BOTH_ON_OBJECT(cudaDeviceSetMemPool, cuDeviceSetMemPool, (int device, cudaMemPool_t pool),
               pool_make_current(device, pool));
BOTH_ON_OBJECT(cudaMemPoolSetAttribute, cuMemPoolSetAttribute,
               (cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
               access_pool_attribute(pool, attribute, value, true));
BOTH_BEYOND_CONTEXTS(cudaMemPoolGetAttribute, cuMemPoolGetAttribute,
                     (cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
                     access_pool_attribute(pool, attribute, value, false));
BOTH_ON_OBJECT(cudaMemPoolSetAccess, cuMemPoolSetAccess,
               (cudaMemPool_t pool, const struct cudaMemAccessDesc *list, size_t count),
               set_pool_access(pool, list, count));
BOTH_ON_OBJECT(cudaMemPoolGetAccess, cuMemPoolGetAccess,
               (enum cudaMemAccessFlags * flags, cudaMemPool_t pool,
                struct cudaMemLocation *location),
               get_pool_access(flags, pool, location));
BOTH_ON_OBJECT(cudaMemPoolTrimTo, cuMemPoolTrimTo, (cudaMemPool_t pool),
               handle_check(pool, HANDLE_POOL));

#define POOL_KIND const struct cudaMemLocation *location, enum cudaMemAllocationType type
BOTH_ON_OBJECT(cudaMemGetDefaultMemPool, cuMemGetDefaultMemPool, (cudaMemPool_t * pool, POOL_KIND),
               check_pool_kind(location, type) ?: PUT(pool, pool_default(location->id)));
BOTH_ON_OBJECT(cudaMemGetMemPool, cuMemGetMemPool, (cudaMemPool_t * pool, POOL_KIND),
               check_pool_kind(location, type) ?: PUT(pool, pool_current(location->id)));
BOTH_ON_OBJECT(cudaMemSetMemPool, cuMemSetMemPool, (POOL_KIND, cudaMemPool_t pool),
               check_pool_kind(location, type) ?: pool_make_current(location->id, pool));

// ---- Between processes. What describes a pointer has the size of an IPC handle ----

#define AS_FILE(place) REQUIRE((place) && type == cudaMemHandleTypePosixFileDescriptor && !flags)
BOTH_ON_OBJECT(cudaMemPoolExportToShareableHandle, cuMemPoolExportToShareableHandle,
               (int *file, cudaMemPool_t pool, unsigned type, unsigned flags),
               AS_FILE(file) ?: sharing_export_pool(pool, file));
BOTH_ON_OBJECT(cudaMemPoolImportFromShareableHandle, cuMemPoolImportFromShareableHandle,
               (cudaMemPool_t * pool, intptr_t file, unsigned type, unsigned flags),
               AS_FILE(pool)
                   ?: sharing_import_pool(context_primary(thread_context()->device), (int)file,
                                          pool));
BOTH_ON_OBJECT(cudaMemPoolExportPointer, cuMemPoolExportPointer,
               (cudaIpcMemHandle_t * handle, void *pointer),
               sharing_export_from_pool(pointer, handle));
BOTH_ON_OBJECT(cudaMemPoolImportPointer, cuMemPoolImportPointer,
               (void **pointer, cudaMemPool_t pool, const cudaIpcMemHandle_t *handle),
               REQUIRE(handle) ?: sharing_import_from_pool(thread_caller(), pool, handle, pointer));
