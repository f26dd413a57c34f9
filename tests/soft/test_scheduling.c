// Warps and blocks taking turns: divergence, barriers, locks, and several cores. For TSan too.
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "soft/small_kernel.h"
#include "unit.h"

enum { BLOCK = 96, BLOCKS = 600, BYTES = 4 * BLOCK * BLOCKS };

#define OWN_WORD "mad.wide.u32 %%rd0, %%i, 4, %%a;"

static uint32_t *words(const SmallKernel *kernel, int buffer) {
    return (uint32_t *)kernel->buffers[buffer]->host;
}

static void lanes_meet_again_after_branches_and_loops(void **state) {
    (void)state;
    SmallKernel kernel;
    small_open(&kernel, "", BYTES,
               OWN_WORD "mov.u32 %%r0, 0; and.b32 %%r1, %%t, 3;\n"
                        "loop: .loc 1 1 0 add.u32 %%r0, %%r0, 1; setp.le.u32 %%p0, %%r0, %%r1;\n"
                        "@%%p0 bra loop;\n"
                        ".loc 1 2 0 setp.lt.u32 %%p1, %%t, 8; @%%p1 bra aside;\n"
                        "joined: activemask.b32 %%r2; st.global.u32 [%%rd0], %%r2; ret;\n"
                        "aside: div.u32 %%r3, %%r0, %%r1; bra joined;");
    small_run(&kernel, SOFT_OK);
    for (int lane = 0; lane < 32; lane++) assert_int_equal(words(&kernel, 0)[lane], UINT32_MAX);
    const uint64_t *loop = kernel.result.lines[1].counts;
    assert_int_equal(loop[COUNT_BRANCHES], 4);
    assert_int_equal(loop[COUNT_DIVERGENT_BRANCHES], 3);
    assert_int_equal(loop[COUNT_THREAD_INSTRUCTIONS], 3 * (32 + 24 + 16 + 8));
    assert_int_equal(kernel.result.counts[COUNT_GLOBAL_STORE_REQUESTS], 1);
    small_close(&kernel);
}

// Each block reverses itself through shared memory, in a loop whose length varies by block.
static void open_reversal(SmallKernel *kernel) {
    small_open(kernel, "", BYTES,
               OWN_WORD
               ".shared .align 4 .b8 s[384]; mov.u32 %%r0, %%i; shl.b32 %%r1, %%t, 2;\n"
               "sub.u32 %%r2, 380, %%r1; mov.u32 %%r3, %%ctaid.x; and.b32 %%r3, %%r3, 14;\n"
               "again: st.shared.u32 [%%r1], %%r0; bar.sync 0;\n"
               "ld.shared.u32 %%r0, [%%r2]; bar.sync 0;\n"
               "setp.ne.u32 %%p0, %%r3, 0; sub.u32 %%r3, %%r3, 1; @%%p0 bra again;\n"
               "st.global.u32 [%%rd0], %%r0; red.global.add.u32 [%%b], 1;\n"
               "mul.lo.u32 %%r4, %%i, %%i; and.b32 %%r4, %%r4, 1023;\n"
               "mad.wide.u32 %%rd1, %%r4, 4, %%b; ld.global.u32 %%r5, [%%rd1+4];");
    kernel->launch.block.x = BLOCK;
    kernel->launch.grid.x = BLOCKS;
}

static void check_reversal(const SmallKernel *kernel) {
    for (uint32_t i = 0; i < BLOCK * BLOCKS; i++)
        assert_int_equal(words(kernel, 0)[i], i / BLOCK * BLOCK + BLOCK - 1 - i % BLOCK);
    assert_int_equal(*words(kernel, 1), BLOCK * BLOCKS);
}

static void *launch(void *argument) {
    SmallKernel *kernel = argument;
    soft_launch(&kernel->launch, &kernel->result);
    return NULL;
}

static void overlapping_launches_on_all_cores_count_as_one_core_does(void **state) {
    (void)state;
    enum { LAUNCHES = 3 };
    SmallKernel alone, kernels[LAUNCHES];
    pthread_t threads[LAUNCHES];
    open_reversal(&alone);
    alone.on_one_core = true;
    small_run(&alone, SOFT_OK);
    check_reversal(&alone);
    for (int i = 0; i < LAUNCHES; i++) open_reversal(&kernels[i]);
    for (int i = 0; i < LAUNCHES; i++) pthread_create(&threads[i], NULL, launch, &kernels[i]);
    for (int i = 0; i < LAUNCHES; i++) {
        pthread_join(threads[i], NULL);
        const SoftResult *result = &kernels[i].result;
        check_reversal(&kernels[i]);
        assert_memory_equal(result->counts, alone.result.counts, sizeof result->counts);
        assert_memory_equal(result->lines->worst[0][0].addresses,
                            alone.result.lines->worst[0][0].addresses,
                            sizeof result->lines->worst[0][0].addresses);
        small_close(&kernels[i]);
    }
    small_close(&alone);
}

static void a_spin_lock_passes_between_lanes_warps_and_cores(void **state) {
    (void)state;
    SmallKernel kernel;
    small_open(&kernel, "", BYTES,
               "wait: atom.global.cas.b32 %%r0, [%%b], 0, 1; setp.ne.u32 %%p0, %%r0, 0;\n"
               "@%%p0 bra wait;\n"
               "ld.global.u32 %%r1, [%%a]; add.u32 %%r1, %%r1, 1; st.global.u32 [%%a], %%r1;\n"
               "atom.global.exch.b32 %%r2, [%%b], 0;");
    kernel.launch.block.x = BLOCK;
    kernel.launch.grid.x = 40;
    kernel.launch.counting = false; // which would keep it to one core
    small_run(&kernel, SOFT_OK);
    assert_int_equal(*words(&kernel, 0), 40 * BLOCK);
    small_close(&kernel);
}

static void blocks_can_wait_for_later_ones(void **state) {
    (void)state;
    SmallKernel kernel;
    small_open(&kernel, "", BYTES,
               "mov.u32 %%r0, %%nctaid.x; shl.b32 %%r0, %%r0, 5; red.global.add.u32 [%%b], 1;\n"
               "wait: atom.global.or.b32 %%r1, [%%b], 0; setp.lt.u32 %%p0, %%r1, %%r0;\n"
               "@%%p0 bra wait;" OWN_WORD "st.global.u32 [%%rd0], %%r1;");
    kernel.launch.grid.x = kernel.launch.resident_blocks;
    for (int counting = 0; counting < 2; counting++) {
        *words(&kernel, 1) = *words(&kernel, 0) = 0;
        kernel.launch.counting = counting;
        small_run(&kernel, SOFT_OK);
        assert_int_equal(*words(&kernel, 0), 32 * kernel.launch.grid.x);
    }
    small_close(&kernel);
}

static void barriers_that_cannot_open_are_a_fault(void **state) {
    (void)state;
    SmallKernel kernel;
    small_open(&kernel, "", BYTES, "shr.u32 %%r0, %%t, 5; bar.sync %%r0;");
    kernel.launch.block.x = 64;
    small_run(&kernel, SOFT_DEADLOCK);
    small_close(&kernel);
}

static void a_fault_stops_blocks_that_would_never_end(void **state) {
    (void)state;
    SmallKernel kernel;
    small_open(
        &kernel, "", BYTES,
        "setp.eq.u32 %%p0, %%i, 300; @%%p0 trap;\n"
        "wait: atom.global.or.b32 %%r1, [%%b], 0; setp.eq.u32 %%p1, %%r1, 0; @%%p1 bra wait;");
    kernel.launch.grid.x = 16;
    kernel.launch.counting = false;
    small_run(&kernel, SOFT_TRAP);
    assert_int_equal(kernel.result.fault.block.x, 9);
    assert_int_equal(kernel.result.fault.thread.x, 12);
    small_close(&kernel);
}

// The last test: no launch of the process runs after it.
// Blocks 1 and on are gangs. One of them loops for ever, and a later one faults.
static void a_fault_stops_a_gang_on_another_core(void **state) {
    (void)state;
    cpu_set_t cores;
    assert_int_equal(sched_getaffinity(0, sizeof cores, &cores), 0);
    if (CPU_COUNT(&cores) < 2) skip();
    SmallKernel kernel;
    small_open(&kernel, "", BYTES,
               "mov.u32 %%r0, %%ctaid.x; setp.eq.u32 %%p0, %%r0, 1; again: @%%p0 bra again;\n"
               "setp.eq.u32 %%p0, %%r0, 7; @%%p0 trap;");
    kernel.launch.block.x = BLOCK;
    kernel.launch.grid.x = 8;
    small_run(&kernel, SOFT_TRAP);
    assert_int_equal(kernel.result.fault.block.x, 7);
    small_close(&kernel);
}

static void an_interrupt_says_where_the_kernel_was(void **state) {
    (void)state;
    SmallKernel kernel;
    pthread_t thread;
    small_open(&kernel, "", BYTES,
               "red.global.add.u32 [%%b], 1; .loc 1 7 0 again: add.u32 %%r0, %%r0, 1; bra again;");
    pthread_create(&thread, NULL, launch, &kernel);
    while (!__atomic_load_n(words(&kernel, 1), __ATOMIC_SEQ_CST)) sched_yield();
    assert_true(soft_interrupt());
    pthread_join(thread, NULL);
    assert_int_equal(kernel.result.fault.status, SOFT_INTERRUPTED);
    assert_int_equal(kernel.result.fault.place.line, 7);
    small_run(&kernel, SOFT_INTERRUPTED);
    small_close(&kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_meet_again_after_branches_and_loops),
        cmocka_unit_test(overlapping_launches_on_all_cores_count_as_one_core_does),
        cmocka_unit_test(a_spin_lock_passes_between_lanes_warps_and_cores),
        cmocka_unit_test(blocks_can_wait_for_later_ones),
        cmocka_unit_test(barriers_that_cannot_open_are_a_fault),
        cmocka_unit_test(a_fault_stops_blocks_that_would_never_end),
        cmocka_unit_test(a_fault_stops_a_gang_on_another_core),
        cmocka_unit_test(an_interrupt_says_where_the_kernel_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
