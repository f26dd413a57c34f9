// Lets src/replay give a captured launch its memory, at the addresses that it had on the GPU.
#include "cuda/entry/export.h"
#include "cuda/entry/process.h"
#include "cuda/entry/thread.h"
#include "device/objects/allocation.h"

// `host` holds the bytes, and stays the caller's. False if the addresses are taken.
EXPORT bool warpsight_place_memory(uint64_t address, void *host, uint64_t bytes, bool is_hosts) {
    MemoryKind kind = is_hosts ? MEMORY_PINNED : MEMORY_DEVICE;
    bool placed =
        !process_enter() && allocation_place(thread_context(), kind, address, host, bytes);
    process_leave();
    return placed;
}
