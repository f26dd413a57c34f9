// From a launch's counters to nvprof's metrics, in its units and clear of its traps.
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "metrics/metrics.h"
#include "unit.h"

typedef struct {
    const char *name;
    double value;
} Reading;

// The metric of one launch, or NaN if it cannot be given.
static double metric_from(Source source, const char *metric, const Reading *readings) {
    Profile *profile = profile_new(BACKEND_GPU);
    profile_put(profile, &(Sample){.id = 1, .source = source});
    for (; readings->name; readings++)
        profile_put(profile, &(Counter){.value = readings->value,
                                        .sample = 1,
                                        .name = profile_text_of(profile, readings->name)});
    profile_finish(profile);
    Metrics *metrics = metrics_new(profile);
    double value;
    if (!metrics_of_sample(metrics, profile->samples, metric, &value, NULL))
        value = UNKNOWN(double);
    metrics_free(metrics);
    profile_free(profile);
    return value;
}

static double metric_of(const char *metric, const Reading *readings) {
    return metric_from(SOURCE_MEASURED, metric, readings);
}

#define COUNTED(name, ...) metric_from(SOURCE_COUNTED, name, (Reading[]){__VA_ARGS__, {0}})
#define METRIC(name, ...) metric_of(name, (Reading[]){__VA_ARGS__, {0}})

static void units_are_nvprofs(void **state) {
    (void)state;
    Reading occupancy = {"sm__warps_active.avg.pct_of_peak_sustained_active", 75};
    assert_true(METRIC("achieved_occupancy", occupancy) == 0.75);
    Reading passes = {"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum.per_second", 1000};
    assert_true(METRIC("shared_load_throughput", passes) == 128000);
    assert_true(METRIC("gld_transactions_per_request",
                       {"l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum", 40},
                       {"l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum", 10}) == 4);
}

static void any_work_is_at_least_level_1(void **state) {
    (void)state;
    const char *busy = metric_named("shared_utilization", false)->formula;
    static const double levels[][2] = {{0, 0}, {0.5, 1}, {45, 5}, {104, 10}};
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        assert_true(METRIC("shared_utilization", {busy, levels[i][0]}) == levels[i][1]);
}

static void what_is_unknown_is_not_0(void **state) {
    (void)state;
    assert_true(!is_known(METRIC("gld_transactions", {"sm__inst_executed.sum", 5})));
    Reading no_loads = {"smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct", 0};
    assert_true(!is_known(METRIC("gld_efficiency", no_loads)));
}

static void a_count_that_a_sample_leaves_out_is_0_only_if_it_was_counted(void **state) {
    (void)state;
    Reading warps = {count_name(COUNT_WARPS), 1}, all = {COUNTER_KINDS_COUNTED, COUNT_KINDS};
    assert_true(COUNTED("gld_transactions", warps) == 0);
    assert_true(!is_known(COUNTED(count_name(COUNT_IDLE_LANES), warps)));
    assert_true(COUNTED(count_name(COUNT_IDLE_LANES), warps, all) == 0);
}

static void a_pair_of_halves_counts_double(void **state) {
    (void)state;
    Reading adds = {count_name(COUNT_HALF_ADDS), 10}, fmas = {count_name(COUNT_HALF_FMAS), 32};
    Reading multiplies = {count_name(COUNT_HALF_MULTIPLIES), 0};
    Reading all = {COUNTER_KINDS_COUNTED, COUNT_KINDS},
            pairs = {count_name(COUNT_HALF_PAIR_FMAS), 32};
    assert_true(COUNTED("flop_count_hp", adds, fmas, pairs, all) == 138);
    assert_true(COUNTED("flop_count_hp_fma", adds, fmas, pairs, all) == 64);
    assert_true(COUNTED("flop_count_hp", adds, fmas) == 74);
    Reading wide = {"half_values_per_fma", 2}, narrow = {"half_values_per_add", 1};
    assert_true(METRIC("flop_count_hp", adds, multiplies, fmas, wide, narrow,
                       {"half_values_per_multiply", 0}) == 138);
    assert_true(METRIC("flop_count_hp", adds, multiplies, fmas) == 74);
}

static void hits_in_l2_are_those_of_l1s_requests(void **state) {
    (void)state;
    Reading of_all = {"lts__t_sector_op_read_hit_rate.pct", 90};
    assert_true(METRIC("l2_tex_read_hit_rate", of_all,
                       {"lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum", 10},
                       {"lts__t_sectors_srcunit_tex_op_read_lookup_miss.sum", 30}) == 25);
    assert_true(METRIC("l2_tex_read_hit_rate", of_all) == 90);
}

static void the_halves_of_a_split_event_add_up_to_the_whole(void **state) {
    (void)state;
    Reading sectors = {"dram__sectors_read.sum", 100}, renamed = {"dram__sectors_op_read.sum", 100};
    assert_true(METRIC("fb_subp0_read_sectors", sectors) == 50);
    assert_true(METRIC("fb_subp1_read_sectors", renamed) == 50);
}

static void stall_reasons_add_up_to_100(void **state) {
    (void)state;
    size_t count;
    const Metric *table = metric_table(false, &count);
    // The hardware's shares of a warp's states add up to 100, with that of issuing.
    static const char *const states[] = {"selected",
                                         "barrier",
                                         "branch_resolving",
                                         "dispatch_stall",
                                         "drain",
                                         "gmma",
                                         "imc_miss",
                                         "lg_throttle",
                                         "long_scoreboard",
                                         "math_pipe_throttle",
                                         "membar",
                                         "mio_throttle",
                                         "misc",
                                         "no_instruction",
                                         "not_selected",
                                         "short_scoreboard",
                                         "sleeping",
                                         "tex_throttle",
                                         "wait"};
    Reading *readings = NULL;
    Arena names = {0};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        char *name =
            arena_printf(&names, "smsp__warp_issue_stalled_%s_per_warp_active.pct", states[i]);
        arrput(readings, ((Reading){name, i ? 5 : 10}));
    }
    arrput(readings, (Reading){0});
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        if (strncmp(table[i].name, "stall_", 6) == 0) sum += metric_of(table[i].name, readings);
    assert_true(fabs(sum - 100) < 1e-9);
    arrfree(readings);
    arena_free(&names);
}

static void names_and_ids_are_unique(void **state) {
    (void)state;
    for (int events = 0; events < 2; events++) {
        size_t count;
        const Metric *table = metric_table(events, &count);
        for (const Metric *metric = table; metric < table + count; metric++) {
            assert_ptr_equal(metric_named(metric->name, events), metric);
            if (!events) assert_ptr_equal(metric_with_id(metric->id), metric);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(units_are_nvprofs),
        cmocka_unit_test(any_work_is_at_least_level_1),
        cmocka_unit_test(what_is_unknown_is_not_0),
        cmocka_unit_test(a_count_that_a_sample_leaves_out_is_0_only_if_it_was_counted),
        cmocka_unit_test(a_pair_of_halves_counts_double),
        cmocka_unit_test(hits_in_l2_are_those_of_l1s_requests),
        cmocka_unit_test(the_halves_of_a_split_event_add_up_to_the_whole),
        cmocka_unit_test(stall_reasons_add_up_to_100),
        cmocka_unit_test(names_and_ids_are_unique),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
