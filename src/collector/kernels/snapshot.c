// Follows addresses from the kernels' arguments and variables, and copies what they lead to.
#include "collector/kernels/snapshot.h"

#include <sys/param.h>

#include "base/debug.h"
#include "base/memory.h"
#include "base/vec.h"
#include "collector/kernels/allocations.h"
#include "collector/kernels/reachable.h"

static void search_addresses(Reachable *reachable, const uint64_t *addresses) {
    reachable_search(reachable, addresses, arrlenu(addresses) * sizeof *addresses);
}

// False if it is not known what the step writes.
static bool search_step(Reachable *reachable, const GraphStep *step) {
    const KernelLaunch *launch = &step->launch;
    if (step->type != CU_GRAPH_NODE_TYPE_KERNEL) {
        uint64_t target = graph_step_target(step);
        reachable_search(reachable, &target, sizeof target);
        return target;
    }
    if (!driver.cuFuncGetParamInfo) return false;
    CUfunction function = kernel_launch_function(launch);
    size_t offset, bytes;
    for (size_t i = 0;
         launch->parameters && !driver.cuFuncGetParamInfo(function, i, &offset, &bytes); i++)
        if (launch->parameters[i]) reachable_search(reachable, launch->parameters[i], bytes);
    Bytes packed = kernel_launch_packed_arguments(launch);
    reachable_search(reachable, packed.data, packed.size);
    uint64_t *variables = NULL;
    allocations_add_variables(launch, &variables);
    search_addresses(reachable, variables);
    arrfree(variables);
    return function;
}

static bool reaches_all(const Reachable *reachable, const uint64_t *addresses) {
    arreach(address, addresses) {
        if (!reachable_holds(reachable, *address)) return false;
    }
    return true;
}

static void search_range(Reachable *reachable, CapturedMemory range, CUstream stream) {
    enum { CHUNK_BYTES = 4 << 20 };
    void *chunk = xmalloc(CHUNK_BYTES);
    for (uint64_t at = 0; at < range.bytes; at += CHUNK_BYTES) {
        size_t bytes = MIN(range.bytes - at, CHUNK_BYTES);
        if (!driver.cuMemcpyAsync((uintptr_t)chunk, range.address + at, bytes, stream) &&
            !driver.cuStreamSynchronize(stream))
            reachable_search(reachable, chunk, bytes);
    }
    free(chunk);
}

static uint64_t room_for_range(const CapturedMemory *range) { return roundup(range->bytes, 256); }

static uint64_t room_for_ranges(const CapturedMemory *ranges) {
    uint64_t bytes = 0;
    arreach(range, ranges) bytes += room_for_range(range);
    return bytes;
}

// CUPTI and the kernel's local memory need some too.
static bool device_has_room_for(const CapturedMemory *ranges) {
    size_t free_bytes = 0, all_bytes = 0;
    driver.cuMemGetInfo(&free_bytes, &all_bytes);
    return room_for_ranges(ranges) + all_bytes / 16 < free_bytes;
}

// A range that the driver will not copy, no kernel can write: it is made empty.
static bool copy_ranges_aside(Snapshot *snapshot) {
    uint64_t bytes = room_for_ranges(snapshot->ranges) + 1;
    if (!device_has_room_for(snapshot->ranges) || driver.cuMemAlloc(&snapshot->copy, bytes))
        snapshot->copy = (uintptr_t)(snapshot->host_copy = malloc(bytes));
    if (!snapshot->copy) return false;
    CUdeviceptr to = snapshot->copy;
    arreach(range, snapshot->ranges) {
        if (driver.cuMemcpyAsync(to, range->address, range->bytes, snapshot->stream))
            range->bytes = 0;
        to += room_for_range(range);
    }
    debug_log(DEBUG_COLLECTOR, "a snapshot has %zu ranges, of %zu bytes", arrlenu(snapshot->ranges),
              (size_t)bytes);
    return !driver.cuStreamSynchronize(snapshot->stream);
}

static bool choose_ranges(Reachable *reachable, const Allocations *all, const GraphStep *steps,
                          size_t count, SnapshotTerms terms) {
    for (size_t i = 0; i < count; i++)
        if (steps[i].can_be_made && !search_step(reachable, &steps[i])) return false;
    size_t reached = 0;
    for (;; reached++) {
        if (!terms.is_only_way && reaches_all(reachable, all->hosts)) return false;
        if (reached == arrlenu(reachable->found)) break;
        search_range(reachable, reachable->found[reached], steps->launch.stream);
    }
    if (terms.is_alone) search_addresses(reachable, all->devices);
    if (!device_has_room_for(reachable->found)) arrsetlen(reachable->found, reached);
    return true;
}

bool snapshot_take(Snapshot *snapshot, const GraphStep *steps, size_t count, SnapshotTerms terms) {
    *snapshot = (Snapshot){.stream = steps->launch.stream};
    if (allocations_are_incomplete()) return false;
    Allocations all = allocations_list();
    bool may_be_needed = all.hosts || terms.is_only_way;
    Reachable reachable = may_be_needed ? reachable_new() : (Reachable){0};
    if (may_be_needed && choose_ranges(&reachable, &all, steps, count, terms)) {
        snapshot->ranges = reachable.found, reachable.found = NULL;
        if (!copy_ranges_aside(snapshot)) snapshot_free(snapshot);
    }
    reachable_free(&reachable);
    arrfree(all.devices);
    arrfree(all.hosts);
    return snapshot->copy;
}

// The driver refuses to write memory that is read-only to kernels too.
bool snapshot_restore(const Snapshot *snapshot) {
    CUdeviceptr from = snapshot->copy;
    arreach(range, snapshot->ranges) {
        driver.cuMemcpyAsync(range->address, from, range->bytes, snapshot->stream);
        from += room_for_range(range);
    }
    return !driver.cuStreamSynchronize(snapshot->stream);
}

void snapshot_free(Snapshot *snapshot) {
    if (snapshot->copy && !snapshot->host_copy) driver.cuMemFree(snapshot->copy);
    free(snapshot->host_copy);
    arrfree(snapshot->ranges);
    *snapshot = (Snapshot){0};
}
