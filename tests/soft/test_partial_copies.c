// The newer instructions of CUB's scan: bulk copies of parts of pieces, and launch control.
#include <string.h>

#include "soft/small_kernel.h"
#include "unit.h"

enum { BYTES = 48 };

// Runs `start`, waits for its bytes on the mbarrier `full`, and runs `rest`. Both may use `tile`.
static void open_with_wait(SmallKernel *kernel, const char *start, int bytes, const char *rest) {
    small_open(kernel, "", BYTES,
               ".shared .align 16 .b8 tile[48]; .shared .align 8 .b64 full;\n"
               "mbarrier.init.shared.b64 [full], 1; fence.proxy.async;\n%s\n"
               "mbarrier.arrive.expect_tx.shared.b64 _, [full], %d;\n"
               "WAIT: mbarrier.try_wait.parity.shared.b64 %%p0, [full], 0; @!%%p0 bra WAIT;\n%s",
               start, bytes, rest);
    kernel->launch.block.x = 1;
}

static void copies_leave_bytes_out(void **state) {
    (void)state;
    SmallKernel kernel;
    open_with_wait(
        &kernel,
        "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes.ignore_oob"
        " [tile], [%a], 48, 3, 5, [full];",
        48,
        "cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%b], [tile], 16, 0xfff8;"
        "cp.async.bulk.global.shared::cta.bulk_group.cp_mask [%b+16], [tile+16], 32, 0x07fe;"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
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
    open_with_wait(
        &kernel,
        "st.shared.v2.b64 [tile], {-1, -1};"
        "clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128"
        " [tile], [full];",
        16,
        ".reg .b128 r; ld.shared.b128 r, [tile];"
        "clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p1, r;"
        "clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %r1, r;"
        "clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {%r1, %r2, %r3, _}, r;"
        "selp.b32 %r0, 2, 1, %p1; mad.wide.u32 %rd0, %i, 4, %a; st.global.b32 [%rd0], %r0;");
    kernel.launch.grid.x = 3;
    small_run(&kernel, SOFT_OK);
    assert_memory_equal(kernel.buffers[0]->host, ((uint32_t[]){1, 1, 1}), 3 * sizeof(uint32_t));
    small_close(&kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(copies_leave_bytes_out),
                                       cmocka_unit_test(no_block_is_cancelled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
