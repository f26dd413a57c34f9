// A loaded program from the inside: the symbols of its modules, linked. Callers hold the lock of
// load.c.
#pragma once

#include "base/arena.h"
#include "ptx/ptx.h"
#include "soft/soft.h"

typedef struct ProgramUnit ProgramUnit;

// A function or a variable of a module.
typedef struct {
    ProgramUnit *unit;
    PtxFunction *function;
    const PtxVariable *variable;
    uint32_t number;            // in the program
    SoftAllocation *allocation; // of a variable that has been used
    bool borrowed;              // the allocation is the caller's
    const SoftKernel *kernel;   // once decoded
} ProgramSymbol;

typedef struct {
    const char *key;
    ProgramSymbol *value;
} SymbolEntry;

struct ProgramUnit {
    PtxModule *module;
    SymbolEntry *symbols;
};

struct SoftProgram {
    Arena arena;
    ProgramUnit *units;
    size_t unit_count;
    ProgramSymbol **symbols;   // by number
    SymbolEntry *exported;     // those that other modules see
    const char *defined_twice; // a name that two modules define, or NULL
    int device;
    const struct Isa *isa;
};

// Defines the symbols of a unit's module.
void program_link_unit(SoftProgram *program, ProgramUnit *unit);
// "LaunchDeviceV2" for either name of that function of the device's runtime: the one that nvcc's
// headers give it, or the one that the PTX manual does. NULL for other names.
const char *program_runtime_function(const char *name);
// Whether it is a global or constant variable. The symbol may be NULL.
bool symbol_lives_in_memory(const ProgramSymbol *symbol);
// What a module means by a name, or NULL.
ProgramSymbol *program_symbol(SoftProgram *program, ProgramUnit *unit, const char *name);
// The generic address of a function, or of a global or constant variable, which this creates. 0 if
// there is no memory for it.
uint64_t program_address(SoftProgram *program, ProgramSymbol *symbol);
// A symbol for a variable that is declared inside a function.
ProgramSymbol *program_inner_variable(SoftProgram *program, ProgramUnit *unit,
                                      const PtxVariable *variable);
// The functions that a pointer could name, as a vector.
ProgramSymbol **program_indirect_functions(SoftProgram *program);
// A vector of the names that kernels need, themselves or through their calls, and nothing defines.
const char **program_undefined_names(SoftProgram *program);
