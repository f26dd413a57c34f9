// Chooses how much of a new allocation gets garbage, and which.
#include "device/objects/fresh_memory.h"

#include <sys/param.h>

#include "base/chance.h"
#include "base/vec.h"
#include "device/objects/allocation.h"
#include "device/platform.h"
#include "soft/memory/garbage.h"

// The bytes at each end of an allocation: usually, and once all that are live have had the most.
enum { USUAL_END = 16 << 20, SHORT_END = 32 << 10, MOST_LIVE_GARBAGE = 512 << 20 };

// A vector of those that got more than short ends. Any may have been freed meanwhile.
static struct { uint64_t address, serial, bytes; } * filled;
static uint64_t filled_bytes;

static void forget_freed_garbage(void) {
    for (ptrdiff_t i = arrlen(filled) - 1; i >= 0; i--) {
        const SoftAllocation *allocation = soft_find(filled[i].address);
        if (allocation && allocation->serial == filled[i].serial) continue;
        filled_bytes -= filled[i].bytes;
        arrdelswap(filled, i);
    }
}

// Counts the allocation's garbage among that which is live, if there is room.
static bool has_room_for_garbage(const SoftAllocation *allocation) {
    uint64_t bytes = MIN(allocation->bytes, 2 * (uint64_t)USUAL_END);
    arreach(known, filled) if (known->serial == allocation->serial) return true;
    if (filled_bytes + bytes > MOST_LIVE_GARBAGE) forget_freed_garbage();
    if (filled_bytes + bytes > MOST_LIVE_GARBAGE) return false;
    arrput(filled, ((__typeof__(*filled)){allocation->address, allocation->serial, bytes}));
    filled_bytes += bytes;
    return true;
}

void fresh_memory_fill(const SoftAllocation *allocation) {
    static uint64_t allocations;
    if (!platform.schedule) return;
    uint64_t bytes = allocation->bytes, end = SHORT_END;
    if (bytes > 2 * end && has_room_for_garbage(allocation)) end = USUAL_END;
    // A graph's memory is filled in its stream's order, and the rest in that of the calls.
    uint64_t seed =
        chance_seed_for(platform.schedule, graph_memory_of(allocation) ? ~bytes : ++allocations);
    uint64_t tail = bytes > 2 * end ? (bytes - end) / SOFT_PAGE_BYTES * SOFT_PAGE_BYTES : bytes;
    garbage_fill(allocation->host, bytes > 2 * end ? end : bytes, seed);
    garbage_fill(allocation->host + tail, bytes - tail, ~seed);
}
