// Formulas over counters: names, whole numbers, + - * / and brackets. '|' separates alternatives,
// for chips and back ends that name or count a thing in another way.
#pragma once

#include <stdbool.h>

// False if there is no such counter.
typedef bool (*CounterLookup)(void *context, const char *name, double *value);

// Evaluates the first alternative whose counters are all there, and returns where it starts, or
// NULL if there is none. A division by 0 is unknown.
const char *formula_evaluate(const char *formula, CounterLookup lookup, void *context,
                             double *value);
