// What the parser's files share: tokens, the parser's state, and the grammar rules that cross
// files.
#pragma once

#include <setjmp.h>

#include "base/arena.h"
#include "ptx/ptx.h"

typedef struct {
    const char *path;
    bool library;
} PtxSourceFile;

struct PtxStorage {
    Arena arena;
    char *text; // ends in a NUL
    size_t length;
    struct {
        uint64_t key;
        PtxSourceFile value;
    } * files;
    uint64_t initial_bytes; // of all variables so far
    uint64_t registers;     // of all bodies so far
};

typedef enum {
    TOKEN_END,
    TOKEN_WORD,      // name, %r1, $L__BB0_1
    TOKEN_DIRECTIVE, // .global, .L2::128B; `text` is after the dot
    TOKEN_NUMBER,
    TOKEN_STRING, // `text` is inside the quotes
    TOKEN_SYMBOL, // punctuation
} PtxTokenKind;

typedef struct {
    PtxTokenKind kind;
    const char *text;
    size_t length;
    uint32_t line;
    PtxOperandKind number_kind;
    uint64_t value;
} PtxToken;

typedef struct {
    PtxModule *module;
    Arena *arena;
    PtxToken token;
    const char *next, *end; // the text after the token
    uint32_t line;
    unsigned depth;
    // Vectors that rules build in, so that a failure can free them.
    char *name;
    uint8_t *bytes;
    PtxRelocation *relocations;
    PtxVariable *signature;
    Error *error;
    jmp_buf failed;
} PtxParser;

// ---- lexer.c ----

// The caller then sets `failed` and calls parser_advance.
PtxParser parser_open(PtxModule *module, size_t start, size_t end, uint32_t line, Error *error);
void parser_close(PtxParser *parser);
// Reports at the current token, and jumps to `failed`.
_Noreturn void parser_fail(PtxParser *parser, const char *format, ...) PRINTF_LIKE(2);
_Noreturn void parser_expected(PtxParser *parser, const char *what);
void parser_advance(PtxParser *parser);
// Whether the token is spelt so: "(", ".reg", "generic".
bool parser_at(const PtxParser *parser, const char *spelling);
bool parser_accept(PtxParser *parser, const char *spelling);
void parser_expect(PtxParser *parser, const char *spelling);
// The token's text, until the next call.
const char *parser_text(PtxParser *parser);
// Consumes a word and gives a lasting copy.
const char *parser_word(PtxParser *parser, const char *what);
void parser_skip_statement(PtxParser *parser);
// Skips from "{" past its "}" without making tokens. Returns where the "}" is.
const char *parser_skip_braces(PtxParser *parser);
void parser_enter(PtxParser *parser);
static inline void parser_leave(PtxParser *parser) { parser->depth--; }
void parser_limit(PtxParser *parser, uint64_t amount, uint64_t limit, const char *what);

// ---- expression.c ----

// An integer expression or a signed floating-point literal.
PtxOperand parse_constant(PtxParser *parser);
uint64_t parse_integer(PtxParser *parser);
// A literal integer, where what follows may look like an operator.
uint64_t parse_count(PtxParser *parser);
// "+ 4" or "- 4" after a name, or 0 if there is neither.
uint64_t parse_offset(PtxParser *parser);

// ---- variable.c ----

// Takes a state space that variables can be in, or gives PTX_GENERIC.
PtxSpace parse_space(PtxParser *parser);

// What comes between the space and the names.
typedef struct {
    PtxVariable common;
    PtxType type;
    unsigned elements; // of a vector type
} PtxDeclaration;
PtxDeclaration parse_declaration(PtxParser *parser, PtxSpace space, PtxLinkage linkage);
// One name, with its dimensions and first value.
PtxVariable parse_declarator(PtxParser *parser, const PtxDeclaration *declaration);

// ---- places.c ----

// The places of a body's .loc directives so far.
typedef struct {
    uint32_t file, line, column;
} PtxPosition;
typedef struct {
    PtxPlace current;
    struct {
        PtxPosition key;
        PtxPlace value;
    } * seen;
} PtxPlaces;
void parse_file(PtxParser *parser);
void parse_location(PtxParser *parser, PtxPlaces *places);
