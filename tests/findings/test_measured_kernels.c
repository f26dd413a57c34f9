// The kernel rules on a GPU's counters: those recorded in tests/soft/agreement, and incomplete
// sets.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "findings/findings.h"
#include "findings/kernel/load.h"
#include "findings/kernel/scatter.h"
#include "unit.h"

typedef struct {
    Profile *profile;
    Metrics *metrics;
    Findings findings;
    uint32_t samples;
} Run;

// With a `duration` of 0, the launch has no time.
static void add_launch(Run *run, const char *name, Time duration) {
    if (!run->profile) run->profile = profile_new(BACKEND_GPU);
    Time start = duration ? 1000000 * (Time)arrlen(run->profile->kernels) : UNKNOWN(Time);
    profile_put(run->profile, &(Kernel){.start = start,
                                        .end = start + duration,
                                        .name = profile_text_of(run->profile, name)});
}

static void add_sample(Run *run, const char *name) {
    profile_put(run->profile,
                &(Sample){.id = ++run->samples, .kernel = profile_text_of(run->profile, name)});
}

static void add_counter(Run *run, const char *name, double value) {
    profile_put(run->profile, &(Counter){.value = value,
                                         .sample = run->samples,
                                         .name = profile_text_of(run->profile, name)});
}

// Names the rule, unless it is NULL.
static void diagnose(Run *run, const char *rule) {
    RuleSet named = 0;
    for (size_t i = 0; rule && findings_rule_id(i); i++)
        named |= (RuleSet)(strcmp(findings_rule_id(i), rule) == 0) << i;
    profile_finish(run->profile);
    run->metrics = metrics_new(run->profile);
    run->findings = findings_of(run->profile, run->metrics, NULL, named);
}

static void close_run(Run *run) {
    findings_free(&run->findings);
    metrics_free(run->metrics);
    profile_free(run->profile);
    *run = (Run){0};
}

static const char *remedy_for(const Run *run, const char *rule) {
    arreach(unchecked, run->findings.unchecked) if (strcmp(unchecked->rule, rule) ==
                                                    0) return unchecked->remedy;
    return NULL;
}

// A row has a kernel's name, and then its counters.
static void add_recording(Run *run, const char *path) {
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char heading[4096], row[4096], *names[64], *rest = fgets(heading, sizeof heading, file);
    size_t count = 0;
    while (rest && *rest && count < COUNT_OF(names)) names[count++] = strsep(&rest, ",\r\n");
    while ((rest = fgets(row, sizeof row, file))) {
        const char *kernel = strsep(&rest, ",");
        add_launch(run, kernel, 0);
        add_sample(run, kernel);
        for (size_t i = 1; rest && i < count; i++)
            add_counter(run, names[i], strtod(strsep(&rest, ","), NULL));
    }
    fclose(file);
}

static void expect_blamed(const char *rule, const char *kernels) {
    Run run = {0};
    add_recording(&run, "tests/soft/agreement/textbook.sm90.csv");
    add_recording(&run, "tests/soft/agreement/applied.sm90.csv");
    add_recording(&run, "tests/soft/agreement/further.sm90.csv");
    diagnose(&run, rule);
    Arena arena = {0};
    const char *blamed = "";
    arreach(sample, run.profile->samples) {
        arreach(finding, run.findings.list) {
            if (finding->kernel == sample->kernel && strcmp(finding->rule, rule) == 0)
                blamed = arena_printf(&arena, "%s%s%s", blamed, *blamed ? " " : "",
                                      profile_string(run.profile, sample->kernel));
        }
    }
    assert_string_equal(blamed, kernels);
    arena_free(&arena);
    close_run(&run);
}

static void of_the_recorded_kernels_these_diverge(void **state) {
    (void)state;
    expect_blamed("divergence", "reduce_modulo odd_even_math four_ways relax_edges collatz");
}

static void of_the_recorded_kernels_these_are_uncoalesced(void **state) {
    (void)state;
    expect_blamed(
        "uncoalesced",
        "particles_aos one_field_of_vector chunk_per_thread gather scan_blelloch sparse_rows "
        "matrix_vector nearest_centre butterflies quads_in_place max_pool ellpack select_records");
}

// 1,000 loads of 128 bytes that take 32 sectors each, and 1,000 coalesced stores unless
// `only_loads`.
static void add_strided(Run *run, const char *name, Time duration, bool only_loads) {
    add_launch(run, name, duration);
    add_sample(run, name);
    add_counter(run, count_name(COUNT_GLOBAL_LOAD_REQUESTS), 1000);
    add_counter(run, count_name(COUNT_GLOBAL_LOAD_SECTORS), 32000);
    add_counter(run, count_name(COUNT_GLOBAL_LOAD_BYTES), 128000);
    if (only_loads) return;
    add_counter(run, count_name(COUNT_GLOBAL_STORE_REQUESTS), 1000);
    add_counter(run, count_name(COUNT_GLOBAL_STORE_SECTORS), 4000);
    add_counter(run, count_name(COUNT_GLOBAL_STORE_BYTES), 128000);
}

static void a_kernel_without_evidence_is_named_unless_it_cannot_matter(void **state) {
    (void)state;
    static const struct {
        const char *other;
        Time duration;
        bool named, lacks;
    } cases[] = {{"other", 100000, false, true},
                 {"other", 1000, false, false},
                 {"other", 1000, true, true},
                 {"cub::scan", 100000, true, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run = {0};
        add_strided(&run, "strided", 500000, false);
        add_launch(&run, cases[i].other, cases[i].duration);
        diagnose(&run, cases[i].named ? "uncoalesced" : NULL);
        const char *remedy = remedy_for(&run, "uncoalesced");
        assert_int_equal(remedy != NULL, cases[i].lacks);
        if (remedy) assert_non_null(strstr(remedy, "other()"));
        close_run(&run);
    }
}

static void with_a_counter_missing_a_rule_reports_what_it_sees_and_that_it_lacks(void **state) {
    (void)state;
    Run run = {0};
    add_strided(&run, "strided", 500000, true);
    diagnose(&run, "uncoalesced");
    assert_int_equal(arrlen(run.findings.list), 1);
    assert_non_null(remedy_for(&run, "uncoalesced"));
    close_run(&run);
}

static void with_no_counter_for_device_memory_no_part_is_named_and_no_saving(void **state) {
    (void)state;
    for (int has_memory = 0; has_memory < 2; has_memory++) {
        Run run = {0};
        add_strided(&run, "strided", 500000, false);
        for (size_t i = 0; load_counter(i); i++) {
            bool is_l2 = strstr(load_counter(i), "lts__t_sectors");
            if (has_memory || !strstr(load_counter(i), "dram__"))
                add_counter(&run, load_counter(i), is_l2 ? 70 : 10);
        }
        diagnose(&run, NULL);
        assert_int_equal(run.findings.roofline->busiest != NULL, has_memory);
        assert_int_equal(is_known(run.findings.roofline->bytes), has_memory);
        assert_int_equal(is_known(run.findings.list->saving), has_memory);
        close_run(&run);
    }
}

// Whether the strided kernel is blamed, in a run that the host's own work makes 10 ms long.
static bool is_blamed_with_no_saving(Time duration, const char *busiest) {
    Run run = {0};
    add_strided(&run, "strided", duration, false);
    for (size_t i = 0; load_counter(i); i++)
        add_counter(&run, load_counter(i), strstr(load_counter(i), busiest) ? 70 : 10);
    run.profile->kernels->correlation = 1;
    Text launch = profile_text_of(run.profile, "cudaLaunchKernel");
    Text release = profile_text_of(run.profile, "cudaFree");
    profile_put(run.profile, &(Call){.end = 100, .correlation = 1, .name = launch});
    profile_put(run.profile,
                &(Call){.start = 10000000, .end = 10000100, .correlation = 2, .name = release});
    diagnose(&run, NULL);
    bool blamed = arrlen(run.findings.list) > 0;
    if (blamed) assert_string_equal(run.findings.list->rule, "uncoalesced");
    if (blamed) assert_int_equal(run.findings.list->saving, UNKNOWN(Time));
    close_run(&run);
    return blamed;
}

static void a_kernel_too_short_to_show_its_waste_is_judged_by_counts(void **state) {
    (void)state;
    // Coalescing relieves L2, and not the FP64 units.
    assert_true(is_blamed_with_no_saving(3000, "fp64"));
    assert_false(is_blamed_with_no_saving(50000, "fp64"));
    assert_true(is_blamed_with_no_saving(50000, "lts__t_sectors"));
    assert_false(is_blamed_with_no_saving(500000, "lts__t_sectors"));
}

// ---- Rules on what passes the caches, with an H100's figures ----

// Its load is 1% of every part, and no amount, unless `counters` has another.
static void add_h100_launch(Run *run, const char *name, Time duration, const char *const *counters,
                            const double *values) {
    add_launch(run, name, duration);
    if (!run->profile->devices)
        profile_put(run->profile, &(Device){.major = 9, .sm_count = 132, .clock_khz = 1980000});
    add_sample(run, name);
    for (size_t i = 0; counters[i]; i++) add_counter(run, counters[i], values[i]);
    for (size_t i = 0; load_counter(i); i++) {
        const char *counter = load_counter(i);
        bool is_given = false;
        for (size_t j = 0; counters[j]; j++) is_given |= strcmp(counters[j], counter) == 0;
        if (is_given) continue;
        add_counter(run, counter,
                    strstr(counter, "cycles_elapsed") ? 1.98 * (double)duration
                    : strstr(counter, "pct") || strstr(counter, "wavefronts") ? 1
                                                                              : 0);
    }
}

static void add_allocation(Run *run, MemoryKind memory, int64_t bytes) {
    profile_put(run->profile,
                &(Allocation){.address = 4096 * memory, .bytes = bytes, .memory = memory});
}

static const Finding *finding_of(const Run *run, const char *rule) {
    arreach(finding, run->findings.list) if (strcmp(finding->rule, rule) == 0) return finding;
    return NULL;
}

static void reuse_is_bounded_by_what_was_allocated(void **state) {
    (void)state;
    const char *const counters[] = {
        count_name(COUNT_GLOBAL_LOAD_REQUESTS),
        count_name(COUNT_GLOBAL_LOAD_SECTORS),
        "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum",
        count_name(COUNT_INSTRUCTIONS),
        count_name(COUNT_THREAD_INSTRUCTIONS),
        count_name(COUNT_FLOAT_FMAS),
        count_name(COUNT_DOUBLE_FMAS),
        "l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed",
        NULL};
    static const struct {
        int64_t allocated;
        double multiply_adds;
        bool finds, lacks;
    } cases[] = {{3 << 20, 134e6, true, false},
                 {1 << 30, 134e6, false, true},
                 {3 << 20, 16 * 134e6, false, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run = {0};
        add_h100_launch(
            &run, "product", 48000, counters,
            (double[]){8.4e6, 21e6, 19.2e6, 19e6, 32 * 19e6, cases[i].multiply_adds, 0, 65});
        add_allocation(&run, MEMORY_DEVICE, cases[i].allocated);
        diagnose(&run, NULL);
        const Finding *finding = finding_of(&run, "low-reuse");
        assert_int_equal(finding != NULL, cases[i].finds);
        if (finding) assert_non_null(strstr(finding->evidence, "at least 342 times"));
        assert_int_equal(remedy_for(&run, "low-reuse") != NULL, cases[i].lacks);
        close_run(&run);
    }
}

// Each launch reads and writes 4 MiB. L2 counts half of those sectors twice, and a few in any
// launch.
static void host_sectors_are_believed_as_far_as_they_left_l1(void **state) {
    (void)state;
    const char *const counters[] = {
        "lts__t_sectors_aperture_sysmem_op_read.sum", "lts__t_sectors_aperture_sysmem_op_write.sum",
        count_name(COUNT_GLOBAL_LOAD_SECTORS), count_name(COUNT_GLOBAL_STORE_SECTORS), NULL};
    for (int buffers = 1; buffers <= 4; buffers *= 2) {
        Run run = {0};
        for (int i = 0; i < 4; i++) {
            add_h100_launch(&run, "on_card", 3500, counters, (double[]){0, 17, 131072, 131072});
            add_h100_launch(&run, "over_link", 112000, counters,
                            (double[]){197184, 197189, 131072, 131072});
        }
        add_allocation(&run, MEMORY_PINNED, buffers * (4 << 20));
        diagnose(&run, NULL);
        const Finding *finding = finding_of(&run, "mapped-memory");
        assert_int_equal(finding != NULL, buffers == 1);
        if (finding)
            assert_string_equal(finding->title, "Host memory used again and again in over_link()");
        if (finding) assert_non_null(strstr(finding->evidence, "4 launches take 32.0 MiB"));
        assert_null(remedy_for(&run, "mapped-memory"));
        assert_string_equal(run.findings.roofline->busiest, "link to the host");
        close_run(&run);
    }
}

static void local_memory_is_put_down_to_spills_only_at_the_limit_of_registers(void **state) {
    (void)state;
    const char *const counters[] = {count_name(COUNT_LOCAL_LOAD_REQUESTS),
                                    count_name(COUNT_LOCAL_LOAD_SECTORS),
                                    count_name(COUNT_LOCAL_STORE_SECTORS),
                                    "dram__bytes.sum",
                                    "dram__throughput.avg.pct_of_peak_sustained_elapsed",
                                    NULL};
    static const struct {
        int registers;
        uint32_t threads;
        const char *title, *fix;
    } cases[] = {{64, 1024, "Register spills in tile()", "blocks of 256 threads"},
                 {255, 128, "Register spills in tile()", "split the kernel"},
                 {64, 256, "Local memory in tile()", "reports spills"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run = {0};
        add_h100_launch(&run, "tile", 640000, counters, (double[]){12e6, 50e6, 50e6, 1.3e9, 62});
        Kernel *kernel = run.profile->kernels;
        Sample *sample = run.profile->samples;
        kernel->registers = cases[i].registers;
        kernel->block_x = sample->block_x = cases[i].threads;
        kernel->block_y = kernel->block_z = sample->block_y = sample->block_z = 1;
        diagnose(&run, NULL);
        assert_string_equal(finding_of(&run, "local-memory")->title, cases[i].title);
        assert_non_null(strstr(finding_of(&run, "local-memory")->fix, cases[i].fix));
        close_run(&run);
    }
}

static void a_large_waste_with_no_price_outranks_a_small_saving(void **state) {
    (void)state;
    Run run = {0};
    add_strided(&run, "priced", 100000, false);
    for (size_t i = 0; load_counter(i); i++)
        add_counter(&run, load_counter(i), strstr(load_counter(i), "lts__t_sectors.") ? 70 : 10);
    add_strided(&run, "unpriced", 900000, false);
    diagnose(&run, NULL);
    assert_int_equal(arrlen(run.findings.list), 2);
    assert_non_null(strstr(run.findings.list[0].title, "unpriced"));
    assert_true(run.findings.list[1].saving > 0);
    close_run(&run);
}

static void a_block_whose_width_a_file_has_lost_is_not_called_narrow(void **state) {
    (void)state;
    Access column = {.mask = UINT32_MAX, .bytes = 4};
    for (uint32_t lane = 0; lane < 32; lane++) column.addresses[lane] = lane * 4096;
    Arena arena = {0};
    for (uint32_t width = 0; width <= 1; width++) {
        Variant launch = {.key = {.block_x = width, .block_y = 8}};
        const char *cause = scatter_explain(&arena, (Scatter){&column, &launch, 32, false}).cause;
        assert_int_equal(strstr(cause, "the block is") != NULL, width);
    }
    arena_free(&arena);
}

// An A100 counts halves apart by their sums, and a V100 counts no operations of tensor cores.
static void a_tensor_kernel_stands_under_its_own_peak_or_under_none(void **state) {
    (void)state;
    for (int counts_them = 0; counts_them < 2; counts_them++) {
        Run run = {0};
        add_strided(&run, "product", 500000, false);
        profile_put(run.profile, &(Device){.major = 8, .sm_count = 108, .clock_khz = 1410000});
        for (size_t i = 0; load_counter(i); i++)
            add_counter(&run, load_counter(i),
                        strstr(load_counter(i), "tensor")   ? 90
                        : strstr(load_counter(i), "sysmem") ? 0
                                                            : 10);
        for (Count count = COUNT_FLOAT_ADDS; count <= COUNT_DOUBLE_FMAS; count++)
            add_counter(&run, count_name(count), count == COUNT_FLOAT_FMAS ? 1e6 : 0);
        if (counts_them) {
            add_counter(&run, "sm__ops_path_tensor_src_fp16_dst_fp16.sum", 0);
            add_counter(&run, "sm__ops_path_tensor_src_fp16_dst_fp32.sum", 1e11);
        }
        diagnose(&run, NULL);
        const RooflinePoint *point = run.findings.roofline;
        assert_string_equal(point->busiest, "tensor cores");
        assert_int_equal(is_known(point->flops), counts_them);
        if (counts_them) {
            assert_string_equal(point->arithmetic, "FP16 tensor");
            assert_true(point->flops == 1e11 && round(point->peak_flops / 1e12) == 312);
        }
        close_run(&run);
    }
}

static void the_bytes_of_asynchronous_copies_count_with_those_of_loads(void **state) {
    (void)state;
    Run run = {0};
    add_strided(&run, "staged", 500000, false);
    add_counter(&run, "smsp__sass_data_bytes_mem_global_op_ldgsts.sum", 32000 * 32 - 128000);
    diagnose(&run, "uncoalesced");
    assert_int_equal(arrlen(run.findings.list), 0);
    close_run(&run);
}

static void a_launch_that_never_ended_does_not_shorten_the_others(void **state) {
    (void)state;
    Run run = {0};
    add_h100_launch(&run, "stopped", 500000, (const char *[]){NULL}, NULL);
    add_launch(&run, "stopped", 0);
    diagnose(&run, NULL);
    assert_float_equal(run.findings.roofline->seconds, 500e-6, 1e-9);
    close_run(&run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_the_recorded_kernels_these_diverge),
        cmocka_unit_test(of_the_recorded_kernels_these_are_uncoalesced),
        cmocka_unit_test(a_kernel_without_evidence_is_named_unless_it_cannot_matter),
        cmocka_unit_test(with_a_counter_missing_a_rule_reports_what_it_sees_and_that_it_lacks),
        cmocka_unit_test(with_no_counter_for_device_memory_no_part_is_named_and_no_saving),
        cmocka_unit_test(a_tensor_kernel_stands_under_its_own_peak_or_under_none),
        cmocka_unit_test(the_bytes_of_asynchronous_copies_count_with_those_of_loads),
        cmocka_unit_test(a_kernel_too_short_to_show_its_waste_is_judged_by_counts),
        cmocka_unit_test(a_launch_that_never_ended_does_not_shorten_the_others),
        cmocka_unit_test(reuse_is_bounded_by_what_was_allocated),
        cmocka_unit_test(host_sectors_are_believed_as_far_as_they_left_l1),
        cmocka_unit_test(local_memory_is_put_down_to_spills_only_at_the_limit_of_registers),
        cmocka_unit_test(a_large_waste_with_no_price_outranks_a_small_saving),
        cmocka_unit_test(a_block_whose_width_a_file_has_lost_is_not_called_narrow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
