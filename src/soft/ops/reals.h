// Floating-point formats narrower than a double, converted without branches so that loops over
// lanes become vector code. A double holds each of their values exactly.
#pragma once

#include <fenv.h>
#include <math.h>

#include "soft/code/lanes.h"
#include "soft/decode/family.h"

#define FLOAT_SIGN UINT32_C(0x80000000)
#define DOUBLE_SIGN (UINT64_C(1) << 63)
#define DOUBLE_EXPONENT (UINT64_C(0x7ff) << 52)
#define DOUBLE_QUIET (UINT64_C(1) << 51)

LANES_INLINE uint32_t float_bits(float value) {
    return (union {
               float value;
               uint32_t bits;
           }){.value = value}
        .bits;
}
LANES_INLINE float bits_float(uint32_t bits) {
    return (union {
               uint32_t bits;
               float value;
           }){.bits = bits}
        .value;
}
LANES_INLINE uint64_t double_bits(double value) {
    return (union {
               double value;
               uint64_t bits;
           }){.value = value}
        .bits;
}
LANES_INLINE double bits_double(uint64_t bits) {
    return (union {
               uint64_t bits;
               double value;
           }){.bits = bits}
        .value;
}

LANES_INLINE double quiet_nan(double a) {
    return a != a ? bits_double(double_bits(a) | DOUBLE_QUIET) : a;
}

// ---- Rounding modes ----

enum { TO_NEAREST, TO_ZERO, DOWNWARD, UPWARD };
#define ROUNDINGS "rn rz rm rp"
#define WHOLE_ROUNDINGS "rni rzi rmi rpi"

static inline void set_rounding(int rounding) {
#ifdef __AVX2__ // fesetround also sets the x87 unit, which takes most of its time
    static const unsigned modes[] = {_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_DOWN,
                                     _MM_ROUND_UP};
    _mm_setcsr(_MM_MASK_MASK | _MM_EXCEPT_MASK | modes[rounding]);
#else
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    fesetround(modes[rounding]);
#endif
}

// Calls a handler with the host in a rounding mode. The call must be through a pointer that the
// compiler cannot see through, or it could move arithmetic across the changes of mode.
static inline void run_with_rounding(int rounding, Handler *run, Warp *warp, const Op *op,
                                     Mask mask) {
    if (rounding != TO_NEAREST) set_rounding(rounding);
    run(warp, op, mask);
    if (rounding != TO_NEAREST) set_rounding(TO_NEAREST);
}

// ---- Formats ----

typedef struct {
    uint64_t shift;   // from its fraction to a double's
    uint64_t sign;    // the bit; below it, all ones are its NaN
    uint64_t highest; // the bits of the greatest finite value
    uint64_t infinity;
    double scale;   // from the double that has its bits, shifted, to its value
    double unscale; // the inverse
    double least_normal;
} FloatFormat;

static inline FloatFormat format_of(unsigned exponent_bits, unsigned fraction_bits) {
    int bias = (1 << (exponent_bits - 1)) - 1;
    uint64_t sign = UINT64_C(1) << (exponent_bits + fraction_bits);
    uint64_t infinity = sign - (UINT64_C(1) << fraction_bits);
    return (FloatFormat){.shift = 52 - fraction_bits,
                         .sign = sign,
                         .highest = infinity - 1,
                         .infinity = infinity,
                         .scale = ldexp(1, 1023 - bias),
                         .unscale = ldexp(1, bias - 1023),
                         .least_normal = ldexp(1, 1 - bias)};
}

static inline bool is_half(PtxType type) { return type >= PTX_F16 && type <= PTX_BF16X2; }
static inline bool is_pair(PtxType type) { return type == PTX_F16X2 || type == PTX_BF16X2; }

// Of a half type, tf32 or f32.
static inline FloatFormat format_of_type(PtxType type) {
    if (type == PTX_F16 || type == PTX_F16X2) return format_of(5, 10);
    return format_of(8, type == PTX_F32 ? 23 : type == PTX_TF32 ? 10 : 7);
}

// Bits above the format's are ignored. A NaN keeps its payload.
LANES_INLINE double format_decode(const FloatFormat *format, uint64_t bits) {
    uint64_t magnitude = bits & (format->sign - 1), shifted = magnitude << format->shift;
    uint64_t finite = double_bits(bits_double(shifted) * format->scale);
    uint64_t size =
        (int64_t)magnitude > (int64_t)format->highest ? shifted | DOUBLE_EXPONENT : finite;
    return bits_double(size | (bits & format->sign ? DOUBLE_SIGN : 0));
}

// Rounds in the host's mode. A finite value too large for the format gets the magnitude `overflow`.
LANES_INLINE uint64_t format_encode(const FloatFormat *format, double value, uint64_t overflow) {
    // Adding a power of two that is this much larger leaves just the format's digits.
    double size = fabs(value), bounded = size < 0x1p200 ? size : 0x1p200;
    double normal = bounded > format->least_normal ? bounded : format->least_normal;
    uint64_t lever = (double_bits(normal) & DOUBLE_EXPONENT) + (format->shift << 52);
    double signed_lever = copysign(bits_double(lever), value);
    double rounded = fabs((copysign(bounded, value) + signed_lever) - signed_lever);
    uint64_t bits = double_bits(rounded * format->unscale) >> format->shift;
    bits = (int64_t)bits > (int64_t)format->highest ? overflow : bits;
    bits = size == INFINITY ? format->infinity : bits;
    bits |= (int64_t)double_bits(value) < 0 ? format->sign : 0;
    return value != value ? format->sign - 1 : bits;
}

// .ftz: a value below `least` becomes a zero of its sign.
LANES_INLINE double flush_below(double value, double least) {
    return fabs(value) < least ? copysign(0, value) : value;
}

// .sat: into [0, 1], with NaN as 0.
LANES_INLINE double clamp_to_unit(double value) { return value > 0 ? (value < 1 ? value : 1) : 0; }

// .relu: negative values become 0, and NaN stays.
LANES_INLINE double clamp_below_zero(double value) { return value <= 0 ? 0 : value; }

// ---- min and max ----

enum { EXTREME_MAX = 1, EXTREME_NAN = 2, EXTREME_XORSIGN = 4 };

static inline unsigned decode_extreme_modifiers(Decoder *decoder) {
    bool xorsign = decode_take(decoder, "xorsign") && decode_take(decoder, "abs");
    return xorsign * EXTREME_XORSIGN | decode_take(decoder, "NaN") * EXTREME_NAN;
}

// -0 is less than +0, and a NaN loses to a number unless `how` has EXTREME_NAN.
LANES_INLINE double min_or_max(double a, double b, unsigned how) {
    double sign = bits_double(double_bits(a) ^ double_bits(b));
    if (how & EXTREME_XORSIGN) a = fabs(a), b = fabs(b);
    double tie = bits_double(how & EXTREME_MAX ? double_bits(a) & double_bits(b)
                                               : double_bits(a) | double_bits(b));
    double best = a == b ? tie : (how & EXTREME_MAX ? a > b : a < b) ? a : b;
    best = how & EXTREME_NAN ? (a != a ? a : best) : (b != b && a == a ? a : best);
    return how & EXTREME_XORSIGN ? copysign(best, sign) : best;
}
