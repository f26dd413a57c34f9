// The driver's first way to launch, in which a function keeps its block and its arguments. PyCUDA
// still uses it.
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "cuda/common/launch.h"

enum { MOST_ARGUMENT_BYTES = 4096 };

typedef struct {
    dim3 block;
    unsigned shared_bytes, argument_bytes;
    char *arguments; // NULL, or MOST_ARGUMENT_BYTES
} PreparedLaunch;

static Status prepared_launch_of(Function *function, PreparedLaunch **prepared) {
    static struct {
        Function *key;
        PreparedLaunch value;
    } * all;
    TRY(handle_check(function, HANDLE_FUNCTION));
    if (hmgeti(all, function) < 0) hmput(all, function, (PreparedLaunch){0});
    *prepared = &hmgetp(all, function)->value;
    return STATUS_OK;
}

#define PREPARED(...)                                             \
    ({                                                            \
        PreparedLaunch *prepared;                                 \
        prepared_launch_of(function, &prepared) ?: (__VA_ARGS__); \
    })

static Status set_argument(PreparedLaunch *prepared, int offset, const void *value,
                           unsigned bytes) {
    TRY(REQUIRE(value && offset >= 0 && (size_t)offset + bytes <= MOST_ARGUMENT_BYTES));
    if (!prepared->arguments) prepared->arguments = xcalloc(MOST_ARGUMENT_BYTES, 1);
    memcpy(prepared->arguments + offset, value, bytes);
    return STATUS_OK;
}

static Status launch_prepared(Function *function, const PreparedLaunch *prepared, int width,
                              int height, cudaStream_t stream) {
    LaunchRequest request = {.grid = {(unsigned)width, (unsigned)height, 1},
                             .block = prepared->block,
                             .shared_bytes = prepared->shared_bytes,
                             .packed_arguments = prepared->arguments,
                             .packed_bytes = prepared->argument_bytes};
    return IN_STREAM(stream, launch_in_queue(queue, function, request));
}

// The shape is checked at the launch, whose message has the numbers.
DRIVER_API(cuFuncSetBlockShape, (Function * function, unsigned x, unsigned y, unsigned z),
           PREPARED(prepared->block = (dim3){x, y, z}, STATUS_OK));
DRIVER_API(cuFuncSetSharedSize, (Function * function, unsigned bytes),
           PREPARED(prepared->shared_bytes = bytes, STATUS_OK));
DRIVER_API(cuParamSetSize, (Function * function, unsigned bytes),
           PREPARED(REQUIRE(bytes <= MOST_ARGUMENT_BYTES)
                        ?: (prepared->argument_bytes = bytes, STATUS_OK)));
DRIVER_API(cuParamSeti, (Function * function, int offset, unsigned value),
           PREPARED(set_argument(prepared, offset, &value, sizeof value)));
DRIVER_API(cuParamSetf, (Function * function, int offset, float value),
           PREPARED(set_argument(prepared, offset, &value, sizeof value)));
DRIVER_API(cuParamSetv, (Function * function, int offset, const void *value, unsigned bytes),
           PREPARED(set_argument(prepared, offset, value, bytes)));
DRIVER_API(cuLaunch, (Function * function),
           PREPARED(launch_prepared(function, prepared, 1, 1, NULL)));
DRIVER_API(cuLaunchGrid, (Function * function, int width, int height),
           PREPARED(launch_prepared(function, prepared, width, height, NULL)));
DRIVER_API(cuLaunchGridAsync, (Function * function, int width, int height, cudaStream_t stream),
           PREPARED(launch_prepared(function, prepared, width, height, stream)));
