// ld and st. Operand 0 is the address, and the data follows.
//
// An access that repeats its site's pattern (see site.h) is done here with no call. The usual
// scalar ones have handlers of their own, in which the space and size are constants.
#include "soft/ops/move.h"
#include "soft/run/scattered.h"
#include "soft/run/site.h"

typedef enum { BASE_SHARED, BASE_GLOBAL } BaseKind;

// The host address of the first lane, if the access repeats the pattern within the known range.
LANES_INLINE uint8_t *locate_repeat(Warp *warp, const Op *op, Site *site, Mask mask, BaseKind kind,
                                    unsigned bytes, bool watched) {
    const void *base = op_lanes(warp, op, 0);
    if (watched && site->observed) return NULL;
    if (kind == BASE_SHARED) {
        uint32_t first = ((const uint32_t *)base)[first_lane(mask)];
        uint32_t address = first + (uint32_t)site->offset;
        uint64_t end = (uint64_t)(address + (uint32_t)site->low) + site->span;
        if (!site_repeats(site, base, false, first, mask) || address & (bytes - 1) ||
            end > warp->block->shared_bytes)
            return NULL;
        site_hit(warp, op, site, address, watched);
        return site->host = warp->block->shared + address;
    }
    uint64_t first = ((const uint64_t *)base)[first_lane(mask)],
             address = first + (uint64_t)site->offset;
    uint64_t low = address + (uint64_t)(int64_t)site->low;
    if (!site_holds(site, low, site->span) || address & (bytes - 1) ||
        !site_repeats(site, base, true, first, mask))
        return NULL;
    site_hit(warp, op, site, address, watched);
    site_cover(site, low, site->span);
    uint8_t *host = site->host + (address - site->start);
    site_prefetch(site, address, host);
    return host;
}

LANES_INLINE uint8_t *locate_access(Warp *warp, const Op *op, Site *site, Mask mask,
                                    unsigned bytes) {
    const SiteInfo *info = site->info;
    uint8_t *first = NULL;
    if (info->wide)
        first = locate_repeat(warp, op, site, mask, BASE_GLOBAL, bytes, site->watched);
    else if (info->space == PTX_SHARED)
        first = locate_repeat(warp, op, site, mask, BASE_SHARED, bytes, site->watched);
    return first || info->space == PTX_LOCAL ? first : PER_ISA(site_locate)(warp, op, site, mask);
}

// ---- Between memory and `data`, which has each lane's bytes, one lane after another ----

LANES_INLINE void gather_lanes(uint8_t *data, const Site *site, const uint8_t *first, Mask mask,
                               unsigned bytes) {
    if (site->shape == SHAPE_CONTIGUOUS && mask == ALL_LANES) {
        memcpy(data, first, HALF_WARP * bytes);
        memcpy(data + HALF_WARP * bytes, first + site->halves[1], HALF_WARP * bytes);
    } else {
        gather_warp(data, site->pattern, first, bytes);
    }
}

LANES_INLINE void scatter_lanes(const uint8_t *data, const Site *site, uint8_t *first, Mask mask,
                                unsigned bytes) {
    if (site->shape == SHAPE_CONTIGUOUS && mask == ALL_LANES) {
        memcpy(first, data, HALF_WARP * bytes);
        memcpy(first + site->halves[1], data + HALF_WARP * bytes, HALF_WARP * bytes);
    } else {
        scatter_warp(data, site->pattern, first, mask, bytes);
    }
}

// A word of local memory lies beside the same word of the other lanes.
LANES_INLINE void move_rows(uint8_t *data, uint8_t *row, Mask mask, unsigned bytes, bool store) {
    unsigned piece = bytes < 4 ? bytes : 4;
    for (unsigned done = 0; done < bytes; done += piece, row += 4 * WARP_LANES) {
        if (store && piece == 4) {
            LANES_ALIGNED uint32_t words[WARP_LANES];
            ALL_LANES_DO(lane) memcpy(&words[lane], data + lane * bytes + done, 4);
            lanes_write(row, words, 4, mask);
        } else if (store) {
            EACH_LANE(lane, mask) memcpy(row + 4 * lane, data + lane * bytes, piece);
        } else {
            ALL_LANES_DO(lane) memcpy(data + lane * bytes + done, row + 4 * lane, piece);
        }
    }
}

LANES_INLINE void move_local(const Warp *warp, uint8_t *data, const Site *site, uint32_t first,
                             Mask mask, unsigned bytes, bool store) {
    if (site->span == bytes) {
        move_rows(data, local_byte(warp->state, 0, first), mask, bytes, store);
        return;
    }
    unsigned piece = bytes < 4 ? bytes : 4;
    EACH_LANE(lane, store ? mask : ALL_LANES) {
        uint8_t *memory = local_byte(warp->state, lane, first + (uint32_t)site->pattern[lane]);
        uint8_t *own = data + lane * bytes;
        for (unsigned done = 0; done < bytes; done += piece, memory += 4 * WARP_LANES)
            memcpy(store ? memory : own + done, store ? own + done : memory, piece);
    }
}

LANES_INLINE void transfer_lanes(Warp *warp, const Op *op, Mask mask, uint8_t *data, unsigned bytes,
                                 bool store) {
    Site *site = &warp->sites[op->site];
    uint8_t *memory = locate_access(warp, op, site, mask, bytes);
    uint32_t first;
    if (memory && store)
        scatter_lanes(data, site, memory, mask, bytes);
    else if (memory)
        gather_lanes(data, site, memory, mask, bytes);
    else if (PER_ISA(site_locate_local)(warp, op, site, mask, &first))
        move_local(warp, data, site, first, mask, bytes, store);
    else
        access_slowly(warp, op, site, mask, data);
}

#define TRANSFERS(reader, writer, bytes)                                  \
    static void reader(Warp *warp, const Op *op, Mask mask, void *data) { \
        transfer_lanes(warp, op, mask, data, bytes, false);               \
    }                                                                     \
    static void writer(Warp *warp, const Op *op, Mask mask, void *data) { \
        transfer_lanes(warp, op, mask, data, bytes, true);                \
    }
TRANSFERS(read_lanes1, write_lanes1, 1)
TRANSFERS(read_lanes2, write_lanes2, 2)
TRANSFERS(read_lanes4, write_lanes4, 4)
TRANSFERS(read_lanes8, write_lanes8, 8)
TRANSFERS(read_lanes16, write_lanes16, 16)
TRANSFERS(read_lanes32, write_lanes32, 32)

// ---- Between `data` and registers: any access of `count` elements ----

#define ELEMENTS(load, store, bits, count, reader, writer, Register)                           \
    static void load(Warp *warp, const Op *op, Mask mask) {                                    \
        LANES_ALIGNED uint##bits##_t data[WARP_LANES][count];                                  \
        LANES_ALIGNED Register elements[count][WARP_LANES];                                    \
        Register sign = bits < 32 && op->detail & LOAD_SIGNED ? (Register)1 << (bits - 1) : 0; \
        reader(warp, op, mask, data);                                                          \
        ALL_LANES_DO(lane) {                                                                   \
            _Pragma("GCC unroll 4") for (unsigned i = 0; i < count; i++) elements[i][lane] =   \
                (data[lane][i] ^ sign) - sign;                                                 \
        }                                                                                      \
        for (unsigned i = 0; i < count; i++)                                                   \
            lanes_write(op_lanes(warp, op, 1 + i), elements[i], sizeof(Register), mask);       \
    }                                                                                          \
    static void store(Warp *warp, const Op *op, Mask mask) {                                   \
        LANES_ALIGNED uint##bits##_t data[WARP_LANES][count];                                  \
        const Register *elements[count];                                                       \
        _Pragma("GCC unroll 4") for (unsigned i = 0; i < count; i++) elements[i] =             \
            op_lanes(warp, op, 1 + i);                                                         \
        ALL_LANES_DO(lane) {                                                                   \
            _Pragma("GCC unroll 4") for (unsigned i = 0; i < count; i++) data[lane][i] =       \
                (uint##bits##_t)elements[i][lane];                                             \
        }                                                                                      \
        writer(warp, op, mask, data);                                                          \
    }
ELEMENTS(load8x1, store8x1, 8, 1, read_lanes1, write_lanes1, uint32_t)
ELEMENTS(load8x2, store8x2, 8, 2, read_lanes2, write_lanes2, uint32_t)
ELEMENTS(load8x4, store8x4, 8, 4, read_lanes4, write_lanes4, uint32_t)
ELEMENTS(load16x1, store16x1, 16, 1, read_lanes2, write_lanes2, uint32_t)
ELEMENTS(load16x2, store16x2, 16, 2, read_lanes4, write_lanes4, uint32_t)
ELEMENTS(load16x4, store16x4, 16, 4, read_lanes8, write_lanes8, uint32_t)
ELEMENTS(load32x1, store32x1, 32, 1, read_lanes4, write_lanes4, uint32_t)
ELEMENTS(load32x2, store32x2, 32, 2, read_lanes8, write_lanes8, uint32_t)
ELEMENTS(load32x4, store32x4, 32, 4, read_lanes16, write_lanes16, uint32_t)
ELEMENTS(load64x1, store64x1, 64, 1, read_lanes8, write_lanes8, uint64_t)
ELEMENTS(load64x2, store64x2, 64, 2, read_lanes16, write_lanes16, uint64_t)
ELEMENTS(load64x4, store64x4, 64, 4, read_lanes32, write_lanes32, uint64_t)

// ---- The usual scalar accesses ----

LANES_INLINE void copy_halves(uint8_t *lanes, const Site *site, uint8_t *first, Mask mask,
                              unsigned bytes, bool store) {
    uint8_t *starts[] = {first + site->halves[0], first + site->halves[1]};
#pragma GCC unroll 2
    for (unsigned half = 0; half < 2; half++) {
        uint8_t *memory = starts[half], *registers = lanes + half * HALF_WARP * bytes;
        uint16_t own = (uint16_t)(mask >> half * HALF_WARP);
        if (LIKELY(mask == ALL_LANES))
            lanes_copy(store ? memory : registers, store ? registers : memory, HALF_WARP * bytes);
        else if (store)
            store_half(registers, memory, bytes, own);
        else
            load_half(registers, memory, bytes, own);
    }
}

// Loads lanes of 4 or 8 bytes from wherever the pattern says.
LANES_INLINE void load_scattered_lanes(uint8_t *to, const Site *site, const uint8_t *first,
                                       Mask mask, unsigned bytes) {
#ifdef __AVX512F__
    if (bytes == 4 && __builtin_popcount(mask) > 8) {
#pragma GCC unroll 2
        for (unsigned at = 0; at < WARP_LANES; at += HALF_WARP) {
            __m512i words = _mm512_i32gather_epi32(_mm512_load_si512(site->pattern + at), first, 1);
            lanes_blend((Words *)(to + 4 * at), (Words)words, 4, mask, at);
        }
        return;
    }
#endif
    if (mask == ALL_LANES)
        gather_lanes(to, site, first, mask, bytes);
    else
        EACH_LANE(lane, mask) memcpy(to + lane * bytes, first + site->pattern[lane], bytes);
}

#define BY_PATTERN(load, store, bits)                                                       \
    LANES_INLINE void load(Warp *warp, const Op *op, const Site *site, uint8_t *first,      \
                           Mask mask) {                                                     \
        void *to = op_result(warp, op, 1);                                                  \
        if (site->shape == SHAPE_CONTIGUOUS) {                                              \
            copy_halves(to, site, first, mask, bits / 8, false);                            \
        } else if (site->shape == SHAPE_UNIFORM) {                                          \
            LANES_ALIGNED uint##bits##_t values[WARP_LANES];                                \
            uint##bits##_t low = *(const uint##bits##_t *)first;                            \
            uint##bits##_t high = *(const uint##bits##_t *)(first + site->halves[1]);       \
            for (unsigned lane = 0; lane < HALF_WARP; lane++) values[lane] = low;           \
            for (unsigned lane = HALF_WARP; lane < WARP_LANES; lane++) values[lane] = high; \
            lanes_write(to, values, bits / 8, mask);                                        \
        } else {                                                                            \
            load_scattered_lanes(to, site, first, mask, bits / 8);                          \
        }                                                                                   \
    }                                                                                       \
    LANES_INLINE void store(Warp *warp, const Op *op, const Site *site, uint8_t *first,     \
                            Mask mask) {                                                    \
        if (site->shape == SHAPE_CONTIGUOUS)                                                \
            copy_halves(op_lanes(warp, op, 1), site, first, mask, bits / 8, true);          \
        else                                                                                \
            scatter_lanes(op_lanes(warp, op, 1), site, first, mask, bits / 8);              \
    }
BY_PATTERN(load_by_pattern32, store_by_pattern32, 32)
BY_PATTERN(load_by_pattern64, store_by_pattern64, 64)

// A new pattern or a watched one has a function of its own, so that a repeat saves no registers.
#define SCALAR(name, anew, by_pattern, general, bits, kind)                                    \
    __attribute__((noinline)) static void anew(Warp *warp, const Op *op, Mask mask) {          \
        Site *site = &warp->sites[op->site];                                                   \
        uint8_t *first =                                                                       \
            site->watched ? locate_repeat(warp, op, site, mask, kind, bits / 8, true) : NULL;  \
        if (!first) first = PER_ISA(site_locate)(warp, op, site, mask);                        \
        if (kind == BASE_SHARED) site->host = first;                                           \
        if (first)                                                                             \
            by_pattern(warp, op, site, first, mask);                                           \
        else                                                                                   \
            general(warp, op, mask);                                                           \
    }                                                                                          \
    static void name(Warp *warp, const Op *op, Mask mask) {                                    \
        Site *site = &warp->sites[op->site];                                                   \
        uint8_t *first =                                                                       \
            site->watched ? NULL : locate_repeat(warp, op, site, mask, kind, bits / 8, false); \
        if (LIKELY(first))                                                                     \
            by_pattern(warp, op, site, first, mask);                                           \
        else                                                                                   \
            anew(warp, op, mask);                                                              \
    }
SCALAR(load_shared32, load_shared32_anew, load_by_pattern32, load32x1, 32, BASE_SHARED)
SCALAR(load_shared64, load_shared64_anew, load_by_pattern64, load64x1, 64, BASE_SHARED)
SCALAR(load_global32, load_global32_anew, load_by_pattern32, load32x1, 32, BASE_GLOBAL)
SCALAR(load_global64, load_global64_anew, load_by_pattern64, load64x1, 64, BASE_GLOBAL)
SCALAR(store_shared32, store_shared32_anew, store_by_pattern32, store32x1, 32, BASE_SHARED)
SCALAR(store_shared64, store_shared64_anew, store_by_pattern64, store64x1, 64, BASE_SHARED)
SCALAR(store_global32, store_global32_anew, store_by_pattern32, store32x1, 32, BASE_GLOBAL)
SCALAR(store_global64, store_global64_anew, store_by_pattern64, store64x1, 64, BASE_GLOBAL)

// The leader has checked and counted for the whole group, unless it left its pattern.
#define FOLLOWER(name, watched_name, by_pattern, general)                                     \
    __attribute__((noinline)) static void watched_name(Warp *warp, const Op *op, Mask mask) { \
        const Site *leader = &warp->sites[op->detail >> 32], *site = &warp->sites[op->site];  \
        uint8_t *first = leader->host + (int32_t)op->detail;                                  \
        uint64_t address = (uint64_t)(first - warp->block->shared);                           \
        if (site->observed && !PER_ISA(site_tell_observer)(warp, op, site, leader, address))  \
            return general(warp, op, mask);                                                   \
        if (site->heard) site_tell_watchers(warp, op, site, leader, address);                 \
        by_pattern(warp, op, leader, first, mask);                                            \
    }                                                                                         \
    static void name(Warp *warp, const Op *op, Mask mask) {                                   \
        const Site *leader = &warp->sites[op->detail >> 32];                                  \
        if (LIKELY(leader->host && !leader->watched))                                         \
            by_pattern(warp, op, leader, leader->host + (int32_t)op->detail, mask);           \
        else                                                                                  \
            (leader->host ? watched_name : general)(warp, op, mask);                          \
    }
FOLLOWER(load_following32, load_following32_watched, load_by_pattern32, load32x1)
FOLLOWER(load_following64, load_following64_watched, load_by_pattern64, load64x1)
FOLLOWER(store_following32, store_following32_watched, store_by_pattern32, store32x1)
FOLLOWER(store_following64, store_following64_watched, store_by_pattern64, store64x1)

void PER_ISA(access_scalar_slowly)(Warp *warp, const Op *op, Mask mask) {
    Site *site = &warp->sites[op->site];
    if (site->info->kind == ACCESS_STORE)
        return access_slowly(warp, op, site, mask, op_lanes(warp, op, 1));
    LANES_ALIGNED uint8_t data[8 * WARP_LANES];
    access_slowly(warp, op, site, mask, data);
    uint8_t *lanes = op_result(warp, op, 1);
    size_t bytes = site->info->bytes;
    EACH_LANE(lane, mask) memcpy(lanes + lane * bytes, data + lane * bytes, bytes);
}

// ---- Decoding ----

static Handler *choose_access_handler(const SiteInfo *site, unsigned element_bytes) {
    static Handler *const general[2][4][3] = {
        {{load8x1, load8x2, load8x4},
         {load16x1, load16x2, load16x4},
         {load32x1, load32x2, load32x4},
         {load64x1, load64x2, load64x4}},
        {{store8x1, store8x2, store8x4},
         {store16x1, store16x2, store16x4},
         {store32x1, store32x2, store32x4},
         {store64x1, store64x2, store64x4}},
    };
    static Handler *const scalar[2][2][2] = {
        {{load_shared32, load_shared64}, {load_global32, load_global64}},
        {{store_shared32, store_shared64}, {store_global32, store_global64}}};
    bool usual = site->wide ? site->space != PTX_LOCAL : site->space == PTX_SHARED;
    if (usual && site->elements == 1 && element_bytes >= 4)
        return scalar[site->kind][site->wide][element_bytes == 8];
    return general[site->kind][__builtin_ctz(element_bytes)][__builtin_ctz(site->elements)];
}

// A kernel's parameter at a fixed place is a constant of the launch.
static bool decode_parameter(Decoder *decoder, PtxType type, unsigned count, uint64_t offset) {
    FunctionBuilder *function = decoder->function;
    unsigned bytes = ptx_type_bytes(type), limit = function->kernel->code->kernel.parameter_bytes;
    if (offset > limit || count * bytes > limit - offset) return false;
    for (unsigned i = 0; i < count; i++) {
        const PtxOperand *result = operand_item(decode_operand(decoder, 0), i);
        bool wide = bytes == 8 || ptx_type_bytes(decode_register_type(decoder, result)) == 8;
        LaunchConstant parameter = {.offset = (uint32_t)offset + i * bytes,
                                    .bytes = (uint8_t)bytes,
                                    .is_parameter = true,
                                    .is_signed = ptx_type_signed(type),
                                    .wide = wide};
        PtxOperand value =
            value_of_constant(function, constant_of_launch(function->kernel, parameter),
                              wide ? VALUE_WIDE : VALUE_NARROW);
        decode_after(decoder, (HelperStep){wide ? "mov.b64" : "mov.b32", *result, value});
    }
    return decode_emit(decoder, NULL, 0);
}

static bool decode_access(Decoder *decoder, int kind) {
    bool ordered = decode_memory_hints(decoder), store = kind == ACCESS_STORE;
    PtxSpace space = decode_space(decoder);
    unsigned count = decode_vector(decoder);
    PtxType type = decode_type(decoder);
    if (type == PTX_B128) type = PTX_B64, count *= 2;
    const PtxOperand *address = decode_operand(decoder, !store),
                     *data = decode_operand(decoder, store);
    if (type <= PTX_PRED || count > 4 || count != (data->kind == PTX_VECTOR ? data->count : 1))
        return false;
    const PtxOperand *base = operand_item(address, 0);
    SymbolLocation location;
    if (!store && base->kind == PTX_VARIABLE && locate_symbol(decoder->function, base, &location) &&
        location.space == PTX_PARAM)
        return decode_parameter(decoder, type, count, location.address + address->value);
    decode_memory(decoder, address, space, (AccessKind)kind, count * ptx_type_bytes(type));
    for (unsigned i = 0; i < count; i++)
        (store ? decode_source : decode_result)(decoder, operand_item(data, i), type);
    if (ordered && !store) decode_polls(decoder);
    SiteInfo *site = decode_site(decoder);
    site->elements = (uint8_t)count;
    decoder->step.origin.moves_memory = true;

    if (ordered && site->space != PTX_SHARED && site->space != PTX_LOCAL)
        decode_effects(decoder, EFFECT_BEYOND_RANGES | EFFECT_IN_TURN);
    static Handler *const followers[2][2] = {{load_following32, load_following64},
                                             {store_following32, store_following64}};
    if (site->space == PTX_SHARED && !site->wide && count == 1 && site->bytes >= 4)
        decoder->step.follow = followers[store][site->bytes == 8];
    return decode_emit(decoder, choose_access_handler(site, ptx_type_bytes(type)),
                       ptx_type_signed(type) ? LOAD_SIGNED : 0);
}

static const Opcode opcodes[] = {
    {"ld", decode_access, ACCESS_LOAD},
    {"ldu", decode_access, ACCESS_LOAD},
    {"st", decode_access, ACCESS_STORE},
};
const Family PER_ISA(family_load_store) = FAMILY_OF(opcodes);
