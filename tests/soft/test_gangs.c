// Warps in lockstep give the results, counts, ranges and accesses that they give one by one.
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/code/isa.h"
#include "soft/code/watcher.h"
#include "soft/random_kernel.h"
#include "soft/small_kernel.h"
#include "unit.h"

// A sum over every thread's accesses, which their order does not change.
typedef struct {
    _Atomic uint64_t sum, for_many_warps, wrong_strides;
} Heard;

static void hear_access(void *context, const Block *block, const WatchedAccess *access) {
    Heard *heard = context;
    uint64_t sum = 0;
    int64_t first = -1;
    for (unsigned warp = 0; warp < access->warp_count; warp++) {
        EACH_LANE(lane, access->masks[warp]) {
            int64_t thread = warp * WARP_LANES + lane;
            if (first < 0) first = thread;
            if (access->stride != STRIDE_NONE && access->offsets[thread] - access->offsets[first] !=
                                                     access->stride * (thread - first))
                heard->wrong_strides++;
            uint64_t who =
                block->number << 10 | (uint64_t)(access->first_warp * WARP_LANES + thread);
            uint64_t what = (uint64_t)access->op->origin << 16 | access->space << 12 |
                            access->kind << 8 | access->bytes;
            sum += (access->base + (uint64_t)(int64_t)access->offsets[thread] + 1) *
                   ((who << 32 | what) * 0x9e3779b97f4a7c15U >> 7);
        }
    }
    heard->sum += sum;
    heard->for_many_warps += access->warp_count > 1;
}

static void hear_accesses(void *context, const Block *block, const WatchedAccess *const *accesses,
                          size_t count) {
    for (size_t i = 0; i < count; i++) hear_access(context, block, accesses[i]);
}

typedef struct {
    SoftResult result;
    uint8_t *memory;
    Heard heard;
} Outcome;

static void run_for_outcome(SmallKernel *kernel, Outcome *outcome, bool watched) {
    SoftAllocation *results = kernel->buffers[0];
    memset(results->host, 0, results->bytes);
    kernel->launch.watchers = &(AccessWatcher){&outcome->heard, hear_accesses};
    kernel->launch.watcher_count = watched;
    small_run(kernel, SOFT_OK);
    kernel->launch.watchers = NULL;
    outcome->result = kernel->result;
    kernel->result = (SoftResult){0};
    outcome->memory = memcpy(xmalloc(results->bytes), results->host, results->bytes);
}

static bool ranges_are_equal(const SoftRange *a, const SoftRange *b) {
    return arrlen(a) == arrlen(b) && (!a || memcmp(a, b, arrlenu(a) * sizeof *a) == 0);
}

static const char *first_difference(const Outcome *a, const Outcome *b, size_t bytes) {
    const SoftResult *x = &a->result, *y = &b->result;
    if (memcmp(a->memory, b->memory, bytes) != 0) return "results";
    if (memcmp(x->counts, y->counts, sizeof x->counts) != 0 || x->line_count != y->line_count)
        return "counts";
    for (const SoftLine *p = x->lines, *q = y->lines; p < x->lines + x->line_count; p++, q++) {
        if (memcmp(p->counts, q->counts, sizeof p->counts) != 0) return "counts of a line";
        for (unsigned i = 0; i < 4; i++) {
            const Access *one = &p->worst[i / 2][i % 2], *other = &q->worst[i / 2][i % 2];
            if (one->mask != other->mask ||
                memcmp(one->addresses, other->addresses, sizeof one->addresses) != 0)
                return "worst accesses";
        }
    }
    if (!ranges_are_equal(x->read, y->read) || !ranges_are_equal(x->written, y->written))
        return "ranges";
    if (a->heard.sum != b->heard.sum || a->heard.wrong_strides || b->heard.wrong_strides)
        return "watched accesses";
    return x->had_effects != y->had_effects ? "effects" : NULL;
}

// Returns whether gangs were heard to access memory.
static bool compare_schedules(SmallKernel *kernel, bool watched, const char *name) {
    Outcome outcomes[2] = {0};
    for (unsigned i = 2; i--;) { // the gangs last, so that their results stay
        kernel->launch.lockstep = i ? LOCKSTEP_NEVER : LOCKSTEP_IF_IT_CAN;
        run_for_outcome(kernel, &outcomes[i], watched);
    }
    const char *difference = first_difference(outcomes, outcomes + 1, kernel->buffers[0]->bytes);
    if (difference) fail_msg("%s: the %s differ", name, difference);
    assert_int_equal(outcomes[1].heard.for_many_warps, 0);
    for (unsigned i = 0; i < 2; i++)
        soft_result_free(&outcomes[i].result), free(outcomes[i].memory);
    return outcomes->heard.for_many_warps;
}

static void random_kernels_run_alike(void **state) {
    (void)state;
    static const SoftDim blocks[] = {{256, 1, 1}, {16, 16, 1}, {64, 1, 1}, {100, 1, 1}, {32, 10, 1},
                                     {8, 8, 3},   {1, 70, 1},  {13, 7, 6}, {1024, 1, 1}};
    const char *wanted = getenv("SEEDS");
    unsigned usual = getenv("WARPSIGHT_SANITIZE") ? 100 : 600; // 200 for each instruction set
    unsigned seeds = wanted ? (unsigned)strtoul(wanted, NULL, 10) : usual, ganged = 0,
             isa_count = 1;
    while (isa_supported()[isa_count]) isa_count++;
    for (unsigned seed = 0; seed < seeds; seed++) {
        uint64_t random = seed;
        char *body = random_kernel(seed), name[32];
        snprintf(name, sizeof name, "seed %u", seed);
        SmallKernel kernel;
        small_open(&kernel, isa_supported()[seed % isa_count]->name, RANDOM_KERNEL_BYTES, "%s",
                   body);
        free(body);
        uint32_t *inputs = (uint32_t *)kernel.buffers[1]->host,
                 greatest = 1U << (1 + random_below(&random, 30));
        for (size_t i = 0; i < RANDOM_KERNEL_BYTES / 8 + 64; i++)
            inputs[i] =
                random_below(&random, greatest) | (seed % 5 ? 0 : 0x3f000000); // or floats near 1
        SoftDim block = kernel.launch.block = blocks[random_below(&random, COUNT_OF(blocks))];
        kernel.launch.grid =
            (SoftDim){RANDOM_KERNEL_THREADS / 2 / (block.x * block.y * block.z), 2, 1};
        ganged += compare_schedules(&kernel, seed % 2, name);
        small_close(&kernel);
    }
    assert_true(ganged > seeds / 3);
}

// Lanes that loop for long yield to those that wait for them, which then go on without them.
static void warps_lose_patience_alike(void **state) {
    (void)state;
    static const char *const turns[] = {"mov.u32 %r0, 90000;",
                                        "and.b32 %r0, %t, 33; mul.lo.u32 %r0, %r0, 4000;",
                                        "shr.u32 %r0, %t, 5; mul.lo.u32 %r0, %r0, 50001;"};
    char filler[100 * 24 + 1] = "";
    for (unsigned i = 0; i < 100; i++) sprintf(filler + 24 * i, "%-24s", "mov.u32 %r9, %r0;");
    for (unsigned i = 0; i < COUNT_OF(turns); i++) {
        SmallKernel kernel;
        small_open(&kernel, "", 4096,
                   "%s ld.global.u32 %%r1, [%%b]; loop: add.u32 %%r1, %%r1, %%t; %s\n"
                   "sub.s32 %%r0, %%r0, 1; setp.gt.s32 %%p0, %%r0, 0; @%%p0 bra loop;\n"
                   "activemask.b32 %%r2; mad.wide.u32 %%rd0, %%i, 8, %%a; st.global.v2.u32 "
                   "[%%rd0], {%%r1, %%r2};",
                   turns[i], filler);
        kernel.launch.block.x = 96;
        kernel.launch.grid.x = 2;
        assert_true(compare_schedules(&kernel, true, turns[i]));
        small_close(&kernel);
    }
}

// Each thread reads what a thread of another warp wrote, in shared or in global memory.
static void a_missing_barrier_gives_the_same_wrong_result(void **state) {
    (void)state;
    static const char *const exchanges[] = {
        "st.shared.u32 [%%r0], %%i; %s ld.shared.u32 %%r2, [%%r1];",
        "mad.wide.u32 %%rd1, %%i, 4, %%a; st.global.u32 [%%rd1+16384], %%i; %s xor.b32 %%r3, %%i, "
        "32;\n"
        "mad.wide.u32 %%rd1, %%r3, 4, %%a; ld.global.u32 %%r2, [%%rd1+16384];"};
    for (unsigned i = 0; i < 2 * COUNT_OF(exchanges); i++) {
        bool has_barrier = i % 2;
        char *exchange = xasprintf(exchanges[i / 2], has_barrier ? "bar.sync 0;" : "");
        SmallKernel kernel;
        small_open(
            &kernel, "", 32768,
            ".shared .align 4 .b8 s[512]; shl.b32 %%r0, %%t, 2; xor.b32 %%r1, %%r0, 128; %s\n"
            "mad.wide.u32 %%rd0, %%i, 4, %%a; st.global.u32 [%%rd0], %%r2;",
            exchange);
        kernel.launch.block.x = 128;
        kernel.launch.grid.x = 32;
        assert_int_equal(compare_schedules(&kernel, true, exchange), has_barrier);
        const uint32_t *results = (const uint32_t *)kernel.buffers[0]->host;
        assert_int_equal(results[31 * 128], has_barrier ? 31 * 128 + 32 : 0);
        free(exchange);
        small_close(&kernel);
    }
}

// In blocks that screening does not see, warp 0 waits for a flag that warp 1 sets further on.
static void a_warp_can_wait_for_another_of_its_gang(void **state) {
    (void)state;
    SmallKernel kernel;
    small_open(
        &kernel, "", 4096,
        ".shared .align 4 .b8 s[4]; mov.u32 %%r0, %%ctaid.x; setp.eq.u32 %%p0, %%r0, 0; @%%p0 "
        "ret;\n"
        "ld.global.u32 %%r1, [%%b]; setp.ge.u32 %%p0, %%t, 32; @%%p0 bra set;\n"
        "wait: ld.volatile.shared.u32 %%r0, [s]; setp.eq.u32 %%p1, %%r0, 0; @%%p1 bra wait;\n"
        "set: st.volatile.shared.u32 [s], %%r0; mad.wide.u32 %%rd0, %%i, 4, %%a; st.global.u32 "
        "[%%rd0], %%r0;");
    kernel.launch.block.x = 64;
    kernel.launch.grid.x = 4;
    assert_true(compare_schedules(&kernel, true, "waiting"));
    assert_int_equal(((const uint32_t *)kernel.buffers[0]->host)[3 * 64], 3);
    small_close(&kernel);
}

static void sums_of_floats_keep_their_order(void **state) {
    (void)state;
    SmallKernel kernel;
    small_open(&kernel, "", 4096,
               "mad.wide.u32 %%rd0, %%i, 4, %%b; ld.global.u32 %%r0, [%%rd0]; bar.sync 0;\n"
               "mov.u32 %%r0, %%ctaid.x; mad.wide.u32 %%rd0, %%r0, 4, %%a; add.u32 %%r1, %%i, 1; "
               "cvt.rn.f32.u32 %%f0, %%r1;\n"
               "rcp.rn.f32 %%f1, %%f0; red.global.add.f32 [%%rd0], %%f1; red.global.add.f32 "
               "[%%rd0], %%f0;\n"
               "neg.f32 %%f0, %%f0; red.global.add.f32 [%%rd0], %%f0;");
    kernel.launch.block.x = 256;
    kernel.launch.grid.x = 4;
    assert_true(compare_schedules(&kernel, true, "sums"));
    small_close(&kernel);
}

// Through each way that a gang finds memory: by a pattern, by indexes, and as a group.
static void a_fault_in_a_gang_names_its_thread(void **state) {
    (void)state;
    static const struct {
        const char *access;
        SoftStatus status;
    } cases[] = {
        {"mad.wide.u32 %rd0, %r0, 0x10000000, %a; st.global.u32 [%rd0], 1;", SOFT_ILLEGAL_ADDRESS},
        {"mad.wide.u32 %rd0, %r0, 2, %a; ld.global.u32 %r1, [%rd0];", SOFT_MISALIGNED_ADDRESS},
        {"shl.b32 %r0, %r0, 14; ld.shared.u32 %r1, [%r0]; ld.shared.u32 %r2, [%r0+4];",
         SOFT_ILLEGAL_ADDRESS}};
    static const char *const strays[] = {"setp.eq.u32 %p0, %i, 1000; selp.u32 %r0, 1, 0, %p0;",
                                         "div.u32 %r0, %i, 1000;"};
    for (unsigned i = 0; i < 2 * COUNT_OF(cases); i++) {
        SmallKernel kernel;
        small_open(&kernel, "", 4096, ".shared .align 4 .b8 s[64]; %s %s", strays[i % 2],
                   cases[i / 2].access);
        kernel.launch.block.x = 256;
        kernel.launch.grid.x = 4;
        small_run(&kernel, cases[i / 2].status);
        assert_int_equal(kernel.result.fault.block.x, 3);
        assert_int_equal(kernel.result.fault.thread.x, 1000 - 3 * 256);
        small_close(&kernel);
    }
}

static void gangs_touch_just_their_own_managed_pages(void **state) {
    (void)state;
    enum { PAGES = 4096 };
    for (unsigned by_index = 0; by_index < 2; by_index++) {
        SmallKernel kernel;
        small_open(
            &kernel, "", 4096,
            "ld.global.u32 %%r0, [%%b]; shr.u32 %%r1, %%i, 2; %s mad.wide.u32 %%rd0, %%r1, 12288, "
            "%%a; st.global.u32 [%%rd0], 1;",
            by_index
                ? "mad.wide.u32 %rd1, %t, 4, %b; ld.global.u32 %r0, [%rd1]; add.u32 %r1, %r1, %r0;"
                : "");
        SoftAllocation *managed = soft_allocate(MEMORY_MANAGED, 0, PAGES * SOFT_PAGE_BYTES);
        kernel.addresses[0] = managed->address;
        kernel.launch.block.x = 256;
        kernel.launch.grid.x = 16;
        small_run(&kernel, SOFT_OK);
        for (unsigned page = 0; page < PAGES; page++)
            assert_int_equal(managed->touched_pages[page],
                             page % 3 == 0 && page / 3 < 16 * 256 / 4);
        soft_free(managed);
        small_close(&kernel);
    }
}

// The same block, launched often enough or not.
static void only_a_launch_that_gains_runs_in_lockstep(void **state) {
    (void)state;
    for (unsigned blocks = 4; blocks <= 256; blocks *= 64) {
        SmallKernel kernel;
        Outcome outcome = {0};
        small_open(&kernel, "", 4 * 256 * 256,
                   "mad.wide.u32 %%rd0, %%i, 4, %%a; st.global.u32 [%%rd0], 1;");
        kernel.launch.block.x = 256;
        kernel.launch.grid.x = blocks;
        kernel.launch.lockstep = LOCKSTEP_IF_IT_PAYS;
        run_for_outcome(&kernel, &outcome, true);
        assert_int_equal(outcome.heard.for_many_warps, blocks == 4 ? 0 : blocks - 1);
        soft_result_free(&outcome.result);
        free(outcome.memory);
        small_close(&kernel);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_kernels_run_alike),
        cmocka_unit_test(warps_lose_patience_alike),
        cmocka_unit_test(only_a_launch_that_gains_runs_in_lockstep),
        cmocka_unit_test(a_missing_barrier_gives_the_same_wrong_result),
        cmocka_unit_test(a_warp_can_wait_for_another_of_its_gang),
        cmocka_unit_test(sums_of_floats_keep_their_order),
        cmocka_unit_test(a_fault_in_a_gang_names_its_thread),
        cmocka_unit_test(gangs_touch_just_their_own_managed_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
