// Which writers that are still under way stand in the way of a launch.
#include "bare_device.h"

#include "base/units.h"
#include "base/vec.h"
#include "device/watch/write_log.h"

static SoftResult launch_using(SoftRange read, SoftRange written) {
    SoftResult launch = {0};
    arrput(launch.read, read);
    arrput(launch.written, written);
    return launch;
}

static void a_writer_under_way_counts_only_within_its_bounds(void **state) {
    (void)state;
    SoftResult launch = launch_using((SoftRange){100, 10}, (SoftRange){200, 10});
    static const struct {
        SoftRange bounds;
        EarlierWriters expected;
    } cases[] = {{{90, 10}, WRITERS_NONE},    {{90, 11}, WRITERS_OVERDUE},
                 {{110, 90}, WRITERS_NONE},   {{209, 1}, WRITERS_OVERDUE},
                 {{210, 1000}, WRITERS_NONE}, {{0, UINT64_MAX}, WRITERS_OVERDUE}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        WriteMark before = write_log_begin(cases[i].bounds, 0);
        assert_int_equal(write_log_await_earlier(&launch, write_log_now()), cases[i].expected);
        assert_int_equal(write_log_await_earlier(&launch, before), WRITERS_NONE);
        write_log_end(before, &cases[i].bounds, 1);
        assert_int_equal(write_log_await_earlier(&launch, write_log_now()), WRITERS_NONE);
        assert_int_equal(write_log_spares(&launch, before), cases[i].expected == WRITERS_NONE);
    }
    soft_result_free(&launch);
}

static void a_writer_is_awaited_no_longer_than_it_is_due(void **state) {
    (void)state;
    SoftResult launch = launch_using((SoftRange){100, 10}, (SoftRange){200, 10});
    Time due = units_now_ns() + 5000000;
    WriteMark before = write_log_begin(ALL_MEMORY, due);
    EarlierWriters writers;
    do writers = write_log_await_earlier(&launch, write_log_now());
    while (writers == WRITERS_AWAITED);
    assert_int_equal(writers, WRITERS_OVERDUE);
    assert_true(units_now_ns() >= due);
    write_log_end(before, NULL, 0);
    soft_result_free(&launch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_writer_under_way_counts_only_within_its_bounds),
        cmocka_unit_test(a_writer_is_awaited_no_longer_than_it_is_due),
    };
    return cmocka_run_group_tests(tests, start_device, stop_device);
}
