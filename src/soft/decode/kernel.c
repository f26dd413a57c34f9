// Decoding a kernel and every function that it can reach.
#include "soft/decode/kernel.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/decode/builder.h"

// MAX_STEPS bounds the copies of library functions, as well as the kernel itself.
enum { MAX_STEPS = 1 << 22, MAX_SHARED_BYTES = 1 << 20 };

uint32_t kernel_place(KernelBuilder *kernel, PtxPlace place) {
    size_t file = 0; // modules have their own copies of a name
    while (file < arrlenu(kernel->files) && kernel->files[file] != place.file &&
           !(kernel->files[file] && place.file && strcmp(kernel->files[file], place.file) == 0))
        file++;
    if (file == arrlenu(kernel->files)) arrput(kernel->files, place.file);
    uint64_t key = (uint64_t)file << 32 | place.line;
    if (hmgeti(kernel->place_indexes, key) < 0) {
        hmput(kernel->place_indexes, key, (int32_t)arrlen(kernel->code->places));
        arrput(kernel->code->places, ((SoftPlace){kernel->files[file], place.line}));
    }
    return (uint32_t)hmget(kernel->place_indexes, key);
}

static bool has_user_lines(const PtxBody *body) {
    for (uint32_t i = 0; i < body->instruction_count; i++)
        if (body->instructions[i].place.file && !body->instructions[i].place.library) return true;
    return false;
}

// A library function that was not inlined (none are, with -G) gets a copy for each line of the
// user's that leads to it, so that its work counts on that line.
int32_t kernel_function(KernelBuilder *kernel, FunctionKey key) {
    Error ignored; // it comes up again when the function is decoded
    const PtxBody *body = ptx_body(key.symbol->unit->module, key.symbol->function, &ignored);
    if (!body || has_user_lines(body) || kernel->total_steps > MAX_STEPS / 8)
        key.caller_place = (uint32_t)NONE;
    uint64_t packed = (uint64_t)key.symbol->number << 32 | key.caller_place;
    if (hmgeti(kernel->function_indexes, packed) < 0) {
        hmput(kernel->function_indexes, packed, (int32_t)arrlen(kernel->wanted));
        arrput(kernel->wanted, key);
    }
    return hmget(kernel->function_indexes, packed);
}

static bool decode_body(FunctionBuilder *function, Error *error) {
    const PtxBody *body = function->body;
    for (uint32_t i = 0; i < body->register_count; i++)
        value_new(function, value_kind(body->registers[i]));
    for (uint32_t i = 0; i <= body->instruction_count; i++) {
        const PtxInstruction *instruction = &body->instructions[i];
        if (function->key.caller_place != (uint32_t)NONE)
            function->place = function->key.caller_place;
        else if (!i || instruction->place.file)
            function->place = kernel_place(function->kernel, instruction->place);
        arrput(function->first_steps, (uint32_t)arrlenu(function->steps));
        decode_instruction(function, instruction);
        if (function->kernel->total_steps + arrlenu(function->steps) > MAX_STEPS)
            return error_set(error, "it has more than %d instructions", MAX_STEPS);
    }
    function->kernel->total_steps += arrlenu(function->steps);
    return true;
}

static void free_function_builder(FunctionBuilder *function) {
    arreach(block, function->blocks) {
        arrfree(block->table);
        arrfree(block->predecessors);
    }
    arrfree(function->blocks);
    arrfree(function->steps);
    arrfree(function->values);
    arrfree(function->first_steps);
    free(function->variable_offsets);
}

static bool run_decoder_passes(FunctionBuilder *function, Error *error) {
    trace_provenance(function);
    find_angle_reduction(function);
    find_blocks(function);
    order_blocks(function);
    propagate_copies(function);
    find_spared_lanes(function);
    if (!function->key.symbol->unit->module->debug) {
        find_value_facts(function);
        imitate_merging(function);
        imitate_fusing(function);
        imitate_predication(function);
    }
    group_accesses(function);
    allocate_registers(function);
    // ptxas would spill them to local memory.
    if (function->function.register_bytes > MAX_LOCAL_BYTES * WARP_LANES)
        return error_set(error, "a thread needs more than %d bytes of registers", MAX_LOCAL_BYTES);
    emit_runs(function);
    if (function->is_kernel) plan_gangs(function);
    return true;
}

static bool build_function(KernelBuilder *kernel, FunctionKey key, Error *error) {
    FunctionBuilder function = {
        .kernel = kernel,
        .key = key,
        .body = ptx_body(key.symbol->unit->module, key.symbol->function, error),
        .is_kernel = !kernel->code->functions,
        .function.name = key.symbol->function->name,
    };
    bool built = function.body && lay_out_variables(&function, error) &&
                 decode_body(&function, error) && run_decoder_passes(&function, error);
    if (built) arrput(kernel->code->functions, function.function);
    free_function_builder(&function);
    return built || error_prefix(error, "cannot load %.300s", function.function.name);
}

static void want_indirect_functions(KernelBuilder *kernel) {
    ProgramSymbol **symbols = program_indirect_functions(kernel->program);
    arreach(symbol, kernel->program->symbols) arrput(kernel->code->indirect, NONE);
    arreach(symbol, symbols) {
        kernel->code->indirect[(*symbol)->number] =
            kernel_function(kernel, (FunctionKey){*symbol, (uint32_t)NONE});
    }
    arrfree(symbols);
}

static int by_shared_offset(const void *a, const void *b) {
    return COMPARE(((const SharedVariable *)a)->offset, ((const SharedVariable *)b)->offset);
}

// Dynamic shared memory follows all that the functions declared.
static bool place_dynamic_shared(KernelBuilder *kernel, Error *error) {
    Code *code = kernel->code;
    if (kernel->shared_bytes > MAX_SHARED_BYTES)
        return error_set(error, "%.300s declares more than %d bytes of shared memory",
                         code->kernel.name, MAX_SHARED_BYTES);
    uint32_t alignment = kernel->dynamic_alignment;
    code->kernel.static_shared_bytes = (uint32_t)kernel->shared_bytes;
    code->dynamic_shared_offset = (code->kernel.static_shared_bytes + alignment - 1) & -alignment;
    for (unsigned wide = 0; wide < 2; wide++)
        if (kernel->dynamic_shared[wide])
            constant_fill(code->constants, kernel->dynamic_shared[wide],
                          code->dynamic_shared_offset, wide);
    arreach(variable, code->shared_variables) {
        if (!variable->bytes) variable->offset = code->dynamic_shared_offset;
    }
    arrsort(code->shared_variables, by_shared_offset);
    return true;
}

static bool build_functions(KernelBuilder *kernel, Error *error) {
    for (size_t i = 0; i < arrlenu(kernel->wanted); i++) {
        if (!build_function(kernel, kernel->wanted[i], error)) return false;
        if (kernel->has_indirect_call && !kernel->code->indirect) want_indirect_functions(kernel);
    }
    return place_dynamic_shared(kernel, error);
}

static void free_kernel_builder(KernelBuilder *kernel) {
    for (ptrdiff_t i = 0; i < shlen(kernel->opcodes); i++)
        arrfree(kernel->opcodes[i].value.opcodes);
    shfree(kernel->opcodes);
    arrfree(kernel->wanted);
    arrfree(kernel->files);
    hmfree(kernel->function_indexes);
    hmfree(kernel->place_indexes);
    hmfree(kernel->constants[0]);
    hmfree(kernel->constants[1]);
    hmfree(kernel->launch_constants);
    hmfree(kernel->shared_offsets);
}

const SoftKernel *decode_kernel(SoftProgram *program, ProgramSymbol *symbol, Error *error) {
    const PtxFunction *source = symbol->function;
    Code *code = xcalloc(1, sizeof *code);
    code->isa = program->isa;
    code->is_debug = symbol->unit->module->debug;
    code->kernel = (SoftKernel){.name = source->name,
                                .max_threads = source->max_threads,
                                .ptx_target = symbol->unit->module->target,
                                .code = code};
    memcpy(code->kernel.required_block, source->required_block, sizeof source->required_block);
    memcpy(code->kernel.required_cluster, source->required_cluster,
           sizeof source->required_cluster);
    KernelBuilder kernel = {.program = program, .code = code, .dynamic_alignment = 1};
    kernel_function(&kernel, (FunctionKey){symbol, (uint32_t)NONE});
    bool built = build_functions(&kernel, error);
    free_kernel_builder(&kernel);
    if (built) return &code->kernel;
    code_free(code);
    return NULL;
}
