// Instructions that pass values among a warp's lanes: shuffles, votes, matches and reductions.
#include "soft/ops/formula.h"
#include "soft/ops/shuffle.h"

// ---- shfl ----

#define SHUFFLE(name, mode)                                                                 \
    static void name(Warp *warp, const Op *op, Mask mask) {                                 \
        LANES_ALIGNED int32_t from[WARP_LANES];                                             \
        LANES_ALIGNED uint32_t results[WARP_LANES];                                         \
        Mask inside =                                                                       \
            find_shuffle_sources(from, op_lanes(warp, op, 3), op_lanes(warp, op, 4), mode); \
        permute_lanes(results, op_lanes(warp, op, 2), from);                                \
        lanes_write(op_lanes(warp, op, 0), results, sizeof *results, mask);                 \
        op_set_predicate(warp, op, 1, inside, mask);                                        \
    }
SHUFFLE(run_shuffle_up, SHUFFLE_UP)
SHUFFLE(run_shuffle_down, SHUFFLE_DOWN)
SHUFFLE(run_shuffle_butterfly, SHUFFLE_BUTTERFLY)
SHUFFLE(run_shuffle_index, SHUFFLE_INDEX)

ALGEBRA_OF_HANDLERS({run_shuffle_up, .algebra = ALGEBRA_SHUFFLE},
                    {run_shuffle_down, .algebra = ALGEBRA_SHUFFLE},
                    {run_shuffle_butterfly, .algebra = ALGEBRA_SHUFFLE},
                    {run_shuffle_index, .algebra = ALGEBRA_SHUFFLE})

static void decode_value_and_predicate(Decoder *decoder) {
    const PtxOperand *results = decode_operand(decoder, 0);
    decode_result(decoder, operand_item(results, 0), PTX_B32);
    decode_result(decoder, operand_item(results, 1), PTX_PRED);
}

static bool decode_shuffle(Decoder *decoder, int variant) {
    (void)variant;
    static Handler *const handlers[] = {run_shuffle_up, run_shuffle_down, run_shuffle_butterfly,
                                        run_shuffle_index};
    int mode = decode_choice(decoder, "up down bfly idx");
    decode_value_and_predicate(decoder);
    for (unsigned i = 1; i <= 3; i++) decode_source(decoder, decode_operand(decoder, i), PTX_B32);
    decode_members(decoder, decode_operand(decoder, 4));
    return mode >= 0 && decode_take(decoder, "sync") && decode_type(decoder) == PTX_B32 &&
           decode_emit(decoder, handlers[mode], (uint64_t)mode);
}

// ---- The others: value, predicate; source, members ----

enum { VALUE, PREDICATE, SOURCE, MEMBERS };

// Removes from `rest` the lanes that name the same members as its first, and returns them.
LANES_INLINE Mask next_member_group(const Warp *warp, const Op *op, Mask *rest) {
    const Mask *members = op_lanes(warp, op, MEMBERS);
    Mask first = members[__builtin_ctz(*rest)];
    Mask group = LANES_WHERE(lane, members[lane] == first) & *rest;
    *rest &= ~group;
    return group;
}

LANES_INLINE void broadcast_to_group(Warp *warp, const Op *op, uint32_t value, Mask mask) {
    LANES_ALIGNED uint32_t values[WARP_LANES];
    ALL_LANES_DO(lane) values[lane] = value;
    lanes_write(op_lanes(warp, op, VALUE), values, sizeof value, mask);
}

enum { ALL, ANY, UNIFORM, BALLOT };

static void run_vote(Warp *warp, const Op *op, Mask mask) {
    Mask votes = op_predicate(warp, op, SOURCE);
    while (mask) {
        Mask group = next_member_group(warp, op, &mask), ayes = votes & group;
        bool outcome = op->detail == ANY ? ayes : ayes == group || (op->detail == UNIFORM && !ayes);
        if (op->detail == BALLOT)
            broadcast_to_group(warp, op, ayes, group);
        else
            op_set_predicate(warp, op, PREDICATE, -(Mask)outcome, group);
    }
}

// The detail is the source's size in bytes, plus 1 for match.all.
static void run_match(Warp *warp, const Op *op, Mask mask) {
    const uint32_t *words = op_lanes(warp, op, SOURCE);
    const uint64_t *longs = op_lanes(warp, op, SOURCE);
    while (mask) {
        Mask group = next_member_group(warp, op, &mask), same;
        for (Mask rest = group; rest; rest &= ~same) {
            unsigned first = __builtin_ctz(rest);
            same = rest & (op->detail & 8 ? LANES_WHERE(lane, longs[lane] == longs[first])
                                          : LANES_WHERE(lane, words[lane] == words[first]));
            broadcast_to_group(warp, op, op->detail & 1 && same != group ? 0 : same, same);
            op_set_predicate(warp, op, PREDICATE, -(Mask)(same == group), same);
        }
    }
}

enum { ADD, AND, OR, XOR, MIN, MAX };

// The detail is the operation, with the type's sign bit, if it has one, in its upper half.
static void run_redux(Warp *warp, const Op *op, Mask mask) {
    const uint32_t *values = op_lanes(warp, op, SOURCE), sign = op->detail >> 32;
    while (mask) {
        Mask group = next_member_group(warp, op, &mask);
        uint32_t total = values[__builtin_ctz(group)];
        EACH_LANE(lane, group & (group - 1)) {
            uint32_t value = values[lane];
            switch ((uint32_t)op->detail) {
            case ADD: total += value; break;
            case AND: total &= value; break;
            case OR: total |= value; break;
            case XOR: total ^= value; break;
            case MIN: total = (value ^ sign) < (total ^ sign) ? value : total; break;
            default: total = (value ^ sign) > (total ^ sign) ? value : total;
            }
        }
        broadcast_to_group(warp, op, total, group);
    }
}

static void run_elect(Warp *warp, const Op *op, Mask mask) {
    while (mask) {
        Mask group = next_member_group(warp, op, &mask);
        broadcast_to_group(warp, op, __builtin_ctz(group), group);
        op_set_predicate(warp, op, PREDICATE, group & -group, group);
    }
}

static void run_activemask(Warp *warp, const Op *op, Mask mask) {
    broadcast_to_group(warp, op, mask, mask);
}

static bool emit_collective(Decoder *decoder, PtxType source, Handler *run, uint64_t detail) {
    decode_source(decoder, decode_operand(decoder, 1), source);
    decode_members(decoder, decode_operand(decoder, 2));
    return decode_take(decoder, "sync") && decode_emit(decoder, run, detail);
}

static bool decode_vote(Decoder *decoder, int variant) {
    (void)variant;
    int mode = decode_choice(decoder, "all any uni ballot");
    const PtxOperand *result = decode_operand(decoder, 0), *sink = operand_item(result, 1);
    decode_result(decoder, mode == BALLOT ? result : sink, PTX_B32);
    decode_result(decoder, mode == BALLOT ? sink : result, PTX_PRED);
    return mode >= 0 && decode_type(decoder) == (mode == BALLOT ? PTX_B32 : PTX_PRED) &&
           emit_collective(decoder, PTX_PRED, run_vote, mode);
}

static bool decode_match(Decoder *decoder, int variant) {
    (void)variant;
    int all = decode_choice(decoder, "any all");
    PtxType type = decode_type(decoder);
    decode_value_and_predicate(decoder);
    return all >= 0 && (type == PTX_B32 || type == PTX_B64) &&
           emit_collective(decoder, type, run_match, ptx_type_bytes(type) + all);
}

static bool decode_redux(Decoder *decoder, int variant) {
    (void)variant;
    int operation = decode_choice(decoder, "add and or xor min max");
    PtxType type = decode_type(decoder);
    decode_value_and_predicate(decoder);
    return operation >= 0 && is_integer(type) && ptx_type_bytes(type) == 4 &&
           emit_collective(decoder, type, run_redux, (uint64_t)(type == PTX_S32) << 63 | operation);
}

static bool decode_elect(Decoder *decoder, int variant) {
    (void)variant;
    decode_value_and_predicate(decoder);
    decode_constant(decoder, 0, PTX_B32);
    decode_members(decoder, decode_operand(decoder, 1));
    return decode_take(decoder, "sync") && decode_emit(decoder, run_elect, 0);
}

static bool decode_activemask(Decoder *decoder, int variant) {
    (void)variant;
    decode_simple(decoder, PTX_B32, PTX_B32, 0);
    return decode_type(decoder) == PTX_B32 && decode_emit(decoder, run_activemask, 0);
}

static const Opcode opcodes[] = {
    {"shfl", decode_shuffle, 0}, {"vote", decode_vote, 0},   {"match", decode_match, 0},
    {"redux", decode_redux, 0},  {"elect", decode_elect, 0}, {"activemask", decode_activemask, 0},
};
const Family PER_ISA(family_warp) = FAMILY_OF(opcodes);
