// The rest of the driver's functions. Each fails by name, whatever its arguments.
#include "cuda/common/api.h"

static cudaError_t refuse_driver_call(const char *symbol, const void *return_address) {
    return call_end(call_begin(symbol, CALL_OF_DRIVER | CALL_NEEDS_NO_INIT, return_address)
                        ?: status_unsupported("%s", thread_caller()->name));
}

// Every function has such a definition, which gives way to a real one.
#define DRIVER_SYMBOL(symbol)                                                         \
    EXPORT __attribute__((weak)) cudaError_t lacking_##symbol(void) __asm__(#symbol); \
    cudaError_t lacking_##symbol(void) {                                              \
        return refuse_driver_call(#symbol, __builtin_return_address(0));              \
    }
#define DRIVER_REVISION(name, since, symbol, per_thread)
#include "driver_functions.h"
