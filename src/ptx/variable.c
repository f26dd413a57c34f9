// Declarations of variables and parameters, with their first values.
#include <string.h>

#include "base/vec.h"
#include "ptx/parser.h"

enum { MAX_DIMENSIONS = 8, MAX_ALIGNMENT = 1 << 20 };

PtxSpace parse_space(PtxParser *parser) {
    if (parser->token.kind != TOKEN_DIRECTIVE) return PTX_GENERIC;
    for (PtxSpace space = PTX_GLOBAL; space < PTX_SPACES; space++) {
        if (strcmp(parser_text(parser), ptx_space_name(space)) != 0) continue;
        parser_advance(parser);
        return space;
    }
    return PTX_GENERIC;
}

static uint32_t parse_alignment(PtxParser *parser) {
    uint64_t alignment = parser->token.value;
    if (parser->token.kind != TOKEN_NUMBER || !alignment || alignment & (alignment - 1))
        parser_expected(parser, "an alignment that is a power of two");
    parser_limit(parser, alignment, MAX_ALIGNMENT, "bytes of alignment");
    return (uint32_t)parse_count(parser);
}

// Returns whether .managed is among them.
static bool parse_attributes(PtxParser *parser) {
    bool managed = false;
    parser_expect(parser, "(");
    for (unsigned open = 1; open; parser_advance(parser)) {
        if (parser->token.kind == TOKEN_END) parser_expected(parser, "\")\"");
        managed |= parser_at(parser, ".managed");
        open += parser_at(parser, "(") - parser_at(parser, ")");
    }
    return managed;
}

PtxDeclaration parse_declaration(PtxParser *parser, PtxSpace space, PtxLinkage linkage) {
    PtxDeclaration declaration = {.common = {.space = space, .linkage = linkage}, .elements = 1};
    while (parser->token.kind == TOKEN_DIRECTIVE) {
        if (parser_accept(parser, ".align")) {
            declaration.common.alignment = parse_alignment(parser);
        } else if (parser_accept(parser, ".attribute")) {
            declaration.common.managed = parse_attributes(parser);
        } else if (parser_accept(parser, ".ptr")) { // the rest describes what it points to
            parse_space(parser);
            if (parser_accept(parser, ".align")) parse_alignment(parser);
        } else if (parser_accept(parser, ".v2")) {
            declaration.elements = 2;
        } else if (parser_accept(parser, ".v4")) {
            declaration.elements = 4;
        } else {
            declaration.type = ptx_type_named(parser->token.text, parser->token.length);
            if (!declaration.type) parser_expected(parser, "a type");
            parser_advance(parser);
        }
    }
    if (!declaration.type) parser_expected(parser, "a type");
    if (!declaration.common.alignment)
        declaration.common.alignment = ptx_type_bytes(declaration.type) * declaration.elements;
    return declaration;
}

// name, generic(name), or either with an offset.
static void parse_symbol_address(PtxParser *parser, PtxRelocation relocation) {
    bool generic = parser_accept(parser, "generic");
    if (generic) parser_expect(parser, "(");
    relocation.symbol = parser_word(parser, "a name");
    if (generic) parser_expect(parser, ")");
    relocation.addend = parse_offset(parser);
    parser_limit(parser, arrlenu(parser->relocations) + 1, PTX_MAX_SYMBOLS, "addresses in a value");
    arrput(parser->relocations, relocation);
}

static uint64_t constant_bits_as(PtxOperand value, PtxType type) {
    if (value.kind != PTX_DOUBLE || type != PTX_F32) return value.value;
    double wide;
    memcpy(&wide, &value.value, sizeof wide);
    float narrow = (float)wide;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return bits;
}

static void store_initial_bytes(PtxParser *parser, uint64_t offset, uint64_t bits, unsigned bytes) {
    size_t had = arrlenu(parser->bytes);
    parser_limit(parser, parser->module->storage->initial_bytes + offset + bytes,
                 PTX_MAX_INITIAL_BYTES, "bytes of initial values");
    arrsetlen(parser->bytes, offset + bytes);
    memset(parser->bytes + had, 0, offset + bytes - had);
    memcpy(parser->bytes + offset, &bits, bytes < sizeof bits ? bytes : sizeof bits);
}

static void parse_element(PtxParser *parser, PtxType type, uint64_t offset) {
    unsigned bytes = ptx_type_bytes(type);
    PtxRelocation relocation = {.offset = offset, .bytes = bytes < 8 ? bytes : 8};
    uint64_t bits = 0;
    if (parser->token.kind == TOKEN_WORD) {
        parse_symbol_address(parser, relocation);
    } else {
        bits = constant_bits_as(parse_constant(parser), type);
        if (bits && parser_accept(parser, "(")) { // 0xFF00(name): one byte of an address
            relocation.shift = (uint8_t)__builtin_ctzll(bits);
            parse_symbol_address(parser, relocation);
            parser_expect(parser, ")");
            bits = 0;
        }
    }
    store_initial_bytes(parser, offset, bits, bytes);
}

// `strides` has the bytes of an item at each level of braces. Returns the offset after the value.
static uint64_t parse_value(PtxParser *parser, PtxType type, const uint64_t *strides,
                            unsigned levels, uint64_t offset) {
    if (!levels || !parser_accept(parser, "{")) {
        parse_element(parser, type, offset);
        return offset + ptx_type_bytes(type);
    }
    if (parser_accept(parser, "}")) return offset;
    do {
        bool row = parser_at(parser, "{");
        uint64_t end = parse_value(parser, type, strides + 1, levels - 1, offset);
        offset = row && end < offset + *strides ? offset + *strides : end;
    } while (parser_accept(parser, ","));
    parser_expect(parser, "}");
    return offset;
}

static void parse_initial_value(PtxParser *parser, PtxVariable *variable, PtxType type,
                                const uint64_t *strides, unsigned levels) {
    uint64_t end = parse_value(parser, type, strides, levels, 0);
    if (!variable->bytes) variable->bytes = end;
    if (end > variable->bytes)
        parser_fail(parser, "the value is larger than %.200s", variable->name);
    parser_limit(parser, end, PTX_MAX_VARIABLE_BYTES, "bytes in a variable");
    variable->initial_bytes = arrlenu(parser->bytes);
    variable->initial = arena_copy(parser->arena, parser->bytes, variable->initial_bytes);
    variable->relocation_count = (uint32_t)arrlenu(parser->relocations);
    variable->relocations = arena_copy(parser->arena, parser->relocations,
                                       variable->relocation_count * sizeof(PtxRelocation));
    parser->module->storage->initial_bytes += variable->initial_bytes;
    arrfree(parser->bytes);
    arrfree(parser->relocations);
}

PtxVariable parse_declarator(PtxParser *parser, const PtxDeclaration *declaration) {
    PtxVariable variable = declaration->common;
    variable.name = parser_word(parser, "a name");
    uint64_t sizes[MAX_DIMENSIONS + 1], strides[MAX_DIMENSIONS + 1];
    unsigned levels = 0;
    while (parser_accept(parser, "[")) {
        parser_limit(parser, levels + 1, MAX_DIMENSIONS, "dimensions");
        sizes[levels++] = parser_at(parser, "]") ? 0 : parse_integer(parser);
        parser_expect(parser, "]");
    }
    if (declaration->elements > 1) sizes[levels++] = declaration->elements;
    variable.bytes = ptx_type_bytes(declaration->type);
    for (unsigned level = levels; level--;) {
        strides[level] = variable.bytes;
        if (__builtin_mul_overflow(variable.bytes, sizes[level], &variable.bytes))
            variable.bytes = UINT64_MAX;
        parser_limit(parser, variable.bytes, PTX_MAX_VARIABLE_BYTES, "bytes in a variable");
    }
    if (parser_accept(parser, "="))
        parse_initial_value(parser, &variable, declaration->type, strides, levels);
    return variable;
}
