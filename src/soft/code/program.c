// Linking modules, and creating their variables on first use.
#include "soft/code/program.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "soft/code/code.h"

// A definition beats a weak one, which beats a declaration.
static int linkage_strength(const ProgramSymbol *symbol) {
    PtxLinkage linkage = symbol->function ? symbol->function->linkage : symbol->variable->linkage;
    return linkage == PTX_VISIBLE ? 2 : linkage == PTX_WEAK ? 1 : 0;
}

static ProgramSymbol *add_symbol(SoftProgram *program, ProgramSymbol symbol) {
    symbol.number = (uint32_t)arrlenu(program->symbols);
    ProgramSymbol *kept = arena_copy(&program->arena, &symbol, sizeof symbol);
    arrput(program->symbols, kept);
    return kept;
}

static void define_symbol(SoftProgram *program, const char *name, ProgramSymbol symbol) {
    ProgramSymbol *kept = add_symbol(program, symbol);
    if (!linkage_strength(kept)) {
        shput(symbol.unit->symbols, name, kept);
        return;
    }
    const ProgramSymbol *rival = shget(program->exported, name);
    if (rival && linkage_strength(rival) + linkage_strength(kept) == 4)
        program->defined_twice = name;
    if (!rival || linkage_strength(rival) < linkage_strength(kept))
        shput(program->exported, name, kept);
}

const char *program_runtime_function(const char *name) {
    if (text_starts_with(name, SOFT_RUNTIME_PREFIX)) return name + strlen(SOFT_RUNTIME_PREFIX);
    bool is_in_manual = text_starts_with(name, "cudaGetParameterBuffer") ||
                        text_starts_with(name, "cudaLaunchDevice");
    return is_in_manual ? name + strlen("cuda") : NULL;
}

// Without -rdc, a header gives a module stubs of some other functions of the runtime.
static bool is_device_runtime(const PtxModule *module) {
    for (uint32_t i = 0; i < module->function_count; i++)
        if (strcmp(module->functions[i].name, SOFT_RUNTIME_PREFIX "LaunchDeviceV2") == 0)
            return true;
    return false;
}

// The functions of libcudadevrt end in the driver's, so a launch's SoftRuntime takes their place.
void program_link_unit(SoftProgram *program, ProgramUnit *unit) {
    const PtxModule *module = unit->module;
    bool is_runtime = is_device_runtime(module);
    for (PtxFunction *function = module->functions, *end = function + module->function_count;
         function < end; function++)
        if (!is_runtime || !text_starts_with(function->name, SOFT_RUNTIME_PREFIX))
            define_symbol(program, function->name,
                          (ProgramSymbol){.unit = unit, .function = function});
    for (uint32_t i = 0; i < module->variable_count; i++) {
        const PtxVariable *variable = &module->variables[i];
        bool dynamic_shared = variable->space == PTX_SHARED && !variable->bytes;
        if (variable->linkage != PTX_EXTERN || dynamic_shared)
            define_symbol(program, variable->name,
                          (ProgramSymbol){.unit = unit, .variable = variable});
    }
}

ProgramSymbol *program_symbol(SoftProgram *program, ProgramUnit *unit, const char *name) {
    ProgramSymbol *own = shget(unit->symbols, name);
    return own ? own : shget(program->exported, name);
}

// ---- Variables ----

bool symbol_lives_in_memory(const ProgramSymbol *symbol) {
    return symbol && symbol->variable &&
           (symbol->variable->space == PTX_GLOBAL || symbol->variable->space == PTX_CONST);
}

// Adds the symbol to `unlinked` if this creates it, since its value may hold addresses.
static uint64_t address_creating_variable(SoftProgram *program, ProgramSymbol *symbol,
                                          ProgramSymbol ***unlinked) {
    if (symbol && symbol->function)
        return WINDOW_CODE + (uint64_t)symbol->number * FUNCTION_SPACING;
    if (!symbol_lives_in_memory(symbol)) return 0;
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

uint64_t program_address(SoftProgram *program, ProgramSymbol *symbol) {
    ProgramSymbol **unlinked = NULL;
    uint64_t address = address_creating_variable(program, symbol, &unlinked);
    while (arrlen(unlinked)) {
        ProgramSymbol *holder = arrpop(unlinked);
        for (uint32_t i = 0; i < holder->variable->relocation_count; i++) {
            const PtxRelocation *relocation = &holder->variable->relocations[i];
            ProgramSymbol *target = program_symbol(program, holder->unit, relocation->symbol);
            uint64_t bits =
                address_creating_variable(program, target, &unlinked) + relocation->addend;
            bits >>= relocation->shift;
            memcpy(holder->allocation->host + relocation->offset, &bits, relocation->bytes);
        }
    }
    arrfree(unlinked);
    return address;
}

ProgramSymbol *program_inner_variable(SoftProgram *program, ProgramUnit *unit,
                                      const PtxVariable *variable) {
    arreach(symbol, program->symbols) {
        if ((*symbol)->variable == variable) return *symbol;
    }
    return add_symbol(program, (ProgramSymbol){.unit = unit, .variable = variable});
}

// ---- Functions ----

static void mark_function_address_taken(SoftProgram *program, ProgramUnit *unit, const char *name,
                                        bool *taken) {
    const ProgramSymbol *symbol = program_symbol(program, unit, name);
    if (symbol && symbol->function && !symbol->function->kernel) taken[symbol->number] = true;
}

static void mark_addresses_taken_by(SoftProgram *program, ProgramSymbol *symbol, bool *taken) {
    if (symbol->variable) {
        for (uint32_t i = 0; i < symbol->variable->relocation_count; i++)
            mark_function_address_taken(program, symbol->unit,
                                        symbol->variable->relocations[i].symbol, taken);
        return;
    }
    Error ignored; // it comes up again if the function is called
    const PtxBody *body = ptx_body(symbol->unit->module, symbol->function, &ignored);
    for (uint32_t i = 0; body && i < body->instruction_count; i++) {
        const PtxInstruction *instruction = &body->instructions[i];
        if (strcmp(instruction->opcode, "call") == 0) continue;
        for (uint32_t j = 0; j < instruction->operand_count; j++)
            if (instruction->operands[j].kind == PTX_SYMBOL)
                mark_function_address_taken(program, symbol->unit, instruction->operands[j].name,
                                            taken);
    }
}

ProgramSymbol **program_indirect_functions(SoftProgram *program) {
    bool *taken = xcalloc(arrlenu(program->symbols), sizeof *taken);
    ProgramSymbol **functions = NULL;
    arreach(symbol, program->symbols) mark_addresses_taken_by(program, *symbol, taken);
    arreach(symbol, program->symbols) {
        if (taken[(*symbol)->number]) arrput(functions, *symbol);
    }
    free(taken);
    return functions;
}

// ---- What linking leaves undefined ----

// The driver has these, the device's runtime and the compiler's own.
static bool is_provided_function(const char *name) {
    return !strcmp(name, "vprintf") || !strcmp(name, "malloc") || !strcmp(name, "free") ||
           text_starts_with(name, "cuda") || text_starts_with(name, "__");
}

static bool is_external_variable(const PtxModule *module, const char *name) {
    for (uint32_t i = 0; i < module->variable_count; i++)
        if (module->variables[i].linkage == PTX_EXTERN && !strcmp(module->variables[i].name, name))
            return true;
    return false;
}

static void add_name_once(const char ***names, const char *name) {
    arreach(known, *names) if (!strcmp(*known, name)) return;
    arrput(*names, name);
}

// Adds the functions that it names to `reached`, unless they are `seen`.
static void add_undefined_names(SoftProgram *program, const ProgramSymbol *symbol, bool *seen,
                                ProgramSymbol ***reached, const char ***names) {
    const PtxBody *body = ptx_body(symbol->unit->module, symbol->function, &(Error){0});
    for (uint32_t i = 0; body && i < body->instruction_count; i++) {
        const PtxInstruction *instruction = &body->instructions[i];
        // An indirect call has a register first, and then names its prototype.
        bool names_callee = strcmp(instruction->opcode, "call") == 0;
        for (uint32_t j = 0; j < instruction->operand_count; j++) {
            const PtxOperand *operand = &instruction->operands[j];
            if (operand->kind == PTX_ADDRESS && operand->count) operand = operand->items;
            if (operand->kind != PTX_SYMBOL) {
                names_callee &= operand->kind == PTX_LIST;
                continue;
            }
            ProgramSymbol *named = program_symbol(program, symbol->unit, operand->name);
            if (!named &&
                (names_callee ? !is_provided_function(operand->name)
                              : is_external_variable(symbol->unit->module, operand->name)))
                add_name_once(names, operand->name);
            names_callee = false;
            if (!named || !named->function || seen[named->number]) continue;
            seen[named->number] = true;
            arrput(*reached, named);
        }
    }
}

const char **program_undefined_names(SoftProgram *program) {
    bool *seen = xcalloc(arrlenu(program->symbols) + 1, sizeof *seen);
    ProgramSymbol **reached = NULL;
    arreach(symbol, program->symbols) {
        const PtxFunction *function = (*symbol)->function;
        if (function && function->kernel && !is_device_runtime((*symbol)->unit->module))
            arrput(reached, *symbol);
    }
    const char **names = NULL;
    while (arrlen(reached)) add_undefined_names(program, arrpop(reached), seen, &reached, &names);
    arrfree(reached);
    free(seen);
    return names;
}
