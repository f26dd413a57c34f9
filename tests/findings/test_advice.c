// Following a finding must not make a program slower, or its timers wrong: fixes that cost time
// themselves, waits that timers need, and faults that a prefetch does not cure.
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "simulator.h"
#include "unit.h"

static const Backend both[] = {BACKEND_GPU, BACKEND_SOFT};

#define assert_holds(text, part) \
    if (!strstr(text, part)) fail_msg("'%s' is not in: %s", part, text)

static const Finding *finish_with(Sim *sim, const char *rule) {
    sim_finish(sim);
    const Finding *finding = sim_finding(sim, rule);
    if (!finding) fail_msg("there is no finding of %s", rule);
    return finding;
}

static void finish_without(Sim *sim, const char *rule) {
    sim_finish(sim);
    if (sim_finding(sim, rule)) fail_msg("%s: %s", rule, sim_finding(sim, rule)->evidence);
    sim_free(sim);
}

// ---- Pinning ----

static void upload(Sim *sim, uint64_t buffer, int64_t bytes, int times, MemoryKind memory) {
    sim->buffer = buffer;
    for (int i = 0; i < times; i++) sim_copy(sim, COPY_HTOD, memory, SIM_BLOCKING, bytes);
}

static void pinning_is_advised_only_where_it_gains(void **state) {
    (void)state;
    size_t advised = 0;
    for (int64_t bytes = 64 * KIB; bytes <= 256 * MIB; bytes *= 4) {
        for (int times = 1; times <= 64; times *= 2) {
            Sim repaired = sim_begin(BACKEND_GPU), bare = sim_begin(BACKEND_GPU);
            sim_pin(&repaired, bytes);
            upload(&repaired, MIB, bytes, times, MEMORY_PINNED);
            upload(&bare, MIB, bytes, times, MEMORY_PAGEABLE);
            Time gain = sim_finish(&bare) - sim_finish(&repaired);
            for (size_t i = 0; i < COUNT_OF(both); i++) {
                Sim sim = sim_begin(both[i]);
                upload(&sim, MIB, bytes, times, MEMORY_PAGEABLE);
                sim_finish(&sim);
                const Finding *finding = sim_finding(&sim, "pageable-copy");
                if (finding ? gain <= 0 || finding->saving > gain * 11 / 10 + 200 * US
                            : gain > 100 * MS)
                    fail_msg("%d copies of %lld bytes", times, (long long)bytes);
                advised += finding != NULL;
                sim_free(&sim);
            }
            sim_free(&bare);
            sim_free(&repaired);
        }
    }
    assert_true(advised > 20);
}

static void with_no_clock_downloads_need_more_reuse_than_uploads(void **state) {
    (void)state;
    for (int down = 0; down <= 1; down++) {
        Sim sim = sim_begin(BACKEND_SOFT);
        sim.buffer = MIB;
        for (int i = 0; i < 10; i++)
            sim_copy(&sim, down ? COPY_DTOH : COPY_HTOD, down ? SIM_BLOCKING : MEMORY_PAGEABLE,
                     down ? MEMORY_PAGEABLE : SIM_BLOCKING, 64 * MIB);
        sim_finish(&sim);
        assert_int_equal(sim_finding(&sim, "pageable-copy") == NULL, down);
        sim_free(&sim);
    }
}

static void only_the_reused_buffer_counts(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        Sim sim = sim_begin(both[i]);
        for (uint64_t once = 1; once <= 20; once++)
            upload(&sim, once << 32, 8 * MIB, 1, MEMORY_PAGEABLE);
        upload(&sim, MIB, 8 * MIB, 10, MEMORY_PAGEABLE);
        upload(&sim, 5 * MIB, 8 * MIB, 10, MEMORY_PAGEABLE);
        const Finding *finding = finish_with(&sim, "pageable-copy");
        assert_holds(finding->evidence, "20 large copies moved 160 MiB");
        assert_holds(finding->evidence, "one buffer of 12.0 MiB");
        sim_free(&sim);
    }
}

static void unknown_reuse_gets_a_count_and_no_saving(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_IMPORT);
    sim.calibration.pin_ns = 0;
    sim.calibration.pin_ns_per_byte = 0.7; // a copy gains 0.16 ns a byte
    upload(&sim, 0, 64 * MIB, 12, MEMORY_PAGEABLE);
    for (int i = 0; i < 2000; i++) {
        sim_launch(&sim, "work", 0, 50 * US);
        sim_sync_device(&sim);
    }
    const Finding *finding = finish_with(&sim, "pageable-copy");
    assert_int_equal(finding->saving, UNKNOWN(Time));
    assert_true(finding < sim_finding(&sim, "excess-sync"));
    assert_holds(finding->evidence, "copied 5 times or more");
    sim_free(&sim);

    sim = sim_begin(BACKEND_IMPORT);
    upload(&sim, 0, 64 * MIB, 2, MEMORY_PAGEABLE);
    finish_without(&sim, "pageable-copy");
}

static void the_runs_own_pinning_sets_the_price(void **state) {
    (void)state;
    for (int slow = 0; slow <= 1; slow++) {
        Sim sim = sim_begin(BACKEND_GPU);
        sim_call(&sim, "cudaMalloc", 5 * US, 0);
        sim_allocate(&sim, "cudaMallocHost", slow ? 200 * MS : 2 * MS, MEMORY_PINNED, 64 * MIB);
        upload(&sim, MIB, 64 * MIB, slow ? 16 : 2, MEMORY_PAGEABLE);
        if (slow) {
            finish_without(&sim, "pageable-copy");
            continue;
        }
        assert_holds(finish_with(&sim, "pageable-copy")->evidence, "this run's own pinning");
        sim_free(&sim);
    }
}

static void overlap_must_pay_for_its_pinning(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_GPU);
    upload(&sim, MIB, 64 * MIB, 1, MEMORY_PAGEABLE);
    sim_launch(&sim, "work", 0, 13 * MS);
    sim.buffer = (uint64_t)1 << 32;
    sim_copy(&sim, COPY_DTOH, MEMORY_PAGEABLE, SIM_BLOCKING, 64 * MIB);
    finish_without(&sim, "no-overlap");
}

// ---- Graphs and queries ----

static void a_sequence_that_runs_once_gets_no_graph(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_GPU);
    for (int i = 0; i < 500; i++) {
        char name[16];
        snprintf(name, sizeof name, "tiny%d", i);
        sim_launch(&sim, name, 1, US);
    }
    finish_without(&sim, "launch-bound");
}

static void a_graph_is_not_credited_with_slow_calls(void **state) {
    (void)state;
    static const char *const calls[] = {"cudaMemGetInfo", "cudaDeviceGetAttribute",
                                        "cudaGetDeviceProperties", "cudaGraphicsMapResources"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        Sim sim = sim_begin(BACKEND_GPU);
        for (int round = 0; round < 300; round++) {
            sim_call(&sim, calls[i], 300 * US, 0);
            sim_launch(&sim, "work", 1, 50 * US);
        }
        sim_finish(&sim);
        assert_null(sim_finding(&sim, "launch-bound"));
        if (i + 1 < COUNT_OF(calls)) assert_holds(sim.findings.list->title, calls[i]);
        sim_free(&sim);
    }
}

static void quick_queries_and_a_list_of_devices_are_fine(void **state) {
    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(both); i++) {
        Sim sim = sim_begin(both[i / 2]);
        sim.profile->totals_only = i % 2;
        for (int device = 0; device < 16; device++)
            sim_call(&sim, "cudaGetDeviceProperties", MS, 0);
        for (int round = 0; round < 300; round++) {
            sim_call(&sim, "cudaDeviceGetAttribute", US, 0);
            sim_launch(&sim, "work", 1, 50 * US);
        }
        finish_without(&sim, "slow-query");
    }
}

// ---- Timers ----

static void waits(Sim *sim, void (*after)(Sim *sim)) {
    for (int i = 0; i < 100; i++) {
        sim_launch(sim, "work", 0, 50 * US);
        sim_sync_device(sim);
        if (after) after(sim);
    }
}

static void check_and_read_clock(Sim *sim) {
    sim_call(sim, "cudaGetLastError", 100, 0);
    sim_read_clock(sim);
}

static void launch_and_read_events(Sim *sim) {
    sim_launch(sim, "next", 0, 50 * US);
    sim_call(sim, "cudaEventElapsedTime", US, 0);
}

static void a_timers_wait_is_needed(void **state) {
    (void)state;
    void (*const timers[])(Sim *) = {sim_read_clock, check_and_read_clock, launch_and_read_events};
    for (size_t i = 0; i < COUNT_OF(timers) * COUNT_OF(both); i++) {
        Sim sim = sim_begin(both[i % COUNT_OF(both)]);
        sim_watch_clocks(&sim);
        waits(&sim, timers[i / COUNT_OF(both)]);
        finish_without(&sim, "excess-sync");
    }
}

static void the_fix_allows_for_a_timer_unless_clocks_were_watched(void **state) {
    (void)state;
    for (int i = 0; i < 3; i++) {
        Sim sim = sim_begin(BACKEND_GPU);
        sim.profile->totals_only = i == 2;
        if (i == 0) sim_watch_clocks(&sim);
        waits(&sim, NULL);
        const char *fix = finish_with(&sim, "excess-sync")->fix;
        assert_int_equal(strstr(fix, "unless it is there for a timer; then use events") != NULL,
                         i > 0);
        sim_free(&sim);
    }
}

static void copies_that_are_timed_one_by_one_stay_apart(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_GPU);
    for (int i = 0; i < 200; i++) {
        sim_copy(&sim, COPY_HTOD, MEMORY_PINNED, SIM_BLOCKING, KIB);
        sim_read_clock(&sim);
    }
    finish_without(&sim, "small-copies");
}

static void a_timers_events_belong_in_the_default_stream(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_GPU);
    for (uint32_t stream = 1; stream <= 8; stream++) {
        sim_copy(&sim, COPY_HTOD, MEMORY_PINNED, (int)stream, 16 * MIB);
        sim_launch(&sim, "work", stream, MS);
        sim_record(&sim, stream - 1, 0);
    }
    sim_sync_device(&sim);
    sim_call(&sim, "cudaEventElapsedTime", US, 0);
    finish_without(&sim, "default-stream");
}

static void startup_leaves_out_what_like_calls_cost(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_IMPORT);
    sim_allocate(&sim, "cudaHostAlloc", 370 * MS, MEMORY_PINNED, 512 * MIB);
    for (int i = 0; i < 5; i++) sim_allocate(&sim, "cudaHostAlloc", MS, MEMORY_PINNED, KIB);
    sim_allocate(&sim, "cudaHostAlloc", 220 * MS, MEMORY_PINNED, 512 * MIB);
    assert_int_equal(finish_with(&sim, "startup")->saving, 150 * MS);
    sim_free(&sim);

    // The context was there before the trace began.
    sim = sim_begin(BACKEND_IMPORT);
    upload(&sim, 0, 512 * MIB, 1, MEMORY_PAGEABLE);
    for (int i = 0; i < 3; i++) sim_allocate(&sim, "cudaMalloc", 30 * MS, MEMORY_DEVICE, 1 << 30);
    finish_without(&sim, "startup");
}

static void startup_says_why_it_exceeds_the_calls_row(void **state) {
    (void)state;
    for (Time driver = 0; driver <= 100 * MS; driver += 100 * MS) {
        Sim sim = sim_begin(BACKEND_GPU);
        profile_put(sim.profile, &(Process){.start = sim.now, .pid = 1});
        Overhead start = {.start = sim.now, .pid = 1, .thread = 1, .kind = OVERHEAD_CONTEXT};
        start.end = sim.now += driver;
        profile_put(sim.profile, &start);
        start.start = sim.now, start.end = sim.now + 130 * MS;
        profile_put(sim.profile, &start);
        sim_call(&sim, "cudaMalloc", 130 * MS, 0);
        sim_launch(&sim, "work", 0, MS);
        const Finding *note = finish_with(&sim, "startup");
        assert_int_equal(note->saving, driver + 130 * MS);
        assert_int_equal(strstr(note->evidence, "The table has only 130 ms") != NULL, driver > 0);
        sim_free(&sim);
    }
}

// ---- Managed memory ----

// A launch that stalls for 280 us on each 2 MiB, of which 100 us is the migration.
static void fetch(Sim *sim, uint64_t address, int blocks, int recorded_faults) {
    bool timed = !sim->untimed;
    Time start = sim_launch(sim, "work", 0, 50 * US + blocks * 280 * US);
    for (int i = 0; i < blocks; i++, start += 280 * US) {
        Managed record = {.start = timed ? start : UNKNOWN(Time),
                          .end = timed ? start + 280 * US : UNKNOWN(Time),
                          .address = address + (uint64_t)i * 2 * MIB,
                          .amount = 1,
                          .pid = 1,
                          .correlation = timed ? 0 : sim->correlation,
                          .kind = MANAGED_GPU_FAULT};
        if (i < recorded_faults) profile_put(sim->profile, &record);
        record.start += timed ? 180 * US : 0;
        record.kind = MANAGED_HTOD;
        record.cause = CAUSE_FAULT;
        record.amount = 2 * MIB;
        profile_put(sim->profile, &record);
    }
    sim_sync_device(sim);
}

static void migrations_alone_give_the_saving_that_faults_do(void **state) {
    (void)state;
    static const int recorded_faults[] = {0, 12, 100};
    for (size_t i = 0; i < COUNT_OF(recorded_faults); i++) {
        Sim sim = sim_begin(BACKEND_GPU);
        fetch(&sim, 2 * MIB, 100, recorded_faults[i]);
        Time gain = 100 * (280 * US - 2 * MIB / 25);
        assert_in_range(finish_with(&sim, "managed-faults")->saving, gain * 95 / 100,
                        gain * 105 / 100);
        sim_free(&sim);
    }
}

static void work_between_migrations_is_no_stall(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_GPU);
    Time start = sim_launch(&sim, "heavy", 0, 100 * MS);
    for (int i = 0; i < 400; i++, start += 250 * US)
        profile_put(sim.profile, &(Managed){.start = start,
                                            .end = start + 5 * US,
                                            .address = (uint64_t)(i + 1) * 64 * KIB,
                                            .amount = 64 * KIB,
                                            .pid = 1,
                                            .kind = MANAGED_HTOD});
    assert_in_range(finish_with(&sim, "managed-faults")->saving, MS, 5 * MS);
    sim_free(&sim);
}

static void only_pages_that_come_once_get_a_prefetch(void **state) {
    (void)state;
    enum { SAME_PAGES, NEW_PAGES, SAME_ADDRESS_FREED, KINDS };
    for (size_t i = 0; i < KINDS * COUNT_OF(both); i++) {
        Sim sim = sim_begin(both[i / KINDS]);
        for (uint64_t round = 1; round <= 10; round++) {
            fetch(&sim, (i % KINDS == NEW_PAGES ? round : 1) << 32, 4, i % 2 ? 4 : 0);
            if (i % KINDS != SAME_ADDRESS_FREED) continue;
            profile_put(sim.profile, &(Allocation){.time = sim.now,
                                                   .pid = 1,
                                                   .correlation = sim.correlation,
                                                   .memory = MEMORY_MANAGED,
                                                   .release = true});
        }
        const Finding *finding = finish_with(&sim, "managed-faults");
        assert_holds(finding->evidence, "10 launches fetched 80.0 MiB");
        assert_holds(finding->fix, i % KINDS == SAME_PAGES ? "no cure" : "cudaMemPrefetchAsync");
        if (i % KINDS == SAME_PAGES) assert_int_equal(finding->saving, UNKNOWN(Time));
        sim_free(&sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pinning_is_advised_only_where_it_gains),
        cmocka_unit_test(with_no_clock_downloads_need_more_reuse_than_uploads),
        cmocka_unit_test(only_the_reused_buffer_counts),
        cmocka_unit_test(unknown_reuse_gets_a_count_and_no_saving),
        cmocka_unit_test(the_runs_own_pinning_sets_the_price),
        cmocka_unit_test(overlap_must_pay_for_its_pinning),
        cmocka_unit_test(a_sequence_that_runs_once_gets_no_graph),
        cmocka_unit_test(a_graph_is_not_credited_with_slow_calls),
        cmocka_unit_test(quick_queries_and_a_list_of_devices_are_fine),
        cmocka_unit_test(a_timers_wait_is_needed),
        cmocka_unit_test(the_fix_allows_for_a_timer_unless_clocks_were_watched),
        cmocka_unit_test(copies_that_are_timed_one_by_one_stay_apart),
        cmocka_unit_test(a_timers_events_belong_in_the_default_stream),
        cmocka_unit_test(startup_leaves_out_what_like_calls_cost),
        cmocka_unit_test(startup_says_why_it_exceeds_the_calls_row),
        cmocka_unit_test(migrations_alone_give_the_saving_that_faults_do),
        cmocka_unit_test(work_between_migrations_is_no_stall),
        cmocka_unit_test(only_pages_that_come_once_get_a_prefetch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
