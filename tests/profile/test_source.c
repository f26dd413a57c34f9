// What a profile says of the sources of its numbers.
#include "profile/source.h"
#include "unit.h"

static void absent_numbers_have_a_reason_and_a_remedy(void **state) {
    (void)state;
    int absent = 0;
    for (Backend backend = BACKEND_GPU; backend <= BACKEND_IMPORT; backend++) {
        Profile *profile = profile_new(backend);
        for (NumberKind kind = 0; kind < NUMBER_KINDS; kind++) {
            if (profile_gives(profile, kind)) continue;
            absent++;
            assert_non_null(profile_source(profile, kind).reason);
            assert_non_null(profile_source(profile, kind).remedy);
        }
        profile_free(profile);
    }
    assert_true(absent > 0);
}

static void records_stand_before_the_table(void **state) {
    (void)state;
    Profile *profile = profile_new(BACKEND_IMPORT);
    assert_int_equal(profile_source(profile, NUMBERS_COMPILATION).source, SOURCE_ABSENT);
    assert_int_equal(profile_source(profile, NUMBERS_COUNTS).source, SOURCE_MEASURED);
    profile_put(profile, &(Overhead){.start = 1, .end = 2, .kind = OVERHEAD_JIT});
    profile_put(profile, &(Sample){.source = SOURCE_COUNTED});
    assert_int_equal(profile_source(profile, NUMBERS_COMPILATION).source, SOURCE_MEASURED);
    assert_int_equal(profile_source(profile, NUMBERS_COUNTS).source, SOURCE_COUNTED);
    profile_free(profile);
}

static void a_sum_keeps_only_sources_that_all_its_parts_share(void **state) {
    (void)state;
    Profile *sum = profile_new(BACKEND_IMPORT), *soft = profile_new(BACKEND_SOFT),
            *gpu = profile_new(BACKEND_GPU);
    profile_merge_source(sum, soft, true);
    profile_merge_source(sum, soft, false);
    assert_int_equal(profile_source(sum, NUMBERS_COUNTS).source, SOURCE_COUNTED);
    profile_merge_source(sum, gpu, false);
    profile_merge_source(sum, soft, false);
    assert_string_equal(profile_backend_name(sum), "import");
    assert_false(profile_has_trait(sum, TRAIT_REPEATABLE));
    profile_free(sum);
    profile_free(soft);
    profile_free(gpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_numbers_have_a_reason_and_a_remedy),
        cmocka_unit_test(records_stand_before_the_table),
        cmocka_unit_test(a_sum_keeps_only_sources_that_all_its_parts_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
