// A module's top level: its header, variables and function signatures. Bodies are only skipped.
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "ptx/parser.h"

typedef struct {
    PtxParser parser;
    struct {
        const char *key;
        uint32_t value;
    } * functions; // by name
    struct FunctionAlias {
        const char *name, *target;
    } * aliases;
} ModuleParser;

static void parse_header(PtxParser *parser) {
    PtxModule *module = parser->module;
    parser_expect(parser, ".version");
    double version;
    memcpy(&version, &parser->token.value, sizeof version);
    if (parser->token.number_kind != PTX_DOUBLE || !(version >= 1 && version < 1000))
        parser_expected(parser, "a version such as 9.0");
    parser_advance(parser);
    parser_expect(parser, ".target");
    do {
        const char *target = parser_word(parser, "a target such as sm_75");
        if (strncmp(target, "sm_", 3) == 0)
            module->target = (unsigned)strtoul(target + 3, NULL, 10);
        module->debug |= strcmp(target, "debug") == 0;
    } while (parser_accept(parser, ","));
    // The directive came with PTX 2.3. Older code has the addresses of the host that loads it.
    if (version < 2.3) return;
    parser_expect(parser, ".address_size");
    if (!parser_accept(parser, "64")) parser_expected(parser, "64-bit addresses");
}

static uint32_t parse_parameters(PtxParser *parser) {
    uint32_t count = 0;
    if (!parser_accept(parser, "(") || parser_accept(parser, ")")) return 0;
    do {
        parser_expect(parser, ".param");
        parser_limit(parser, ++count, PTX_MAX_OPERANDS, "parameters");
        PtxDeclaration declaration = parse_declaration(parser, PTX_PARAM, PTX_INTERNAL);
        PtxVariable parameter = parse_declarator(parser, &declaration);
        arrput(parser->signature, parameter);
    } while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return count;
}

// .maxntid 256, 1, 1 and the like. Those that only tune the compiler are dropped.
static void parse_tuning(PtxParser *parser, PtxFunction *function) {
    while (parser->token.kind == TOKEN_DIRECTIVE) {
        if (parser_accept(parser, ".pragma")) {
            parser_skip_statement(parser);
            continue;
        }
        bool most = parser_at(parser, ".maxntid"), required = parser_at(parser, ".reqntid");
        bool cluster = parser_at(parser, ".reqnctapercluster");
        parser_advance(parser);
        uint32_t sizes[3] = {1, 1, 1};
        for (unsigned i = 0; i < 3 && parser->token.kind == TOKEN_NUMBER; i++) {
            sizes[i] = (uint32_t)parse_count(parser);
            if (!parser_accept(parser, ",")) break;
        }
        if (most || required) function->max_threads = sizes[0] * sizes[1] * sizes[2];
        if (required) memcpy(function->required_block, sizes, sizeof sizes);
        if (cluster) memcpy(function->required_cluster, sizes, sizeof sizes);
    }
}

static void add_function(ModuleParser *state, PtxFunction function) {
    PtxModule *module = state->parser.module;
    parser_limit(&state->parser, module->function_count + 1, PTX_MAX_SYMBOLS, "functions");
    shput(state->functions, function.name, module->function_count);
    arrput(module->functions, function);
    module->function_count++;
}

static void parse_function(ModuleParser *state, PtxLinkage linkage, bool kernel) {
    PtxParser *parser = &state->parser;
    PtxFunction function = {.linkage = linkage, .kernel = kernel};
    arrfree(parser->signature);
    function.result_count = kernel ? 0 : parse_parameters(parser);
    function.name = parser_word(parser, "a function's name");
    function.parameter_count = parse_parameters(parser);
    parse_tuning(parser, &function);
    if (parser_accept(parser, ";")) return;
    if (shgeti(state->functions, function.name) >= 0)
        parser_fail(parser, "%.200s is defined twice", function.name);
    const char *text = parser->module->storage->text;
    function.signature = arena_copy(parser->arena, parser->signature,
                                    arrlenu(parser->signature) * sizeof(PtxVariable));
    function.body_start = (size_t)(parser->next - text);
    function.body_line = parser->token.line;
    function.body_end = (size_t)(parser_skip_braces(parser) - text);
    add_function(state, function);
}

static void parse_module_variables(PtxParser *parser, PtxSpace space, PtxLinkage linkage) {
    PtxModule *module = parser->module;
    PtxDeclaration declaration = parse_declaration(parser, space, linkage);
    do {
        parser_limit(parser, module->variable_count + 1, PTX_MAX_SYMBOLS, "variables");
        PtxVariable variable = parse_declarator(parser, &declaration);
        arrput(module->variables, variable);
        module->variable_count++;
    } while (parser_accept(parser, ","));
    parser_expect(parser, ";");
}

static void parse_alias(ModuleParser *state) {
    PtxParser *parser = &state->parser;
    struct FunctionAlias alias;
    parser_limit(parser, arrlenu(state->aliases) + 1, PTX_MAX_SYMBOLS, "aliases");
    alias.name = parser_word(parser, "a function's name");
    parser_expect(parser, ",");
    alias.target = parser_word(parser, "a function's name");
    parser_expect(parser, ";");
    arrput(state->aliases, alias);
}

static PtxLinkage parse_linkage(PtxParser *parser) {
    if (parser_accept(parser, ".visible")) return PTX_VISIBLE;
    if (parser_accept(parser, ".weak") || parser_accept(parser, ".common")) return PTX_WEAK;
    return parser_accept(parser, ".extern") ? PTX_EXTERN : PTX_INTERNAL;
}

static void parse_definition(ModuleParser *state) {
    PtxParser *parser = &state->parser;
    PtxLinkage linkage = parse_linkage(parser);
    bool kernel = parser_accept(parser, ".entry");
    if (kernel || parser_accept(parser, ".func")) {
        parse_function(state, linkage, kernel);
        return;
    }
    PtxSpace space = parse_space(parser);
    if (!space) parser_expected(parser, "a function, a variable or a directive");
    parse_module_variables(parser, space, linkage);
}

static void parse_top_level(ModuleParser *state) {
    PtxParser *parser = &state->parser;
    if (parser_accept(parser, ".file")) {
        parse_file(parser);
    } else if (parser_accept(parser, ".section")) {
        parser_advance(parser);
        parser_skip_braces(parser);
    } else if (parser_accept(parser, ".pragma")) {
        parser_skip_statement(parser);
    } else if (parser_accept(parser, ".alias")) {
        parse_alias(state);
    } else {
        parse_definition(state);
    }
}

static void add_aliases(ModuleParser *state) {
    arreach(alias, state->aliases) {
        ptrdiff_t target = shgeti(state->functions, alias->target);
        if (target < 0) parser_fail(&state->parser, "%.200s has no body to alias", alias->target);
        PtxFunction function = state->parser.module->functions[state->functions[target].value];
        function.name = alias->name;
        add_function(state, function);
    }
}

static bool parse_module(ModuleParser *state) {
    if (setjmp(state->parser.failed)) return false;
    parser_advance(&state->parser);
    parse_header(&state->parser);
    while (state->parser.token.kind != TOKEN_END) parse_top_level(state);
    add_aliases(state);
    return true;
}

PtxModule *ptx_parse(const char *text, size_t length, Error *error) {
    if (length > PTX_MAX_TEXT) {
        error_set(error, "the PTX is longer than %d bytes", PTX_MAX_TEXT);
        return NULL;
    }
    PtxModule *module = xcalloc(1, sizeof *module);
    struct PtxStorage *storage = module->storage = xcalloc(1, sizeof *storage);
    storage->length = strnlen(text, length);
    storage->text = arena_strndup(&storage->arena, text, storage->length);
    ModuleParser state = {.parser = parser_open(module, 0, storage->length, 1, error)};
    bool parsed = parse_module(&state);
    parser_close(&state.parser);
    shfree(state.functions);
    arrfree(state.aliases);
    if (parsed) return module;
    ptx_free(module);
    return NULL;
}

void ptx_free(PtxModule *module) {
    if (!module) return;
    arrfree(module->functions);
    arrfree(module->variables);
    hmfree(module->storage->files);
    arena_free(&module->storage->arena);
    free(module->storage);
    free(module);
}
