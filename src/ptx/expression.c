// Constant expressions, which inline assembly may have wherever a number can stand.
#include "base/memory.h"
#include "ptx/parser.h"

static PtxOperand parse_binary(PtxParser *parser, int lowest);

static uint64_t require_integer(PtxParser *parser, PtxOperand operand) {
    if (operand.kind != PTX_INTEGER) parser_fail(parser, "an integer is needed before this");
    return operand.value;
}

static PtxOperand negate_constant(PtxOperand operand) {
    if (operand.kind == PTX_INTEGER)
        operand.value = -operand.value;
    else
        operand.value ^= UINT64_C(1) << (operand.kind == PTX_SINGLE ? 31 : 63);
    return operand;
}

static PtxOperand parse_unary(PtxParser *parser) {
    PtxOperand result = {.kind = PTX_INTEGER};
    parser_enter(parser);
    if (parser->token.kind == TOKEN_NUMBER) {
        result = (PtxOperand){.kind = parser->token.number_kind, .value = parser->token.value};
        parser_advance(parser);
    } else if (parser_accept(parser, "WARP_SZ")) {
        result.value = 32;
    } else if (parser_accept(parser, "-")) {
        result = negate_constant(parse_unary(parser));
    } else if (parser_accept(parser, "+")) {
        result = parse_unary(parser);
    } else if (parser_accept(parser, "~")) {
        result.value = ~require_integer(parser, parse_unary(parser));
    } else if (parser_accept(parser, "(")) {
        result = parse_binary(parser, 1);
        parser_expect(parser, ")");
    } else {
        parser_expected(parser, "an operand");
    }
    parser_leave(parser);
    return result;
}

// Of the operator at the token, as in C, or 0.
static int operator_precedence(const PtxParser *parser) {
    static const struct {
        const char *spelling;
        int precedence;
    } operators[] = {{"|", 1}, {"^", 2}, {"&", 3}, {"<<", 4}, {">>", 4},
                     {"+", 5}, {"-", 5}, {"*", 6}, {"/", 6},  {"%", 6}};
    if (parser->token.kind != TOKEN_SYMBOL) return 0;
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (parser_at(parser, operators[i].spelling)) return operators[i].precedence;
    return 0;
}

static uint64_t apply_operator(PtxParser *parser, char symbol, uint64_t a, uint64_t b) {
    if ((symbol == '/' || symbol == '%') && !b) parser_fail(parser, "a constant is divided by 0");
    switch (symbol) {
    case '|': return a | b;
    case '^': return a ^ b;
    case '&': return a & b;
    case '<': return a << (b & 63);
    case '>': return (uint64_t)((int64_t)a >> (b & 63));
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
    default: return a % b;
    }
}

static PtxOperand parse_binary(PtxParser *parser, int lowest) {
    PtxOperand left = parse_unary(parser);
    for (int level; (level = operator_precedence(parser)) >= lowest;) {
        char symbol = *parser->token.text;
        uint64_t a = require_integer(parser, left);
        parser_advance(parser);
        left.value = apply_operator(parser, symbol, a,
                                    require_integer(parser, parse_binary(parser, level + 1)));
    }
    return left;
}

PtxOperand parse_constant(PtxParser *parser) { return parse_binary(parser, 1); }

uint64_t parse_integer(PtxParser *parser) {
    return require_integer(parser, parse_constant(parser));
}

uint64_t parse_count(PtxParser *parser) {
    if (parser->token.kind != TOKEN_NUMBER || parser->token.number_kind != PTX_INTEGER)
        parser_expected(parser, "a whole number");
    uint64_t value = parser->token.value;
    parser_advance(parser);
    return value;
}

uint64_t parse_offset(PtxParser *parser) {
    return parser_at(parser, "+") || parser_at(parser, "-") ? parse_integer(parser) : 0;
}
