// The newer instructions of CUB's scan: bulk copies of parts of pieces, and launch control.
#include <string.h>

#include "soft/small_kernel.h"
#include "unit.h"

enum { BYTES = 48 };

// Each thread has `tile` and `full`, an mbarrier that waits for one arrival.
#define START                                                       \
    ".shared .align 16 .b8 tile[48]; .shared .align 8 .b64 full;\n" \
    "mbarrier.init.shared.b64 [full], 1; fence.proxy.async;\n"
#define AWAIT(bytes)                                                \
    "mbarrier.arrive.expect_tx.shared.b64 _, [full], " #bytes ";\n" \
    "WAIT: mbarrier.try_wait.parity.shared.b64 %%p0, [full], 0; @!%%p0 bra WAIT;\n"

static void copies_leave_bytes_out(void **state) {
    (void)state;
    SmallKernel kernel;
    small_open(
        &kernel, "", BYTES,
        START
        "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.ignore_oob"
        " [tile], [%%a], 48, 3, 5, [full];\n" AWAIT(
            48) "cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%%b], [tile], 16, 0xfff8;\n"
                "cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%%b+16], [tile+16], 32, "
                "0x07fe;\n"
                "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
    kernel.launch.block.x = 1;
    uint8_t *from = (uint8_t *)kernel.buffers[0]->host, *to = (uint8_t *)kernel.buffers[1]->host;
    for (unsigned i = 0; i < BYTES; i++) from[i] = (uint8_t)(i + 1), to[i] = 99;
    small_run(&kernel, SOFT_OK);
    for (unsigned i = 0; i < BYTES; i++)
        assert_int_equal(to[i], (i < 16 ? i >= 3 : i % 16 >= 1 && i % 16 <= 10) ? i + 1 : 99);
    small_close(&kernel);
}

static void no_block_is_cancelled(void **state) {
    (void)state;
    SmallKernel kernel;
    small_open(
        &kernel, "", BYTES,
        START
        ".reg .b128 response; st.shared.v2.b64 [tile], {-1, -1};\n"
        "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128"
        " [tile], [full];\n" AWAIT(
            16) "ld.shared.b128 response, [tile];\n"
                "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %%p1, response;\n"
                "clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %%r1, response;\n"
                "clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {%%r1, %%r2, %%r3, "
                "_}, response;\n"
                "selp.b32 %%r0, 2, 1, %%p1; mad.wide.u32 %%rd0, %%i, 4, %%a; st.global.b32 "
                "[%%rd0], %%r0;");
    kernel.launch.block.x = 1, kernel.launch.grid.x = 3;
    small_run(&kernel, SOFT_OK);
    assert_memory_equal(kernel.buffers[0]->host, ((uint32_t[]){1, 1, 1}), 3 * sizeof(uint32_t));
    small_close(&kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(copies_leave_bytes_out),
                                       cmocka_unit_test(no_block_is_cancelled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
