// No row or event of a file vanishes without a notice, and its tool's own warnings come through.
#include <string.h>

#include "base/memory.h"
#include "imported.h"

#define RESULT "==7== Profiling application: ./a\n==7== Profiling result:\n"
#define SUMMARY "Time(%) Time Calls Name\n100.00% 25.000us 2 k(int)\n"
#define MANAGED_TEXT                                             \
    "==7== Unified Memory profiling result:\nDevice \"G (0)\"\n" \
    "   Count  Avg Size  Min Size  Max Size  Total Size  Total Time  Name\n"
#define MANAGED_CSV                                                                          \
    "==7== Unified Memory profiling result:\nDevice,Count,Avg Size,Min Size,Max Size,Total " \
    "Size,Total Time,\n"
#define KERNEL_EVENT(phase, arguments) \
    "{\"ph\":\"" phase                 \
    "\",\"cat\":\"kernel\",\"name\":\"k\",\"ts\":1,\"dur\":2,\"args\":{" arguments "}}"
#define TRACE(members, events) "{" members "\"traceEvents\":[" KERNEL_EVENT("X", "") events "]}"
#define DIAGNOSTICS                                                                  \
    "CREATE TABLE DIAGNOSTIC_EVENT(source, severity, text, globalPid); INSERT INTO " \
    "DIAGNOSTIC_EVENT "
#define OF_THE_KERNELS ", globalPid FROM CUPTI_ACTIVITY_KIND_KERNEL LIMIT 2"

static void assert_managed(const Profile *profile, ManagedKind kind, int64_t calls,
                           int64_t amount) {
    Total total = total_of(profile, TOTAL_MANAGED, NULL, kind);
    assert_int_equal(total.calls, calls);
    assert_int_equal(total.amount, amount);
}

static void csv_times_with_no_unit_cost_no_row(void **state) {
    (void)state;
    Profile *profile = import_text(
        RESULT SUMMARY MANAGED_CSV
        "G (0),128,64.000000KB,4.000000KB,512.000000KB,8.000000MB,0.000000,Host To Device\n"
        "G (0),,,,,20B,0.000000,Gpu page fault groups\n"
        "G (0),3,5.333008KB,4.000000KB,8.000000KB,,4.096000us,Memory thrashes\n"
        "G (0),2,4.000000KB,4.000000KB,4.000000KB,,0.000000,Remote mapping to device\n");
    assert_managed(profile, MANAGED_HTOD, 128, 8 << 20);
    assert_managed(profile, MANAGED_GPU_FAULT, 20, 20);
    assert_managed(profile, MANAGED_THRASHING, 3, UNKNOWN(int64_t));
    assert_managed(profile, MANAGED_REMOTE_MAP, 2, 8192);
    assert_int_equal(total_of(profile, TOTAL_MANAGED, NULL, MANAGED_HTOD).time, UNKNOWN(Time));
    assert_int_equal(total_of(profile, TOTAL_MANAGED, NULL, MANAGED_THRASHING).time, UNKNOWN(Time));
    assert_notice(profile, "times that have no unit (2)");
    assert_false(profile_is_partial(profile));
    profile_free(profile);
}

static void the_hosts_counts_stay_apart_from_a_gpus_bytes(void **state) {
    (void)state;
    Profile *profiles[] = {
        import_text(RESULT MANAGED_TEXT
                    "  2  4.0000KB  4.0000KB  4.0000KB  8.000000KB  -  Memory thrashes\n"
                    "  1  4.0000KB  4.0000KB  4.0000KB  4.000000KB  -  Remote mapping from device\n"
                    "Total CPU thrashes: 1\nTotal CPU throttles: 1\nTotal CPU time: 3 s\n"),
        import_database(
            FIXTURES "nvprof.sql",
            "INSERT INTO CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER VALUES"
            "(7, 5, 4096, 9, 0, 0, 1, 0, 0, 0, 1), (8, 5, 4096, 9, 0, 0, 1, 0, 0, 0, 0),"
            "(9, 6, 0, 9, 10, 0, 0, 0, 0, 0, 1), (10, 7, 4096, 9, 0, 0, 0, 999, 0, 0, 0)"),
        import_text("Start,Duration,Device,Unified Memory,Name\nus,us,,KB,\n"
                    "1,,\"CPU, G (0)\",4,[Unified Memory page thrash]\n"
                    "2,,G (0),4,[Unified Memory page thrash]\n"
                    "3,1,CPU,,[Unified Memory page throttle]\n")};
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        assert_managed(profiles[i], MANAGED_THRASHING, 2, 8192);
        assert_managed(profiles[i], MANAGED_CPU_THRASHING, 1, 1);
        assert_managed(profiles[i], MANAGED_CPU_THROTTLING, 1, 1);
        if (i < 2) assert_managed(profiles[i], MANAGED_REMOTE_MAP_FROM, 1, 4096);
        assert_null(profiles[i]->notices);
        profile_free(profiles[i]);
    }
}

static void a_trace_replaces_only_the_totals_that_it_repeats(void **state) {
    (void)state;
    Profile *profile =
        import_text(RESULT SUMMARY "Start  Duration  Unified Memory  Name\n"
                                   "1.0ms  8.0us  4KB  [Unified Memory Memcpy HtoD]\n");
    assert_int_equal(total_of(profile, TOTAL_KERNEL, "k(int)", 0).calls, 2);
    profile_free(profile);
}

static void a_warning_goes_to_its_own_run(void **state) {
    (void)state;
    Profile *profile =
        import_text("======== Warning: 1,200 records have invalid timestamps.\n======== Profiling "
                    "result:\n" SUMMARY "======== Profiling result:\n" SUMMARY RESULT SUMMARY
                    "======== Error: Application received signal 11\n");
    assert_int_equal(profile->processes[0].dropped, 1200);
    assert_false(profile->processes[1].partial);
    assert_true(profile->processes[2].partial);
    profile_free(profile);
    assert_refused("==7== NVPROF is profiling process 7, command: ./a\n"
                   "==7== Warning: ERR_NVGPUCTRPERM - The user does not have permission\n",
                   "ERR_NVGPUCTRPERM");
}

typedef struct {
    const char *script; // of a database, to which `text` is more SQL
    const char *text, *notice;
    bool partial;
    int64_t dropped;
} Example;

static const Example examples[] = {
    {NULL, RESULT "==7== Warning: Found 12 invalid records in the result.\n" SUMMARY,
     "nvprof said: Found 12", true, 12},
    {NULL, RESULT "==7== Warning: Some profiling data are not recorded.\n" SUMMARY, "not recorded",
     true, 0},
    {NULL, RESULT "==7== Warning: Unified Memory Profiling is not supported on 2 devices\n" SUMMARY,
     "not supported", false, 0},
    {NULL, RESULT SUMMARY MANAGED_TEXT "  2  4KB  4KB  4KB  8KB  1us  Moves by magic\n",
     "Moves by magic", true, 0},
    {NULL, RESULT SUMMARY MANAGED_TEXT "Total CPU Page faults: 15,360\n", "no plain count", true,
     0},
    {NULL, RESULT SUMMARY "==7== System profiling result:\n", "System profiling", false, 0},
    {NULL, RESULT SUMMARY "==7== NVTX result:\n==7==   Range \"step\"\n" SUMMARY, "NVTX ranges",
     false, 0},
    {NULL,
     "Type,Time(%),Time,Calls,Name\n,%,us,,\nAPI calls,100,1,1,cudaFree\nOpenACC "
     "(excl),100,1,1,acc_wait\n",
     "OpenACC", false, 0},
    {NULL, "Start  Duration  Name\n1.0ms  8.0us  cudaFree\n2.0ms  8.0us  [Something new]\n",
     "Something new", true, 0},
    {NULL, "Start  Duration  Name\n1.0ms  8.0us  cudaFree\n2.0ms  8.0us  7  cudaFree\n", "line 3",
     true, 0},
    {NULL, "Kernel,Invocations,Metric Name,Min,Max,Avg\nk,1,ipc,<OVERFLOW>,<OVERFLOW>,<OVERFLOW>\n",
     "overflowed", false, 0},
    {NULL, "Invocations  Metric Name  Min  Max  Avg\n1  ipc  1  1  1\n", "no kernel's name", true,
     0},

    {NULL, TRACE("\"WARNING\":[\"WARNING:2024 1:1 A.cpp:7] Dropped 9 activity records\"],", ""),
     "PyTorch said: Dropped 9", true, 9},
    {NULL, TRACE("\"INFO\":[\"Record counts: Out-of-range = 3, CUPTI stopped early? = 1\"],", ""),
     "stopped early", true, 0},
    {NULL, TRACE("", "," KERNEL_EVENT("B", "")), "is not \"X\"", true, 0},
    {NULL, TRACE("", "," KERNEL_EVENT("X", "\"correlation\":\"1,024\"")), "not numbers", false, 0},
    {NULL, TRACE("", ",{\"ph\":\"X\",\"cat\":\"kernel\",\"ts\":1}"), "lacks 1 record", true, 1},
    {NULL, TRACE("", ",{\"ph\":\"X\",\"cat\":\"xpu_runtime\"}"), "category xpu_runtime", false, 0},
    {NULL,
     TRACE("", ",{\"ph\":\"X\",\"cat\":\"cuda_runtime\",\"pid\":1,\"ts\":1,\"dur\":1},{\"ph\":"
               "\"X\",\"cat\":\"cuda_runtime\",\"pid\":2,\"ts\":1,\"dur\":1}"),
     "several processes", false, 0},

    {"nsys.sql",
     DIAGNOSTICS "SELECT 3, 2, 'Not all CUDA events might have been collected.'" OF_THE_KERNELS,
     "Systems said: Not all CUDA", true, 0},
    {"nsys.sql",
     DIAGNOSTICS "VALUES (3, 2, 'Not all CUDA events might have been collected.', 5 << 24), (2, 2, "
                 "'7 IP samples were lost', 0)",
     "7 IP samples", false, 0},
    {"nsys.sql", "CREATE TABLE OSRT_API(start); INSERT INTO OSRT_API VALUES (1)", "table OSRT_API",
     false, 0},
    {"nsys.sql",
     "UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET start = -1700000000000000000 WHERE rowid = 1",
     "lacks 1 record", true, 1},
    {"nvprof.sql",
     "UPDATE CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER SET counterKind = 9 WHERE rowid = 1",
     "unknown kinds", true, 0},
    {"nvprof.sql",
     "CREATE TABLE CUPTI_ACTIVITY_KIND_METRIC(_id_, id, correlationId); INSERT INTO "
     "CUPTI_ACTIVITY_KIND_METRIC VALUES (1, 1, 999)",
     "launch is missing", false, 0},
};

static void each_loss_has_its_notice(void **state) {
    (void)state;
    for (const Example *example = examples; example < examples + COUNT_OF(examples); example++) {
        char *script = example->script ? xasprintf(FIXTURES "%s", example->script) : NULL;
        Profile *profile =
            script ? import_database(script, example->text) : import_text(example->text);
        assert_notice(profile, example->notice);
        int64_t dropped = 0;
        arreach(process, profile->processes) dropped += process->dropped;
        if (profile_is_partial(profile) != example->partial || dropped != example->dropped)
            fail_msg("\"%s\": %lld dropped, or the wrong verdict", example->notice,
                     (long long)dropped);
        profile_free(profile);
        free(script);
    }
}

static void a_devices_numbers_may_be_strings(void **state) {
    (void)state;
    Profile *profile =
        import_text(TRACE("\"deviceProperties\":[{\"id\":\"0\",\"numSms\":\"80\"}],", ""));
    assert_int_equal(profile->devices->sm_count, 80);
    assert_null(profile->notices);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_times_with_no_unit_cost_no_row),
        cmocka_unit_test(the_hosts_counts_stay_apart_from_a_gpus_bytes),
        cmocka_unit_test(a_trace_replaces_only_the_totals_that_it_repeats),
        cmocka_unit_test(a_warning_goes_to_its_own_run),
        cmocka_unit_test(each_loss_has_its_notice),
        cmocka_unit_test(a_devices_numbers_may_be_strings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
