// malloc and free in kernels.
#include "soft/decode/family.h"

#include <string.h>

#include "soft/code/observer.h"
#include "soft/memory/heap.h"

static void run_malloc(Warp *warp, const Op *op, Mask mask) {
    uint64_t sizes[WARP_LANES], *addresses = op_lanes(warp, op, 0);
    memcpy(sizes, op_lanes(warp, op, 1), sizeof sizes);
    heap_allocate(warp->block->launch, mask, sizes, addresses);
    const Observer *observer = warp->block->launch->observer;
    EACH_LANE(lane, observer ? mask : 0) {
        if (addresses[lane])
            observer->allocated(observer->context, warp, addresses[lane], sizes[lane]);
    }
}

static void run_free(Warp *warp, const Op *op, Mask mask) {
    const uint64_t *addresses = op_lanes(warp, op, 0);
    EACH_LANE(lane, mask) {
        if (!addresses[lane]) continue;
        const char *problem = heap_release(warp->block->launch->context, addresses[lane]);
        if (problem)
            warp_fault(warp, op, lane, SOFT_TRAP, "free of 0x%llx, which %s",
                       (unsigned long long)addresses[lane], problem);
    }
}

static bool decode_malloc(Decoder *decoder, int variant) {
    (void)variant;
    decode_simple(decoder, PTX_B64, PTX_B64, 1);
    decode_effects(decoder, EFFECT_BEYOND_RANGES | EFFECT_IN_TURN);
    return decode_emit(decoder, run_malloc, 0);
}

static bool decode_free(Decoder *decoder, int variant) {
    (void)variant;
    decode_source(decoder, decode_operand(decoder, 0), PTX_B64);
    decode_effects(decoder, EFFECT_BEYOND_RANGES | EFFECT_IN_TURN);
    return decode_emit(decoder, run_free, 0);
}

static const Opcode opcodes[] = {{"call:malloc", decode_malloc, 0}, {"call:free", decode_free, 0}};
const Family family_heap = FAMILY_OF(opcodes);
