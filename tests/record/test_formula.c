// Formulas over counters.
#include <math.h>
#include <string.h>

#include "base/unknown.h"
#include "record/formula.h"
#include "unit.h"

// A counter's value is the length of its name, and those that start with "no" are missing.
static bool by_length(void *unused, const char *name, double *value) {
    (void)unused;
    *value = (double)strlen(name);
    return strncmp(name, "no", 2) != 0;
}

static double value_of(const char *formula) {
    double value;
    assert_non_null(formula_evaluate(formula, by_length, NULL, &value));
    return value;
}

static void arithmetic_has_the_usual_precedence(void **state) {
    (void)state;
    assert_true(value_of("2 + 3 * abcd") == 14);
    assert_true(value_of("(2 + 3) * abcd") == 20);
    assert_true(value_of("10 - 3 - 2") == 5);
    assert_true(value_of("100 / a__b.sum / 5") == 2.5);
}

static void the_first_alternative_with_all_its_counters_stands(void **state) {
    (void)state;
    assert_true(value_of("a | ab") == 1);
    assert_true(value_of("a + (none * 2) | 2 * abc | ab") == 6);
    assert_null(formula_evaluate("none | a * nothing", by_length, NULL, &(double){0}));
}

static void a_share_of_nothing_is_not_a_number(void **state) {
    (void)state;
    assert_true(!is_known(value_of("abc / (ab - 2)")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_has_the_usual_precedence),
        cmocka_unit_test(the_first_alternative_with_all_its_counters_stands),
        cmocka_unit_test(a_share_of_nothing_is_not_a_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
