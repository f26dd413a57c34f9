// The counters that the launcher asks for, and which of them a chip is to read.
#include "collector/kernels/counter_plan.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "record/formula.h"

PlanItem *counter_plan_parse(const char *text) {
    PlanItem *plan = NULL;
    char *rest = xstrdup(text);
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, "\t"), *devices = strsep(&line, "\t");
        const char *kernels = strsep(&line, "\t");
        PlanItem item = {.name = name + (*name == '?'), .formula = line, .optional = *name == '?'};
        if (line && scope_parse(&item.scope, devices, kernels)) arrput(plan, item);
    }
    return plan;
}

static bool add_counter(void *vector, const char *name, double *value) {
    char ***counters = vector;
    *value = 1;
    arreach(known, *counters) {
        if (strcmp(*known, name) == 0) return true;
    }
    arrput(*counters, xstrdup(name));
    return true;
}

bool counter_plan_choose(Chip *chip, const char *formula, char ***counters) {
    double unused;
    const char *alternative = formula_evaluate(formula, chip_look_up, chip, &unused);
    return alternative && formula_evaluate(alternative, add_counter, counters, &unused);
}
