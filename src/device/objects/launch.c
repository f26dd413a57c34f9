// Checks a launch as the card would, and takes its arguments.
#include "device/objects/launch.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "device/objects/clusters.h"
#include "device/objects/function.h"
#include "device/platform.h"

static const char SMALLER_BLOCKS[] =
    "use smaller blocks and more of them, as in <<<blocks, 256>>>: the grid comes first.";

// The three limits are consecutive attributes.
static Status check_dimensions(dim3 size, enum cudaDeviceAttr limit_x, const char *whole,
                               const char *parts) {
    const unsigned sizes[] = {size.x, size.y, size.z};
    for (int i = 0; i < 3; i++) {
        unsigned limit = (unsigned)device_property(limit_x + i);
        if (!sizes[i])
            return FAIL(
                cudaErrorInvalidConfiguration,
                "round a division up, as in (n + block - 1) / block, and launch nothing for n = 0.",
                "the %s has 0 %s in %c", whole, parts, "xyz"[i]);
        if (sizes[i] > limit)
            return FAIL(
                cudaErrorInvalidConfiguration,
                limit_x == cudaDevAttrMaxGridDimX
                    ? "put the long dimension in x, or have each block loop over several parts."
                    : SMALLER_BLOCKS,
                "the %s has %s %s in %c; the limit is %s", whole, units_count(sizes[i]).text, parts,
                "xyz"[i], units_count(limit).text);
    }
    return STATUS_OK;
}

static Status check_thread_count(dim3 block) {
    // A product that overflows is left to the limit of its dimension.
    if (dim_volume(block) <= ARCHITECTURE_THREADS_PER_BLOCK || (block.x | block.y | block.z) >> 20)
        return STATUS_OK;
    char shape[48] = "";
    if (dim_volume(block) != block.x)
        snprintf(shape, sizeof shape, " (%u x %u x %u)", block.x, block.y, block.z);
    return FAIL(cudaErrorInvalidConfiguration, SMALLER_BLOCKS,
                "the block has %s threads%s; the limit is %s", units_count(dim_volume(block)).text,
                shape, units_count(ARCHITECTURE_THREADS_PER_BLOCK).text);
}

static Status check_shared_memory(const Function *function, size_t dynamic) {
    size_t fixed = (size_t)function->kernel->needs.static_shared,
           allowed = (size_t)function->max_dynamic_shared;
    if (dynamic <= allowed) return STATUS_OK;
    size_t most = (size_t)device_property(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    bool possible = dynamic <= most - fixed,
         opted = fixed + allowed != ARCHITECTURE_SHARED_PER_BLOCK;
    return INVALID(possible ? "before the launch, call cudaFuncSetAttribute(kernel, "
                              "cudaFuncAttributeMaxDynamicSharedMemorySize, bytes), or use less."
                            : "use less shared memory in a block, as with smaller tiles.",
                   "the block has %s bytes of dynamic and %s of static shared memory; the limit "
                   "for both is %s %s",
                   units_count(dynamic).text, units_count(fixed).text,
                   units_count(possible ? fixed + allowed : most).text,
                   !possible ? "on this device"
                   : opted   ? "as set for this kernel"
                             : "(48 KiB) unless the kernel opts in to more");
}

static Status check_launch_shape(const LaunchRequest *request) {
    const Function *function = request->function;
    const SoftKernel *kernel = function->code;
    dim3 block = request->block;
    TRY(check_dimensions(request->grid, cudaDevAttrMaxGridDimX, "grid", "blocks"));
    TRY(check_thread_count(block));
    TRY(check_dimensions(block, cudaDevAttrMaxBlockDimX, "block", "threads"));
    Quantity threads = units_count(dim_volume(block));
    if (kernel->max_threads && dim_volume(block) > kernel->max_threads)
        return INVALID("use a smaller block, or raise __launch_bounds__.",
                       "the block has %s threads; the kernel's __launch_bounds__ allow %s",
                       threads.text, units_count(kernel->max_threads).text);
    const uint32_t *required = kernel->required_block;
    if (required[0] && memcmp(required, &block, sizeof block) != 0)
        return INVALID(NULL, "the block is %u x %u x %u; the kernel was compiled for %u x %u x %u",
                       block.x, block.y, block.z, required[0], required[1], required[2]);
    TRY(check_shared_memory(function, request->shared_bytes));
    if (dim_volume(block) > (uint64_t)function_max_threads(function))
        return FAIL(cudaErrorLaunchOutOfResources,
                    "use a smaller block, or cap the registers with __launch_bounds__.",
                    "the block has %s threads; at %d registers each, an SM has room for %d",
                    threads.text, function->kernel->needs.registers,
                    function_max_threads(function));
    if (!request->cooperative) return STATUS_OK;
    int each = function_occupancy(function, (int)dim_volume(block), request->shared_bytes).blocks;
    uint64_t room = (uint64_t)each * platform.model->sm_count;
    if (dim_volume(request->grid) <= room) return STATUS_OK;
    return FAIL(
        cudaErrorCooperativeLaunchTooLarge,
        "size the grid by cudaOccupancyMaxActiveBlocksPerMultiprocessor, and loop in the kernel.",
        "the cooperative grid has %s blocks; %s can be resident, %d on each of %d SMs",
        units_count(dim_volume(request->grid)).text, units_count(room).text, each,
        platform.model->sm_count);
}

Status launch_describe(const LaunchRequest *request, DeviceWork *work) {
    dim3 cluster;
    TRY(check_launch_shape(request));
    TRY(clusters_choose_shape(request, &cluster));
    const SoftKernel *kernel = request->function->code;
    if (kernel->parameter_count && !request->arguments && !request->packed_arguments)
        return IS_NULL("the list of the kernel's arguments");
    if (request->packed_arguments && request->packed_bytes > kernel->parameter_bytes)
        return FAIL(cudaErrorLaunchOutOfResources,
                    "pass the arguments that the kernel declares, in its types, with no padding "
                    "after the last.",
                    "the arguments take %zu bytes, and the kernel's parameters %u",
                    request->packed_bytes, kernel->parameter_bytes);

    char *parameters = xcalloc(kernel->parameter_bytes + 1, 1);
    if (request->packed_arguments)
        memcpy(parameters, request->packed_arguments, request->packed_bytes);
    for (uint32_t i = 0; request->arguments && i < kernel->parameter_count; i++)
        memcpy(parameters + kernel->parameters[i].offset, request->arguments[i],
               kernel->parameters[i].bytes);
    *work = (DeviceWork){.kind = WORK_KERNEL,
                         .kernel = {.function = request->function,
                                    .grid = request->grid,
                                    .block = request->block,
                                    .cluster = cluster,
                                    .asked_cluster = request->cluster,
                                    .shared_bytes = (uint32_t)request->shared_bytes,
                                    .cooperative = request->cooperative,
                                    .parameter_bytes = kernel->parameter_bytes,
                                    .parameters = parameters}};
    return STATUS_OK;
}
