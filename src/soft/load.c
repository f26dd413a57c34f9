// Loading a program, and its variables and kernels as the host asks for them.
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/code/grid_group.h"
#include "soft/code/isa.h"
#include "soft/code/program.h"
#include "soft/decode/kernel.h"
#include "soft/timing.h"
#include "soft/timing/machine_code.h"

// One lock for all programs, because creating a map writes to a global.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

SoftProgram *soft_load(const SoftSource *sources, size_t count, int device, Error *error) {
    SoftProgram *program = xcalloc(1, sizeof *program);
    SoftSource own = grid_group_source_for(sources, count);
    size_t total = count + (own.text != NULL);
    program->units = arena_alloc(&program->arena, total * sizeof *program->units);
    program->device = device;
    program->isa = isa_choose();
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < total; i++) {
        ProgramUnit *unit = &program->units[i];
        SoftSource source = i < count ? sources[i] : own;
        unit->module = ptx_parse(source.text, source.length, error);
        if (!unit->module) break;
        program->unit_count++;
        program_link_unit(program, unit);
    }
    pthread_mutex_unlock(&lock);
    if (program->unit_count == total) return program;
    soft_unload(program);
    return NULL;
}

void soft_unload(SoftProgram *program) {
    if (!program) return;
    arreach(entry, program->symbols) {
        ProgramSymbol *symbol = *entry;
        if (symbol->kernel) machine_code_free(symbol->kernel->code->machine);
        if (symbol->kernel) code_free(symbol->kernel->code);
        if (!symbol->allocation || symbol->borrowed) continue;
        symbol->allocation->name = NULL; // the allocation's record outlives the module
        soft_free(symbol->allocation);
    }
    for (size_t i = 0; i < program->unit_count; i++) {
        shfree(program->units[i].symbols);
        ptx_free(program->units[i].module);
    }
    arrfree(program->symbols);
    shfree(program->exported);
    arena_free(&program->arena);
    free(program);
}

bool soft_check_links(SoftProgram *program, bool first_definition_wins, Error *error) {
    pthread_mutex_lock(&lock);
    const char **undefined = program_undefined_names(program);
    pthread_mutex_unlock(&lock);
    char list[320] = "";
    arreach(name, undefined) {
        size_t length = strlen(list);
        snprintf(list + length, sizeof list - length, "%s'%s'", length ? ", " : "", *name);
    }
    arrfree(undefined);
    if (*list) return error_set(error, "Undefined reference to %s", list);
    return first_definition_wins || !program->defined_twice ||
           error_set(error, "Multiple definition of '%.200s'", program->defined_twice);
}

// By the name that the host knows it by, which may be internal to any module.
static ProgramSymbol *host_symbol(SoftProgram *program, const char *name) {
    ProgramSymbol *symbol = shget(program->exported, name);
    for (size_t i = 0; !symbol && i < program->unit_count; i++)
        symbol = shget(program->units[i].symbols, name);
    return symbol;
}

SoftAllocation *soft_variable(SoftProgram *program, const char *name) {
    pthread_mutex_lock(&lock);
    ProgramSymbol *symbol = host_symbol(program, name);
    bool exists = symbol_lives_in_memory(symbol) && program_address(program, symbol);
    pthread_mutex_unlock(&lock);
    return exists ? symbol->allocation : NULL;
}

bool soft_bind_variable(SoftProgram *program, const char *name, SoftAllocation *allocation) {
    pthread_mutex_lock(&lock);
    ProgramSymbol *symbol = host_symbol(program, name);
    bool unused = symbol_lives_in_memory(symbol) && !symbol->allocation;
    if (unused) {
        symbol->allocation = allocation;
        symbol->borrowed = true;
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

static ProgramSymbol *kernel_symbol(SoftProgram *program, const char *name) {
    ProgramSymbol *symbol = host_symbol(program, name);
    return symbol && symbol->function && symbol->function->kernel ? symbol : NULL;
}

const SoftKernel *soft_kernel(SoftProgram *program, const char *name, Error *error) {
    pthread_mutex_lock(&lock);
    ProgramSymbol *symbol = kernel_symbol(program, name);
    if (!symbol)
        error_set(error, "the program's PTX has no kernel %s", name);
    else if (!symbol->kernel)
        symbol->kernel = decode_kernel(program, symbol, error);
    const SoftKernel *kernel = symbol ? symbol->kernel : NULL;
    pthread_mutex_unlock(&lock);
    return kernel;
}

static const char **names_of_kernels_or_managed(SoftProgram *program, bool kernels) {
    const char **names = NULL;
    pthread_mutex_lock(&lock);
    arreach(entry, program->symbols) {
        const ProgramSymbol *symbol = *entry;
        if (kernels && symbol->function && kernel_symbol(program, symbol->function->name) == symbol)
            arrput(names, symbol->function->name);
        if (!kernels && symbol->variable && symbol->variable->managed)
            arrput(names, symbol->variable->name);
    }
    pthread_mutex_unlock(&lock);
    return names;
}

const char **soft_kernel_names(SoftProgram *program) {
    return names_of_kernels_or_managed(program, true);
}

const char **soft_managed_names(SoftProgram *program) {
    return names_of_kernels_or_managed(program, false);
}

const char *soft_kernel_name_at(SoftProgram *program, uint64_t address) {
    uint64_t number = (address - WINDOW_CODE) / FUNCTION_SPACING;
    pthread_mutex_lock(&lock);
    bool is_symbol = address % FUNCTION_SPACING == 0 && number < arrlenu(program->symbols);
    const PtxFunction *function = is_symbol ? program->symbols[number]->function : NULL;
    pthread_mutex_unlock(&lock);
    return function && function->kernel ? function->name : NULL;
}

void soft_kernel_target(const SoftKernel *kernel, const GpuModel *model,
                        const SassInstruction *sass, uint32_t local_bytes) {
    Code *code = kernel->code;
    pthread_mutex_lock(&lock);
    if (!code->machine) {
        code->machine = machine_code_new(code, sass, model, local_bytes);
        if (code->kernel.keeps_time) find_run_cycles(code);
    }
    pthread_mutex_unlock(&lock);
}
