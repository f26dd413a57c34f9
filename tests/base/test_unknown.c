// The one way to say that a number is not known.
#include <stdint.h>

#include "base/unknown.h"
#include "unit.h"

static void each_type_has_an_unknown_that_is_not_0(void **state) {
    (void)state;
    assert_false(is_known(UNKNOWN(int32_t)) || is_known(UNKNOWN(int64_t)));
    assert_false(is_known(UNKNOWN(float)) || is_known(UNKNOWN(double)));
    assert_true(is_known(0) && is_known(INT64_C(0)) && is_known(0.0F) && is_known(0.0));
    assert_true(is_known(-1.0));            // a difference
    assert_int_equal(UNKNOWN(int64_t), -1); // as in a profile's file
}

static void an_unknown_stays_so_through_conversions(void **state) {
    (void)state;
    assert_false(is_known(2 * as_double(UNKNOWN(int64_t)) + 1));
    assert_true(as_double(INT64_C(0)) == 0 && as_double(7) == 7);
    assert_false(is_known(unknown_if_0(UINT32_C(0))));
    assert_int_equal(unknown_if_0(UINT32_MAX), UINT32_MAX);
    assert_int_equal(known_or(UNKNOWN(int32_t), 5), 5);
    assert_int_equal(known_or(0, 5), 0);
    assert_true(known_or(UNKNOWN(double), 0.5) == 0.5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_has_an_unknown_that_is_not_0),
        cmocka_unit_test(an_unknown_stays_so_through_conversions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
