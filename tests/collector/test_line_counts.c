// The parts of --deep's collection that need no GPU.
#include <stdlib.h>

#include "collector/kernels/chosen_launches.h"
#include "collector/kernels/instruction_counts.h"
#include "record/settings.h"
#include "unit.h"

static void sectors_and_passes_go_to_the_instructions_own_kind(void **state) {
    (void)state;
    static const double line[][SASS_METRICS] = {
        {[SASS_GLOBAL_LOADS] = 10, [SASS_GLOBAL_SECTORS] = 40, [SASS_GLOBAL_IDEAL] = 40},
        {[SASS_GLOBAL_STORES] = 10, [SASS_GLOBAL_SECTORS] = 320, [SASS_GLOBAL_IDEAL] = 40},
        {[SASS_GLOBAL_REDUCTIONS] = 10, [SASS_GLOBAL_SECTORS] = 7, [SASS_GLOBAL_IDEAL] = 7},
        {[SASS_SHARED_LOADS] = 10, [SASS_SHARED_PASSES] = 320, [SASS_SHARED_IDEAL] = 10},
        {[SASS_SHARED_STORES] = 10, [SASS_SHARED_PASSES] = 20, [SASS_SHARED_IDEAL] = 20}};
    double counts[COUNT_KINDS] = {0};
    for (size_t i = 0; i < sizeof line / sizeof *line; i++)
        instruction_counts_add(counts, line[i], 0);
    assert_int_equal(counts[COUNT_GLOBAL_LOAD_SECTORS], 40);
    assert_int_equal(counts[COUNT_GLOBAL_STORE_SECTORS], 320);
    assert_int_equal(counts[COUNT_GLOBAL_STORE_IDEAL_SECTORS], 40);
    assert_int_equal(counts[COUNT_GLOBAL_ATOMIC_REQUESTS], 10);
    assert_int_equal(counts[COUNT_SHARED_LOAD_CONFLICTS], 310);
    assert_int_equal(counts[COUNT_SHARED_STORE_WAVEFRONTS], 20);
    assert_int_equal(counts[COUNT_SHARED_STORE_CONFLICTS], 0);
}

// The words are nvdisasm's, for sm_75, sm_90 and sm_120 alike.
static void conversions_and_indexed_constants_are_known_by_encoding(void **state) {
    (void)state;
    const double sass[SASS_METRICS] = {[SASS_WARPS] = 2, [SASS_THREADS_ON] = 64};
    double counts[COUNT_KINDS] = {0};
    instruction_counts_add(counts, sass, 0x0000000000047310); // F2F.F64.F32 R4, R0
    instruction_counts_add(counts, sass, 0x00c0000008097b82); // LDC R9, c[0x3][R8]
    instruction_counts_add(counts, sass, 0x00000a00ff017b82); // LDC R1, c[0x0][0x28]
    assert_int_equal(counts[COUNT_DOUBLE_CONVERSIONS], 64);
    assert_int_equal(counts[COUNT_CONSTANT_REQUESTS], 2);
    assert_int_equal(counts[COUNT_INSTRUCTIONS], 6);

    const double rows[SASS_METRICS] = {
        [SASS_WARPS] = 2, [SASS_SHARED_PASSES] = 64, [SASS_SHARED_IDEAL] = 8};
    instruction_counts_add(counts, rows, 0x000000001008783b); // LDSM.16.M88.4 R8, [R16]
    instruction_counts_add(counts, rows, 0x0000000603007844); // STSM.16.M88.2 [R3], R6 (sm_90)
    assert_int_equal(counts[COUNT_MATRIX_LOAD_REQUESTS], 2);
    assert_int_equal(counts[COUNT_SHARED_LOAD_CONFLICTS], 56);
    assert_int_equal(counts[COUNT_SHARED_STORE_WAVEFRONTS], 64);
}

static void a_launch_is_chosen_by_its_kernel_and_size(void **state) {
    (void)state;
    setenv(SETTING_ONLY_LAUNCHES, "*12 256 900 _Z3addPf\n1 32 0 scale\n", true);
    KernelLaunch launch = {
        .sample =
            {.grid_x = 4, .grid_y = 3, .grid_z = 1, .block_x = 32, .block_y = 8, .block_z = 1},
        .symbol = "_Z3addPf"};
    assert_int_equal(chosen_shape_of(&launch)->duration, 900);
    assert_true(chosen_shape_of(&launch)->counts_lines);
    launch.symbol = "scale";
    assert_false(launch_is_chosen(&launch));
    launch.symbol = "_Z3addPf", launch.sample.grid_z = 2;
    assert_false(launch_is_chosen(&launch));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sectors_and_passes_go_to_the_instructions_own_kind),
        cmocka_unit_test(conversions_and_indexed_constants_are_known_by_encoding),
        cmocka_unit_test(a_launch_is_chosen_by_its_kernel_and_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
