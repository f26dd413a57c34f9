// What watchers hear of a launch, and the ranges and effects that it returns.
#include "base/memory.h"
#include "base/vec.h"
#include "soft/code/watcher.h"
#include "soft/small_kernel.h"
#include "unit.h"

enum { BLOCK = 128, BLOCKS = 400, THREADS = BLOCK * BLOCKS, BYTES = 64 * THREADS };

static void run_on_all_cores(SmallKernel *kernel, const char *body) {
    small_open(kernel, "", BYTES, "%s", body);
    kernel->launch.block.x = BLOCK;
    kernel->launch.grid.x = BLOCKS;
    small_run(kernel, SOFT_OK);
}

static void assert_range(SoftRange range, uint64_t address, uint64_t bytes) {
    assert_int_equal(range.address, address);
    assert_int_equal(range.bytes, bytes);
}

static void ranges_run_from_each_instructions_first_byte_to_its_last(void **state) {
    (void)state;
    SmallKernel kernel;
    run_on_all_cores(
        &kernel,
        "setp.lt.u32 %p0, %i, 3; setp.gt.or.u32 %p0, %i, 49999, %p0; @%p0 ret;\n"
        "mad.wide.u32 %rd0, %i, 8, %b; ld.global.u32 %r0, [%rd0]; ld.global.u16 %r1, [%rd0+4];\n"
        "ld.global.u8 %r2, [%rd0+1000000]; mad.wide.u32 %rd1, %i, 4, %a; st.u32 [%rd1], %r0;");
    const SoftResult *result = &kernel.result;
    assert_int_equal(arrlen(result->read), 2);
    assert_range(result->read[0], kernel.addresses[1] + 3 * 8, (49999 - 3) * 8 + 6);
    assert_range(result->read[1], kernel.addresses[1] + 3 * 8 + 1000000, (49999 - 3) * 8 + 1);
    assert_int_equal(arrlen(result->written), 1);
    assert_range(result->written[0], kernel.addresses[0] + 3 * 4, (50000 - 3) * 4);
    assert_false(result->had_effects);
    small_close(&kernel);
}

static void an_atomic_in_two_allocations_reads_and_writes_a_range_in_each(void **state) {
    (void)state;
    SmallKernel kernel;
    run_on_all_cores(&kernel,
                     "and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 0; selp.b64 %rd0, %a, %b, %p0;\n"
                     "mad.wide.u32 %rd0, %t, 4, %rd0; red.global.add.u32 [%rd0], 1;");
    const SoftRange *both[] = {kernel.result.read, kernel.result.written};
    for (unsigned i = 0; i < 2; i++) {
        assert_int_equal(arrlen(both[i]), 2);
        assert_range(both[i][0], kernel.addresses[0], 4 * (BLOCK - 1));
        assert_range(both[i][1], kernel.addresses[1] + 4, 4 * (BLOCK - 1));
    }
    small_close(&kernel);
}

static void only_an_effect_that_a_thread_reaches_counts(void **state) {
    (void)state;
    static const char *const effects[] = {"mov.u64 %rd0, %clock64;", "mov.u64 %rd0, %gridid;",
                                          "red.global.add.u32 [%a], 1;",
                                          "ld.volatile.global.u32 %r0, [%a];"};
    for (unsigned i = 0; i < 2 * COUNT_OF(effects); i++) {
        bool reached = i % 2;
        char *body = xasprintf("setp.ne.u32 %%p0, %%i, %d; @%%p0 ret; %s", THREADS - reached,
                               effects[i / 2]);
        SmallKernel kernel;
        run_on_all_cores(&kernel, body);
        assert_int_equal(kernel.result.had_effects, reached);
        free(body);
        small_close(&kernel);
    }
}

// Of loads by global thread I from `address` + 12 * I, for I that are no multiple of 3.
typedef struct {
    uint64_t address;
    _Atomic uint64_t calls, threads, mistakes;
} Listener;

static void listen_to_strides(void *context, const Block *block,
                              const WatchedAccess *const *accesses, size_t count) {
    const WatchedAccess *access = *accesses;
    Listener *listener = context;
    listener->calls += count;
    listener->mistakes += access->stride != 12 || access->space != PTX_GLOBAL ||
                          access->kind != ACCESS_LOAD || access->bytes != 4;
    for (unsigned warp = 0; warp < access->warp_count; warp++) {
        EACH_LANE(lane, access->masks[warp]) {
            uint64_t i = block->number * BLOCK + (access->first_warp + warp) * WARP_LANES + lane;
            uint64_t address = access->base + (uint64_t)access->offsets[warp * WARP_LANES + lane];
            listener->mistakes += i % 3 == 0 || address != listener->address + 12 * i;
            listener->threads++;
        }
    }
}

static void several_watchers_hear_base_stride_and_masks_of_whole_gangs(void **state) {
    (void)state;
    SmallKernel kernel;
    run_on_all_cores(&kernel, "rem.u32 %r0, %i, 3; setp.ne.u32 %p0, %r0, 0; mad.wide.u32 %rd0, %i, "
                              "12, %b; @%p0 ld.u32 %r1, [%rd0];");
    Listener listeners[2] = {{.address = kernel.addresses[1]}, {.address = kernel.addresses[1]}};
    const AccessWatcher watchers[] = {{listeners, listen_to_strides},
                                      {listeners + 1, listen_to_strides}};
    kernel.launch.watchers = watchers;
    kernel.launch.watcher_count = 2;
    small_run(&kernel, SOFT_OK);
    for (const Listener *listener = listeners; listener < listeners + 2; listener++) {
        assert_int_equal(listener->mistakes, 0);
        assert_int_equal(listener->threads, THREADS - (THREADS + 2) / 3);
        assert_int_equal(listener->calls,
                         BLOCK / WARP_LANES + BLOCKS - 1); // the first block goes warp by warp
    }
    small_close(&kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_run_from_each_instructions_first_byte_to_its_last),
        cmocka_unit_test(an_atomic_in_two_allocations_reads_and_writes_a_range_in_each),
        cmocka_unit_test(only_an_effect_that_a_thread_reaches_counts),
        cmocka_unit_test(several_watchers_hear_base_stride_and_masks_of_whole_gangs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
