// The driver's launches.
#include "cuda/common/launch.h"

#include "device/objects/clusters.h"

static Status launch_plainly(const void *function, cudaStream_t stream, LaunchRequest request,
                             void **extra) {
    return launch_read_extra(extra, &request)
               ?: IN_STREAM(stream, launch_in_queue(queue, function, request));
}

#define SHAPE                                                                            \
    const void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, \
        unsigned y, unsigned z, unsigned shared, cudaStream_t stream, void **arguments
#define REQUEST(is_cooperative)                                       \
    (LaunchRequest) {                                                 \
        NULL, {grid_x, grid_y, grid_z}, {x, y, z}, shared, arguments, \
            .cooperative = is_cooperative                             \
    }

DRIVER_STREAM_API(cuLaunchKernel, (SHAPE, void **extra),
                  launch_plainly(function, stream, REQUEST(false), extra));
DRIVER_STREAM_API(cuLaunchCooperativeKernel, (SHAPE),
                  launch_plainly(function, stream, REQUEST(true), NULL));

// The attributes are laid out alike.
static cudaLaunchConfig_t *configuration_for_runtime(const CUlaunchConfig *is,
                                                     cudaLaunchConfig_t *room) {
    if (!is) return NULL;
    *room = (cudaLaunchConfig_t){{is->gridDimX, is->gridDimY, is->gridDimZ},
                                 {is->blockDimX, is->blockDimY, is->blockDimZ},
                                 is->sharedMemBytes,
                                 is->hStream,
                                 (cudaLaunchAttribute *)is->attrs,
                                 is->numAttrs};
    return room;
}
#define CONFIGURATION configuration_for_runtime(config, &(cudaLaunchConfig_t){0})

DRIVER_STREAM_API(cuLaunchKernelEx,
                  (const CUlaunchConfig *config, const void *function, void **arguments,
                   void **extra),
                  launch_with_attributes(CONFIGURATION, function, arguments, extra));
DRIVER_API(cuOccupancyMaxActiveClusters,
           (int *count, const void *function, const CUlaunchConfig *config),
           launch_ask_about_clusters(clusters_count_resident, count, function, CONFIGURATION));
DRIVER_API(cuOccupancyMaxPotentialClusterSize,
           (int *blocks, const void *function, const CUlaunchConfig *config),
           launch_ask_about_clusters(clusters_find_largest, blocks, function, CONFIGURATION));
