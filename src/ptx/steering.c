// Follows registers back from every address, guard and branch. A register is followed to all that
// write it, in whatever order they run.
#include "ptx/steering.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"

PtxSpan *ptx_parameter_spans(const PtxFunction *kernel) {
    PtxSpan *spans = NULL;
    uint32_t end = 0;
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const PtxVariable *parameter = &kernel->signature[kernel->result_count + i];
        end += -end % (parameter->alignment ?: 1);
        arrput(spans, ((PtxSpan){end, (uint32_t)parameter->bytes}));
        end += (uint32_t)parameter->bytes;
    }
    return spans;
}

// The list has a space before and after each opcode.
static bool opcode_is_among(const PtxInstruction *instruction, const char *list) {
    size_t length = strlen(instruction->opcode);
    for (const char *at = list; (at = strstr(at + 1, instruction->opcode));)
        if (at[-1] == ' ' && at[length] == ' ') return true;
    return false;
}

bool ptx_uses_textures(const PtxBody *body) {
    for (uint32_t i = 0; i < body->instruction_count; i++)
        if (opcode_is_among(&body->instructions[i], " tex tld4 txq suld sust sured suq "))
            return true;
    return false;
}

static void add_named_symbols(const PtxOperand *operands, uint32_t count, const char ***names) {
    for (uint32_t i = 0; i < count; i++) {
        if (operands[i].kind == PTX_SYMBOL && *operands[i].name != '%')
            arrput(*names, operands[i].name);
        add_named_symbols(operands[i].items, operands[i].count, names);
    }
}

const char **ptx_named_symbols(const PtxBody *body) {
    const char **names = NULL;
    for (uint32_t i = 0; i < body->instruction_count; i++)
        add_named_symbols(body->instructions[i].operands, body->instructions[i].operand_count,
                          &names);
    return names;
}

typedef struct {
    const PtxBody *body;
    PtxSpan *parameters;
    uint32_t carry; // the flag of add.cc, as a register after the last
    struct {
        uint32_t *writers; // a vector of instructions
        bool steers;
    } * registers;
    uint32_t *pending; // a vector of registers that steer, whose writers are yet to be seen
    bool by_state;     // memory, a clock or a place on the chip steers
} SteeringSearch;

static void mark_register_as_steering(SteeringSearch *search, uint32_t index) {
    if (!search->registers[index].steers) arrput(search->pending, index);
    search->registers[index].steers = true;
}

static bool is_special_register_of_shape(const char *name) {
    static const char *const starts[] = {"%tid",      "%ntid",         "%ctaid",
                                         "%nctaid",   "%lane",         "%cluster",
                                         "%ncluster", "%dynamic_smem", "%total_smem"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i])) return true;
    return false;
}

static void mark_operand_as_steering(SteeringSearch *search, const PtxOperand *operand) {
    if (operand->kind == PTX_REGISTER) mark_register_as_steering(search, operand->index);
    if (operand->kind == PTX_SYMBOL && *operand->name == '%')
        search->by_state |= !is_special_register_of_shape(operand->name);
    for (uint32_t i = 0; i < operand->count; i++)
        mark_operand_as_steering(search, &operand->items[i]);
}

static void note_writer(SteeringSearch *search, const PtxOperand *result, uint32_t instruction) {
    if (result->kind == PTX_REGISTER) arrput(search->registers[result->index].writers, instruction);
    for (uint32_t i = 0; i < result->count; i++)
        note_writer(search, &result->items[i], instruction);
}

static bool has_address_operand(const PtxInstruction *instruction) {
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_ADDRESS) return true;
    return false;
}

static bool has_result(const PtxInstruction *instruction) {
    if (opcode_is_among(instruction, " bar barrier ")) return ptx_has_modifier(instruction, "red");
    return instruction->operand_count && instruction->operands->kind != PTX_ADDRESS &&
           !opcode_is_among(instruction, " brx nanosleep stackrestore ");
}

// Of an instruction with no result, all operands steer but the values that it stores.
static void survey_instruction(SteeringSearch *search, uint32_t index) {
    const PtxInstruction *instruction = &search->body->instructions[index];
    bool writes = has_result(instruction);
    bool stores = opcode_is_among(instruction, " st red stmatrix wmma ");
    search->by_state |= opcode_is_among(instruction, " call ");
    if (instruction->guard) mark_operand_as_steering(search, instruction->guard);
    if (writes) note_writer(search, instruction->operands, index);
    if (ptx_has_modifier(instruction, "cc"))
        arrput(search->registers[search->carry].writers, index);
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (instruction->operands[i].kind == PTX_ADDRESS || !(writes || stores))
            mark_operand_as_steering(search, &instruction->operands[i]);
}

// False unless the instruction loads from one of the kernel's parameters, at a fixed place.
static bool find_loaded_argument(const SteeringSearch *search, const PtxInstruction *load,
                                 PtxSpan *span) {
    if (!opcode_is_among(load, " ld ") || load->operand_count != 2) return false;
    const PtxOperand *address = &load->operands[1], *base = address->items;
    if (address->count != 1 || base->kind != PTX_VARIABLE ||
        base->index >= arrlenu(search->parameters))
        return false;
    PtxSpan whole = search->parameters[base->index];
    uint64_t offset = address->value + base->value, bytes = 0;
    for (uint32_t i = 0; i < load->modifier_count; i++) {
        PtxType type = ptx_type_named(load->modifiers[i], strlen(load->modifiers[i]));
        if (type != PTX_NO_TYPE)
            bytes = (uint64_t)ptx_type_bytes(type) * (load->operands->count ?: 1);
    }
    *span = (PtxSpan){whole.offset + (uint32_t)offset, (uint32_t)bytes};
    if (!bytes || offset > whole.bytes || bytes > whole.bytes - offset) *span = whole;
    return true;
}

static void follow_writer(SteeringSearch *search, const PtxInstruction *writer, PtxSpan **spans) {
    PtxSpan span;
    if (find_loaded_argument(search, writer, &span)) {
        arrput(*spans, span);
        return;
    }
    search->by_state |= has_address_operand(writer) ||
                        opcode_is_among(writer, " wgmma mma wmma clusterlaunchcontrol ");
    if (opcode_is_among(writer, " addc subc madc "))
        mark_register_as_steering(search, search->carry);
    for (uint32_t i = 1; i < writer->operand_count; i++)
        mark_operand_as_steering(search, &writer->operands[i]);
}

bool ptx_is_steered_by_arguments(const PtxFunction *kernel, const PtxBody *body, PtxSpan **spans) {
    SteeringSearch search = {body, ptx_parameter_spans(kernel), body->register_count,
                             .registers =
                                 xcalloc(body->register_count + 1, sizeof *search.registers)};
    for (uint32_t i = 0; i < body->instruction_count; i++) survey_instruction(&search, i);
    while (arrlen(search.pending) && !search.by_state) {
        const uint32_t *writers = search.registers[arrpop(search.pending)].writers;
        arreach(writer, writers) follow_writer(&search, &body->instructions[*writer], spans);
    }
    for (uint32_t i = 0; i <= body->register_count; i++) arrfree(search.registers[i].writers);
    free(search.registers);
    arrfree(search.pending);
    arrfree(search.parameters);
    return !search.by_state;
}
