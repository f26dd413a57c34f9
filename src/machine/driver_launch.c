// Fills in a launch's configuration and attributes.
#include "machine/driver_launch.h"

void driver_launch_describe(DriverLaunch *launch, const Sample *shape,
                            uint32_t dynamic_shared_bytes, const uint32_t cluster[3],
                            bool is_cooperative) {
    *launch = (DriverLaunch){
        .config = {shape->grid_x, shape->grid_y, shape->grid_z, shape->block_x, shape->block_y,
                   shape->block_z, dynamic_shared_bytes, .attrs = launch->attributes,
                   .numAttrs = cluster[0] ? 2 : 1},
        .attributes = {{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = is_cooperative},
                       {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                        .value.clusterDim = {cluster[0], cluster[1], cluster[2]}}}};
}
