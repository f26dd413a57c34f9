// Each timeline rule, on a simulated program with its mistake and with the repair: the mistake is
// the top finding, the repair has none, and the saving is what the repair gains.
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "simulator.h"
#include "unit.h"

static void startup(Sim *sim, bool fixed) {
    if (fixed) sim_call(sim, "cudaSetDevice", 200 * MS, 0);
    sim_call(sim, "cudaMalloc", fixed ? 5 * US : 200 * MS, 0);
    sim_launch(sim, "work", 0, MS);
}

static void jit(Sim *sim, bool fixed) {
    if (!fixed)
        profile_put(sim->profile, &(Overhead){.start = sim->now,
                                              .end = sim->now + 30 * MS,
                                              .pid = 1,
                                              .thread = 1,
                                              .kind = OVERHEAD_JIT});
    sim_call(sim, "cudaFuncGetAttributes", (fixed ? 0 : 30 * MS) + US, 0);
    sim_launch(sim, "work", 0, MS);
}

static void pageable_copy(Sim *sim, bool fixed) {
    if (fixed) sim_pin(sim, 8 * MIB);
    for (int i = 0; i < 16; i++)
        sim_copy(sim, COPY_HTOD, fixed ? MEMORY_PINNED : MEMORY_PAGEABLE, SIM_BLOCKING, 8 * MIB);
    sim_launch(sim, "work", 0, 100 * US);
}

static void no_overlap(Sim *sim, bool fixed) {
    for (int i = 0; i < 12; i++) {
        int stream = fixed ? 1 + i % 4 : 1;
        sim_copy(sim, COPY_HTOD, MEMORY_PINNED, stream, 16 * MIB);
        sim_launch(sim, "work", stream, MS);
        sim_copy(sim, COPY_DTOH, MEMORY_PINNED, stream, 8 * MIB);
    }
}

static void no_overlap_whole(Sim *sim, bool fixed) {
    int chunks = fixed ? 8 : 1;
    for (int stream = 1; stream <= chunks; stream++) {
        sim_copy(sim, COPY_HTOD, MEMORY_PINNED, stream, 128 * MIB / chunks);
        sim_launch(sim, "work", stream, 4 * MS / chunks);
        sim_copy(sim, COPY_DTOH, MEMORY_PINNED, stream, 64 * MIB / chunks);
    }
}

// The kernel is next to nothing, but uploads and downloads can cross.
static void no_overlap_of_copies(Sim *sim, bool fixed) {
    int chunks = fixed ? 8 : 1;
    for (int stream = 1; stream <= chunks; stream++) {
        sim_copy(sim, COPY_HTOD, MEMORY_PINNED, stream, 128 * MIB / chunks);
        sim_launch(sim, "work", stream, 80 * US / chunks);
        sim_copy(sim, COPY_DTOH, MEMORY_PINNED, stream, 128 * MIB / chunks);
    }
}

// The launch has lost its stream argument.
static void default_stream(Sim *sim, bool fixed) {
    for (int stream = 1; stream <= 8; stream++) {
        sim_copy(sim, COPY_HTOD, MEMORY_PINNED, stream, 16 * MIB);
        sim_launch(sim, "work", fixed ? stream : 0, MS);
        sim_copy(sim, COPY_DTOH, MEMORY_PINNED, stream, 16 * MIB);
    }
}

static void default_stream_breadth_first(Sim *sim, bool fixed) {
    for (int i = 1; i <= 4; i++) sim_copy(sim, COPY_HTOD, MEMORY_PINNED, i, 16 * MIB);
    for (int i = 1; i <= 4; i++) sim_launch(sim, "work", fixed ? i : 0, MS);
    for (int i = 1; i <= 4; i++) sim_copy(sim, COPY_DTOH, MEMORY_PINNED, i, 16 * MIB);
}

static void needless_streams(Sim *sim, bool fixed) {
    int pieces = fixed ? 1 : 64;
    for (int stream = 1; stream <= pieces; stream++) {
        sim_copy(sim, COPY_HTOD, MEMORY_PINNED, stream, 256 * KIB / pieces);
        sim_launch(sim, "work", stream, US + 32 * US / pieces);
        sim_copy(sim, COPY_DTOH, MEMORY_PINNED, stream, 256 * KIB / pieces);
    }
}

// The first call is so slow that its copy ends inside it.
static void needless_streams_after_a_slow_call(Sim *sim, bool fixed) {
    int pieces = fixed ? 1 : 64;
    for (int stream = 1; stream <= pieces; stream++) {
        sim_copy(sim, COPY_HTOD, MEMORY_PINNED, stream, 256 * KIB / pieces);
        if (stream == 1) arrlast(sim->profile->calls).end = sim->now += 100 * US;
        sim_launch(sim, "work", stream, US + 32 * US / pieces);
        sim_copy(sim, COPY_DTOH, MEMORY_PINNED, stream, 256 * KIB / pieces);
    }
}

static void alloc_in_loop(Sim *sim, bool fixed) {
    for (int i = 0; i < 50; i++) {
        if (!fixed || i == 0) sim_call(sim, "cudaMalloc", 80 * US, 0);
        sim_launch(sim, "work", 0, 300 * US);
        if (!fixed || i == 49) sim_free_memory(sim);
    }
}

static void small_copies(Sim *sim, bool fixed) {
    int pieces = fixed ? 1 : 512;
    for (int i = 0; i < pieces; i++)
        sim_copy(sim, COPY_HTOD, MEMORY_PINNED, SIM_BLOCKING, MIB / pieces);
    sim_launch(sim, "work", 0, 100 * US);
}

static void excess_sync(Sim *sim, bool fixed) {
    for (int i = 0; i < 200; i++) {
        sim_launch(sim, "work", 0, 50 * US);
        if (!fixed) sim_sync_device(sim);
    }
}

static void slow_query(Sim *sim, bool fixed) {
    for (int i = 0; i < 30; i++) {
        if (!fixed || i == 0) sim_call(sim, "cudaGetDeviceProperties", MS, 0);
        sim_launch(sim, "work", 0, 200 * US);
    }
}

static void launch_bound(Sim *sim, bool fixed) {
    if (fixed) sim_call(sim, "cudaGraphInstantiate", 200 * US, 0);
    if (fixed) sim_graph_launch(sim, "tiny", 1, US, 1000);
    for (int i = 0; !fixed && i < 1000; i++) sim_launch(sim, "tiny", 1, US);
}

static void managed_faults(Sim *sim, bool fixed) {
    if (fixed) sim_call(sim, "cudaMemPrefetchAsync", 64 * MIB / 25, 0);
    Time start = sim_launch(sim, "work", 0, fixed ? MS : 21 * MS);
    bool timed = !sim->untimed;
    for (int i = 0; !fixed && i < 20; i++) {
        Time from = start + i * MS;
        Managed fault = {.start = timed ? from : UNKNOWN(Time),
                         .end = timed ? from + MS : UNKNOWN(Time),
                         .amount = 1,
                         .pid = 1,
                         .correlation = timed ? 0 : sim->correlation,
                         .kind = MANAGED_GPU_FAULT};
        profile_put(sim->profile, &fault);
        fault.kind = MANAGED_HTOD;
        fault.cause = CAUSE_FAULT;
        fault.amount = 64 * MIB / 20;
        profile_put(sim->profile, &fault);
    }
}

static void idle_gpu(Sim *sim, bool fixed) {
    for (int i = 0; i < 20; i++) {
        sim_launch(sim, "work", 0, 3 * MS);
        if (!fixed) sim_sync_device(sim);
        sim_host_work(sim, 2 * MS);
        if (fixed) sim_sync_device(sim);
    }
}

static void device_imbalance(Sim *sim, bool fixed) {
    for (sim->device = 0; sim->device < 2; sim->device++)
        sim_launch(sim, "work", 0, fixed ? 4 * MS : sim->device ? 2 * MS : 6 * MS);
}

// With peer access, the data crosses the link once, as in the download alone.
static void peer_staging(Sim *sim, bool fixed) {
    for (int i = 0; i < 4; i++) {
        sim->device = 0;
        sim_copy(sim, COPY_DTOH, MEMORY_PINNED, SIM_BLOCKING, 32 * MIB);
        sim->device = 1;
        if (!fixed) sim_copy(sim, COPY_HTOD, MEMORY_PINNED, SIM_BLOCKING, 32 * MIB);
    }
}

static void api_error(Sim *sim, bool fixed) {
    pageable_copy(sim, false);
    sim_call(sim, "cudaStreamQuery", US, 600);
    sim_call(sim, "cudaLaunchKernel", US, fixed ? 0 : 9);
    sim_call(sim, "cudaGetLastError", US, fixed ? 0 : 9);
}

typedef struct {
    const char *rule;
    void (*program)(Sim *sim, bool fixed);
    bool priced;  // the repair shortens the run by the saving
    bool on_soft; // its calls alone show it
} Case;

static const Case cases[] = {
    {"startup", startup, false, false},
    {"jit", jit, true, false},
    {"pageable-copy", pageable_copy, true, true},
    {"no-overlap", no_overlap, true, true},
    {"no-overlap", no_overlap_whole, true, true},
    {"no-overlap", no_overlap_of_copies, true, true},
    {"default-stream", default_stream, true, true},
    {"default-stream", default_stream_breadth_first, true, true},
    {"needless-streams", needless_streams, true, true},
    {"needless-streams", needless_streams_after_a_slow_call, true, false},
    {"alloc-in-loop", alloc_in_loop, true, true},
    {"small-copies", small_copies, true, true},
    {"excess-sync", excess_sync, true, true},
    {"slow-query", slow_query, true, true},
    {"launch-bound", launch_bound, true, false},
    {"managed-faults", managed_faults, true, true},
    {"idle-gpu", idle_gpu, true, false},
    {"device-imbalance", device_imbalance, true, false},
    {"peer-staging", peer_staging, true, true},
    {"api-error", api_error, false, true},
};

static double bare_time(const Case *test, bool fixed) {
    Sim sim = sim_begin(BACKEND_GPU);
    sim.bare = true;
    test->program(&sim, fixed);
    Time time = sim_finish(&sim);
    sim_free(&sim);
    return (double)time;
}

static void check(const Case *test, Backend backend) {
    Sim wrong = sim_begin(backend), right = sim_begin(backend);
    wrong.seed = right.seed = 7;
    test->program(&wrong, false);
    test->program(&right, true);
    sim_finish(&wrong);
    sim_finish(&right);
    double gain = bare_time(test, false) - bare_time(test, true);

    const Finding *top = wrong.findings.list;
    if (!top || strcmp(top->rule, test->rule) != 0)
        fail_msg("%s: the top finding is %s", test->rule, top ? top->rule : "missing");
    if (test->priced && right.findings.list)
        fail_msg("%s: the repair gets %s", test->rule, right.findings.list->rule);
    assert_null(sim_finding(&right, test->rule));
    if (backend == BACKEND_SOFT) {
        assert_int_equal(top->saving, UNKNOWN(Time));
        assert_true(top->waste > 0);
    } else if (test->priced && fabs((double)top->saving - gain) > 0.1 * gain) {
        fail_msg("%s: predicted %lld ns, gained %.0f", test->rule, (long long)top->saving, gain);
    }
    sim_free(&wrong);
    sim_free(&right);
}

static void savings_match_the_repairs(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) check(&cases[i], BACKEND_GPU);
}

static void structure_alone_shows_mistakes(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (cases[i].on_soft) check(&cases[i], BACKEND_SOFT);
}

// Beside a kernel of a minute, every mistake is a trifle.
static void a_named_rule_has_no_floor(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (!cases[i].priced) continue;
        for (int named = 0; named <= 1; named++) {
            for (int fixed = 0; fixed <= 1; fixed++) {
                Sim sim = sim_begin(BACKEND_GPU);
                sim.named = named ? cases[i].rule : NULL;
                // To device-imbalance, a collective is no load.
                sim_launch(&sim, "ncclLong", 0, (Time)60000 * MS);
                sim_sync_device(&sim);
                sim_call(&sim, "cudaEventElapsedTime", US, 0);
                cases[i].program(&sim, fixed);
                sim_finish(&sim);
                if ((sim_finding(&sim, cases[i].rule) != NULL) != (named && !fixed))
                    fail_msg("%s: wrong with named=%d, fixed=%d", cases[i].rule, named, fixed);
                sim_free(&sim);
            }
        }
    }
}

// ---- Programs that look like a mistake and are none ----

static void reads_every_result(Sim *sim) {
    for (int i = 0; i < 50; i++) {
        sim_launch(sim, "work", 1, 100 * US);
        sim_copy(sim, COPY_DTOH, MEMORY_PINNED, 1, 128 * KIB);
        sim_sync_stream(sim, 1);
    }
}

static void times_every_kernel(Sim *sim) {
    for (int i = 0; i < 50; i++) {
        sim_launch(sim, "work", 0, 50 * US);
        sim_sync_device(sim);
        sim_call(sim, "cudaEventElapsedTime", US, 0);
    }
}

static void waits_long_for_long_kernels(Sim *sim) {
    for (int i = 0; i < 50; i++) {
        sim_launch(sim, "work", 0, 20 * MS);
        sim_sync_device(sim);
    }
}

static void joins_streams_in_the_default_one(Sim *sim) {
    for (int round = 0; round < 10; round++) {
        sim_copy(sim, COPY_HTOD, MEMORY_PINNED, 1, 16 * MIB);
        sim_launch(sim, "part", 2, MS);
        sim_launch(sim, "reduce", 0, 100 * US);
    }
}

static void iterates_between_two_copies(Sim *sim) {
    sim_copy(sim, COPY_HTOD, MEMORY_PINNED, SIM_BLOCKING, 128 * MIB);
    for (int i = 0; i < 100; i++) sim_launch(sim, "step", 0, 50 * US);
    sim_copy(sim, COPY_DTOH, MEMORY_PINNED, SIM_BLOCKING, 128 * MIB);
}

static void allocates_many_buffers_once(Sim *sim) {
    for (int i = 0; i < 50; i++) sim_call(sim, "cudaMalloc", 80 * US, 0);
    sim_launch(sim, "work", 0, MS);
    for (int i = 0; i < 50; i++) sim_free_memory(sim);
}

static void sets_up_on_the_host(Sim *sim) {
    static const char *const kernels[] = {"a", "b", "c", "d", "e"};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        sim_host_work(sim, 20 * MS);
        sim_launch(sim, kernels[i], 0, 10 * MS);
        sim_sync_device(sim);
    }
}

static void works_beside_shorter_kernels(Sim *sim) {
    for (int i = 0; i < 20; i++) {
        sim_launch(sim, "work", 0, MS);
        sim_host_work(sim, 4 * MS);
        sim_sync_device(sim);
    }
}

static void fine_programs_get_nothing(void **state) {
    (void)state;
    void (*const programs[])(Sim *) = {
        reads_every_result,          times_every_kernel,
        waits_long_for_long_kernels, joins_streams_in_the_default_one,
        iterates_between_two_copies, allocates_many_buffers_once,
        sets_up_on_the_host,         works_beside_shorter_kernels};
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        Sim sim = sim_begin(BACKEND_GPU);
        programs[i](&sim);
        sim_finish(&sim);
        if (sim.findings.list) fail_msg("program %zu gets %s", i, sim.findings.list->rule);
        sim_free(&sim);
    }
}

// ---- What a finding says ----

static void startup_is_kept_apart_from_steady_cost(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_GPU);
    startup(&sim, false);
    sim_free_memory(&sim);
    alloc_in_loop(&sim, false);
    sim_finish(&sim);
    assert_in_range(sim_finding(&sim, "startup")->saving, 199 * MS, 200 * MS);
    assert_string_equal(sim_finding(&sim, "startup")->title,
                        "Start-up billed to the first cudaMalloc");
    assert_ptr_equal(sim_finding(&sim, "startup"), &arrlast(sim.findings.list));
    assert_true(arrlast(sim.findings.list).is_note);
    assert_in_range(sim_finding(&sim, "alloc-in-loop")->saving, 9 * MS, 10 * MS);
    sim_free(&sim);
}

static void jit_names_the_flag(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_GPU);
    jit(&sim, false);
    sim_finish(&sim);
    assert_non_null(strstr(sim_finding(&sim, "jit")->fix, "-gencode arch=compute_80,code=sm_80"));
    sim_free(&sim);
}

static void a_sticky_error_is_one_finding(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_GPU);
    sim_call(&sim, "cudaMemcpy", US, 700);
    sim_call(&sim, "cudaFree", US, 700);
    sim_finish(&sim);
    assert_int_equal(arrlen(sim.findings.list), 1);
    assert_string_equal(sim.findings.list->title, "cudaMemcpy failed with cudaErrorIllegalAddress");
    sim_free(&sim);
}

static void a_run_that_only_uploads_is_told_so(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_GPU);
    for (int round = 0; round < 20; round++) {
        sim_copy(&sim, COPY_HTOD, MEMORY_PINNED, 1, 1024 * MIB);
        sim_launch(&sim, "work", 1, MS);
    }
    sim_finish(&sim);
    assert_int_equal(arrlen(sim.findings.list), 1);
    assert_string_equal(sim.findings.list->title, "The GPU waits for uploads");
    assert_int_equal(sim.findings.list->saving, UNKNOWN(Time));
    sim_free(&sim);
}

static void a_finding_points_to_the_costliest_site(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_GPU);
    sim.calibration.pin_ns = 0;
    sim.calibration.pin_ns_per_byte = 0.01;
    for (uint32_t line = 10; line <= 30; line += 10) {
        Time start = sim.now;
        sim_copy(&sim, COPY_HTOD, MEMORY_PAGEABLE, SIM_BLOCKING, line == 20 ? 64 * MIB : MIB);
        sim_range(&sim, RANGE_NVTX, line == 20 ? "load" : "other", start);
        profile_put(sim.profile, &(CallSite){.pid = 1,
                                             .correlation = sim.correlation,
                                             .line = line,
                                             .function = profile_text_of(sim.profile, "upload"),
                                             .file = profile_text_of(sim.profile, "a.cu")});
    }
    sim_finish(&sim);
    const Finding *finding = sim_finding(&sim, "pageable-copy");
    assert_string_equal(finding->file, "a.cu");
    assert_int_equal(finding->line, 20);
    assert_string_equal(finding->caller, "upload, in range \"load\"");
    assert_int_equal(finding->start, sim.profile->copies[1].start);
    sim_free(&sim);
}

static void pytorch_gets_its_own_terms(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_IMPORT);
    for (int step = 0; step < 5; step++) {
        sim_host_work(&sim, 200 * US);
        sim_launch(&sim, "forward", 1, MS);
        Time start = sim.now++;
        sim_copy(&sim, COPY_DTOH, MEMORY_PINNED, 1, 4);
        sim_sync_stream(&sim, 1);
        sim_range(&sim, RANGE_OPERATOR, "aten::_local_scalar_dense", start + 1);
        sim_range(&sim, RANGE_OPERATOR, "aten::item", start);
        sim_range(&sim, RANGE_FUNCTION, "train.py(7): step", start - 2);
        sim_range(&sim, RANGE_FUNCTION, "torch/_tensor.py(1): item", start - 1);
    }
    sim_finish(&sim);
    const Finding *finding = sim_finding(&sim, "excess-sync");
    assert_non_null(strstr(finding->fix, ".item()"));
    assert_string_equal(finding->caller, "aten::item, under train.py(7): step");
    assert_in_range(finding->saving, 600 * US, 800 * US); // 4 dispatches, less their tracing
    sim_free(&sim);
}

static void thrust_gets_its_own_terms(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_GPU);
    sim_launch(&sim, "_ZN6thrust4fillEv", 0, US);
    excess_sync(&sim, false);
    alloc_in_loop(&sim, false);
    sim_finish(&sim);
    assert_non_null(strstr(sim_finding(&sim, "excess-sync")->fix, "par_nosync"));
    assert_non_null(strstr(sim_finding(&sim, "alloc-in-loop")->fix, "par(allocator)"));
    sim_free(&sim);
}

// ---- Less evidence ----

static const char *remedy_for(const Sim *sim, const char *rule) {
    arreach(unchecked, sim->findings.unchecked) {
        if (strcmp(unchecked->rule, rule) == 0) return unchecked->remedy;
    }
    return "";
}

static void totals_alone_go_as_far_as_they_can(void **state) {
    (void)state;
    static const Case summarised[] = {{"startup", startup, false, false},
                                      {"alloc-in-loop", alloc_in_loop, false, false},
                                      {"small-copies", small_copies, false, false},
                                      {"excess-sync", excess_sync, false, false},
                                      {"launch-bound", launch_bound, false, false},
                                      {"slow-query", slow_query, false, false},
                                      {"managed-faults", managed_faults, false, false}};
    for (size_t i = 0; i < COUNT_OF(summarised); i++) {
        Sim full = sim_begin(BACKEND_GPU), summary = sim_begin(BACKEND_GPU);
        summary.profile->totals_only = true;
        summarised[i].program(&full, false);
        summarised[i].program(&summary, false);
        sim_finish(&full);
        sim_finish(&summary);
        const Finding *exact = sim_finding(&full, summarised[i].rule);
        const Finding *rough = sim_finding(&summary, summarised[i].rule);
        if (!rough) fail_msg("the totals do not show %s", summarised[i].rule);
        assert_in_range(rough->saving, exact->saving / 3, exact->saving * 3 / 2);
        assert_non_null(strstr(remedy_for(&summary, "no-overlap"), "timeline"));
        sim_free(&full);
        sim_free(&summary);
    }
}

static void a_profile_with_no_times_says_what_it_cannot_check(void **state) {
    (void)state;
    Sim sim = sim_begin(BACKEND_SOFT);
    idle_gpu(&sim, false);
    sim_finish(&sim);
    assert_null(sim_finding(&sim, "idle-gpu"));
    assert_non_null(strstr(remedy_for(&sim, "idle-gpu"), "Profile the program again"));
    assert_string_equal(remedy_for(&sim, "excess-sync"), "");
    assert_int_equal(sim.findings.replayed, UNKNOWN(Time));
    sim_free(&sim);
}

// The host takes `set_up` before its loop, and is held up once inside it.
static Time estimated_saving(const char *rule, Time set_up, Time hold_up, Time each_round) {
    Sim sim = sim_begin(BACKEND_SOFT);
    sim.untimed = false;
    sim_call(&sim, "cudaMalloc", 80 * US, 0);
    sim_host_work(&sim, set_up);
    for (int i = 0; i < 50; i++) {
        sim_launch(&sim, "work", 0, 50 * US);
        sim_sync_device(&sim);
        sim_host_work(&sim, i % 16 == 5 ? each_round + hold_up : each_round);
    }
    sim_finish(&sim);
    assert_non_null(strstr(remedy_for(&sim, "startup"), "Run on a GPU"));
    Time saving = sim_finding(&sim, rule) ? sim_finding(&sim, rule)->saving : 0;
    sim_free(&sim);
    return saving;
}

static void estimated_savings_heed_only_the_hosts_regular_work(void **state) {
    (void)state;
    Time quiet = estimated_saving("excess-sync", 0, 0, 0);
    assert_in_range(quiet, 300 * US, 600 * US);
    assert_int_equal(estimated_saving("excess-sync", (Time)3000 * MS, 20 * MS, 0), quiet);
    assert_int_equal(estimated_saving("idle-gpu", 0, 600 * MS, 0), 0);
    assert_in_range(estimated_saving("idle-gpu", 0, 0, 2 * MS), 2 * MS, 3 * MS);
}

static bool lacks(const Findings *findings, const char *rule) {
    arreach(unchecked, findings->unchecked) if (strcmp(unchecked->rule, rule) == 0) return true;
    return false;
}

static void what_was_not_traced_is_not_checked(void **state) {
    (void)state;
    static const struct {
        bool calls, work;
        const char *lacking[4], *judged;
    } traces[] = {
        {false, false, {"api-error", "startup", "pageable-copy", "uncoalesced"}, ""},
        {true, false, {"excess-sync", "managed-faults", "pageable-copy", "small-grid"}, "startup"},
        {false, true, {"excess-sync", "startup", "alloc-in-loop", "managed-faults"}, ""},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(traces); i++) {
        Profile *profile = profile_new(BACKEND_GPU);
        profile->totals_only = i % 2;
        Text launch = profile_text_of(profile, "cudaLaunchKernel");
        if (traces[i / 2].calls) profile_put(profile, &(Call){.end = US, .pid = 1, .name = launch});
        if (traces[i / 2].work)
            profile_put(profile, &(Kernel){.end = US, .pid = 1, .name = launch});
        profile_finish(profile);
        Metrics *metrics = metrics_new(profile);
        Findings findings = findings_of(profile, metrics, NULL, 0);
        for (size_t j = 0; j < COUNT_OF(traces->lacking); j++)
            if (!lacks(&findings, traces[i / 2].lacking[j]))
                fail_msg("trace %zu passes %s", i, traces[i / 2].lacking[j]);
        assert_false(lacks(&findings, traces[i / 2].judged));
        findings_free(&findings);
        metrics_free(metrics);
        profile_free(profile);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(savings_match_the_repairs),
        cmocka_unit_test(structure_alone_shows_mistakes),
        cmocka_unit_test(a_named_rule_has_no_floor),
        cmocka_unit_test(what_was_not_traced_is_not_checked),
        cmocka_unit_test(fine_programs_get_nothing),
        cmocka_unit_test(startup_is_kept_apart_from_steady_cost),
        cmocka_unit_test(jit_names_the_flag),
        cmocka_unit_test(a_sticky_error_is_one_finding),
        cmocka_unit_test(a_run_that_only_uploads_is_told_so),
        cmocka_unit_test(a_finding_points_to_the_costliest_site),
        cmocka_unit_test(pytorch_gets_its_own_terms),
        cmocka_unit_test(thrust_gets_its_own_terms),
        cmocka_unit_test(totals_alone_go_as_far_as_they_can),
        cmocka_unit_test(estimated_savings_heed_only_the_hosts_regular_work),
        cmocka_unit_test(a_profile_with_no_times_says_what_it_cannot_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
