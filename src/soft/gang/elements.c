// A gang's loads and stores of vectors, and of values under 4 bytes. Operand 0 is the address, and
// the elements follow.
#include "soft/gang/shape.h"
#include "soft/run/scattered.h"

LANES_INLINE void copy_half(void *to, const void *from, unsigned bytes) {
    if (bytes < 4)
        memcpy(to, from, HALF_WARP * bytes);
    else
        lanes_copy(to, from, HALF_WARP * bytes);
}

LANES_INLINE void read_warp(uint8_t *data, const AccessShape *shape, size_t warp,
                            const uint8_t *host, unsigned bytes) {
    if (shape->form != FORM_CONTIGUOUS || shape->mask[warp] != ALL_LANES)
        return gather_warp(data, shape->offsets + warp * WARP_LANES, host, bytes);
    for (unsigned half = 0; half < 2; half++)
        copy_half(data + half * HALF_WARP * bytes, host + shape->starts[warp][half], bytes);
}

LANES_INLINE void write_warp(const uint8_t *data, const AccessShape *shape, size_t warp,
                             uint8_t *host, unsigned bytes) {
    if (shape->form != FORM_CONTIGUOUS || shape->mask[warp] != ALL_LANES)
        return scatter_warp(data, shape->offsets + warp * WARP_LANES, host, shape->mask[warp],
                            bytes);
    for (unsigned half = 0; half < 2; half++)
        copy_half(host + shape->starts[warp][half], data + half * HALF_WARP * bytes, bytes);
}

// Whether any of the op's `count` results is kept.
LANES_INLINE bool any_element_is_kept(const Gang *gang, const GangOp *op, unsigned count) {
    RegisterSet results = 0;
    for (unsigned i = 0; i < count; i++) results |= register_set_of(op->values[1 + i]);
    return gang->kept & results;
}

#define GANG_ELEMENTS(load, store, bits, count, Register)                                          \
    static void load(Gang *gang, const GangOp *op) {                                               \
        uint8_t *host;                                                                             \
        const AccessShape *shape = PER_ISA(gang_locate)(gang, op, &host);                          \
        if (!shape) return PER_ISA(gang_access_each_warp)(gang, op);                               \
        Register sign = bits < 32 && op->op->detail & LOAD_SIGNED ? (Register)1 << (bits - 1) : 0; \
        bool kept = any_element_is_kept(gang, op, count), once = shape->periodic && !kept;         \
        if (!kept && shape->form == FORM_ONE_PLACE) {                                              \
            for (unsigned i = 0; i < count; i++)                                                   \
                value_set_pattern(gang_value(gang, op, 1 + i), &uniform_pattern,                   \
                                  (((uint##bits##_t *)host)[i] ^ sign) - sign);                    \
            return;                                                                                \
        }                                                                                          \
        LaneRows rows[count];                                                                      \
        for (unsigned i = 0; i < count; i++) {                                                     \
            GangValue *result = gang_value(gang, op, 1 + i);                                       \
            value_open_home(gang, result, kept);                                                   \
            if (once) value_set_rows(result, result->spare, 0);                                    \
            rows[i] = result->rows;                                                                \
        }                                                                                          \
        EACH_LANE(warp, once ? 1U << gang->first : gang_mask_warps(gang->mask)) {                  \
            LANES_ALIGNED uint##bits##_t data[WARP_LANES][count];                                  \
            LANES_ALIGNED Register elements[count][WARP_LANES];                                    \
            read_warp((uint8_t *)data, shape, warp, host, sizeof *data);                           \
            ALL_LANES_DO(lane) {                                                                   \
                _Pragma("GCC unroll 4") for (unsigned i = 0; i < count; i++) elements[i][lane] =   \
                    (data[lane][i] ^ sign) - sign;                                                 \
            }                                                                                      \
            for (unsigned i = 0; i < count; i++)                                                   \
                lanes_write(rows[i].lanes + warp * rows[i].stride, elements[i], sizeof(Register),  \
                            kept ? gang->mask[warp] : ALL_LANES);                                  \
        }                                                                                          \
    }                                                                                              \
    static void store(Gang *gang, const GangOp *op) {                                              \
        uint8_t *host;                                                                             \
        const AccessShape *shape = PER_ISA(gang_locate)(gang, op, &host);                          \
        if (!shape) return PER_ISA(gang_access_each_warp)(gang, op);                               \
        LaneRows rows[count];                                                                      \
        for (unsigned i = 0; i < count; i++)                                                       \
            rows[i] = *value_rows(gang, gang_value(gang, op, 1 + i));                              \
        EACH_LANE(warp, gang_mask_warps(gang->mask)) {                                             \
            LANES_ALIGNED uint##bits##_t data[WARP_LANES][count];                                  \
            ALL_LANES_DO(lane) {                                                                   \
                _Pragma("GCC unroll 4") for (unsigned i = 0; i < count; i++) data[lane][i] =       \
                    (uint##bits##_t)(                                                              \
                        (const Register *)(rows[i].lanes + warp * rows[i].stride))[lane];          \
            }                                                                                      \
            write_warp((uint8_t *)data, shape, warp, host, sizeof *data);                          \
        }                                                                                          \
    }
GANG_ELEMENTS(gang_load8x1, gang_store8x1, 8, 1, uint32_t)
GANG_ELEMENTS(gang_load8x2, gang_store8x2, 8, 2, uint32_t)
GANG_ELEMENTS(gang_load8x4, gang_store8x4, 8, 4, uint32_t)
GANG_ELEMENTS(gang_load16x1, gang_store16x1, 16, 1, uint32_t)
GANG_ELEMENTS(gang_load16x2, gang_store16x2, 16, 2, uint32_t)
GANG_ELEMENTS(gang_load16x4, gang_store16x4, 16, 4, uint32_t)
GANG_ELEMENTS(gang_load32x2, gang_store32x2, 32, 2, uint32_t)
GANG_ELEMENTS(gang_load32x4, gang_store32x4, 32, 4, uint32_t)
GANG_ELEMENTS(gang_load64x2, gang_store64x2, 64, 2, uint64_t)
GANG_ELEMENTS(gang_load64x4, gang_store64x4, 64, 4, uint64_t)

GangHandler *PER_ISA(gang_elements_handler)(const SiteInfo *site) {
    static GangHandler *const handlers[2][4][3] = {
        {{gang_load8x1, gang_load8x2, gang_load8x4},
         {gang_load16x1, gang_load16x2, gang_load16x4},
         {NULL, gang_load32x2, gang_load32x4},
         {NULL, gang_load64x2, gang_load64x4}},
        {{gang_store8x1, gang_store8x2, gang_store8x4},
         {gang_store16x1, gang_store16x2, gang_store16x4},
         {NULL, gang_store32x2, gang_store32x4},
         {NULL, gang_store64x2, gang_store64x4}},
    };
    return handlers[site->kind][__builtin_ctz(site->bytes / site->elements)]
                   [__builtin_ctz(site->elements)];
}
