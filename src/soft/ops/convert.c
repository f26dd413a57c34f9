// cvt from or to a floating-point type. The common forms have handlers of their own; the rest go
// through doubles.
#include "soft/ops/formula.h"
#include "soft/ops/reals.h"

// ---- The common forms ----

LANES_INLINE int32_t float_to_s32(float a) {
    float inside = a > -0x1p31f ? (a < 0x1p31f ? a : 0) : (a == a ? -0x1p31f : 0);
    return a >= 0x1p31f ? INT32_MAX : (int32_t)inside;
}

// The same for a warp. The host's instruction gives INT32_MIN for all that does not fit, which C
// cannot say.
LANES_INLINE void floats_to_s32(int32_t *results, const float *floats) {
#ifdef __AVX2__

    for (unsigned at = 0; at < WARP_LANES; at += VECTOR_WORDS) {
        Floats a = *(const Floats *)(floats + at);
#ifdef __AVX512F__
        Words cut = (Words)_mm512_cvttps_epi32(a);
#else
        Words cut = (Words)_mm256_cvttps_epi32(a);
#endif
        *(Words *)(results + at) = (cut ^ (a >= 0x1p31f)) & (a <= INFINITY);
    }
#else
    ALL_LANES_DO(lane) results[lane] = float_to_s32(floats[lane]);
#endif
}

static void run_f32_to_s32(Warp *warp, const Op *op, Mask mask) {
    LANES_ALIGNED int32_t results[WARP_LANES];
    floats_to_s32(results, op_lanes(warp, op, 1));
    lanes_write(op_result(warp, op, 0), results, sizeof *results, mask);
}
SWEEP_BY_WARPS(run_f32_to_s32, float, float, float, LANES_ALIGNED int32_t results[WARP_LANES];
               floats_to_s32(results, as); SWEEP_RESULTS())

LANES_INLINE uint32_t float_to_u32(float a) {
    return a >= 0x1p32f ? UINT32_MAX : (uint32_t)(a > 0 && a < 0x1p32f ? a : 0);
}

// Ties go away from zero. With `finite`, a NaN too is stepped down, as on the hardware.
LANES_INLINE uint32_t float_to_tf32(uint32_t a, bool finite) {
    const uint32_t exponent = 0x7f800000, unit = 1 << 13;
    uint32_t rounded = ((a & exponent) == exponent ? a : a + unit / 2) & -unit;
    return finite && (rounded & exponent) == exponent ? rounded - unit : rounded;
}

LANEWISE(run_f32_to_tf32, uint32_t, uint32_t, float_to_tf32(a, op->detail))
LANEWISE(run_f32_to_f32, uint32_t, uint32_t, a)
LANEWISE(run_f64_to_f64, uint64_t, uint64_t, a)
LANEWISE(run_bf16_to_f32, uint32_t, uint32_t, a << 16)
LANEWISE(run_s32_to_f32, float, int32_t, (float)a)
LANEWISE(run_u32_to_f32, float, uint32_t, (float)a)
LANEWISE(run_u16_to_f32, float, int32_t, (float)(a & 0xffff))
LANEWISE(run_s32_to_f64, double, int32_t, a)
LANEWISE(run_f32_to_f64, double, float, a)
LANEWISE(run_f64_to_f32, float, double, (float)a)
LANEWISE(run_f32_to_u32, uint32_t, float, float_to_u32(a))
LANEWISE(run_nearest_s32, int32_t, float, float_to_s32(rintf(a)))
LANEWISE(run_nearest_f32, uint32_t, float, canonical_float(rintf(a)))
LANEWISE(run_floor_f32, uint32_t, float, canonical_float(floorf(a)))
LANEWISE(run_ceil_f32, uint32_t, float, canonical_float(ceilf(a)))
LANEWISE(run_trunc_f32, uint32_t, float, canonical_float(truncf(a)))
LANEWISE(run_floor_s32, int32_t, float, float_to_s32(floorf(a)))
LANEWISE(run_u32_to_f64, double, uint32_t, a)
LANEWISE(run_f64_to_s32, int32_t, double,
         (int32_t)(a > INT32_MAX   ? INT32_MAX
                   : a > INT32_MIN ? a
                                   : INT32_MIN))
LANEWISE(run_f32_to_bf16, uint32_t, uint32_t,
         isnan(bits_float(a)) ? 0x7fff : (a + 0x7fff + (a >> 16 & 1)) >> 16)
LANEWISE(run_saturate_f32, float, float, a > 0 ? (a < 1 ? a : 1) : 0)

// ---- Any form ----

typedef struct {
    PtxType type;       // of the register
    FloatFormat format; // if it is neither an integer nor f32 nor f64
    unsigned bits;      // of one value
    bool is_signed;
    double least; // with .ftz, the least normal value; otherwise 0
} ConversionSide;

typedef struct {
    Handler *run;
    ConversionSide to, from;
    unsigned values, sources; // two values come from one source or from two
    int rounding;
    uint64_t overflow[2]; // for format_encode, by the value's sign
    bool whole, saturate, relu;
} FloatConversion;

// With its lost digits folded into the last one kept, so that it is rounded only once.
LANES_INLINE double sticky_integer(uint64_t value, bool is_signed) {
    bool negative = is_signed && (int64_t)value < 0;
    uint64_t size = negative ? -value : value;
    if (size >> 53) size = (size | ((size & 0x7ff) + 0x7ff)) & ~UINT64_C(0x7ff);
    return negative ? -(double)size : (double)size;
}

static void widen_to_doubles(const FloatConversion *conversion, const void *source, unsigned at,
                             double *restrict values) {
    const ConversionSide from = conversion->from;
    const uint32_t *words = source;
    const uint64_t *longs = source;
    if (from.type == PTX_F64) {
        ALL_LANES_DO(lane) values[lane] = bits_double(longs[lane]);
    } else if (from.type == PTX_F32) {
        ALL_LANES_DO(lane) {
            uint32_t bits = from.least > 0 ? canonical_float(bits_float(words[lane])) : words[lane];
            values[lane] = flush_below(bits_float(bits), from.least);
        }
    } else if (from.format.sign) {
        ALL_LANES_DO(lane) values[lane] = format_decode(&from.format, words[lane] >> at);
    } else if (from.bits < 64) {
        ALL_LANES_DO(lane)
        values[lane] = (double)extend_bits(words[lane], from.bits, from.is_signed);
    } else if (conversion->to.type != PTX_F64) {
        ALL_LANES_DO(lane) values[lane] = sticky_integer(longs[lane], from.is_signed);
    } else if (from.is_signed) {
        ALL_LANES_DO(lane) values[lane] = (double)(int64_t)longs[lane];
    } else {
        ALL_LANES_DO(lane) values[lane] = (double)longs[lane];
    }
}

static void narrow_to_integer(const FloatConversion *conversion, const double *values,
                              uint64_t *restrict results) {
    const ConversionSide *to = &conversion->to;
    uint64_t top = UINT64_C(1) << (to->bits - 1), highest = to->is_signed ? top - 1 : 2 * top - 1;
    double limit = (double)top * (to->is_signed ? 1 : 2), lowest = to->is_signed ? -limit : 0;
    bool nan_is_zero = to->bits < 64 && conversion->from.type != PTX_F64;
    uint64_t nan = nan_is_zero ? 0 : extend_bits(top, to->bits, to->is_signed);
    ALL_LANES_DO(lane) {
        double value = values[lane] < lowest ? lowest : values[lane];
        results[lane] = value != value   ? nan
                        : value >= limit ? highest
                        : value < 0      ? (uint64_t)(int64_t)value
                                         : (uint64_t)value;
    }
}

// Only a double's NaN keeps its sign and payload.
static void narrow_to_format(const FloatConversion *conversion, const double *values,
                             uint64_t *restrict results) {
    const FloatFormat format = conversion->to.format;
    uint64_t above = conversion->overflow[0], below = conversion->overflow[1];
    ALL_LANES_DO(lane) {
        results[lane] = format_encode(&format, values[lane], values[lane] < 0 ? below : above);
    }
    for (unsigned lane = 0; lane < WARP_LANES && conversion->from.type == PTX_F64; lane++) {
        uint64_t bits = double_bits(quiet_nan(values[lane]));
        if (isnan(values[lane]))
            results[lane] = (bits >> format.shift & (format.sign - 1)) | (bits >> 63) * format.sign;
    }
}

static void narrow_from_doubles(const FloatConversion *conversion, const double *values,
                                uint64_t *restrict results) {
    const ConversionSide to = conversion->to;
    if (to.type == PTX_F64)
        ALL_LANES_DO(lane) results[lane] = double_bits(quiet_nan(values[lane]));
    else if (to.type == PTX_F32 && conversion->from.type == PTX_F64)
        ALL_LANES_DO(lane) results[lane] = float_bits(flush_below((float)values[lane], to.least));
    else if (to.type == PTX_F32)
        ALL_LANES_DO(lane) results[lane] = canonical_float((float)values[lane]);
    else if (to.format.sign)
        narrow_to_format(conversion, values, results);
    else
        narrow_to_integer(conversion, values, results);
}

static void run_any_conversion(Warp *warp, const Op *op, Mask mask) {
    const FloatConversion *conversion = op->data;
    LANES_ALIGNED double values[WARP_LANES];
    LANES_ALIGNED uint64_t results[WARP_LANES];
    LANES_ALIGNED uint32_t words[WARP_LANES] = {0};
    for (unsigned i = 0; i < conversion->values; i++) {
        if (conversion->sources == 2)
            widen_to_doubles(conversion, op_lanes(warp, op, 2 - i), 0, values);
        else
            widen_to_doubles(conversion, op_lanes(warp, op, 1), i * conversion->from.bits, values);
        // Not rint, which GCC expands for SSE2 in a way that holds only when rounding to nearest.
        if (conversion->whole) ALL_LANES_DO(lane) values[lane] = nearbyint(values[lane]);
        if (conversion->saturate) ALL_LANES_DO(lane) values[lane] = clamp_to_unit(values[lane]);
        if (conversion->relu) ALL_LANES_DO(lane) values[lane] = clamp_below_zero(values[lane]);
        narrow_from_doubles(conversion, values, results);
        unsigned at = conversion->to.type == PTX_TF32 ? 13 : i * conversion->to.bits;
        ALL_LANES_DO(lane) words[lane] |= (uint32_t)results[lane] << at;
    }
    if (conversion->to.bits == 64)
        lanes_write(op_lanes(warp, op, 0), results, sizeof *results, mask);
    else
        lanes_write(op_lanes(warp, op, 0), words, sizeof *words, mask);
}

static void run_rounded_conversion(Warp *warp, const Op *op, Mask mask) {
    const FloatConversion *conversion = op->data;
    run_with_rounding(conversion->rounding, conversion->run, warp, op, mask);
}

// ---- Decoding ----

static ConversionSide conversion_side_of(PtxType type, bool ftz) {
    ConversionSide side = {.type = type,
                           .bits = is_pair(type) ? 16 : 8 * ptx_type_bytes(type),
                           .is_signed = ptx_type_signed(type),
                           .least = ftz ? 0x1p-126 : 0};
    if (is_half(type) || type == PTX_TF32) side.format = format_of_type(type);
    return side;
}

// e4m3 spends the codes of its greatest exponent on numbers, and has no infinity.
static ConversionSide eight_bit_side(bool e5m2) {
    ConversionSide side = {
        .type = PTX_B16, .bits = 8, .format = e5m2 ? format_of(5, 2) : format_of(4, 3)};
    if (!e5m2) side.format.highest = side.format.sign - 2;
    return side;
}

static Handler *common_conversion_handler(const FloatConversion *c, bool ftz) {
    static const struct {
        PtxType to, from;
        int rounding;
        bool whole, flushes; // whether .ftz makes a difference
        Handler *run;
    } forms[] = {
        {PTX_F32, PTX_S32, TO_NEAREST, false, false, run_s32_to_f32},
        {PTX_F32, PTX_U32, TO_NEAREST, false, false, run_u32_to_f32},
        {PTX_F32, PTX_U16, TO_NEAREST, false, false, run_u16_to_f32},
        {PTX_F32, PTX_F32, TO_NEAREST, false, true, run_f32_to_f32},
        {PTX_F64, PTX_F64, TO_NEAREST, false, false, run_f64_to_f64},
        {PTX_F32, PTX_BF16, TO_NEAREST, false, true, run_bf16_to_f32},
        {PTX_F64, PTX_S32, TO_NEAREST, false, false, run_s32_to_f64},
        {PTX_F64, PTX_F32, TO_NEAREST, false, true, run_f32_to_f64},
        {PTX_F32, PTX_F64, TO_NEAREST, false, true, run_f64_to_f32},
        {PTX_S32, PTX_F32, TO_ZERO, true, false, run_f32_to_s32},
        {PTX_U32, PTX_F32, TO_ZERO, true, false, run_f32_to_u32},
        {PTX_S32, PTX_F32, TO_NEAREST, true, false, run_nearest_s32},
        {PTX_F32, PTX_F32, TO_NEAREST, true, false, run_nearest_f32},
        {PTX_F32, PTX_F32, DOWNWARD, true, true, run_floor_f32},
        {PTX_F32, PTX_F32, UPWARD, true, true, run_ceil_f32},
        {PTX_F32, PTX_F32, TO_ZERO, true, false, run_trunc_f32},
        {PTX_S32, PTX_F32, DOWNWARD, true, true, run_floor_s32},
        {PTX_F64, PTX_U32, TO_NEAREST, false, false, run_u32_to_f64},
        {PTX_S32, PTX_F64, TO_ZERO, true, false, run_f64_to_s32},
        {PTX_BF16, PTX_F32, TO_NEAREST, false, true, run_f32_to_bf16},
    };
    if (c->saturate)
        return c->to.type == PTX_F32 && c->from.type == PTX_F32 && !c->whole && !ftz
                   ? run_saturate_f32
                   : NULL;
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if (forms[i].to == c->to.type && forms[i].from == c->from.type &&
            forms[i].rounding == c->rounding && forms[i].whole == c->whole &&
            !(ftz && forms[i].flushes))
            return forms[i].run;
    return NULL;
}

static void decode_rounding(Decoder *decoder, FloatConversion *c, bool finite) {
    int whole = decode_choice(decoder, WHOLE_ROUNDINGS);
    int rounding = whole >= 0 ? whole : decode_choice(decoder, ROUNDINGS);
    c->whole = whole >= 0;
    c->rounding = rounding >= 0 ? rounding : TO_NEAREST;
    FloatFormat *format = &c->to.format;
    if (finite) format->infinity = format->highest;
    c->overflow[0] =
        c->rounding == TO_NEAREST || c->rounding == UPWARD ? format->infinity : format->highest;
    c->overflow[1] =
        c->rounding == TO_NEAREST || c->rounding == DOWNWARD ? format->infinity : format->highest;
}

static bool decode_float_convert(Decoder *decoder, int variant) {
    (void)variant;
    bool ftz = decode_take(decoder, "ftz"), finite = decode_take(decoder, "satfinite");
    int eight = decode_choice(decoder, "e4m3x2 e5m2x2");
    FloatConversion c = {.run = run_any_conversion, .relu = decode_take(decoder, "relu")};
    c.to = eight >= 0 && finite ? eight_bit_side(eight)
                                : conversion_side_of(decode_type(decoder), ftz);
    c.from = eight >= 0 && !finite ? eight_bit_side(eight)
                                   : conversion_side_of(decode_type(decoder), ftz);
    if (!c.to.bits || !c.from.bits || c.to.bits > 64 || c.from.bits > 64) return false;
    bool to_integer = is_integer(c.to.type) && !c.to.format.sign;
    if (is_half(c.to.type)) c.from.least = 0;
    if (to_integer && is_integer(c.from.type)) return false;
    c.saturate = decode_take(decoder, "sat") && !to_integer;
    c.values = eight >= 0 || is_pair(c.to.type) ? 2 : 1;
    c.sources = c.values == 2 && c.from.type == PTX_F32 ? 2 : 1;
    decode_rounding(decoder, &c, finite);
    decode_simple(decoder, c.to.type, c.from.type, c.sources);

    if (c.to.type != c.from.type && c.to.type >= PTX_F32 && c.from.type >= PTX_F32)
        decode_count(decoder, COUNT_DOUBLE_CONVERSIONS, 1);
    if (c.to.type == PTX_TF32 && decode_take(decoder, "rna"))
        return decode_emit(decoder, run_f32_to_tf32, finite);
    Handler *common = finite || c.relu ? NULL : common_conversion_handler(&c, ftz);
    if (common) return decode_emit(decoder, common, 0);
    return decode_emit(decoder, run_rounded_conversion, decode_keep(decoder, &c, sizeof c));
}

static const Opcode opcodes[] = {{"cvt", decode_float_convert, 0}};
const Family PER_ISA(family_convert) = FALLBACK_FAMILY_OF(opcodes);
