// Holds the program's allocations to what the host can back.
#include "device/objects/host_room.h"

#include <sys/param.h>

#include "base/units.h"
#include "device/objects/overdraft.h"
#include "device/platform.h"
#include "record/settings.h"
#include "soft/memory/backing.h"

static const struct {
    const char *source, *fix;
} limits[] = {
    [HOST_LIMIT_MACHINE] =
        {"this machine's free memory",
         "size it by cudaMemGetInfo, or use a smaller input. If most of it stays "
         "untouched, set " SETTING_HOST_MIB " to more than the machine has."},
    [HOST_LIMIT_CGROUP] =
        {"the memory limit of the process's cgroup",
         "size it by cudaMemGetInfo, or give the container or job more memory. If "
         "most of it stays untouched, set " SETTING_HOST_MIB " above the limit."},
    [HOST_LIMIT_SETTING] = {SETTING_HOST_MIB,
                            "size it by cudaMemGetInfo, or raise " SETTING_HOST_MIB "."},
};

static bool program_has_asked;

// For the checker's shadow of linear device memory: what is written, and who has touched it.
static unsigned host_bytes_for_each(MemoryKind kind) {
    return platform.checking && kind == MEMORY_DEVICE ? 2 : 1;
}

static uint64_t host_cost_of(MemoryKind kind, uint64_t bytes) {
    return backing_cost(bytes) * host_bytes_for_each(kind);
}

static uint64_t in_whole_mib(uint64_t bytes) { return bytes >> 20 << 20; }

// Programs subtract one answer from another, to find a leak or the size of an allocation. So this
// stays as it was, unless the host has since got much more room.
static uint64_t steady_capacity(void) {
    enum { MEASURE_LASTS_NS = 1000 * 1000 * 1000 };
    static uint64_t capacity;
    static int64_t measured_at;
    if (capacity && units_now_ns() - measured_at < MEASURE_LASTS_NS) return capacity;
    uint64_t now = backing_measure().capacity;
    measured_at = units_now_ns();
    if (now > capacity + capacity / 8) capacity = now;
    return capacity;
}

uint64_t host_room_offer(uint64_t used) {
    program_has_asked = true;
    uint64_t each = host_bytes_for_each(MEMORY_DEVICE);
    uint64_t shares = (each + 1) * (uint64_t)platform.device_count;
    uint64_t offer = bytes_left(in_whole_mib(steady_capacity() / shares), used);
    // Others have taken some of it. What is left is shared in the same way.
    if (!backing_has_room(offer * each)) offer = in_whole_mib(backing_measure().room / shares);
    uint64_t mappable = in_whole_mib(backing_mappable_bytes() / shares);
    return MIN(offer, mappable);
}

Status host_room_check(MemoryKind kind, uint64_t bytes) {
    uint64_t cost = host_cost_of(kind, bytes);
    if (backing_has_room(cost)) return STATUS_OK;
    Backing backing = backing_measure();
    if (memory_is_on_device(kind) && cost > backing.capacity && !program_has_asked)
        return STATUS_OK;
    return FAIL(cudaErrorMemoryAllocation, limits[backing.limit].fix,
                "it needs %s bytes (%s)%s, and %s leaves the software device %s of %s",
                units_count(bytes).text, units_bytes((double)bytes).text,
                host_bytes_for_each(kind) > 1 ? " and as many for the checker" : "",
                limits[backing.limit].source, units_bytes((double)backing.room).text,
                units_bytes((double)backing.capacity).text);
}

void host_room_take(SoftAllocation *allocation) {
    uint64_t cost = host_cost_of(allocation->kind, allocation->bytes);
    if (!memory_is_on_device(allocation->kind) || backing_has_room(cost))
        backing_promise(allocation, cost);
    else
        overdraft_watch(allocation);
}

void host_room_give_back(SoftAllocation *allocation) {
    if (allocation->accounted) backing_promise(allocation, 0);
}
