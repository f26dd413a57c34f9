// The metric and event tables against what CUPTI says each chip can count. It needs no GPU
// before CUPTI 13.2.
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "collector/kernels/counter_plan.h"
#include "host_side.h"
#include "metrics/metrics.h"
#include "unit.h"

enum { FIRST_SOFTWARE_METRIC = 1000 };

static bool may_lack(const char *chip, const Metric *metric) {
    bool has_nvlink = strcmp(chip, "AD102") != 0 && strcmp(chip, "GB202") != 0;
    return metric->id >= FIRST_SOFTWARE_METRIC || !metric->formula ||
           (text_starts_with(metric->name, "nvlink_") && !has_nvlink) ||
           (text_starts_with(chip, "GB") &&
            strcmp(metric->name, "stall_constant_memory_dependency") == 0);
}

static void free_names(char **names) {
    arreach(name, names) free(*name);
    arrfree(names);
}

static size_t passes_for(Chip *chip, char **counters) {
    ChipConfig config;
    assert_int_equal(chip_configure(chip, (const char **)counters, arrlenu(counters), &config), 0);
    size_t passes = config.passes;
    chip_config_free(&config);
    free_names(counters);
    return passes;
}

static void every_metric_and_event_can_be_read(void **state) {
    Chip chip;
    // CUPTI 12.6 came before Blackwell.
    if (text_starts_with(*state, "GB") && cupti_version(cupti.library) < CUPTI_12_8) skip();
    assert_int_equal(chip_open(&chip, *state, NULL), CUPTI_SUCCESS);
    char **counters = NULL, **of_links = NULL;
    int lacking = 0;
    for (int events = 0; events < 2; events++) {
        size_t count;
        const Metric *table = metric_table(events, &count);
        for (const Metric *metric = table; metric < table + count; metric++) {
            bool is_link = strstr(metric->name, "pcie_") || strstr(metric->name, "nvlink_");
            bool found = metric->formula && counter_plan_choose(&chip, metric->formula,
                                                                is_link ? &of_links : &counters);
            if (!found && !may_lack(*state, metric)) lacking++, print_error("%s\n", metric->name);
        }
    }
    assert_int_equal(lacking, 0);
    assert_in_range(passes_for(&chip, counters), 2, 100);
    assert_in_range(passes_for(&chip, of_links), 1, 10);
    chip_close(&chip);
}

static void the_common_metrics_take_one_pass_each(void **state) {
    (void)state;
    static const char *const names[] = {
        "achieved_occupancy", "gld_throughput",    "gld_efficiency",          "gld_transactions",
        "gst_efficiency",     "shared_efficiency", "shared_load_transactions"};
    Chip chip;
    assert_int_equal(chip_open(&chip, "GH100", NULL), CUPTI_SUCCESS);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char **counters = NULL;
        assert_true(counter_plan_choose(&chip, metric_named(names[i], false)->formula, &counters));
        assert_int_equal(arrlen(counters), 1);
        assert_int_equal(passes_for(&chip, counters), 1);
    }
    chip_close(&chip);
}

static void a_misspelt_counter_gets_its_neighbour(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"sm__inst_exected.sum", "sm__inst_executed.sum"},
                                           {"sm__inst_executed", "sm__inst_executed.sum"},
                                           {"sm__inst_executed.avh", "sm__inst_executed.avg"}};
    Chip chip;
    assert_int_equal(chip_open(&chip, "GH100", NULL), CUPTI_SUCCESS);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(chip_has(&chip, cases[i][0]));
        char *near = chip_suggest(&chip, cases[i][0]);
        assert_string_equal(near, cases[i][1]);
        free(near);
    }
    chip_close(&chip);
}

#define ON_CHIP(name) \
    { name, every_metric_and_event_can_be_read, NULL, NULL, name }

int main(void) {
    Error error;
    if (!cupti_load(&error)) return print_error("%s\n", error.message), 1;
    if (cupti_lacks_its_driver(cupti.library))
        return print_message("This CUPTI knows no chip without a GPU.\n"), EXIT_SKIPPED;
    const struct CMUnitTest tests[] = {
        ON_CHIP("TU104"),
        ON_CHIP("GA100"),
        ON_CHIP("GA102"),
        ON_CHIP("AD102"),
        ON_CHIP("GH100"),
        ON_CHIP("GB100"),
        ON_CHIP("GB202"),
        cmocka_unit_test(the_common_metrics_take_one_pass_each),
        cmocka_unit_test(a_misspelt_counter_gets_its_neighbour),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
