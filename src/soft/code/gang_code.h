// A kernel's ops as a gang runs them: see gang/gang.h.
#pragma once

#include "soft/code/sweep.h"

typedef struct Gang Gang;
typedef struct GangOp GangOp;
typedef void GangHandler(Gang *gang, const GangOp *op);

// A gang's values: these, then the kernel's registers and constants.
enum {
    GANG_ZERO,          // for the operands that an op does not have
    GANG_THREAD_NUMBER, // in the gang
    GANG_THREAD_INDEX,  // x, y and z
    GANG_BLOCK_INDEX = GANG_THREAD_INDEX + 3,
    GANG_FIRST_REGISTER = GANG_BLOCK_INDEX + 3,
};

enum { GANG_MEASURED_SHAPES = 4, PRODUCT_TERM_OPS = 3, MOST_PRODUCT_TERMS = 32 };

typedef struct {
    Operand operand;
    uint8_t kind; // ValueKind
} GangSlot;

// Registers, as a bit for each value's number modulo 64. It may so hold too many.
typedef uint64_t RegisterSet;
static inline RegisterSet register_set_of(unsigned value) { return UINT64_C(1) << value % 64; }

struct GangOp {
    GangHandler *run;
    const Op *op;
    Handler *handler; // for one warp
    int64_t offset;   // of its memory operand
    LaneSweep *sweep;
    RegisterSet result; // the first
    uint32_t number;    // among the kernel's
    uint8_t algebra;
    uint8_t sources;
    // Its result may refer to its source, in memory or in a narrow register, which stays as it is
    // until the result has been used.
    bool borrows;
    bool in_place;          // its result is one of its sources
    bool loads_word;        // and nothing else
    bool read_once;         // its result, in the same run
    bool only_sign_is_read; // of its result
    // Of a gang's measured shapes, the one for its access. With `same_lanes`, an earlier op of the
    // run has had it for the same address register, and no other has since.
    uint8_t measured;
    bool same_lanes;
    uint16_t values[OP_MAX_OPERANDS];
    // Under a guard, `run` calls this for the lanes that pass.
    uint16_t guard;
    Mask guard_invert;
    uint32_t guard_tally;
    GangHandler *guarded;
    // An op that stands for several has only these and `run`.
    const GangOp *parts;
    uint8_t part_count;
};

typedef struct {
    const GangOp *first, *end; // a collective's op is at `end`
    RegisterSet live;          // at its start
    uint16_t predicate;        // of its branch
    bool in_turn;              // it is for one warp at a time
} GangRun;

typedef struct {
    GangSlot *slots; // a vector, by value; NULL if gangs cannot run the kernel
    uint32_t first_predicate, first_constant;
    uint32_t op_count;
    bool has_turns; // some run is in turn
} GangCode;
