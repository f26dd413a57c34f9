// What lets a gang (see gang/gang.h) do better than call a handler for each of its warps.
#pragma once

#include "soft/code/op.h"

// An operand of several warps: the lanes of warp W are `stride` * W bytes on, at any alignment.
typedef struct {
    uint8_t *lanes;
    size_t stride;
} LaneRows;

// Warps from `first` to before `end`. Without `masks`, by warp, all their lanes may be written.
typedef struct {
    const Mask *masks;
    uint32_t first, end;
} SweepSpan;

// A handler's twin for several warps. The result depends on nothing but the op, a lane's three
// sources and its number, and any bits are valid. A predicate's row is one Mask.
typedef void LaneSweep(const Op *op, const SweepSpan *span, const LaneRows *to, const LaneRows *a,
                       const LaneRows *b, const LaneRows *c);

// What a handler computes, where that can be worked out for all lanes at once. The operands' kinds
// give the widths.
typedef enum {
    ALGEBRA_NONE,
    ALGEBRA_MOVE,
    ALGEBRA_THREAD_INDEX, // `detail` is the axis, for the next too
    ALGEBRA_BLOCK_INDEX,
    ALGEBRA_ADD,
    ALGEBRA_SUBTRACT,
    ALGEBRA_NEGATE,
    ALGEBRA_NOT,
    ALGEBRA_MULTIPLY,   // and add, if there is a third source
    ALGEBRA_SHIFT_LEFT, // by `detail`, as are the next two
    ALGEBRA_SHIFT_RIGHT_UNSIGNED,
    ALGEBRA_SHIFT_RIGHT_SIGNED,
    ALGEBRA_WIDEN_UNSIGNED, // after that, multiply and add if there are more sources
    ALGEBRA_WIDEN_SIGNED,
    ALGEBRA_NARROW,
    ALGEBRA_AND,
    ALGEBRA_OR,
    ALGEBRA_QUOTIENT, // of either sign, as is the next
    ALGEBRA_REMAINDER,
    ALGEBRA_LEAST_UNSIGNED,
    ALGEBRA_LEAST_SIGNED,
    ALGEBRA_GREATEST_UNSIGNED,
    ALGEBRA_GREATEST_SIGNED,
    ALGEBRA_FUSE_FLOATS, // to nearest, keeping subnormals
    // Those from here to ALGEBRA_SHUFFLE read or write predicates. Bit 0 of a comparison's `detail`
    // inverts it.
    ALGEBRA_EQUAL,
    ALGEBRA_LESS_UNSIGNED,
    ALGEBRA_LESS_SIGNED,
    ALGEBRA_COMPARE, // in some other way: any sweep that makes a predicate
    ALGEBRA_SELECT,
    ALGEBRA_PREDICATE_MOVE,
    ALGEBRA_PREDICATE_NOT,
    ALGEBRA_PREDICATE_AND,
    ALGEBRA_PREDICATE_OR,
    ALGEBRA_PREDICATE_XOR,
    ALGEBRA_SHUFFLE,
    ALGEBRA_ATOMIC_SUM, // of words: the old value, the amount, the address
    ALGEBRA_KINDS
} Algebra;

typedef struct {
    _Alignas(32) Handler *handler;
    LaneSweep *sweep;
    Algebra algebra;
} HandlerNote;

// The linker gathers the notes of all files, so that families' tables need only name handlers.
#define HANDLER_NOTES \
    __attribute__((used, retain, section("handler_notes"))) static const HandlerNote

// Once in a file: ALGEBRA_OF_HANDLERS({add32, .algebra = ALGEBRA_ADD}, ...)
#define ALGEBRA_OF_HANDLERS(...) HANDLER_NOTES algebra_of_handlers[] = {__VA_ARGS__};
