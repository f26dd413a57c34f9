// Loading and linking modules, and creating their variables on first use.
#include "soft/code/program.h"

#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/code/code.h"
#include "soft/code/isa.h"

// One lock for all programs, because creating a map writes to a global.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// A definition beats a weak one, which beats a declaration.
static int strength_of(const Symbol *symbol) {
    PtxLinkage linkage = symbol->function ? symbol->function->linkage : symbol->variable->linkage;
    return linkage == PTX_VISIBLE ? 2 : linkage == PTX_WEAK ? 1 : 0;
}

static Symbol *add_symbol(SoftProgram *program, Symbol symbol) {
    symbol.number = (uint32_t)arrlenu(program->symbols);
    Symbol *kept = arena_copy(&program->arena, &symbol, sizeof symbol);
    arrput(program->symbols, kept);
    return kept;
}

static void define(SoftProgram *program, const char *name, Symbol symbol) {
    Symbol *kept = add_symbol(program, symbol);
    if (!strength_of(kept)) {
        shput(symbol.unit->symbols, name, kept);
        return;
    }
    const Symbol *rival = shget(program->exported, name);
    if (!rival || strength_of(rival) < strength_of(kept)) shput(program->exported, name, kept);
}

static void link_unit(SoftProgram *program, Unit *unit) {
    const PtxModule *module = unit->module;
    for (PtxFunction *function = module->functions, *end = function + module->function_count;
         function < end; function++)
        define(program, function->name, (Symbol){.unit = unit, .function = function});
    for (uint32_t i = 0; i < module->variable_count; i++) {
        const PtxVariable *variable = &module->variables[i];
        bool dynamic_shared = variable->space == PTX_SHARED && !variable->bytes;
        if (variable->linkage != PTX_EXTERN || dynamic_shared)
            define(program, variable->name, (Symbol){.unit = unit, .variable = variable});
    }
}

SoftProgram *soft_load(const SoftSource *sources, size_t count, int device, Error *error) {
    SoftProgram *program = xcalloc(1, sizeof *program);
    program->units = arena_alloc(&program->arena, count * sizeof *program->units);
    program->device = device;
    program->isa = isa_choose();
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < count; i++) {
        Unit *unit = &program->units[i];
        unit->module = ptx_parse(sources[i].text, sources[i].length, error);
        if (!unit->module) break;
        program->unit_count++;
        link_unit(program, unit);
    }
    pthread_mutex_unlock(&lock);
    if (program->unit_count == count) return program;
    soft_unload(program);
    return NULL;
}

void soft_unload(SoftProgram *program) {
    if (!program) return;
    arreach(entry, program->symbols) {
        Symbol *symbol = *entry;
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

Symbol *program_symbol(SoftProgram *program, Unit *unit, const char *name) {
    Symbol *own = shget(unit->symbols, name);
    return own ? own : shget(program->exported, name);
}

// By the name that the host knows it by, which may be internal to any module.
static Symbol *host_symbol(SoftProgram *program, const char *name) {
    Symbol *symbol = shget(program->exported, name);
    for (size_t i = 0; !symbol && i < program->unit_count; i++)
        symbol = shget(program->units[i].symbols, name);
    return symbol;
}

// ---- Variables ----

static bool lives_in_memory(const Symbol *symbol) {
    return symbol && symbol->variable &&
           (symbol->variable->space == PTX_GLOBAL || symbol->variable->space == PTX_CONST);
}

// Adds the symbol to `unlinked` if this creates it, since its value may hold addresses.
static uint64_t address_of(SoftProgram *program, Symbol *symbol, Symbol ***unlinked) {
    if (symbol && symbol->function)
        return WINDOW_CODE + (uint64_t)symbol->number * FUNCTION_SPACING;
    if (!lives_in_memory(symbol)) return 0;
    if (!symbol->allocation) {
        const PtxVariable *variable = symbol->variable;
        MemoryKind kind = variable->managed ? MEMORY_MANAGED_STATIC : MEMORY_DEVICE_STATIC;
        symbol->allocation = soft_allocate(kind, program->device, variable->bytes);
        if (!symbol->allocation) return 0;
        symbol->allocation->name = variable->name;
        symbol->allocation->constant = variable->space == PTX_CONST;
        if (variable->initial)
            memcpy(symbol->allocation->host, variable->initial, variable->initial_bytes);
        arrput(*unlinked, symbol);
    }
    return symbol->allocation->address;
}

uint64_t program_address(SoftProgram *program, Symbol *symbol) {
    Symbol **unlinked = NULL;
    uint64_t address = address_of(program, symbol, &unlinked);
    while (arrlen(unlinked)) {
        Symbol *holder = arrpop(unlinked);
        for (uint32_t i = 0; i < holder->variable->relocation_count; i++) {
            const PtxRelocation *relocation = &holder->variable->relocations[i];
            Symbol *target = program_symbol(program, holder->unit, relocation->symbol);
            uint64_t bits = address_of(program, target, &unlinked) + relocation->addend;
            bits >>= relocation->shift;
            memcpy(holder->allocation->host + relocation->offset, &bits, relocation->bytes);
        }
    }
    arrfree(unlinked);
    return address;
}

Symbol *program_inner_variable(SoftProgram *program, Unit *unit, const PtxVariable *variable) {
    arreach(symbol, program->symbols) {
        if ((*symbol)->variable == variable) return *symbol;
    }
    return add_symbol(program, (Symbol){.unit = unit, .variable = variable});
}

SoftAllocation *soft_variable(SoftProgram *program, const char *name) {
    pthread_mutex_lock(&lock);
    Symbol *symbol = host_symbol(program, name);
    bool exists = lives_in_memory(symbol) && program_address(program, symbol);
    pthread_mutex_unlock(&lock);
    return exists ? symbol->allocation : NULL;
}

bool soft_bind_variable(SoftProgram *program, const char *name, SoftAllocation *allocation) {
    pthread_mutex_lock(&lock);
    Symbol *symbol = host_symbol(program, name);
    bool unused = lives_in_memory(symbol) && !symbol->allocation;
    if (unused) {
        symbol->allocation = allocation;
        symbol->borrowed = true;
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

// ---- Functions ----

static void note_function(SoftProgram *program, Unit *unit, const char *name, bool *taken) {
    const Symbol *symbol = program_symbol(program, unit, name);
    if (symbol && symbol->function && !symbol->function->kernel) taken[symbol->number] = true;
}

static void note_addresses_taken(SoftProgram *program, Symbol *symbol, bool *taken) {
    if (symbol->variable) {
        for (uint32_t i = 0; i < symbol->variable->relocation_count; i++)
            note_function(program, symbol->unit, symbol->variable->relocations[i].symbol, taken);
        return;
    }
    Error ignored; // it comes up again if the function is called
    const PtxBody *body = ptx_body(symbol->unit->module, symbol->function, &ignored);
    for (uint32_t i = 0; body && i < body->instruction_count; i++) {
        const PtxInstruction *instruction = &body->instructions[i];
        if (strcmp(instruction->opcode, "call") == 0) continue;
        for (uint32_t j = 0; j < instruction->operand_count; j++)
            if (instruction->operands[j].kind == PTX_SYMBOL)
                note_function(program, symbol->unit, instruction->operands[j].name, taken);
    }
}

Symbol **program_indirect_functions(SoftProgram *program) {
    bool *taken = xcalloc(arrlenu(program->symbols), sizeof *taken);
    Symbol **functions = NULL;
    arreach(symbol, program->symbols) note_addresses_taken(program, *symbol, taken);
    arreach(symbol, program->symbols) {
        if (taken[(*symbol)->number]) arrput(functions, *symbol);
    }
    free(taken);
    return functions;
}

static Symbol *kernel_symbol(SoftProgram *program, const char *name) {
    Symbol *symbol = host_symbol(program, name);
    return symbol && symbol->function && symbol->function->kernel ? symbol : NULL;
}

bool soft_has_kernel(SoftProgram *program, const char *name) {
    pthread_mutex_lock(&lock);
    bool found = kernel_symbol(program, name);
    pthread_mutex_unlock(&lock);
    return found;
}

const SoftKernel *soft_kernel(SoftProgram *program, const char *name, Error *error) {
    pthread_mutex_lock(&lock);
    Symbol *symbol = kernel_symbol(program, name);
    if (!symbol)
        error_set(error, "the program's PTX has no kernel %s", name);
    else if (!symbol->kernel)
        symbol->kernel = code_build(program, symbol, error);
    const SoftKernel *kernel = symbol ? symbol->kernel : NULL;
    pthread_mutex_unlock(&lock);
    return kernel;
}
