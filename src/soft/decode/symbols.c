// Where variables lie: shared memory by kernel, local memory and parameters by function.
#include "base/memory.h"
#include "base/vec.h"
#include "soft/decode/builder.h"

enum { MAX_PARAMETER_BYTES = 64 << 10 };

static uint64_t place_variable(uint64_t *end, const PtxVariable *variable,
                               uint32_t least_alignment) {
    uint64_t alignment =
        variable->alignment > least_alignment ? variable->alignment : least_alignment;
    uint64_t offset = (*end + alignment - 1) / alignment * alignment;
    *end = offset + variable->bytes;
    return offset;
}

static SymbolLocation shared_location(KernelBuilder *kernel, const PtxVariable *variable) {
    bool dynamic = !variable->bytes;
    if (hmgeti(kernel->shared_offsets, variable) < 0) {
        uint32_t offset =
            dynamic ? 0 : (uint32_t)place_variable(&kernel->shared_bytes, variable, 1);
        if (dynamic && variable->alignment > kernel->dynamic_alignment)
            kernel->dynamic_alignment = variable->alignment;
        hmput(kernel->shared_offsets, variable, offset);
        SharedVariable listed = {variable->name, offset, (uint32_t)variable->bytes};
        arrput(kernel->code->shared_variables, listed);
    }
    return (SymbolLocation){PTX_SHARED, hmget(kernel->shared_offsets, variable),
                            .dynamic = dynamic};
}

static bool is_kernel_parameter(const FunctionBuilder *function, uint32_t index) {
    return function->is_kernel && index < function->key.symbol->function->parameter_count;
}

bool locate_symbol(FunctionBuilder *function, const PtxOperand *operand, SymbolLocation *location) {
    SoftProgram *program = function->kernel->program;
    ProgramUnit *unit = function->key.symbol->unit;
    bool inner = operand->kind == PTX_VARIABLE;
    ProgramSymbol *symbol = inner ? NULL : program_symbol(program, unit, operand->name);
    if (!inner && !symbol) return false;
    const PtxVariable *variable =
        inner ? &function->body->variables[operand->index] : symbol->variable;
    PtxSpace space = variable ? variable->space : PTX_GLOBAL;
    if (space == PTX_SHARED) {
        *location = shared_location(function->kernel, variable);
    } else if (inner && is_kernel_parameter(function, operand->index)) {
        *location = (SymbolLocation){.space = PTX_PARAM,
                                     .address = function->variable_offsets[operand->index]};
    } else if (inner && (space == PTX_LOCAL || space == PTX_PARAM)) {
        *location = (SymbolLocation){PTX_LOCAL, function->variable_offsets[operand->index],
                                     .framed = !function->is_kernel, .hidden = space == PTX_PARAM};
    } else {
        if (inner) symbol = program_inner_variable(program, unit, variable);
        *location = (SymbolLocation){.space = space, .address = program_address(program, symbol)};
        return location->address != 0;
    }
    return true;
}

static bool lay_out_parameters(FunctionBuilder *function, Error *error) {
    Code *code = function->kernel->code;
    uint32_t count = function->key.symbol->function->parameter_count;
    SoftParameter *parameters = arena_alloc(&code->arena, count * sizeof *parameters);
    uint64_t end = 0;
    for (uint32_t i = 0; i < count; i++) {
        const PtxVariable *variable = &function->body->variables[i];
        function->variable_offsets[i] = (uint32_t)place_variable(&end, variable, 1);
        parameters[i] = (SoftParameter){function->variable_offsets[i], (uint32_t)variable->bytes};
    }
    code->kernel.parameters = parameters;
    code->kernel.parameter_count = count;
    code->kernel.parameter_bytes = (uint32_t)end;
    return end <= MAX_PARAMETER_BYTES ||
           error_set(error, "its parameters take more than %d bytes", MAX_PARAMETER_BYTES);
}

// Adds the function's variables of one space to its frame.
static void lay_out_frame(FunctionBuilder *function, PtxSpace space, uint64_t *end) {
    for (uint32_t i = 0; i < function->body->variable_count; i++) {
        const PtxVariable *variable = &function->body->variables[i];
        if (variable->space != space || is_kernel_parameter(function, i)) continue;
        function->variable_offsets[i] = (uint32_t)place_variable(end, variable, 4);
        if (variable->alignment > function->function.local_alignment)
            function->function.local_alignment = variable->alignment;
    }
}

static CallSignature signature_of(FunctionBuilder *function) {
    const PtxFunction *source = function->key.symbol->function;
    uint32_t count = source->result_count + source->parameter_count;
    CallSlot *slots = arena_alloc(&function->kernel->code->arena, count * sizeof *slots);
    for (uint32_t i = 0; i < count; i++)
        slots[i] = (CallSlot){function->variable_offsets[i], (uint32_t)source->signature[i].bytes};
    return (CallSignature){slots, source->result_count, source->parameter_count};
}

bool lay_out_variables(FunctionBuilder *function, Error *error) {
    const PtxBody *body = function->body;
    function->variable_offsets = xcalloc(body->variable_count + 1, sizeof(uint32_t));
    if (function->is_kernel && !lay_out_parameters(function, error)) return false;
    // Calls' parameters come first, so that running off a local array leaves the frame.
    uint64_t end = 0;
    function->function.local_alignment = 16;
    lay_out_frame(function, PTX_PARAM, &end);
    uint64_t parameters_end = end;
    lay_out_frame(function, PTX_LOCAL, &end);
    if (end > MAX_LOCAL_BYTES)
        return error_set(error, "a thread needs more than %d bytes of local memory",
                         MAX_LOCAL_BYTES);
    function->function.local_bytes = (uint32_t)end;
    function->function.signature = signature_of(function);
    if (function->is_kernel)
        function->kernel->code->kernel.local_bytes = (uint32_t)(end - parameters_end);
    for (uint32_t i = 0; i < body->variable_count; i++)
        if (body->variables[i].space == PTX_SHARED)
            shared_location(function->kernel, &body->variables[i]);
    return true;
}
