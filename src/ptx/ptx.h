// PTX text as a module: its variables and functions, and each function's instructions.
//
// The parser knows PTX's grammar and scopes but no opcode. Bodies are parsed on demand, because a
// program runs few of the functions that its modules hold.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

// Limits, each far above what nvcc emits. Past one, parsing fails with a message that names it.
enum {
    PTX_MAX_TEXT = 1 << 30,
    PTX_MAX_NESTING = 64,           // of braces, brackets and parentheses
    PTX_MAX_REGISTERS = 1 << 22,    // declared by one function
    PTX_MAX_INSTRUCTIONS = 1 << 20, // of one function
    PTX_MAX_SYMBOLS = 1 << 20,      // of one module, or of one function
    PTX_MAX_OPERANDS = 1 << 16,     // of one instruction, list or signature
    PTX_MAX_MODIFIERS = 16,
    PTX_MAX_NAME = 1 << 20,
};
#define PTX_MAX_VARIABLE_BYTES (UINT64_C(1) << 36)
#define PTX_MAX_INITIAL_BYTES (UINT64_C(1) << 29) // of all the variables of a module

// clang-format off
typedef enum {
    PTX_NO_TYPE, PTX_PRED,
    PTX_B8, PTX_B16, PTX_B32, PTX_B64, PTX_B128,
    PTX_U8, PTX_U16, PTX_U32, PTX_U64,
    PTX_S8, PTX_S16, PTX_S32, PTX_S64,
    PTX_F16, PTX_F16X2, PTX_BF16, PTX_BF16X2, PTX_TF32, PTX_F32, PTX_F64,
    PTX_TYPES
} PtxType;

typedef enum {
    PTX_GENERIC, PTX_GLOBAL, PTX_SHARED, PTX_LOCAL, PTX_CONST, PTX_PARAM, PTX_SPACES
} PtxSpace;
// clang-format on

// By name, without the dot. PTX_NO_TYPE if there is none.
PtxType ptx_type_named(const char *name, size_t length);
unsigned ptx_type_bytes(PtxType type);
static inline bool ptx_type_signed(PtxType type) { return type >= PTX_S8 && type <= PTX_S64; }
static inline bool ptx_type_integer(PtxType type) { return type >= PTX_B8 && type <= PTX_S64; }
const char *ptx_space_name(PtxSpace space);

typedef enum {
    PTX_SINK,     // "_"
    PTX_REGISTER, // `index` in the body's registers; `name` is the "b0" of %r1.b0, or NULL
    PTX_INTEGER,  // `value`
    PTX_SINGLE,   // `value` holds the bits of a float
    PTX_DOUBLE,   // `value` holds the bits of a double
    PTX_VARIABLE, // `index` in the body's variables, plus `value` bytes
    PTX_LABEL,    // `index` of the instruction that it marks
    PTX_SYMBOL,   // `name`, plus `value` bytes: of the module, or a special register ("%tid.x")
    PTX_VECTOR,   // {items}; a .b128 register too, as its two halves
    PTX_ADDRESS,  // [items], plus `value` bytes
    PTX_PAIR,     // item|item
    PTX_LIST,     // (items), or the labels of a .branchtargets
} PtxOperandKind;

typedef struct PtxOperand {
    PtxOperandKind kind;
    bool negated; // "!%p", or "-%r1" in vmad
    uint32_t index, count;
    uint64_t value;
    const char *name;
    struct PtxOperand *items; // `count` of them
} PtxOperand;

// A line of source. Inlined code has the innermost line that is the user's own.
typedef struct {
    const char *file; // NULL without line information
    uint32_t line;
    bool library;         // no line of the user's leads here: `file` is a toolkit or system header
    bool inlined_library; // the code is a header's, inlined at this line
} PtxPlace;

typedef struct {
    const char *opcode;     // "ld"
    const char **modifiers; // "global", "f32"
    PtxOperand *operands;
    uint32_t modifier_count, operand_count;
    const PtxOperand *guard; // or NULL
    PtxPlace place;
    uint32_t text_line; // in the PTX
} PtxInstruction;

bool ptx_has_modifier(const PtxInstruction *instruction, const char *modifier);

// Part of a variable's first value that is the address of a symbol.
typedef struct {
    uint64_t offset, addend;
    const char *symbol;
    uint8_t bytes, shift; // `bytes` bytes of the address shifted right by `shift` bits
} PtxRelocation;

typedef enum { PTX_INTERNAL, PTX_VISIBLE, PTX_WEAK, PTX_EXTERN } PtxLinkage;

typedef struct {
    const char *name;
    PtxSpace space;
    PtxLinkage linkage;
    bool managed;
    uint32_t alignment;
    uint64_t bytes;         // 0 for an array of no stated size
    const uint8_t *initial; // the first `initial_bytes`; the rest is zero
    uint64_t initial_bytes;
    const PtxRelocation *relocations;
    uint32_t relocation_count;
} PtxVariable;

typedef struct {
    const PtxInstruction *instructions; // and after them, uncounted, a `ret`
    const PtxType *registers;
    const PtxVariable *variables; // the function's results, its parameters, then those of the body
    uint32_t instruction_count, register_count, variable_count;
} PtxBody;

typedef struct {
    const char *name;
    PtxLinkage linkage;
    bool kernel;
    const PtxVariable *signature; // results, then parameters
    uint32_t result_count, parameter_count;
    uint32_t max_threads, required_block[3]; // .maxntid and .reqntid, or 0
    uint32_t required_cluster[3];            // .reqnctapercluster, or 0
    // The body's text between its braces, and what ptx_body made of it.
    size_t body_start, body_end;
    uint32_t body_line;
    const PtxBody *body;
} PtxFunction;

typedef struct {
    unsigned target;        // 75 for sm_75
    bool debug;             // built with -G
    PtxFunction *functions; // those with a body; an alias is a copy under its own name
    PtxVariable *variables;
    uint32_t function_count, variable_count;
    struct PtxStorage *storage;
} PtxModule;

// Copies the text. Errors read "PTX line 12, column 5: expected ...".
PtxModule *ptx_parse(const char *text, size_t length, Error *error);
// Parses the body at the first call. Calls on one module must not overlap.
const PtxBody *ptx_body(PtxModule *module, PtxFunction *function, Error *error);
void ptx_free(PtxModule *module);
