// Instructions that end a run: branches, calls, returns and barriers. Also fences and traps.
#include "base/text.h"
#include "base/vec.h"
#include "soft/decode/builder.h"
#include "soft/run/state.h"

static bool end_run(Decoder *decoder, RunEnd end, uint64_t detail) {
    decoder->step.end = (uint8_t)end;
    return decode_emit(decoder, NULL, detail);
}

static bool decode_branch(Decoder *decoder, int variant) {
    (void)variant;
    DecodedStep *step = &decoder->step;
    const PtxOperand *guard = step->guard;
    decode_take(decoder, "uni");
    step->target = decode_operand(decoder, 0);
    if (step->target->kind != PTX_LABEL) return false;
    if (!guard) return end_run(decoder, END_NEXT, 0);
    decode_append(decoder, step->guard_operand, VALUE_PREDICATE, false);
    step->guard = NULL;
    return end_run(decoder, END_BRANCH, guard->negated);
}

static bool decode_table_branch(Decoder *decoder, int variant) {
    (void)variant;
    decode_take(decoder, "idx");
    decode_take(decoder, "uni");
    decode_source(decoder, decode_operand(decoder, 0), PTX_U32);
    const PtxOperand *labels = decoder->step.target = decode_operand(decoder, 1);
    for (uint32_t i = 0; i < labels->count; i++)
        if (labels->items[i].kind != PTX_LABEL) return false;
    return labels->kind == PTX_LIST && end_run(decoder, END_TABLE, 0);
}

static bool decode_return(Decoder *decoder, int end) {
    decode_take(decoder, "uni");
    return end_run(decoder, decoder->function->is_kernel ? END_EXIT : (RunEnd)end, 0);
}

// ---- Calls ----

// Takes the next operand if it is a list.
static const PtxOperand *take_list_operand(Decoder *decoder, unsigned *index) {
    static const PtxOperand empty = {.kind = PTX_LIST};
    if (*index >= decode_operand_count(decoder) ||
        decode_operand(decoder, *index)->kind != PTX_LIST)
        return &empty;
    return decode_operand(decoder, (*index)++);
}

static CallSignature call_signature_of(Decoder *decoder, const PtxOperand *results,
                                       const PtxOperand *arguments) {
    FunctionBuilder *function = decoder->function;
    uint32_t count = results->count + arguments->count;
    CallSlot *slots = arena_alloc(&function->kernel->code->arena, count * sizeof *slots);
    for (uint32_t i = 0; i < count; i++) {
        const PtxOperand *item =
            i < results->count ? &results->items[i] : &arguments->items[i - results->count];
        SymbolLocation location;
        if (item->kind == PTX_VARIABLE && locate_symbol(function, item, &location) &&
            location.hidden)
            slots[i] = (CallSlot){(uint32_t)location.address,
                                  (uint32_t)function->body->variables[item->index].bytes};
        else
            decode_fail(decoder);
    }
    return (CallSignature){slots, results->count, arguments->count};
}

static bool refuse_call(Decoder *decoder, const char *name) {
    // The device runtime's functions are built in: see call_runtime.c.
    if (program_runtime_function(name)) return false;
    return decode_refuse(decoder, "call to %.300s, which has no PTX in the program", name);
}

static bool decode_call(Decoder *decoder, int variant) {
    (void)variant;
    FunctionBuilder *function = decoder->function;
    unsigned index = 0;
    decode_take(decoder, "uni");
    const PtxOperand *results = take_list_operand(decoder, &index),
                     *callee = decode_operand(decoder, index++);
    Callsite callsite = {CALLEE_INDIRECT,
                         call_signature_of(decoder, results, take_list_operand(decoder, &index))};
    if (decoder->failed) return false;
    if (callee->kind == PTX_SYMBOL) {
        ProgramSymbol *symbol =
            program_symbol(function->kernel->program, function->key.symbol->unit, callee->name);
        if (!symbol || !symbol->function || symbol->function->kernel)
            return refuse_call(decoder, callee->name);
        callsite.callee = kernel_function(function->kernel, (FunctionKey){symbol, function->place});
    } else {
        decode_source(decoder, callee, PTX_U64);
        function->kernel->has_indirect_call = true;
    }
    return end_run(decoder, END_CALL, decode_keep(decoder, &callsite, sizeof callsite));
}

// ---- Barriers and fences ----

static bool decode_barrier(Decoder *decoder, int variant) {
    (void)variant;
    if (decode_take(decoder, "warp")) {
        decode_members(decoder, decode_operand(decoder, 0));
        return decode_take(decoder, "sync") && decode_emit(decoder, NULL, 0);
    }
    decode_take(decoder, "cta");
    decode_take(decoder, "aligned");
    bool reduces = decode_take(decoder, "red");
    int choice = decode_choice(decoder, reduces ? "popc and or" : "sync arrive");
    if (choice < 0) return false;
    decode_source(decoder, decode_operand(decoder, reduces), PTX_U32);
    if (decode_operand_count(decoder) > (reduces ? 3 : 1))
        decode_source(decoder, decode_operand(decoder, 1 + reduces), PTX_U32);
    else
        decode_constant(decoder, 0, PTX_U32);
    const PtxOperand *number = decode_operand(decoder, reduces);
    if (!reduces && !choice && decode_operand_count(decoder) == 1 && number->kind == PTX_INTEGER &&
        !number->value)
        return end_run(decoder, END_BARRIER, BARRIER_BLOCK);
    if (!reduces) return end_run(decoder, END_BARRIER, BARRIER_SYNC + (unsigned)choice);
    decode_type(decoder);
    decode_result(decoder, decode_operand(decoder, 0), choice ? PTX_PRED : PTX_U32);
    decode_source(decoder, decode_operand(decoder, decode_operand_count(decoder) - 1), PTX_PRED);
    return end_run(decoder, END_BARRIER, BARRIER_COUNT_TRUE + (unsigned)choice);
}

static void run_fence(Warp *warp, const Op *op, Mask mask) {
    const Observer *observer = warp->block->launch->observer;
    if (!op->detail) atomic_thread_fence(memory_order_seq_cst); // a block is all on one core
    if (observer) observer->fence(observer->context, warp, op, mask);
}

static bool decode_fence(Decoder *decoder, int variant) {
    (void)variant;
    bool within_block = decode_take(decoder, "cta");
    decoder->taken = UINT32_MAX; // the strongest fence stands for any
    return decode_emit(decoder, run_fence, within_block);
}

static void run_trap(Warp *warp, const Op *op, Mask mask) {
    warp_fault(warp, op, first_lane(mask), SOFT_TRAP, "the kernel ran a trap instruction");
}

static bool decode_trap(Decoder *decoder, int variant) {
    (void)variant;
    return decode_emit(decoder, run_trap, 0);
}

static bool decode_hint(Decoder *decoder, int variant) {
    (void)variant;
    decoder->taken = UINT32_MAX;
    return decode_emit(decoder, NULL, 0);
}

static const Opcode opcodes[] = {
    {"bra", decode_branch, 0},          {"brx", decode_table_branch, 0},
    {"ret", decode_return, END_RETURN}, {"exit", decode_return, END_EXIT},
    {"call", decode_call, 0},           {"bar", decode_barrier, 0},
    {"barrier", decode_barrier, 0},     {"membar", decode_fence, 0},
    {"fence", decode_fence, 0},         {"trap", decode_trap, 0},
    {"brkpt", decode_trap, 0},          {"prefetch", decode_hint, 0},
    {"prefetchu", decode_hint, 0},      {"pmevent", decode_hint, 0},
    {"applypriority", decode_hint, 0},  {"discard", decode_hint, 0},
    {"griddepcontrol", decode_hint, 0},
};
const Family family_control = FAMILY_OF(opcodes);
