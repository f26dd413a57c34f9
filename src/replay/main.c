// warpsight-replay FILE NUMBER: makes one captured launch through the driver API, which under the
// launcher is the software device's. It prints nothing: its status and its records tell of a
// failure.
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/file.h"
#include "base/memory.h"
#include "machine/driver_launch.h"
#include "machine/driver_library.h"
#include "replay/placing.h"

// One of the driver's functions that only this program calls.
#define DRIVER_FUNCTION(name) ((__typeof__(name) *)dlsym(driver.library, SYMBOL_OF(name)))

static bool make_context_current(void) {
    CUcontext context;
    return driver_library_open() && !driver.cuInit(0) &&
           !DRIVER_FUNCTION(cuDevicePrimaryCtxRetain)(&context, 0) &&
           !driver.cuCtxPushCurrent(context) && !driver.cuCtxSynchronize();
}

// The PTX may lack one that the machine code has.
static void set_captured_variables(const CapturedLaunch *launch, CUmodule module) {
    for (const CapturePart *part = NULL;
         (part = capture_next_part(launch, CAPTURED_VARIABLE, part));) {
        const char *name = capture_part_data(part);
        size_t name_bytes = strnlen(name, part->bytes) + 1, bytes;
        CUdeviceptr address;
        if (name_bytes <= part->bytes && !driver.cuModuleGetGlobal(&address, &bytes, module, name))
            DRIVER_FUNCTION(cuMemcpyHtoD)
        (address, name + name_bytes, MIN(bytes, part->bytes - name_bytes));
    }
}

static bool encode_tensor_maps(const CapturedLaunch *launch, uint8_t *arguments, size_t size) {
    for (const CapturePart *part = NULL;
         (part = capture_next_part(launch, CAPTURED_TENSOR_MAP, part));) {
        const CapturedTensorMap *given = capture_part_data(part);
        CUtensorMap map;
        if (part->bytes != sizeof *given || given->offset + sizeof map > size ||
            DRIVER_FUNCTION(cuTensorMapEncodeTiled)(
                &map, given->type, given->rank, (void *)(uintptr_t)given->address, given->sizes,
                given->strides, given->box, given->steps, given->interleave, given->swizzle,
                given->promotion, given->fill))
            return false;
        memcpy(arguments + given->offset, &map, sizeof map);
    }
    return true;
}

// The GPU took the launch, so the program had allowed its kernel all of this.
static bool launch_and_wait(const CapturedLaunch *launch, CUfunction kernel, void *arguments,
                            size_t size) {
    const Sample *shape = &launch->sample;
    const uint32_t *cluster = launch->cluster;
    DRIVER_FUNCTION(cuFuncSetAttribute)
    (kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)launch->dynamic_shared_bytes);
    if (cluster[0]) DRIVER_FUNCTION(cuFuncSetAttribute)
    (kernel, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, true);
    void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                      CU_LAUNCH_PARAM_END};
    DriverLaunch described;
    driver_launch_describe(&described, shape, launch->dynamic_shared_bytes, cluster,
                           launch->is_cooperative);
    return !driver.cuLaunchKernelEx(&described.config, kernel, NULL, size ? packed : NULL) &&
           !driver.cuCtxSynchronize();
}

static bool replay_launch(const CapturedLaunch *launch) {
    const CapturePart *code = capture_next_part(launch, CAPTURED_CODE, NULL),
                      *given = capture_next_part(launch, CAPTURED_ARGUMENTS, NULL);
    const char *symbol = capture_text(launch, CAPTURED_SYMBOL);
    CUmodule module;
    CUfunction kernel;
    // Memory comes first, so that the module's variables go elsewhere.
    if (!code || !given || !symbol || !make_context_current() || !place_captured_memory(launch) ||
        driver.cuModuleLoadData(&module, capture_part_data(code)) ||
        driver.cuModuleGetFunction(&kernel, module, symbol))
        return false;
    set_captured_variables(launch, module);
    uint8_t *arguments = memcpy(xmalloc(given->bytes + 1), capture_part_data(given), given->bytes);
    bool ran = encode_tensor_maps(launch, arguments, given->bytes) &&
               launch_and_wait(launch, kernel, arguments, given->bytes);
    free(arguments);
    return ran;
}

int main(int argc, char **argv) {
    Bytes file;
    if (argc != 3 || !file_map(argv[1], &file, &(Error){0})) return EXIT_FAILURE;
    const CapturedLaunch *launch = capture_next(file.data, file.size, NULL);
    for (long left = strtol(argv[2], NULL, 10); launch && left > 0; left--)
        launch = capture_next(file.data, file.size, launch);
    return launch && replay_launch(launch) ? EXIT_SUCCESS : EXIT_FAILURE;
}
