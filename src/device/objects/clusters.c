// The shape of a launch's clusters, and how many of them the card holds at once.
#include "device/objects/clusters.h"

#include <string.h>
#include <sys/param.h>

#include "base/units.h"
#include "device/objects/function.h"
#include "device/platform.h"

enum { PORTABLE_CLUSTER = 8, MOST_CLUSTERED_BLOCKS = 8 }; // the second on one SM

static unsigned cluster_limit(const Function *function) {
    return !device_property(cudaDevAttrClusterLaunch) ? 1
           : function->large_clusters                 ? SOFT_MAX_CLUSTER
                                                      : PORTABLE_CLUSTER;
}

Status clusters_choose_shape(const LaunchRequest *request, dim3 *cluster) {
    const Function *function = request->function;
    dim3 required = function->cluster, grid = request->grid;
    dim3 asked = request->cluster, shape = asked.x | asked.y | asked.z ? asked : required;
    *cluster = dim_volume(shape) ? shape : (dim3){0};
    if (!dim_volume(shape) && (shape.x | shape.y | shape.z))
        return FAIL(cudaErrorInvalidClusterSize, "set its width, height and depth.",
                    "the cluster is %u x %u x %u", shape.x, shape.y, shape.z);
    if (!dim_volume(shape)) return STATUS_OK;
    unsigned limit = cluster_limit(function);
    if (dim_volume(shape) > limit)
        return FAIL(
            cudaErrorInvalidClusterSize,
            limit == PORTABLE_CLUSTER
                ? "use a smaller cluster, or set cudaFuncAttributeNonPortableClusterSizeAllowed."
                : NULL,
            "the cluster has %s blocks; the limit is %u", units_count(dim_volume(shape)).text,
            limit);
    if (grid.x % shape.x || grid.y % shape.y || grid.z % shape.z)
        return FAIL(cudaErrorInvalidClusterSize, "round the grid up to whole clusters.",
                    "the grid, %u x %u x %u, is not a multiple of the cluster, %u x %u x %u",
                    grid.x, grid.y, grid.z, shape.x, shape.y, shape.z);
    if (!dim_volume(required) || memcmp(&required, &shape, sizeof shape) == 0) return STATUS_OK;
    return FAIL(cudaErrorInvalidClusterSize, NULL,
                "the cluster is %u x %u x %u; the kernel requires %u x %u x %u", shape.x, shape.y,
                shape.z, required.x, required.y, required.z);
}

static Status find_room_for_clusters(const LaunchRequest *request, dim3 *cluster,
                                     unsigned *per_sm) {
    uint64_t threads = dim_volume(request->block);
    if (!threads || !dim_volume(request->grid))
        return INVALID(NULL, "the grid or the block is empty");
    TRY(clusters_choose_shape(request, cluster));
    int blocks =
        threads <= ARCHITECTURE_THREADS_PER_BLOCK
            ? function_blocks_per_sm(request->function, (int)threads, request->shared_bytes)
            : 0;
    *per_sm = (unsigned)MIN(blocks, MOST_CLUSTERED_BLOCKS);
    return STATUS_OK;
}

// A cluster lies in one group of SMs. Which pairs of those are disabled differs from card to card,
// and the model spreads them evenly.
Status clusters_count_resident(const LaunchRequest *request, int *count) {
    enum { PAIRS_IN_A_GROUP = 9 };
    dim3 cluster;
    unsigned per_sm, pairs = (unsigned)platform.model->sm_count / 2;
    TRY(find_room_for_clusters(request, &cluster, &per_sm));
    *count = 0;
    for (unsigned groups = howmany(pairs, PAIRS_IN_A_GROUP), i = 0; i < groups && cluster.x; i++)
        *count += (int)(2 * ((pairs + i) / groups) * per_sm / dim_volume(cluster));
    return STATUS_OK;
}

Status clusters_find_largest(const LaunchRequest *request, int *blocks) {
    dim3 cluster;
    unsigned per_sm;
    TRY(find_room_for_clusters(request, &cluster, &per_sm));
    *blocks = per_sm ? (int)cluster_limit(request->function) : 0;
    return STATUS_OK;
}
