// Rare instructions, written as a function of one lane's values.
#pragma once

#include "soft/decode/family.h"

enum { FORMULA_MAX_SOURCES = 4 };

typedef struct {
    uint64_t a, b, c, d; // the sources, each extended by the sign of its type
    PtxType type;        // of `a`
    unsigned bits;       // of `a`
    uint64_t mode;       // as given to formula_emit
} FormulaInputs;

// Bits beyond the result's type are ignored.
typedef uint64_t LaneFormula(const FormulaInputs *in);

// Decodes the instruction's operands as `types` says: the result's, then each source's, then
// PTX_NO_TYPE. A source may be a predicate.
bool formula_emit(Decoder *decoder, LaneFormula *formula, uint64_t mode, const PtxType *types);
#define FORMULA(decoder, formula, mode, ...) \
    formula_emit(decoder, formula, mode, (const PtxType[]){__VA_ARGS__, PTX_NO_TYPE})

// One lane of an operand that is no predicate.
static inline uint64_t lane_get(const void *lanes, unsigned bytes, unsigned lane) {
    return bytes == 8 ? ((const uint64_t *)lanes)[lane] : ((const uint32_t *)lanes)[lane];
}

static inline void lane_set(void *lanes, unsigned bytes, unsigned lane, uint64_t value) {
    if (bytes == 8)
        ((uint64_t *)lanes)[lane] = value;
    else
        ((uint32_t *)lanes)[lane] = value;
}

// The low `bits` of a value, 1 to 64 of them, as a signed or an unsigned number.
static inline int64_t extend_bits(uint64_t value, unsigned bits, bool is_signed) {
    value <<= 64 - bits;
    return is_signed ? (int64_t)value >> (64 - bits) : (int64_t)(value >> (64 - bits));
}

// The nearest value that fits in `bits`.
static inline int64_t saturate_to_bits(__int128 value, unsigned bits, bool is_signed) {
    __int128 highest = ((__int128)1 << (bits - is_signed)) - 1;
    __int128 lowest = is_signed ? -highest - 1 : 0;
    return (int64_t)(value < lowest ? lowest : value > highest ? highest : value);
}

// An extended source as the number that it stands for.
static inline __int128 exact_integer(uint64_t value, PtxType type) {
    return ptx_type_signed(type) ? (__int128)(int64_t)value : (__int128)value;
}

// Whether an instruction's type is an integer that registers can hold.
static inline bool is_integer(PtxType type) { return ptx_type_integer(type) && type != PTX_B128; }
