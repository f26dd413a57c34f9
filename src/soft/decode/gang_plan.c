// The kernel's own ops again, in the form that a gang runs.
#include "base/memory.h"
#include "base/vec.h"
#include "soft/code/isa.h"
#include "soft/decode/builder.h"

// Past these a gang would not fit in the cache, or the plan would take too long to make.
enum { MOST_VALUES = 4096, MOST_RUNS = 1 << 14 };

// The linker defines them.
extern __attribute__((visibility("hidden"))) const HandlerNote __start_handler_notes[],
    __stop_handler_notes[];

typedef struct {
    FunctionBuilder *function;
    Code *code;
    struct {
        uint64_t key; // an operand and its kind
        uint16_t value;
    } * numbers;
    struct {
        Handler *key;
        HandlerNote value;
    } * notes;
} GangPlanner;

static HandlerNote note_on_handler(GangPlanner *planner, Handler *handler) {
    ptrdiff_t known = hmgeti(planner->notes, handler);
    if (known >= 0) return planner->notes[known].value;
    HandlerNote all = {handler, NULL, ALGEBRA_NONE};
    for (const HandlerNote *note = __start_handler_notes; note < __stop_handler_notes; note++) {
        if (note->handler == handler && note->sweep) all.sweep = note->sweep;
        if (note->handler == handler && note->algebra) all.algebra = note->algebra;
    }
    hmput(planner->notes, handler, all);
    return all;
}

static uint16_t gang_value_of(GangPlanner *planner, Operand operand, ValueKind kind) {
    GangSlot **slots = &planner->code->gang.slots;
    uint64_t key = pair_key(operand, kind);
    if (hmgeti(planner->numbers, key) < 0) {
        hmput(planner->numbers, key, (uint16_t)arrlen(*slots));
        arrput(*slots, ((GangSlot){operand, (uint8_t)kind}));
    }
    return hmget(planner->numbers, key);
}

static void number_step_values(GangPlanner *planner, const DecodedStep *step, bool constants,
                               bool predicates) {
    if (step->guard && predicates && operand_is_constant(step->guard_operand) == constants)
        gang_value_of(planner, step->guard_operand, VALUE_PREDICATE);
    for (unsigned i = 0; i < step->origin.operand_count; i++) {
        Operand operand = step->op.operands[i];
        if (operand_is_constant(operand) == constants &&
            (step->origin.kinds[i] == VALUE_PREDICATE) == predicates)
            gang_value_of(planner, operand, step->origin.kinds[i]);
    }
}

static void number_gang_values(GangPlanner *planner, bool constants, bool predicates) {
    arreach(block, planner->function->blocks) {
        for (uint32_t i = block->first; i < block->last; i++)
            number_step_values(planner, &planner->function->steps[i], constants, predicates);
    }
}

// But for shuffles, sweeps and algebra take one result and up to three sources.
static HandlerNote usable_note(GangPlanner *planner, const DecodedStep *step) {
    HandlerNote note = note_on_handler(planner, step->op.run);
    bool fits = step->origin.written == 1 && step->origin.operand_count <= 4;
    if (note.sweep && !note.algebra && step->origin.kinds[0] == VALUE_PREDICATE)
        note.algebra = ALGEBRA_COMPARE;
    return fits || note.algebra == ALGEBRA_SHUFFLE ? note : (HandlerNote){0};
}

static void fill_gang_op(GangPlanner *planner, const DecodedStep *step, GangOp *op) {
    HandlerNote note = usable_note(planner, step);
    const SiteInfo *site = step->site_count ? &planner->code->sites[step->op.site] : NULL;
    *op = (GangOp){.op = step->emitted,
                   .handler = step->op.run,
                   .offset = site ? site->offset : 0,
                   .loads_word =
                       site && site->kind == ACCESS_LOAD && site->elements == 1 && site->bytes == 4,
                   .sweep = note.sweep,
                   .algebra = (uint8_t)note.algebra,
                   .number = planner->code->gang.op_count++,
                   .sources = (uint8_t)(step->origin.operand_count - 1)};
    for (unsigned i = 0; i < step->origin.operand_count; i++)
        op->values[i] = gang_value_of(planner, step->op.operands[i], step->origin.kinds[i]);
    if (step->origin.written)
        op->result = register_set_of(op->values[__builtin_ctz(step->origin.written)]);
    if (op->sweep && !op->sources) { // of a special register
        op->values[1] = note.algebra == ALGEBRA_THREAD_INDEX  ? GANG_THREAD_INDEX + step->op.detail
                        : note.algebra == ALGEBRA_BLOCK_INDEX ? GANG_BLOCK_INDEX + step->op.detail
                                                              : GANG_THREAD_NUMBER;
        if (note.algebra) op->algebra = ALGEBRA_MOVE;
    }
    for (unsigned i = 1; i < step->origin.operand_count; i++)
        op->in_place |= op->values[i] == op->values[0];
    const Isa *isa = planner->code->isa;
    op->run = isa->gang_handler(op, site);
    if (!step->guard) return;
    op->guard = gang_value_of(planner, step->guard_operand, VALUE_PREDICATE);
    op->guard_invert = step->guard->negated ? ALL_LANES : 0;
    op->guard_tally = planner->code->origins[op->op->origin].tally;
    op->guarded = op->run;
    op->run = isa->gang_guard;
}

// Each measured shape serves one address register, until that is written or the shape has been
// unused for longest.
static void share_measured_shapes(const Code *code, const DecodedStep *first,
                                  const DecodedStep *end) {
    struct {
        const DecodedStep *user; // the last
        uint16_t address;
        uint8_t bytes; // 0 once no other op can share it
    } shapes[GANG_MEASURED_SHAPES] = {0};
    for (const DecodedStep *step = first; step < end; step++) {
        GangOp *op = step->ganged;
        if (op && step->site_count) {
            const SiteInfo *site = &code->sites[step->op.site];
            uint8_t bytes = step->guard || !site->elements || site->space == PTX_LOCAL ||
                                    site->space == PTX_PARAM || site->space == PTX_CONST
                                ? 0
                                : site->bytes;
            for (uint8_t i = 0; i < GANG_MEASURED_SHAPES && !op->same_lanes; i++) {
                op->same_lanes =
                    bytes && shapes[i].bytes == bytes && shapes[i].address == op->values[0];
                bool is_staler = shapes[op->measured].bytes &&
                                 (!shapes[i].bytes || shapes[i].user < shapes[op->measured].user);
                if (op->same_lanes || is_staler) op->measured = i;
            }
            shapes[op->measured].user = step;
            shapes[op->measured].address = op->values[0];
            shapes[op->measured].bytes = bytes;
        }
        EACH_LANE(index, op ? step->origin.written : 0) {
            for (unsigned i = 0; i < GANG_MEASURED_SHAPES; i++)
                if (shapes[i].address == op->values[index]) shapes[i].bytes = 0;
        }
    }
}

static bool gang_can_end_run(const Run *run) {
    if (run->end == END_BARRIER) return run->last->detail == BARRIER_BLOCK;
    return run->end == END_NEXT || run->end == END_BRANCH || run->end == END_EXIT ||
           run->end == END_COLLECTIVE;
}

// Volatile shared memory is mostly a warp's own, and screening finds where it is not.
static bool step_goes_in_turn(const Code *code, const DecodedStep *step) {
    bool is_load = step->site_count && code->sites[step->op.site].elements;
    return step->effects & EFFECT_IN_TURN || (step->polls && !is_load);
}

static void plan_gang_run(GangPlanner *planner, const BasicBlock *block, Run *run) {
    DecodedStep *first = planner->function->steps + block->first,
                *end = planner->function->steps + block->last;
    run->gang.in_turn = !gang_can_end_run(run);
    for (const DecodedStep *step = first; step < end; step++)
        run->gang.in_turn |= step_goes_in_turn(planner->code, step);
    planner->code->gang.has_turns |= run->gang.in_turn;
    if (run->gang.in_turn) return;
    GangOp *op = arena_alloc(&planner->code->arena, (size_t)(end - first) * sizeof *op);
    run->gang.first = op;
    for (DecodedStep *step = first; step < end; step++) {
        if (step->end == END_BRANCH)
            run->gang.predicate = gang_value_of(planner, step->op.operands[0], VALUE_PREDICATE);
        else if (step->end == END_COLLECTIVE)
            fill_gang_op(planner, step, op);
        else if (step->op.run)
            fill_gang_op(planner, step, step->ganged = op++);
    }
    run->gang.end = op;
    share_measured_shapes(planner->code, first, end);
}

void plan_gangs(FunctionBuilder *function) {
    GangPlanner planner = {.function = function, .code = function->kernel->code};
    GangCode *gang = &planner.code->gang;
    if (arrlen(function->blocks) > MOST_RUNS) return;
    for (unsigned i = 0; i < GANG_FIRST_REGISTER; i++)
        arrput(gang->slots, ((GangSlot){.kind = i == GANG_ZERO ? VALUE_WIDE : VALUE_NARROW}));
    number_gang_values(&planner, false, false);
    gang->first_predicate = (uint32_t)arrlen(gang->slots);
    number_gang_values(&planner, false, true);
    gang->first_constant = (uint32_t)arrlen(gang->slots);
    number_gang_values(&planner, true, false);
    number_gang_values(&planner, true, true);
    if (arrlen(gang->slots) > MOST_VALUES) {
        arrfree(gang->slots);
    } else {
        Run *runs = (Run *)function->function.entry;
        for (ptrdiff_t i = 0; i < arrlen(function->blocks); i++)
            plan_gang_run(&planner, &function->blocks[i], &runs[i]);
        find_gang_liveness(function, runs);
        for (ptrdiff_t i = 0; i < arrlen(function->blocks); i++)
            fuse_gang_products(planner.code, &runs[i]);
    }
    hmfree(planner.numbers);
    hmfree(planner.notes);
}
