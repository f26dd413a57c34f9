// Split barriers (mbarrier), asynchronous copies (cp.async), and the instructions that only wait or
// give hints.
//
// A copy is complete as soon as it is issued, which is one of the orders that PTX allows. The
// observer is told of the waits, so that it can find those that are missing.
#include <string.h>

#include "soft/decode/builder.h"
#include "soft/ops/formula.h"
#include "soft/run/guard.h"
#include "soft/run/warp_clock.h"

// ---- mbarrier: result, argument, memory ----

// The layout is the device's own. A token is a copy of the barrier from before the arrival.
typedef union {
    uint64_t bits;
    struct {
        uint64_t expected : 20, pending : 21, transactions : 22, phase : 1;
    };
} SplitBarrier;

enum { INIT, INVALIDATE, ARRIVE, ARRIVE_DROP, EXPECT, COMPLETE, TEST, TRY, PENDING_COUNT };
#define BARRIER_STEPS \
    "init inval arrive arrive_drop expect_tx complete_tx test_wait try_wait pending_count"
// cp.async.mbarrier.arrive is AFTER_COPIES, with ARRIVE or with NO_CHANGE.
enum { NO_CHANGE = PENDING_COUNT };
enum { STEP = 15, BY_PARITY = 16, EXPECTS_BYTES = 32, AFTER_COPIES = 64 };

static void tell_of_mbarrier(Warp *warp, const Op *op, Mask mask, const void *barrier,
                             MbarrierEvent event) {
    const Observer *observer = warp->block->launch->observer;
    if (observer && mask) observer->mbarrier(observer->context, warp, op, mask, barrier, event);
}

static void tell_of_mbarrier_change(Warp *warp, const Op *op, Mask mask, const void *barrier) {
    unsigned step = op->detail & STEP;
    if (step == EXPECT) return;
    tell_of_mbarrier(warp, op, mask, barrier,
                     op->detail & AFTER_COPIES ? MBARRIER_AFTER_COPIES
                     : step == COMPLETE        ? MBARRIER_AFTER_BULK
                     : step == INIT            ? MBARRIER_INIT
                                               : MBARRIER_ARRIVE);
}

static void advance_mbarrier(SplitBarrier *barrier, uint64_t detail, uint32_t argument) {
    unsigned step = detail & STEP;
    if (step == EXPECT || detail & EXPECTS_BYTES) barrier->transactions += argument;
    if (step == COMPLETE) barrier->transactions -= argument;
    if (step == ARRIVE || step == ARRIVE_DROP) {
        uint32_t arrivals = detail & EXPECTS_BYTES ? 1 : argument;
        barrier->pending -= arrivals;
        if (step == ARRIVE_DROP) barrier->expected -= arrivals;
    }
    if (step != NO_CHANGE && barrier->pending == 0 && barrier->transactions == 0) {
        barrier->phase = !barrier->phase;
        barrier->pending = barrier->expected;
    }
}

static void run_mbarrier_change(Warp *warp, const Op *op, Mask mask) {
    void *barriers[WARP_LANES];
    warp_resolve(warp, op, 0, mask, barriers);
    uint64_t *tokens = op_lanes(warp, op, 0);
    const uint32_t *arguments = op_lanes(warp, op, 1);
    Mask untold = 0;
    EACH_LANE(lane, mask) {
        SplitBarrier *barrier = barriers[lane], before = *barrier;
        if (op->detail == INIT)
            *barrier = (SplitBarrier){.expected = arguments[lane], .pending = arguments[lane]};
        else
            advance_mbarrier(barrier, op->detail, arguments[lane]);
        tokens[lane] = before.bits;
        untold |= 1U << lane;
        Mask later = mask & -2U << lane;
        bool ends_phase = op->detail != INIT && barrier->phase != before.phase;
        if (!ends_phase && later && barriers[__builtin_ctz(later)] == barrier) continue;
        tell_of_mbarrier_change(warp, op, untold, barrier);
        if (ends_phase) tell_of_mbarrier(warp, op, untold, barrier, MBARRIER_PHASE_END);
        untold = 0;
    }
}

static void run_mbarrier_test(Warp *warp, const Op *op, Mask mask) {
    void *barriers[WARP_LANES];
    warp_resolve(warp, op, 0, mask, barriers);
    bool by_parity = op->detail & BY_PARITY;
    Mask over = 0;
    EACH_LANE(lane, mask) {
        SplitBarrier token = {.bits = lane_get(op_lanes(warp, op, 1), by_parity ? 4 : 8, lane)};
        unsigned phase = by_parity ? token.bits & 1 : token.phase;
        over |= (Mask)(((const SplitBarrier *)barriers[lane])->phase != phase) << lane;
    }
    op_set_predicate(warp, op, 0, over, mask);
    for (Mask rest = warp->block->launch->observer ? over : 0, alike; rest; rest &= ~alike) {
        const void *barrier = barriers[__builtin_ctz(rest)];
        alike = 0;
        EACH_LANE(lane, rest) alike |= (Mask)(barriers[lane] == barrier) << lane;
        tell_of_mbarrier(warp, op, alike, barrier, MBARRIER_PASS);
    }
}

static uint64_t mbarrier_pending_count(const FormulaInputs *in) {
    return (SplitBarrier){.bits = in->a}.pending;
}

// `address` is the place of that operand: a result may come before it, and an argument after.
static bool emit_mbarrier(Decoder *decoder, unsigned address, unsigned detail) {
    bool tests = (detail & STEP) == TEST || (detail & STEP) == TRY;
    const PtxOperand sink = {.kind = PTX_SINK};
    decode_result(decoder, address ? decode_operand(decoder, 0) : &sink,
                  tests ? PTX_PRED : PTX_B64);
    if (decode_operand_count(decoder) > address + 1)
        decode_source(decoder, decode_operand(decoder, address + 1),
                      tests && !(detail & BY_PARITY) ? PTX_B64 : PTX_U32);
    else
        decode_constant(decoder, 1, PTX_U32);
    decode_memory(decoder, decode_operand(decoder, address), decode_space(decoder),
                  tests            ? ACCESS_LOAD
                  : detail == INIT ? ACCESS_STORE
                                   : ACCESS_ATOMIC,
                  sizeof(SplitBarrier));
    decode_uncounted(decoder);
    decode_effects(decoder, EFFECT_IN_TURN);
    if (tests) decode_polls(decoder);
    return decode_emit(decoder, tests ? run_mbarrier_test : run_mbarrier_change, detail);
}

static bool decode_mbarrier(Decoder *decoder, int variant) {
    (void)variant;
    int step = decode_choice(decoder, BARRIER_STEPS);
    if (step < 0 || decode_type(decoder) != PTX_B64) return false;
    if (step == PENDING_COUNT) return FORMULA(decoder, mbarrier_pending_count, 0, PTX_U32, PTX_B64);
    decode_take(decoder, "noComplete");
    unsigned detail = step | decode_take(decoder, "parity") * BY_PARITY |
                      decode_take(decoder, "expect_tx") * EXPECTS_BYTES;
    decode_memory_hints(decoder);
    if (step == INVALIDATE) {
        decode_space(decoder);
        return decode_emit(decoder, NULL, 0);
    }
    return emit_mbarrier(decoder, step == ARRIVE || step == ARRIVE_DROP || step >= TEST, detail);
}

// ---- cp.async.bulk, from global to shared memory: bytes, destination, source ----

// Of the TMA instructions, only this runs: thrust::transform and cuda::memcpy_async need it.
enum { BULK_PIECE = 16 };

static void tell_of_copies(Warp *warp, Mask mask, CopyEvent event, uint32_t groups) {
    const Observer *observer = warp->block->launch->observer;
    if (observer) observer->copies(observer->context, warp, mask, event, groups);
}

static void run_bulk_copy(Warp *warp, const Op *op, Mask mask) {
    tell_of_copies(warp, mask, COPIES_BULK, 0);
    EACH_LANE(lane, mask) {
        uint32_t bytes = ((const uint32_t *)op_lanes(warp, op, 0))[lane];
        if (bytes % BULK_PIECE)
            warp_fault(warp, op, lane, SOFT_ILLEGAL_INSTRUCTION,
                       "cp.async.bulk copies %u bytes, which is not a multiple of 16", bytes);
        for (uint32_t done = 0; done < bytes; done += BULK_PIECE) {
            const void *from = warp_resolve_piece(warp, op, 1, lane, done);
            memmove(warp_resolve_piece(warp, op, 0, lane, done), from, BULK_PIECE);
        }
    }
}

static bool decode_bulk_copy(Decoder *decoder) {
    PtxSpace to = decode_space(decoder), from = decode_space(decoder);
    if (to != PTX_SHARED || from != PTX_GLOBAL ||
        !decode_take(decoder, "mbarrier::complete_tx::bytes"))
        return false;
    decode_take(decoder, "L2::cache_hint");
    const PtxOperand *bytes = decode_operand(decoder, 2);
    decode_source(decoder, bytes, PTX_U32);
    decode_memory(decoder, decode_operand(decoder, 0), to, ACCESS_STORE, BULK_PIECE);
    decode_uncounted(decoder);
    decode_memory(decoder, decode_operand(decoder, 1), from, ACCESS_LOAD, BULK_PIECE);
    decode_uncounted(decoder); // it goes around the load units
    decode_after(decoder, (HelperStep){"mbarrier.complete_tx.shared.b64",
                                       *decode_operand(decoder, 3), *bytes});
    return decode_emit(decoder, run_bulk_copy, 0);
}

// ---- cp.async: bytes to read or a predicate for none, destination, source ----

enum { SIZE = 31, BY_PREDICATE = 32 };

static void run_async_copy(Warp *warp, const Op *op, Mask mask) {
    unsigned bytes = op->detail & SIZE;
    uint32_t sizes[WARP_LANES];
    Mask reading = 0;
    EACH_LANE(lane, mask) {
        sizes[lane] = op->detail & BY_PREDICATE
                          ? (op_predicate(warp, op, 0) >> lane & 1 ? 0 : bytes)
                          : ((const uint32_t *)op_lanes(warp, op, 0))[lane];
        if (sizes[lane] > bytes)
            warp_fault(warp, op, lane, SOFT_ILLEGAL_INSTRUCTION,
                       "cp.async reads %u bytes for a copy of %u", sizes[lane], bytes);
        reading |= (Mask)(sizes[lane] > 0) << lane;
    }
    void *to[WARP_LANES], *from[WARP_LANES];
    if (reading) warp_resolve(warp, op, 1, reading, from);
    uint8_t data[WARP_LANES * WIDEST_ACCESS] = {0};
    EACH_LANE(lane, reading) memcpy(data + lane * bytes, from[lane], sizes[lane]);
    if (warp->block->launch->observer)
        warp_resolve_store(warp, op, 0, mask, data, to);
    else
        warp_resolve(warp, op, 0, mask, to);
    EACH_LANE(lane, mask) memcpy(to[lane], data + lane * bytes, bytes);
}

// The detail has the CopyEvent, and above that the groups that may stay in flight.
static void run_copy_event(Warp *warp, const Op *op, Mask mask) {
    tell_of_copies(warp, mask, (CopyEvent)(uint32_t)op->detail, (uint32_t)(op->detail >> 32));
}

static bool decode_async_copy(Decoder *decoder, int variant) {
    (void)variant;
    if (!decode_take(decoder, "async")) return false;
    if (decode_take(decoder, "bulk")) return decode_bulk_copy(decoder);
    int event = decode_choice(decoder, "commit_group wait_group wait_all");
    if (event >= 0)
        return decode_emit(decoder, run_copy_event,
                           (event == COPIES_WAIT ? decode_operand(decoder, 0)->value << 32 : 0) |
                               (unsigned)event);
    if (decode_take(decoder, "mbarrier")) {
        // Without .noinc it adds an arrival to wait for, which the finished copies make at once.
        if (!decode_take(decoder, "arrive") || decode_type(decoder) != PTX_B64) return false;
        return emit_mbarrier(decoder, 0,
                             AFTER_COPIES | (decode_take(decoder, "noinc") ? ARRIVE : NO_CHANGE));
    }
    unsigned operands = decode_operand_count(decoder) - decode_take(decoder, "L2::cache_hint");
    decode_memory_hints(decoder);
    uint64_t bytes = decode_operand(decoder, 2)->value;
    if (bytes != 4 && bytes != 8 && bytes != 16) return false;
    const PtxOperand *size = decode_operand(decoder, operands > 3 ? 3 : 2);
    bool by_predicate = decode_register_type(decoder, size) == PTX_PRED;
    decode_source(decoder, size, by_predicate ? PTX_PRED : PTX_U32);
    decode_memory(decoder, decode_operand(decoder, 0), PTX_SHARED, ACCESS_STORE, bytes);
    decode_uncounted(decoder);
    decode_memory(decoder, decode_operand(decoder, 1), PTX_GLOBAL, ACCESS_LOAD, bytes);
    PtxSpace to = decode_space(decoder), from = decode_space(decoder);
    return to == PTX_SHARED && from == PTX_GLOBAL &&
           decode_emit(decoder, run_async_copy, bytes | by_predicate * BY_PREDICATE);
}

// ---- Waits and hints ----

static void run_sleep(Warp *warp, const Op *op, Mask mask) {
    warp_sleep(warp, ((const uint32_t *)op_lanes(warp, op, 0))[first_lane(mask)]);
}

static bool decode_sleep(Decoder *decoder, int variant) {
    (void)variant;
    decode_polls(decoder);
    decode_effects(decoder, EFFECT_TIMED);
    decode_source(decoder, decode_operand(decoder, 0), PTX_U32);
    return decode_type(decoder) == PTX_U32 && decode_emit(decoder, run_sleep, 0);
}

// The result of createpolicy is only ever a hint again, so it too is left as it is.
static bool decode_async_hint(Decoder *decoder, int variant) {
    (void)variant;
    decode_memory_hints(decoder);
    decode_space(decoder);
    decode_type(decoder);
    while (decode_choice(decoder, "inc dec sync aligned L2 fractional range cvt") >= 0) continue;
    return decode_emit(decoder, NULL, 0);
}

static const Opcode opcodes[] = {
    {"mbarrier", decode_mbarrier, 0},       {"cp", decode_async_copy, 0},
    {"nanosleep", decode_sleep, 0},         {"setmaxnreg", decode_async_hint, 0},
    {"createpolicy", decode_async_hint, 0},
};
const Family family_async = FAMILY_OF(opcodes);
