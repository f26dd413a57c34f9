// Register allocation: PTX's many short-lived registers share a frame small enough for the cache.
//
// Each value holds its slot over one interval of the ordered steps. That is sound under divergence,
// because a slot's lanes are written under a mask and slots of different widths never overlap.
#include "base/memory.h"
#include "base/vec.h"
#include "soft/decode/builder.h"

typedef struct {
    uint32_t value;
    uint32_t start, end; // positions; `end` is 0 for a value that nothing mentions
    int32_t written_in;  // the last block seen to write all of it
    int32_t *writers;    // all such blocks
    int32_t *readers;    // the blocks that read it before any such write of theirs
    Operand slot;
} LiveInterval;

typedef struct {
    FunctionBuilder *function;
    LiveInterval *intervals; // by value
    struct BlockExtent {
        uint32_t start, end;
        uint32_t live, writes; // 1 + the value last found live on entry, or written here
    } * blocks;
    uint64_t visits; // to blocks, in following liveness
} RegisterAllocator;

enum { MOST_VISITS = 1 << 24 };

static void extend_interval(LiveInterval *interval, uint32_t position) {
    if (!interval->end || position < interval->start) interval->start = position;
    if (position > interval->end) interval->end = position;
}

static void extend_for_read(RegisterAllocator *allocator, Operand operand, int32_t block,
                            uint32_t position) {
    if (operand_is_constant(operand)) return;
    LiveInterval *interval = &allocator->intervals[operand / 2];
    extend_interval(interval, position);
    if (interval->written_in != block &&
        (!interval->readers || arrlast(interval->readers) != block))
        arrput(interval->readers, block);
}

static void extend_for_step(RegisterAllocator *allocator, const DecodedStep *step, int32_t block,
                            uint32_t position) {
    if (step->guard) extend_for_read(allocator, step->guard_operand, block, position);
    for (unsigned i = 0; i < step->origin.operand_count; i++)
        if (!(step->origin.written >> i & 1))
            extend_for_read(allocator, step->op.operands[i], block, position);
    EACH_LANE(index, step->origin.written) {
        LiveInterval *interval = &allocator->intervals[step->op.operands[index] / 2];
        extend_interval(interval, position);
        if (step->guard || interval->written_in == block) continue;
        interval->written_in = block;
        arrput(interval->writers, block);
    }
}

// Stretches an interval over every block that the value lives through. That takes quadratic time
// in a huge function, where the remaining values simply live throughout.
static void follow_liveness(RegisterAllocator *allocator, LiveInterval *interval) {
    uint32_t mark = interval->value + 1;
    arreach(block, interval->writers) allocator->blocks[*block].writes = mark;
    if (interval->readers && allocator->visits > MOST_VISITS)
        interval->start = 0, interval->end = UINT32_MAX;
    while (interval->end != UINT32_MAX && arrlen(interval->readers)) {
        allocator->visits++;
        int32_t block = arrpop(interval->readers);
        if (allocator->blocks[block].live == mark) continue;
        allocator->blocks[block].live = mark;
        extend_interval(interval, allocator->blocks[block].start);
        arreach(from, allocator->function->blocks[block].predecessors) {
            extend_interval(interval, allocator->blocks[*from].end);
            if (allocator->blocks[*from].writes != mark) arrput(interval->readers, *from);
        }
    }
    arrfree(interval->readers);
    arrfree(interval->writers);
}

static void find_intervals(RegisterAllocator *allocator) {
    FunctionBuilder *function = allocator->function;
    uint32_t position = 1;
    for (uint32_t i = 0; i < arrlenu(function->values); i++)
        allocator->intervals[i] = (LiveInterval){.value = i, .written_in = NONE};
    for (int32_t i = 0; i < arrlen(function->blocks); i++) {
        allocator->blocks[i].start = position++;
        for (uint32_t step = function->blocks[i].first; step < function->blocks[i].last; step++)
            extend_for_step(allocator, &function->steps[step], i, position++);
        allocator->blocks[i].end = position++;
    }
    for (size_t i = 0; i < arrlenu(function->values); i++)
        follow_liveness(allocator, &allocator->intervals[i]);
}

static int by_interval_start(const void *a, const void *b) {
    const LiveInterval *x = *(LiveInterval *const *)a, *y = *(LiveInterval *const *)b;
    return x->start != y->start ? COMPARE(x->start, y->start) : COMPARE(x->value, y->value);
}

static int by_interval_end(const void *a, const void *b) {
    const LiveInterval *x = *(LiveInterval *const *)a, *y = *(LiveInterval *const *)b;
    return x->end != y->end ? COMPARE(x->end, y->end) : COMPARE(x->value, y->value);
}

// Gives slots from the end of the frame on to the values of one kind. Returns how many it took.
static uint32_t assign_slots(RegisterAllocator *allocator, ValueKind kind, uint32_t slot_bytes) {
    FunctionBuilder *function = allocator->function;
    LiveInterval **starting = NULL, **ending = NULL;
    Operand *spare = NULL;
    for (size_t i = 0; i < arrlenu(function->values); i++) {
        if (function->values[i].kind != kind || !allocator->intervals[i].end) continue;
        arrput(starting, &allocator->intervals[i]);
        arrput(ending, &allocator->intervals[i]);
    }
    arrsort(starting, by_interval_start);
    arrsort(ending, by_interval_end);
    uint32_t slots = 0;
    LiveInterval **ended = ending;
    arreach(interval, starting) {
        for (; (*ended)->end < (*interval)->start; ended++) arrput(spare, (*ended)->slot);
        (*interval)->slot = arrlen(spare)
                                ? arrpop(spare)
                                : function->function.register_bytes + slot_bytes * slots++;
    }
    function->function.register_bytes += slot_bytes * slots;
    arrfree(starting);
    arrfree(ending);
    arrfree(spare);
    return slots;
}

static void rename_operand(const RegisterAllocator *allocator, Operand *operand) {
    if (!operand_is_constant(*operand)) *operand = allocator->intervals[*operand / 2].slot;
}

// ptxas needs a few registers beyond the live values, and a thread cannot have more than 255.
static void estimate_registers(SoftKernel *kernel, uint32_t words) {
    uint32_t estimate = words < 12 ? 16 : words > 251 ? 255 : words + 4;
    if (estimate > kernel->estimated_registers) kernel->estimated_registers = estimate;
}

void allocate_registers(FunctionBuilder *function) {
    RegisterAllocator allocator = {
        .function = function,
        .intervals = xcalloc(arrlenu(function->values) + 1, sizeof(LiveInterval)),
        .blocks = xcalloc(arrlenu(function->blocks), sizeof(struct BlockExtent))};
    find_intervals(&allocator);
    uint32_t words = 2 * assign_slots(&allocator, VALUE_WIDE, 8 * WARP_LANES);
    words += assign_slots(&allocator, VALUE_NARROW, 4 * WARP_LANES);
    assign_slots(&allocator, VALUE_PREDICATE, sizeof(Mask));
    // An operand that an op does not have is offset 0, where LANEWISE may read a wide register.
    uint32_t bytes = (function->function.register_bytes + 63) & ~63U;
    // An odd number of cache lines spreads the same register of neighbouring warps over the cache.
    function->function.register_bytes = (bytes > 8 * WARP_LANES ? bytes : 8 * WARP_LANES) | 64;
    estimate_registers(&function->kernel->code->kernel, words);
    arreach(step, function->steps) {
        if (step->guard) rename_operand(&allocator, &step->guard_operand);
        for (unsigned i = 0; i < step->origin.operand_count; i++)
            rename_operand(&allocator, &step->op.operands[i]);
    }
    free(allocator.intervals);
    free(allocator.blocks);
}
