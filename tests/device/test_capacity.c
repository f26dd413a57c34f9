// How work shares a part of a card.
#include <stdlib.h>

#include "device/schedule/capacity.h"
#include "unit.h"

static const Shares ALL = {{1}}, HALF = {{0.5}};

static void work_overlaps_while_its_shares_fit(void **state) {
    (void)state;
    Capacity capacity = {0};
    assert_int_equal(capacity_take(&capacity, 100, 50, HALF), 150);
    assert_int_equal(capacity_take(&capacity, 100, 50, HALF), 150);
    assert_int_equal(capacity_take(&capacity, 100, 50, (Shares){{0, 1}}), 150);
    assert_int_equal(capacity_take(&capacity, 100, 50, HALF), 200);
}

static void later_work_goes_at_the_speed_of_what_is_left(void **state) {
    (void)state;
    Capacity capacity = {0};
    capacity_take(&capacity, 100, 100, HALF);
    assert_int_equal(capacity_take(&capacity, 100, 100, ALL), 250);
}

static void work_takes_a_gap_only_if_it_fits(void **state) {
    (void)state;
    Capacity capacity = {0};
    capacity_take(&capacity, 100, 100, ALL);
    capacity_take(&capacity, 250, 100, ALL);
    assert_int_equal(capacity_take(&capacity, 100, 60, ALL), 410);
    assert_int_equal(capacity_take(&capacity, 100, 50, ALL), 250);
}

// Far more pieces than there are spans: those that are averaged must still count.
static void a_long_backlog_gets_no_more_than_there_is(void **state) {
    (void)state;
    Capacity capacity = {0};
    unsigned seed = 1;
    double needed = 0;
    Time ends[3] = {1, 1, 1}, last = 0;
    for (int i = 0; i < 3000; i++) {
        Time alone = 1000 + rand_r(&seed) % 1000, *end = &ends[i / 1000];
        Shares needs = {{0.4 + rand_r(&seed) % 60 / 100.0}};
        Time ready = *end;
        *end = capacity_take(&capacity, ready, alone, needs);
        assert_true(*end >= ready + alone);
        assert_in_range(capacity.count, 2, CAPACITY_SPANS);
        needed += (double)alone * needs.of[0];
        if (*end > last) last = *end;
    }
    assert_in_range(last, (Time)needed, (Time)(needed * 1.25));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_overlaps_while_its_shares_fit),
        cmocka_unit_test(later_work_goes_at_the_speed_of_what_is_left),
        cmocka_unit_test(work_takes_a_gap_only_if_it_fits),
        cmocka_unit_test(a_long_backlog_gets_no_more_than_there_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
