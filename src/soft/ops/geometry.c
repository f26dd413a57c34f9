// The operands that name a texture or surface, and a place in it.
#include "soft/ops/geometry.h"

#include "soft/code/observer.h"

const Texture *texture_operand(Warp *warp, const Op *op, unsigned operand, unsigned lane) {
    uint64_t handle = ((const uint64_t *)op_lanes(warp, op, operand))[lane];
    const Texture *texture = texture_find(handle);
    if (!texture)
        warp_fault(warp, op, lane, SOFT_ILLEGAL_ADDRESS,
                   "0x%llx is no texture or surface object, or has been destroyed",
                   (unsigned long long)handle);
    return texture;
}

void observe_texels(Warp *warp, const Op *op, AccessKind kind, unsigned bytes, Mask mask,
                    uint64_t start, const uint64_t offsets[WARP_LANES]) {
    const Observer *observer = warp->block->launch->observer;
    if (!mask) return;
    uint64_t addresses[WARP_LANES];
    EACH_LANE(lane, mask) addresses[lane] = start + offsets[lane];
    observer->texels(observer->context, warp, op,
                     &(ObservedAccess){.space = PTX_GLOBAL,
                                       .kind = kind,
                                       .bytes = bytes,
                                       .mask = mask,
                                       .addresses = addresses});
}

void decode_three_items(Decoder *decoder, const PtxOperand *vector, unsigned first, unsigned count,
                        PtxType type) {
    for (unsigned i = 0; i < 3; i++)
        if (i < count)
            decode_source(decoder, operand_item(vector, first + i), type);
        else
            decode_constant(decoder, 0, type);
}

bool decode_geometry(Decoder *decoder, const PtxOperand *address, PtxType type,
                     Geometry *geometry) {
    static const unsigned axes[] = {1, 2, 3, 3, 1, 2, 3};
    int choice = decode_choice(decoder, "1d 2d 3d cube a1d a2d acube");
    if (choice < 0 || address->count != 2) return false;
    *geometry = (Geometry){axes[choice], .layered = choice > 3, .cube = choice == 3 || choice == 6};
    const PtxOperand *coordinates = operand_item(address, 1);
    decode_effects(decoder, EFFECT_BEYOND_RANGES);
    decode_source(decoder, operand_item(address, 0), PTX_B64);
    if (geometry->layered)
        decode_source(decoder, operand_item(coordinates, 0), PTX_U32);
    else
        decode_constant(decoder, 0, PTX_U32);
    decode_three_items(decoder, coordinates, geometry->layered, geometry->axes, type);
    return true;
}
