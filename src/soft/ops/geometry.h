// What the instructions on textures and on surfaces share: the object, and a place in it.
#pragma once

#include "soft/decode/family.h"
#include "soft/ops/texels.h"

// Their first operands: four channels, read or written; the handle; a layer; three coordinates.
enum { HANDLE = TEXEL_CHANNELS, LAYER, COORDINATES };
enum { LAYER_BITS = 0xffff };

typedef struct {
    unsigned axes;
    bool layered, cube;
} Geometry;

// [handle, {layer, x, y, z}]
bool decode_geometry(Decoder *decoder, const PtxOperand *address, PtxType type, Geometry *geometry);
// `count` items of a vector, and zeros to make three.
void decode_three_items(Decoder *decoder, const PtxOperand *vector, unsigned first, unsigned count,
                        PtxType type);
// Tells the launch's observer, which it must have, of the lanes' `bytes` at `start` plus `offsets`.
void observe_texels(Warp *warp, const Op *op, AccessKind kind, unsigned bytes, Mask mask,
                    uint64_t start, const uint64_t offsets[WARP_LANES]);
// Faults unless the lane's handle is a live one.
const Texture *texture_operand(Warp *warp, const Op *op, unsigned operand, unsigned lane);
