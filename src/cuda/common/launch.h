// Launches, as both APIs describe them. A `stub` is what registered_function takes.
#pragma once

#include "cuda/common/api.h"
#include "device/objects/launch.h"

Status launch_in_queue(Queue *queue, const void *stub, LaunchRequest request);
// `extra` is the driver's list of options that may give the arguments in one buffer, or NULL.
Status launch_read_extra(void **extra, LaunchRequest *request);
Status launch_with_attributes(const cudaLaunchConfig_t *config, const void *stub, void **arguments,
                              void **extra);
Status launch_ask_about_clusters(Status (*answer)(const LaunchRequest *, int *), int *place,
                                 const void *stub, const cudaLaunchConfig_t *config);
