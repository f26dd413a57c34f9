// A function's body: declarations, labels and instructions, with names resolved through its scopes.
#include <string.h>

#include "base/vec.h"
#include "ptx/parser.h"

typedef struct {
    const char *name;
    PtxOperand meaning;
    uint32_t range;     // of %r<range>, whose `name` is "%r<"
    ptrdiff_t shadowed; // the binding that had this name before, or -1
} NameBinding;

typedef struct {
    PtxParser parser;
    PtxPlaces places;
    NameBinding *bindings; // innermost last
    struct {
        const char *key;
        ptrdiff_t value;
    } * names;
    PtxOperand **unresolved; // names that may yet turn out to be labels
    PtxOperand *operands;    // a stack of those of the lists being parsed
    PtxInstruction *instructions;
    PtxType *registers;
    PtxVariable *variables;
} BodyParser;

static void parse_scope(BodyParser *body, const char *closer);

// ---- Names ----

static const NameBinding *find_binding(BodyParser *body, const char *name) {
    ptrdiff_t index = shget(body->names, name);
    return index < 0 ? NULL : &body->bindings[index];
}

static void bind_name(BodyParser *body, const char *name, PtxOperand meaning, uint32_t range) {
    parser_limit(&body->parser, arrlenu(body->bindings) + 1, PTX_MAX_SYMBOLS,
                 "names in a function");
    NameBinding binding = {name, meaning, range, shget(body->names, name)};
    shput(body->names, name, arrlen(body->bindings));
    arrput(body->bindings, binding);
}

// The register of a range that the token names: %r12 is number 12 of "%r<".
static const NameBinding *find_ranged_register(BodyParser *body, uint32_t *number) {
    char *name = (char *)parser_text(&body->parser);
    size_t length = body->parser.token.length, digits = length;
    while (digits && name[digits - 1] >= '0' && name[digits - 1] <= '9') digits--;
    if (digits == length || length - digits > 9) return NULL;
    *number = (uint32_t)strtoul(name + digits, NULL, 10);
    name[digits] = '<';
    name[digits + 1] = 0;
    const NameBinding *binding = find_binding(body, name);
    return binding && *number < binding->range ? binding : NULL;
}

static PtxOperand register_operand(BodyParser *body, uint32_t first, uint32_t number) {
    if (body->registers[first] != PTX_B128)
        return (PtxOperand){.kind = PTX_REGISTER, .index = first + number};
    // The .b128 entry only marks the declaration; the halves follow it.
    PtxOperand halves[] = {{.kind = PTX_REGISTER, .index = first + 1 + 2 * number},
                           {.kind = PTX_REGISTER, .index = first + 2 + 2 * number}};
    return (PtxOperand){.kind = PTX_VECTOR,
                        .count = 2,
                        .items = arena_copy(body->parser.arena, halves, sizeof halves)};
}

// A special register's component belongs to its name.
static PtxOperand parse_symbol(PtxParser *parser) {
    const char *start = parser->token.text, *end = parser->next;
    parser_advance(parser);
    if (parser->token.kind == TOKEN_DIRECTIVE && parser->token.text == end + 1) {
        end = parser->next;
        parser_advance(parser);
    }
    return (PtxOperand){.kind = PTX_SYMBOL,
                        .name = arena_strndup(parser->arena, start, (size_t)(end - start))};
}

static PtxOperand parse_name(BodyParser *body) {
    PtxParser *parser = &body->parser;
    uint32_t number = 0;
    const NameBinding *ranged = find_ranged_register(body, &number);
    const NameBinding *binding = find_binding(body, parser_text(parser));
    if (ranged && (!binding || ranged > binding))
        binding = ranged;
    else
        number = 0;
    PtxOperand operand;
    if (!binding || binding->meaning.kind == PTX_LABEL) { // a nearer label may follow
        operand = parse_symbol(parser);
    } else {
        operand = binding->meaning;
        if (operand.kind == PTX_REGISTER) operand = register_operand(body, operand.index, number);
        const char *end = parser->next;
        parser_advance(parser);
        if (parser->token.kind == TOKEN_DIRECTIVE && parser->token.text == end + 1) {
            operand.name = arena_strdup(parser->arena, parser_text(parser));
            parser_advance(parser);
        }
    }
    operand.value = parse_offset(parser);
    return operand;
}

// ---- Operands ----

static PtxOperand parse_operand(BodyParser *body, bool in_call);

// Moves the operands above `base` off the stack, into a list.
static PtxOperand close_list(BodyParser *body, PtxOperandKind kind, size_t base) {
    PtxOperand list = {.kind = kind, .count = (uint32_t)(arrlenu(body->operands) - base)};
    if (!list.count) return list;
    list.items = arena_copy(body->parser.arena, body->operands + base, list.count * sizeof list);
    arrsetlen(body->operands, base);
    for (PtxOperand *item = list.items; item < list.items + list.count; item++)
        if (item->kind == PTX_SYMBOL) arrput(body->unresolved, item);
    return list;
}

static PtxOperand parse_list(BodyParser *body, PtxOperandKind kind, const char *closer,
                             bool in_call) {
    PtxParser *parser = &body->parser;
    size_t base = arrlenu(body->operands);
    parser_enter(parser);
    if (!parser_at(parser, closer)) {
        do {
            parser_limit(parser, arrlenu(body->operands) + 1, PTX_MAX_OPERANDS, "operands");
            PtxOperand operand = parse_operand(body, in_call);
            arrput(body->operands, operand);
        } while (parser_accept(parser, ","));
    }
    parser_expect(parser, closer);
    parser_leave(parser);
    return close_list(body, kind, base);
}

static PtxOperand parse_address_operand(BodyParser *body) {
    PtxOperand address = parse_list(body, PTX_ADDRESS, "]", false);
    if (!address.count) parser_fail(&body->parser, "the address before this is empty");
    if (address.items->kind != PTX_INTEGER) {
        address.value = address.items->value;
        address.items->value = 0;
    }
    return address;
}

static PtxOperand parse_single_operand(BodyParser *body, bool in_call) {
    PtxParser *parser = &body->parser;
    if (parser_accept(parser, "_")) return (PtxOperand){.kind = PTX_SINK};
    if (parser->token.kind == TOKEN_WORD && !parser_at(parser, "WARP_SZ")) return parse_name(body);
    if (parser_accept(parser, "[")) return parse_address_operand(body);
    if (parser_accept(parser, "{")) return parse_list(body, PTX_VECTOR, "}", false);
    if (in_call && parser_accept(parser, "(")) return parse_list(body, PTX_LIST, ")", false);
    return parse_constant(parser);
}

static PtxOperand parse_operand(BodyParser *body, bool in_call) {
    PtxParser *parser = &body->parser;
    bool minus_register =
        parser_at(parser, "-") && parser->next < parser->end && *parser->next == '%';
    bool negated = parser_accept(parser, minus_register ? "-" : "!");
    PtxOperand first = parse_single_operand(body, in_call);
    first.negated = negated;
    if (!parser_accept(&body->parser, "|")) return first;
    PtxOperand pair[] = {first, parse_single_operand(body, false)};
    return (PtxOperand){
        .kind = PTX_PAIR, .count = 2, .items = arena_copy(body->parser.arena, pair, sizeof pair)};
}

// ---- Statements ----

static void parse_instruction(BodyParser *body, PtxInstruction instruction) {
    PtxParser *parser = &body->parser;
    const char *modifiers[PTX_MAX_MODIFIERS];
    parser_limit(parser, arrlenu(body->instructions) + 1, PTX_MAX_INSTRUCTIONS,
                 "instructions in a function");
    for (; parser->token.kind == TOKEN_DIRECTIVE; parser_advance(parser)) {
        parser_limit(parser, instruction.modifier_count + 1, PTX_MAX_MODIFIERS, "modifiers");
        modifiers[instruction.modifier_count++] = arena_strdup(parser->arena, parser_text(parser));
    }
    instruction.modifiers =
        arena_copy(parser->arena, modifiers, instruction.modifier_count * sizeof *modifiers);
    PtxOperand operands = parse_list(body, PTX_LIST, ";", strcmp(instruction.opcode, "call") == 0);
    instruction.operands = operands.items;
    instruction.operand_count = operands.count;
    instruction.place = body->places.current;
    arrput(body->instructions, instruction);
}

static void parse_label(BodyParser *body, const char *name) {
    PtxParser *parser = &body->parser;
    if (parser_accept(parser, ".branchtargets"))
        bind_name(body, name, parse_list(body, PTX_LIST, ";", false), 0);
    else if (parser_accept(parser, ".callprototype") || parser_accept(parser, ".calltargets"))
        parser_skip_statement(parser);
    else
        bind_name(body, name,
                  (PtxOperand){.kind = PTX_LABEL, .index = (uint32_t)arrlenu(body->instructions)},
                  0);
}

static void parse_label_or_instruction(BodyParser *body) {
    PtxParser *parser = &body->parser;
    PtxInstruction instruction = {.text_line = parser->token.line};
    if (parser_accept(parser, "@")) {
        PtxOperand guard = parse_operand(body, false);
        if (guard.kind != PTX_REGISTER || body->registers[guard.index] != PTX_PRED)
            parser_fail(parser, "the guard before this is not a predicate register");
        instruction.guard = arena_copy(parser->arena, &guard, sizeof guard);
    }
    instruction.opcode = parser_word(parser, "an instruction");
    if (!instruction.guard && parser_accept(parser, ":"))
        parse_label(body, instruction.opcode);
    else
        parse_instruction(body, instruction);
}

static void add_registers(BodyParser *body, PtxType type, uint64_t count) {
    parser_limit(&body->parser, count, PTX_MAX_REGISTERS, "registers");
    if (type == PTX_B128) {
        arrput(body->registers, PTX_B128);
        add_registers(body, PTX_B64, 2 * count);
        return;
    }
    parser_limit(&body->parser, arrlenu(body->registers) + count, PTX_MAX_REGISTERS, "registers");
    // A few words can declare millions, but each register that is used takes some text.
    struct PtxStorage *storage = body->parser.module->storage;
    parser_limit(&body->parser, storage->registers += count, PTX_MAX_REGISTERS + storage->length,
                 "registers in a module of this size");
    while (count--) arrput(body->registers, type);
}

static void parse_registers(BodyParser *body) {
    PtxParser *parser = &body->parser;
    PtxDeclaration declaration = parse_declaration(parser, PTX_GENERIC, PTX_INTERNAL);
    if (declaration.elements > 1) parser_fail(parser, "vector registers are not supported");
    do {
        PtxOperand first = {.kind = PTX_REGISTER, .index = (uint32_t)arrlenu(body->registers)};
        const char *name = parser_word(parser, "a register's name");
        uint64_t range = 0;
        bool ranged = parser_accept(parser, "<");
        if (ranged) {
            name = arena_printf(parser->arena, "%s<", name);
            range = parse_count(parser);
            parser_expect(parser, ">");
        }
        add_registers(body, declaration.type, ranged ? range : 1);
        bind_name(body, name, first, (uint32_t)range);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ";");
}

static void add_variable(BodyParser *body, PtxVariable variable) {
    parser_limit(&body->parser, arrlenu(body->variables) + 1, PTX_MAX_SYMBOLS, "variables");
    bind_name(body, variable.name,
              (PtxOperand){.kind = PTX_VARIABLE, .index = (uint32_t)arrlenu(body->variables)}, 0);
    arrput(body->variables, variable);
}

static void parse_body_variables(BodyParser *body) {
    PtxParser *parser = &body->parser;
    PtxLinkage linkage = parser_accept(parser, ".extern") ? PTX_EXTERN : PTX_INTERNAL;
    PtxSpace space = parse_space(parser);
    if (!space) parser_expected(parser, "a declaration or an instruction");
    PtxDeclaration declaration = parse_declaration(parser, space, linkage);
    do add_variable(body, parse_declarator(parser, &declaration));
    while (parser_accept(parser, ","));
    parser_expect(parser, ";");
}

static void parse_statement(BodyParser *body) {
    PtxParser *parser = &body->parser;
    if (parser_accept(parser, "{"))
        parse_scope(body, "}");
    else if (parser_accept(parser, ";"))
        return;
    else if (parser->token.kind != TOKEN_DIRECTIVE)
        parse_label_or_instruction(body);
    else if (parser_accept(parser, ".loc"))
        parse_location(parser, &body->places);
    else if (parser_accept(parser, ".reg"))
        parse_registers(body);
    else if (parser_accept(parser, ".pragma"))
        parser_skip_statement(parser);
    else
        parse_body_variables(body);
}

// Gives the scope's labels to the names used in it, and forgets what it declared.
static void close_scope(BodyParser *body, size_t first_binding, size_t first_unresolved) {
    size_t kept = first_unresolved;
    for (size_t i = first_unresolved; i < arrlenu(body->unresolved); i++) {
        PtxOperand *operand = body->unresolved[i];
        const NameBinding *binding = find_binding(body, operand->name);
        if (binding && binding >= body->bindings + first_binding &&
            binding->meaning.kind == PTX_LABEL)
            *operand = binding->meaning;
        else
            body->unresolved[kept++] = operand;
    }
    arrsetlen(body->unresolved, kept);
    while (arrlenu(body->bindings) > first_binding) {
        NameBinding binding = arrpop(body->bindings);
        shput(body->names, binding.name, binding.shadowed);
    }
}

// Up to `closer`, or the end of the text if that is NULL.
static void parse_scope(BodyParser *body, const char *closer) {
    PtxParser *parser = &body->parser;
    size_t first_binding = arrlenu(body->bindings), first_unresolved = arrlenu(body->unresolved);
    parser_enter(parser);
    while (closer ? !parser_accept(parser, closer) : parser->token.kind != TOKEN_END)
        parse_statement(body);
    parser_leave(parser);
    close_scope(body, first_binding, first_unresolved);
}

#define KEEP(arena, vector) arena_copy(arena, vector, arrlenu(vector) * sizeof *(vector))

static const PtxBody *parse_body(BodyParser *body, const PtxFunction *function) {
    if (setjmp(body->parser.failed)) return NULL;
    shdefault(body->names, -1);
    parser_advance(&body->parser);
    for (uint32_t i = 0; i < function->result_count + function->parameter_count; i++)
        add_variable(body, function->signature[i]);
    parse_scope(body, NULL);
    arrput(body->instructions, (PtxInstruction){.opcode = "ret"});
    Arena *arena = body->parser.arena;
    PtxBody parsed = {.instructions = KEEP(arena, body->instructions),
                      .registers = KEEP(arena, body->registers),
                      .variables = KEEP(arena, body->variables),
                      .instruction_count = (uint32_t)arrlenu(body->instructions) - 1,
                      .register_count = (uint32_t)arrlenu(body->registers),
                      .variable_count = (uint32_t)arrlenu(body->variables)};
    return arena_copy(arena, &parsed, sizeof parsed);
}

const PtxBody *ptx_body(PtxModule *module, PtxFunction *function, Error *error) {
    if (function->body) return function->body;
    BodyParser body = {.parser = parser_open(module, function->body_start, function->body_end,
                                             function->body_line, error)};
    function->body = parse_body(&body, function);
    parser_close(&body.parser);
    hmfree(body.places.seen);
    arrfree(body.bindings);
    shfree(body.names);
    arrfree(body.unresolved);
    arrfree(body.operands);
    arrfree(body.instructions);
    arrfree(body.registers);
    arrfree(body.variables);
    return function->body;
}
