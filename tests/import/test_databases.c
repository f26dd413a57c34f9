// Nsight Systems' exports and nvprof's databases, from the invented ones in fixtures/.
#include <stdlib.h>
#include <string.h>

#include "imported.h"
#include "metrics/metrics.h"

#define NSYS FIXTURES "nsys.sql"
#define NVPROF FIXTURES "nvprof.sql"

static void nsys_work(void **state) {
    (void)state;
    Profile *profile = import_database(NSYS, "");
    Total saxpy = total_of(profile, TOTAL_KERNEL, "saxpy(float *, int)", 0);
    assert_int_equal(saxpy.calls, 2);
    assert_int_equal(saxpy.time, 11000);
    const Kernel *kernels = profile->kernels;
    assert_int_equal(kernels[0].pid, 100);
    assert_int_equal(kernels[0].stream, 7);
    assert_int_equal(kernels[0].dynamic_shared, 64);
    assert_int_equal(kernels[0].local_bytes, UNKNOWN(int64_t));
    assert_int_equal(kernels[1].graph, 2);
    assert_int_equal(kernels[2].name, 0); // a graph's launch is busy time, but no kernel
    assert_int_equal(arrlen(profile->copies), 2);
    assert_int_equal(profile->copies[0].from_memory, MEMORY_PAGEABLE);
    assert_int_equal(profile->copies[1].to_memory, MEMORY_DEVICE);
    assert_int_equal(total_of(profile, TOTAL_MANAGED, NULL, MANAGED_HTOD).amount, 4096);
    assert_int_equal(total_of(profile, TOTAL_MANAGED, NULL, MANAGED_GPU_FAULT).amount, 12);
    assert_int_equal(total_of(profile, TOTAL_MANAGED, NULL, MANAGED_CPU_FAULT).calls, 1);
    assert_int_equal(profile->managed[1].cause, CAUSE_FAULT);
    assert_int_equal(profile->allocations[0].bytes, 65536);
    assert_int_equal(profile->syncs[0].kind, SYNC_STREAM_WAIT);
    assert_int_equal(profile->syncs[1].kind, SYNC_CONTEXT);
    assert_int_equal(profile->syncs[2].kind, SYNC_EVENT_RECORD);
    assert_int_equal(profile_stream(profile, 100, 7)->kind, STREAM_DEFAULT);
    assert_int_equal(profile_stream(profile, 100, 13)->kind, STREAM_NON_BLOCKING);
    assert_int_equal(profile_stream(profile, 100, 13)->priority, -5);
    const Device *device = profile_device(profile, 100, 0); // the machine's card 1
    assert_text(profile, device->name, "Demo GPU");
    assert_int_equal(device->threads_per_sm, 2048);
    assert_int_equal(device->clock_khz, 1410000);
    profile_free(profile);
}

static void nsys_host(void **state) {
    (void)state;
    Profile *profile = import_database(NSYS, "");
    assert_int_equal(total_of(profile, TOTAL_CALL, "cudaMemcpy", 0).calls, 1);
    assert_int_equal(total_of(profile, TOTAL_CALL, "cudaLaunchKernel", 0).calls, 1);
    const Call *first = profile->calls; // it began before the session
    assert_text(profile, first->name, "cuMemAlloc");
    assert_int_equal(DURATION(first), 2000);
    assert_int_equal(first->api, API_DRIVER);
    assert_int_equal(first->result, 2);
    assert_int_equal(first->thread, 101);
    assert_int_equal(profile->kernels[0].start - first->start, 15500);
    assert_text(profile, profile->call_sites[0].function, "upload(float*)");
    assert_int_equal(profile->overheads[1].kind, OVERHEAD_MODULE_LOAD);
    const char *names[] = {"solve", "aten::add", "tick", "MPI_Allreduce"};
    const RangeKind kinds[] = {RANGE_NVTX, RANGE_OPERATOR, RANGE_MARK, RANGE_NVTX};
    assert_int_equal(arrlen(profile->ranges), 4);
    for (int i = 0; i < 4; i++) {
        assert_text(profile, profile->ranges[i].name, names[i]);
        assert_int_equal(profile->ranges[i].kind, kinds[i]);
    }
    assert_text(profile, profile->ranges[0].domain, "physics");
    assert_string_equal(profile_label(profile, 100, LABEL_THREAD, 101), "main");
    assert_int_equal(arrlen(profile->processes), 1);
    assert_int_equal(profile->processes[0].rank, 5);
    assert_text(profile, profile->processes[0].command, "app");
    assert_int_equal(profile_find_text(profile, "TOKEN=hunter2"), 0);
    assert_int_equal(profile_find_text(profile, "private-shell"), 0);
    profile_free(profile);
}

static void any_table_or_column_may_be_missing(void **state) {
    (void)state;
    Profile *profile =
        import_database(NSYS, "DROP TABLE CUPTI_ACTIVITY_KIND_RUNTIME; DROP TABLE TARGET_INFO_GPU;"
                              "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP demangledName;"
                              "ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL DROP registersPerThread");
    assert_int_equal(total_of(profile, TOTAL_KERNEL, "saxpy", 0).time, 11000);
    assert_int_equal(profile->kernels[0].registers, UNKNOWN(int64_t));
    assert_false(profile_is_partial(profile));
    profile_free(profile);
}

static void a_view_is_not_run(void **state) {
    (void)state;
    Profile *profile = import_database(
        NSYS, "DROP TABLE NVTX_EVENTS; CREATE VIEW NVTX_EVENTS AS WITH RECURSIVE "
              "n(start) AS (SELECT 1 UNION ALL SELECT start FROM n) SELECT * FROM n");
    assert_int_equal(arrlen(profile->ranges), 1);
    profile_free(profile);
}

static void nvprof_records(void **state) {
    (void)state;
    Profile *profile = import_database(
        NVPROF, "INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (2, 0, 1, 0, 0, 0, 1, 7, 0, 0, 3)");
    assert_int_equal(total_of(profile, TOTAL_KERNEL, "_Z5saxpyifPfS_", 0).time, 52000);
    assert_int_equal(total_of(profile, TOTAL_CALL, "cuDeviceTotalMem", 0).time, 900);
    assert_int_equal(profile->calls[0].thread, (uint32_t)-5);
    assert_int_equal(profile->processes[0].pid, 4242);
    assert_int_equal(profile->processes[0].dropped, 1); // the memset with no times
    assert_int_equal(profile->copies[0].from_memory, MEMORY_PAGEABLE);
    assert_int_equal(profile->copies[2].kind, COPY_PTOP);
    assert_int_equal(profile->copies[2].to_device, 1);
    assert_true(profile->copies[3].async);
    assert_int_equal(total_of(profile, TOTAL_MANAGED, NULL, MANAGED_CPU_FAULT).amount, 2);
    assert_int_equal(profile->managed[3].cause, CAUSE_PREFETCH);
    assert_int_equal(profile->managed[3].device, 1);
    assert_int_equal(DURATION(&profile->ranges[0]), 100000);
    assert_text(profile, profile->ranges[1].domain, "solver");
    assert_string_equal(profile_label(profile, 4242, LABEL_STREAM, 13), "uploads");
    assert_int_equal(profile_stream(profile, 4242, 17)->kind, STREAM_DEFAULT);
    assert_int_equal(profile->overheads[0].kind, OVERHEAD_JIT);
    assert_int_equal(profile->syncs[1].kind, SYNC_CONTEXT);
    assert_int_equal(profile_device(profile, 4242, 1)->memory_bytes_per_second, 900000000000);
    profile_free(profile);
}

static double average(const Profile *profile, const char *kernel, const char *metric) {
    Metrics *metrics = metrics_new(profile);
    MetricStat stat;
    assert_true(metrics_of_kernel(metrics, profile_find_text(profile, kernel), metric, &stat));
    metrics_free(metrics);
    return metric_average(&stat);
}

static void nvprof_metrics(void **state) {
    (void)state;
    char *sql = file_text(FIXTURES "nvprof-metrics.sql");
    Profile *profile = import_database(NVPROF, sql);
    assert_true(average(profile, "_Z5saxpyifPfS_", "gld_efficiency") == 75);
    assert_true(average(profile, "_Z5saxpyifPfS_", "gld_transactions") == 262146);
    assert_true(average(profile, "_Z5saxpyifPfS_", "dram_read_throughput") == 160 * 0x1p30);
    assert_true(average(profile, "_Z5saxpyifPfS_", "dram_utilization") == 5);
    assert_true(average(profile, "_Z5saxpyifPfS_", "warps_launched") == 32768);
    assert_true(average(profile, "_Z4tileILi32EfLb1EEvPKT0_", "gst_efficiency") == 12.5);
    assert_int_equal(arrlen(profile->requests), 7);
    profile_free(profile);
    free(sql);
}

static void nvprof_source_lines(void **state) {
    (void)state;
    char *sql = file_text(FIXTURES "nvprof-lines.sql");
    Profile *profile = import_database(NVPROF, sql);
    const LineCount *sectors = &profile->line_counts[1], *conflicts = &profile->line_counts[5];
    assert_text(profile, sectors->name, count_name(COUNT_GLOBAL_STORE_SECTORS));
    assert_text(profile, sectors->file, "saxpy.cu");
    assert_true(sectors->line == 14 && sectors->value == 1280 && sectors->launches == 2);
    assert_text(profile, conflicts->name, count_name(COUNT_SHARED_LOAD_CONFLICTS));
    assert_true(conflicts->value == 70 && conflicts->launches == 1);
    profile_free(profile);
    free(sql);
}

static void another_database_is_refused(void **state) {
    (void)state;
    Bytes bytes = database_bytes(NSYS, "DROP TABLE StringIds");
    Error error;
    assert_null(import_bytes(bytes.data, bytes.size, &error));
    assert_non_null(strstr(error.message, "an SQLite database, but not a profile"));
    free((void *)bytes.data);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nsys_work),
        cmocka_unit_test(nsys_host),
        cmocka_unit_test(any_table_or_column_may_be_missing),
        cmocka_unit_test(a_view_is_not_run),
        cmocka_unit_test(nvprof_records),
        cmocka_unit_test(nvprof_metrics),
        cmocka_unit_test(nvprof_source_lines),
        cmocka_unit_test(another_database_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
