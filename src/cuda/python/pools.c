// Lets the hooks in python/hooks stand in for a stack's memory pool.
#include "cuda/entry/call.h"
#include "device/calls/memory.h"

EXPORT void warpsight_pool_free(void *pointer) {
    Status status =
        call_begin("the pool's free", CALL_KEEPS_LAST_ERROR, __builtin_return_address(0));
    // There is none after a reset.
    SoftAllocation *allocation = status ? NULL : allocation_at(pointer);
    if (allocation) memory_free_unordered(thread_caller(), allocation);
    call_end(status);
}
