// Evaluates formulas over counters, by recursive descent.
#include "record/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/unknown.h"

typedef struct {
    const char *at;
    CounterLookup lookup;
    void *context;
    bool complete;
} FormulaParser;

static bool take_symbol(FormulaParser *parser, char symbol) {
    parser->at += strspn(parser->at, " ");
    if (*parser->at != symbol) return false;
    parser->at++;
    return true;
}

static double evaluate_sum(FormulaParser *parser);

static double evaluate_factor(FormulaParser *parser) {
    if (take_symbol(parser, '(')) {
        double value = evaluate_sum(parser);
        parser->complete &= take_symbol(parser, ')');
        return value;
    }
    char word[256];
    int length = (int)strcspn(parser->at, " +-*/()|");
    snprintf(word, sizeof word, "%.*s", length, parser->at);
    parser->at += length;
    if (isdigit((unsigned char)word[0])) return (double)strtoul(word, NULL, 10);
    double value = UNKNOWN(double);
    parser->complete = parser->complete && parser->lookup(parser->context, word, &value);
    return value;
}

static double evaluate_product(FormulaParser *parser) {
    for (double value = evaluate_factor(parser);;) {
        if (take_symbol(parser, '*')) {
            value *= evaluate_factor(parser);
        } else if (take_symbol(parser, '/')) {
            double divisor = evaluate_factor(parser);
            value = divisor == 0 ? UNKNOWN(double) : value / divisor;
        } else {
            return value;
        }
    }
}

static double evaluate_sum(FormulaParser *parser) {
    for (double value = evaluate_product(parser);;) {
        if (take_symbol(parser, '+'))
            value += evaluate_product(parser);
        else if (take_symbol(parser, '-'))
            value -= evaluate_product(parser);
        else
            return value;
    }
}

const char *formula_evaluate(const char *formula, CounterLookup lookup, void *context,
                             double *value) {
    FormulaParser parser = {.at = formula, .lookup = lookup, .context = context};
    do {
        const char *alternative = parser.at;
        parser.complete = true;
        *value = evaluate_sum(&parser);
        if (parser.complete && (!*parser.at || *parser.at == '|')) return alternative;
    } while (take_symbol(&parser, '|'));
    return NULL;
}
