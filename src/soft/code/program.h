// A loaded program from the inside: the symbols of its modules, linked. Callers hold the lock of
// load.c.
#pragma once

#include "base/arena.h"
#include "ptx/ptx.h"
#include "soft/soft.h"

typedef struct Unit Unit;

// A function or a variable of a module.
typedef struct {
    Unit *unit;
    PtxFunction *function;
    const PtxVariable *variable;
    uint32_t number;            // in the program
    SoftAllocation *allocation; // of a variable that has been used
    bool borrowed;              // the allocation is the caller's
    const SoftKernel *kernel;   // once decoded
} Symbol;

typedef struct {
    const char *key;
    Symbol *value;
} SymbolEntry;

struct Unit {
    PtxModule *module;
    SymbolEntry *symbols;
};

struct SoftProgram {
    Arena arena;
    Unit *units;
    size_t unit_count;
    Symbol **symbols;      // by number
    SymbolEntry *exported; // those that other modules see
    int device;
    const struct Isa *isa;
};

// Defines the symbols of a unit's module.
void program_link_unit(SoftProgram *program, Unit *unit);
// Whether it is a global or constant variable. The symbol may be NULL.
bool symbol_lives_in_memory(const Symbol *symbol);
// What a module means by a name, or NULL.
Symbol *program_symbol(SoftProgram *program, Unit *unit, const char *name);
// The generic address of a function, or of a global or constant variable, which this creates. 0 if
// there is no memory for it.
uint64_t program_address(SoftProgram *program, Symbol *symbol);
// A symbol for a variable that is declared inside a function.
Symbol *program_inner_variable(SoftProgram *program, Unit *unit, const PtxVariable *variable);
// The functions that a pointer could name, as a vector.
Symbol **program_indirect_functions(SoftProgram *program);
