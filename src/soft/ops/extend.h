// 16-bit integer sources for handlers that work on 32 bits.
#pragma once

#include "soft/decode/builder.h"

// Like decode_source, but a 16-bit integer is extended by its type's sign.
static inline void decode_extended(Decoder *decoder, const PtxOperand *operand, PtxType type) {
    PtxOperand source = *operand;
    bool is_signed = ptx_type_signed(type);
    if (ptx_type_bytes(type) == 2 && operand->kind == PTX_INTEGER) {
        source.value = is_signed ? (uint64_t)(int16_t)source.value : (uint16_t)source.value;
    } else if (ptx_type_bytes(type) == 2) {
        source = value_new(decoder->function, VALUE_NARROW);
        decode_before(decoder,
                      (HelperStep){is_signed ? "cvt.s32.s16" : "cvt.u32.u16", source, *operand});
    }
    decode_source(decoder, &source, type);
}

static inline bool is_plain_integer(PtxType type) {
    return ptx_type_integer(type) && ptx_type_bytes(type) >= 2 && ptx_type_bytes(type) <= 8;
}
