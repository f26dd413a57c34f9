// From the device's Defect records to one report for each kind and pair of places.
#include <string.h>

#include "runner/symbols/defects.h"
#include "unit.h"

static Profile *profile;

static Text text(const char *string) { return profile_text_of(profile, string); }

static int begin_profile(void **state) {
    (void)state;
    profile = profile_new(BACKEND_SOFT);
    return 0;
}

static int end_profile(void **state) {
    (void)state;
    profile_free(profile);
    return 0;
}

// With a `line` of 0, there is no debug information.
static void add_site(uint32_t correlation, uint64_t address, uint32_t line) {
    profile_put(profile, &(CallSite){.correlation = correlation,
                                     .address = address,
                                     .function = text("main"),
                                     .file = line ? text("/src/app.cu") : 0,
                                     .line = line});
}

static void add_defect(const char *kind, const char *kernel, Defect defect) {
    defect.kind = text(kind);
    defect.kernel = text(kernel);
    defect.count = 1;
    defect.file = defect.line ? text("/src/app.cu") : 0;
    defect.other_file = defect.other_line ? text("/src/app.cu") : 0;
    profile_put(profile, &defect);
}

// Each of `expected` is a line, the other line and a count.
static void assert_reports(size_t count, const uint32_t expected[][3]) {
    defects_resolve(profile);
    assert_int_equal(arrlen(profile->defects), count);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(profile->defects[i].line, expected[i][0]);
        assert_int_equal(profile->defects[i].other_line, expected[i][1]);
        assert_int_equal(profile->defects[i].count, expected[i][2]);
    }
}

static void a_pair_of_lines_is_reported_once_in_either_order(void **state) {
    (void)state;
    add_defect("race", "a", (Defect){.line = 5, .other_line = 9});
    add_defect("race", "b", (Defect){.line = 9, .other_line = 5});
    add_defect("race", "a", (Defect){.line = 5, .other_line = 7});
    add_defect("async-race", "a", (Defect){.line = 5, .other_line = 9});
    add_defect("race", "a", (Defect){.line = 5, .other_line = 9, .is_note = true});
    assert_reports(4, (const uint32_t[][3]){{5, 9, 2}, {5, 7, 1}, {5, 9, 1}, {5, 9, 1}});
}

static void a_call_gives_its_line_unless_the_kernel_has_one(void **state) {
    (void)state;
    add_site(1, 0x10, 30), add_site(2, 0x20, 31), add_site(3, 0x10, 30);
    add_defect("stream-race", "a",
               (Defect){.line = 5,
                        .correlation = 1,
                        .other_correlation = 2,
                        .text = text("launched@call1, and a copy@call2")});
    add_defect("stream-race", "",
               (Defect){.correlation = 2, .other_line = 5, .other_correlation = 3});
    add_defect("stream-race", "", (Defect){.correlation = 3, .other_correlation = 2});
    assert_reports(2, (const uint32_t[][3]){{5, 31, 2}, {30, 31, 1}});
    assert_string_equal(profile_string(profile, profile->defects->text),
                        "launched at app.cu:30, and a copy at app.cu:31");
}

static void with_no_lines_kernels_and_calls_stay_apart(void **state) {
    (void)state;
    for (uint32_t i = 1; i <= 3; i++) add_site(i, 0x10 * i, 0);
    profile_put(profile, &(Kernel){.correlation = 1, .name = text("a")});
    profile_put(profile, &(Kernel){.correlation = 2, .name = text("b")});
    profile_put(profile, &(Call){.correlation = 4, .name = text("cudaMalloc")});
    profile_put(profile, &(Call){.correlation = 5, .name = text("cudaMallocHost")});
    add_defect("stream-race", "a", (Defect){.correlation = 1, .other_correlation = 2});
    add_defect("stream-race", "b", (Defect){.correlation = 2, .other_correlation = 1});
    add_defect("stream-race", "a", (Defect){.correlation = 1, .other_correlation = 3});
    add_defect("race", "a", (Defect){0});
    add_defect("race", "b", (Defect){0});
    add_defect("leak", "", (Defect){.correlation = 4});
    add_defect("leak", "", (Defect){.correlation = 5});
    assert_reports(
        6, (const uint32_t[][3]){{0, 0, 2}, {0, 0, 1}, {0, 0, 1}, {0, 0, 1}, {0, 0, 1}, {0, 0, 1}});
}

#define WITH_PROFILE(test) cmocka_unit_test_setup_teardown(test, begin_profile, end_profile)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_PROFILE(a_pair_of_lines_is_reported_once_in_either_order),
        WITH_PROFILE(a_call_gives_its_line_unless_the_kernel_has_one),
        WITH_PROFILE(with_no_lines_kernels_and_calls_stay_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
