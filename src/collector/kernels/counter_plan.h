// The counters that the launcher asks for, and which of them a chip is to read.
//
// SETTING_COUNTERS has a line for each metric, with four fields apart by tabs: its name (after a
// '?' if the chip may lack it without a word), its --devices scope, its --kernels scope, and its
// formula (see record/formula.h).
#pragma once

#include "machine/chip.h"
#include "record/scope.h"

typedef struct {
    const char *name, *formula;
    bool optional;
    Scope scope;
} PlanItem;

// A vector, which lasts as long as the process.
PlanItem *counter_plan_parse(const char *text);

// Adds to a vector the counters of the first alternative of `formula` that the chip has, unless
// they are there already. False if it has none. The caller frees the names.
bool counter_plan_choose(Chip *chip, const char *formula, char ***counters);
