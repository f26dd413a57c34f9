// Offering an instruction to the families, and the steps that come of it.
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/vec.h"
#include "soft/code/isa.h"
#include "soft/decode/builder.h"

bool decode_emit(Decoder *decoder, Handler *handler, uint64_t detail) {
    decoder->step.op.run = handler;
    decoder->step.op.detail = detail;
    return true;
}

uint64_t decode_keep(Decoder *decoder, const void *data, size_t size) {
    return (uintptr_t)arena_copy(&decoder->function->kernel->code->arena, data, size);
}

void decode_count(Decoder *decoder, Count count, unsigned amount) {
    unsigned slot = 0;
    while (slot + 1 < STEP_MAX_COUNTS && decoder->step.counts[slot].amount) slot++;
    decoder->step.counts[slot].count = (uint8_t)count;
    decoder->step.counts[slot].amount = (uint16_t)amount;
}

void decode_polls(Decoder *decoder) { decoder->step.polls = true; }

void decode_effects(Decoder *decoder, unsigned effects) { decoder->step.effects |= effects; }

void decode_may_exit(Decoder *decoder) { decoder->step.end = END_MAY_EXIT; }

static void run_refused(Warp *warp, const Op *op, Mask mask) {
    warp_fault(warp, op, (unsigned)__builtin_ctz(mask), SOFT_UNSUPPORTED, "%s",
               (const char *)op->data);
}

bool decode_refuse(Decoder *decoder, const char *format, ...) {
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    decoder->taken = UINT32_MAX;
    return decode_emit(decoder, run_refused, decode_keep(decoder, text, strlen(text) + 1));
}

// ---- Helper steps ----

void split_spelling(PtxInstruction *instruction, char *spelling, const char **modifiers) {
    instruction->opcode = strsep(&spelling, ".");
    instruction->modifiers = modifiers;
    instruction->modifier_count = 0;
    while (spelling) modifiers[instruction->modifier_count++] = strsep(&spelling, ".");
}

static bool decode_helper(FunctionBuilder *function, HelperStep helper, const PtxOperand *guard) {
    char spelling[32];
    const char *modifiers[4];
    snprintf(spelling, sizeof spelling, "%s", helper.spelling);
    PtxOperand operands[] = {helper.to, helper.from};
    PtxInstruction instruction = {.operands = operands, .operand_count = 2, .guard = guard};
    split_spelling(&instruction, spelling, modifiers);
    return try_families(function, &instruction, instruction.opcode, helper.spelling);
}

void decode_before(Decoder *decoder, HelperStep helper) {
    if (!decode_helper(decoder->function, helper, NULL)) decode_fail(decoder);
}

void decode_after(Decoder *decoder, HelperStep helper) {
    if (decoder->after_count < DECODER_MAX_AFTER)
        decoder->after[decoder->after_count++] = helper;
    else
        decode_fail(decoder);
}

// ---- Instructions ----

static Decoder decoder_for(FunctionBuilder *function, const PtxInstruction *instruction) {
    return (Decoder){
        .function = function,
        .instruction = instruction,
        .step = {.instruction = instruction,
                 .guard = instruction->guard,
                 .guard_operand = instruction->guard ? 2 * instruction->guard->index : 0,
                 .origin = {.instruction = function->instruction, .place = function->place}}};
}

static bool try_opcode(Decoder *decoder, const Opcode *opcode) {
    FunctionBuilder *function = decoder->function;
    uint32_t all = (1U << decoder->instruction->modifier_count) - 1;
    if (!opcode->decode(decoder, opcode->variant) || decoder->failed ||
        (decoder->taken & all) != all)
        return false;
    decoder->step.opcode = opcode->name;
    arrput(function->steps, decoder->step);
    for (unsigned i = 0; i < decoder->after_count; i++)
        if (!decode_helper(function, decoder->after[i], decoder->step.guard)) return false;
    return true;
}

static void add_candidates(struct Candidates *found, const Isa *isa, const char *name,
                           bool fallback) {
    for (const Family *const *family = isa->families; *family; family++) {
        if ((*family)->fallback != fallback) continue;
        for (size_t i = 0; i < (*family)->count; i++)
            if (strcmp((*family)->opcodes[i].name, name) == 0)
                arrput(found->opcodes, &(*family)->opcodes[i]);
    }
}

static const Opcode **candidates_for(KernelBuilder *kernel, const char *name) {
    if (!kernel->opcodes) sh_new_arena(kernel->opcodes);
    ptrdiff_t known = shgeti(kernel->opcodes, name);
    if (known >= 0) return kernel->opcodes[known].value.opcodes;
    struct Candidates found = {0};
    add_candidates(&found, kernel->code->isa, name, false);
    add_candidates(&found, kernel->code->isa, name, true);
    shput(kernel->opcodes, name, found);
    return found.opcodes;
}

bool try_families(FunctionBuilder *function, const PtxInstruction *instruction, const char *name,
                  const char *helper) {
    Code *code = function->kernel->code;
    size_t steps = arrlenu(function->steps), sites = arrlenu(code->sites);
    const Opcode **candidates = candidates_for(function->kernel, name);
    arreach(opcode, candidates) {
        Decoder decoder = decoder_for(function, instruction);
        decoder.by_parameters = text_starts_with(name, "call:");
        decoder.step.helper = helper;
        if (helper) decoder.step.instruction = NULL;
        if (try_opcode(&decoder, *opcode)) return true;
        arrsetlen(function->steps, steps);
        arrsetlen(code->sites, sites);
    }
    return false;
}

// A call to a function that the device itself provides, such as vprintf.
static bool try_built_in(FunctionBuilder *function, const PtxInstruction *call) {
    PtxOperand operands[OP_MAX_OPERANDS];
    PtxInstruction flat = {.opcode = call->opcode, .operands = operands, .guard = call->guard};
    const char *callee = NULL;
    for (const PtxOperand *operand = call->operands; operand < call->operands + call->operand_count;
         operand++) {
        if (operand->kind == PTX_SYMBOL && !callee) {
            callee = operand->name;
        } else if (operand->kind != PTX_LIST ||
                   flat.operand_count + operand->count > OP_MAX_OPERANDS) {
            return false;
        }
        for (uint32_t i = 0; i < operand->count; i++)
            operands[flat.operand_count++] = operand->items[i];
    }
    if (!callee || program_symbol(function->kernel->program, function->key.symbol->unit, callee))
        return false;
    char name[64];
    snprintf(name, sizeof name, "call:%s", callee);
    size_t first = arrlenu(function->steps);
    if (!try_families(function, &flat, name, NULL)) return false;
    for (DecodedStep *step = function->steps + first;
         step < function->steps + arrlen(function->steps); step++)
        if (step->instruction) step->instruction = call;
    return true;
}

static const char *instruction_kind_of(const char *spelling) {
    static const char *const tensor[] = {"mma",      "wmma",      "wgmma",  "ldmatrix",
                                         "stmatrix", "movmatrix", "tcgen05"};
    for (size_t i = 0; i < sizeof tensor / sizeof *tensor; i++)
        if (text_starts_with(spelling, tensor[i])) return "tensor-core instruction";
    return strstr(spelling, ".bulk") || strstr(spelling, "tensormap") ? "TMA instruction"
                                                                      : "instruction";
}

// A name that is neither a special register that the device has nor a symbol of the program.
static const char *unknown_name(FunctionBuilder *function, const PtxOperand *operands,
                                uint32_t count) {
    for (const PtxOperand *operand = operands; operand < operands + count; operand++) {
        SymbolLocation location;
        const char *inner = unknown_name(function, operand->items, operand->count);
        if (inner) return inner;
        if (operand->kind == PTX_SYMBOL && !locate_symbol(function, operand, &location))
            return operand->name;
    }
    return NULL;
}

static void refuse_instruction(FunctionBuilder *function, const PtxInstruction *instruction) {
    char spelling[160];
    size_t length = (size_t)snprintf(spelling, sizeof spelling, "%s", instruction->opcode);
    for (uint32_t i = 0; i < instruction->modifier_count && length < sizeof spelling; i++)
        length += (size_t)snprintf(spelling + length, sizeof spelling - length, ".%s",
                                   instruction->modifiers[i]);
    const char *name = unknown_name(function, instruction->operands, instruction->operand_count);
    Decoder decoder = decoder_for(function, instruction);
    decode_refuse(&decoder, "it has the unsupported %s %s%s%.100s (PTX line %u)",
                  instruction_kind_of(spelling), spelling, name ? " with " : "", name ? name : "",
                  instruction->text_line);
    decoder.step.opcode = "";
    arrput(function->steps, decoder.step);
}

void decode_instruction(FunctionBuilder *function, const PtxInstruction *instruction) {
    function->instruction = instruction;
    if (strcmp(instruction->opcode, "call") == 0 && try_built_in(function, instruction)) return;
    if (!try_families(function, instruction, instruction->opcode, NULL))
        refuse_instruction(function, instruction);
}
