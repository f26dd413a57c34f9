// The pools of stream-ordered allocation.
#include "device/objects/pool.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "device/handle.h"
#include "device/platform.h"

static struct { MemoryPool *standard, *current; } pools[MAX_DEVICES];

MemoryPool *pool_new(Context *context, size_t limit) {
    MemoryPool *pool = handle_new(HANDLE_POOL, sizeof *pool);
    *pool = (MemoryPool){.context = context,
                         .reuse = {0, 1, 1, 1},
                         .limit = limit ? limit : UINT64_MAX,
                         .readers = UINT64_C(1) << context->device};
    return pool;
}

MemoryPool *pool_default(int device) {
    if (!pools[device].standard) {
        pools[device].standard = pool_new(context_primary(device), 0);
        pools[device].standard->is_default = true;
    }
    return pools[device].standard;
}

MemoryPool *pool_current(int device) {
    return handle_is(pools[device].current, HANDLE_POOL) ? pools[device].current
                                                         : pool_default(device);
}

Status pool_make_current(int device, MemoryPool *pool) {
    TRY(device_check(device));
    TRY(handle_check(pool, HANDLE_POOL));
    if (pool->context->device != device || pool->is_imported) return FAILED(cudaErrorInvalidValue);
    pools[device].current = pool;
    return STATUS_OK;
}

static void free_pool_if_unused(MemoryPool *pool) {
    if (!pool->used && !handle_is(pool, HANDLE_POOL)) free(pool);
}

Status pool_destroy(MemoryPool *pool) {
    TRY(handle_check(pool, HANDLE_POOL));
    if (pool->is_default) return INVALID(NULL, "a device's default pool cannot be destroyed");
    if (pool->identity && !pool->is_imported) close(pool->file);
    handle_forget(pool);
    free_pool_if_unused(pool);
    return STATUS_OK;
}

void pool_set_access(MemoryPool *pool, Context *reader, bool allowed) {
    pool->readers &= ~(UINT64_C(1) << reader->device);
    if (!allowed) return;
    pool->readers |= UINT64_C(1) << reader->device;
    reader->pool_peers |= UINT64_C(1) << pool->context->device;
}

static void give_back_to_pool(SoftAllocation *allocation) {
    MemoryPool *pool = provenance_of(allocation)->pool;
    pool->used -= allocation->bytes;
    free_pool_if_unused(pool);
}

uint64_t pool_room(const MemoryPool *pool) {
    uint64_t on_device = device_free_bytes(pool->context->device);
    return pool->limit - pool->used < on_device ? pool->limit - pool->used : on_device;
}

Status pool_allocate(DeviceCaller *caller, MemoryPool *pool, size_t bytes,
                     SoftAllocation **allocation) {
    if (pool->is_imported)
        return FAIL(cudaErrorInvalidValue, NULL, "an imported pool cannot allocate");
    if (pool->limit != UINT64_MAX && bytes > pool->limit - pool->used)
        return FAIL(
            cudaErrorMemoryAllocation, "raise the pool's maxSize, or free some of it first.",
            "it needs %s bytes, and the pool has %s left of its %s", units_count(bytes).text,
            units_count(pool->limit - pool->used).text, units_count(pool->limit).text);
    TRY(allocation_new(caller, pool->context, MEMORY_DEVICE, bytes, IN_STREAM_ORDER, allocation));
    provenance_of(*allocation)->pool = pool;
    provenance_of(*allocation)->before_free = give_back_to_pool;
    pool->used += bytes;
    if (pool->used > pool->most_used) pool->most_used = pool->used;
    return STATUS_OK;
}
