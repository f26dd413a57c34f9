// Tokens, and errors with their position.
#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "base/vec.h"
#include "ptx/parser.h"

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) {
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$';
}
static bool is_word_part(char c) { return is_letter(c) || is_digit(c); }

PtxParser parser_open(PtxModule *module, size_t start, size_t end, uint32_t line, Error *error) {
    const char *text = module->storage->text;
    return (PtxParser){.module = module,
                       .arena = &module->storage->arena,
                       .next = text + start,
                       .end = text + end,
                       .line = line,
                       .error = error};
}

void parser_close(PtxParser *parser) {
    arrfree(parser->name);
    arrfree(parser->bytes);
    arrfree(parser->relocations);
    arrfree(parser->signature);
}

void parser_fail(PtxParser *parser, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const PtxToken *token = &parser->token;
    const char *text = parser->module->storage->text;
    const char *start =
        token->text - (token->kind == TOKEN_DIRECTIVE || token->kind == TOKEN_STRING);
    const char *newline = memrchr(text, '\n', (size_t)(start - text));
    char *clean = text_clean(cause, strlen(cause));
    error_set(parser->error, "PTX line %u, column %td: %s", token->line,
              newline ? start - newline : start - text + 1, clean);
    free(clean);
    longjmp(parser->failed, 1);
}

void parser_expected(PtxParser *parser, const char *what) {
    const PtxToken *token = &parser->token;
    if (token->kind == TOKEN_END) parser_fail(parser, "expected %s, but the text ends", what);
    parser_fail(parser, "expected %s, not \"%s%.*s\"", what,
                token->kind == TOKEN_DIRECTIVE ? "." : "",
                token->length < 60 ? (int)token->length : 60, token->text);
}

void parser_limit(PtxParser *parser, uint64_t amount, uint64_t limit, const char *what) {
    if (amount > limit) parser_fail(parser, "more than %llu %s", (unsigned long long)limit, what);
}

void parser_enter(PtxParser *parser) {
    parser_limit(parser, ++parser->depth, PTX_MAX_NESTING, "levels of nesting");
}

// Past the comment at `at`, or `at` if there is none. An open comment runs to the end.
static const char *skip_comment(PtxParser *parser, const char *at) {
    if (at[0] != '/' || (at[1] != '/' && at[1] != '*')) return at;
    if (at[1] == '/') return strchrnul(at, '\n');
    for (at += 2; *at; at++) {
        if (at[0] == '*' && at[1] == '/') return at + 2;
        parser->line += *at == '\n';
    }
    return at;
}

static const char *skip_space(PtxParser *parser, const char *at) {
    for (;;) {
        while (*at == ' ' || (*at >= '\t' && *at <= '\r')) parser->line += *at++ == '\n';
        const char *after = skip_comment(parser, at);
        if (after == at) return at;
        at = after;
    }
}

// Where the string whose contents start at `at` ends: at its quote, unless the line ends first.
static const char *string_end(const char *at) {
    for (; *at && *at != '"' && *at != '\n'; at++)
        if (*at == '\\' && at[1] && at[1] != '\n') at++;
    return at;
}

static const char *scan_integer(PtxParser *parser, const char *at, int base) {
    char *end;
    int saved = errno;
    errno = 0;
    parser->token.value = is_word_part(*at) ? strtoull(at, &end, base) : (end = (char *)at, 0);
    bool bad = errno || end == at;
    errno = saved;
    if (bad) parser_fail(parser, "a number is malformed or does not fit in 64 bits");
    return end + (*end == 'U');
}

// Not strtod, whose decimal point depends on the program's locale.
static const char *scan_decimal_float(PtxParser *parser, const char *at) {
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", 0);
    char *end;
    double value = strtod_l(at, &end, plain);
    freelocale(plain);
    memcpy(&parser->token.value, &value, sizeof value);
    parser->token.number_kind = PTX_DOUBLE;
    return end;
}

static const char *scan_number(PtxParser *parser, const char *at) {
    parser->token.number_kind = PTX_INTEGER;
    switch (at[0] == '0' ? at[1] | 32 : 0) {
    case 'x': return scan_integer(parser, at + 2, 16);
    case 'b': return scan_integer(parser, at + 2, 2);
    case 'f': parser->token.number_kind = PTX_SINGLE; return scan_integer(parser, at + 2, 16);
    case 'd': parser->token.number_kind = PTX_DOUBLE; return scan_integer(parser, at + 2, 16);
    default: break;
    }
    const char *after = at;
    while (is_digit(*after)) after++;
    if (*after == '.' || (*after | 32) == 'e') return scan_decimal_float(parser, at);
    return scan_integer(parser, at, at[0] == '0' ? 8 : 10);
}

static const char *scan_directive(const char *at) {
    for (;; at += 2) {
        while (is_word_part(*at)) at++;
        if (at[0] != ':' || at[1] != ':') return at;
    }
}

void parser_advance(PtxParser *parser) {
    const char *at = skip_space(parser, parser->next), *end = at + 1;
    PtxToken *token = &parser->token;
    *token = (PtxToken){.kind = TOKEN_SYMBOL, .text = at, .line = parser->line};
    if (at >= parser->end) {
        token->kind = TOKEN_END;
        end = at;
    } else if (is_letter(*at) || (*at == '%' && is_word_part(at[1]))) {
        token->kind = TOKEN_WORD;
        while (is_word_part(*end)) end++;
    } else if (*at == '.' && is_word_part(at[1])) {
        token->kind = TOKEN_DIRECTIVE;
        end = scan_directive(++token->text);
    } else if (is_digit(*at)) {
        token->kind = TOKEN_NUMBER;
        end = scan_number(parser, at);
    } else if (*at == '"') {
        token->kind = TOKEN_STRING;
        end = string_end(++token->text);
        if (*end != '"') parser_fail(parser, "a string is not closed");
    } else if ((*at == '<' || *at == '>') && at[1] == *at) {
        end++;
    }
    token->length = (size_t)(end - token->text);
    parser->next = end + (token->kind == TOKEN_STRING);
    parser_limit(parser, token->length, PTX_MAX_NAME, "characters in a name");
}

bool parser_at(const PtxParser *parser, const char *spelling) {
    const PtxToken *token = &parser->token;
    bool directive = *spelling == '.';
    if (directive != (token->kind == TOKEN_DIRECTIVE) || token->kind == TOKEN_STRING) return false;
    spelling += directive;
    return *spelling == *token->text && strlen(spelling) == token->length &&
           memcmp(spelling, token->text, token->length) == 0;
}

bool parser_accept(PtxParser *parser, const char *spelling) {
    if (!parser_at(parser, spelling)) return false;
    parser_advance(parser);
    return true;
}

void parser_expect(PtxParser *parser, const char *spelling) {
    if (parser_accept(parser, spelling)) return;
    char quoted[32];
    snprintf(quoted, sizeof quoted, "\"%s\"", spelling);
    parser_expected(parser, quoted);
}

const char *parser_text(PtxParser *parser) {
    arrsetlen(parser->name, parser->token.length + 1);
    parser->name[parser->token.length] = 0;
    return memcpy(parser->name, parser->token.text, parser->token.length);
}

const char *parser_word(PtxParser *parser, const char *what) {
    if (parser->token.kind != TOKEN_WORD) parser_expected(parser, what);
    const char *word = arena_strndup(parser->arena, parser->token.text, parser->token.length);
    parser_advance(parser);
    return word;
}

void parser_skip_statement(PtxParser *parser) {
    while (!parser_accept(parser, ";")) {
        if (parser->token.kind == TOKEN_END) parser_expected(parser, "\";\"");
        parser_advance(parser);
    }
}

const char *parser_skip_braces(PtxParser *parser) {
    if (!parser_at(parser, "{")) parser_expected(parser, "\"{\"");
    const char *at = parser->next;
    for (size_t depth = 1; depth;) {
        at += strcspn(at, "{}/\"\n");
        if (at >= parser->end) parser_fail(parser, "this \"{\" is never closed");
        const char *after = skip_comment(parser, at);
        if (*at == '"') after = string_end(at + 1), after += *after == '"';
        depth += (size_t)((*at == '{') - (*at == '}'));
        parser->line += *at == '\n';
        at = after == at ? at + 1 : after;
    }
    parser->next = at;
    parser_advance(parser);
    return at - 1;
}
