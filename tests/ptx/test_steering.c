// Which kernels' addresses and branches follow from their arguments alone, and from which.
#include <string.h>

#include "base/vec.h"
#include "ptx/steering.h"
#include "unit.h"

// The parameters lie at 0, 8, 12 and 16.
#define KERNEL(body)                                                                        \
    ".version 9.0\n.target sm_90\n.address_size 64\n.const .b32 table;\n.func f() {}\n"     \
    ".entry k(.param .u64 data, .param .u32 a, .param .u32 b, .param .align 8 .b8 s[16]) {" \
    ".reg .b32 r<4>; .reg .b64 d<2>; .reg .pred p; ld.param.u64 d0, [data];\n" body "}\n"
#define INDEXED_BY_R0 "mad.wide.u32 d1, r0, 4, d0; st.global.u32 [d1], r3;"

enum { BY_MEMORY = -1, DATA = 0xff, A = 0xf00, B = 0xf000 };

// A bit for each byte of the arguments that steers.
static int64_t steering_bytes(const char *text) {
    Error error;
    PtxModule *module = ptx_parse(text, strlen(text), &error);
    assert_non_null(module);
    PtxFunction *kernel = &module->functions[module->function_count - 1];
    const PtxBody *body = ptx_body(module, kernel, &error);
    assert_non_null(body);
    PtxSpan *spans = NULL;
    bool by_arguments = ptx_is_steered_by_arguments(kernel, body, &spans);
    int64_t bytes = 0;
    arreach(span, spans) bytes |= ((INT64_C(1) << span->bytes) - 1) << span->offset;
    arrfree(spans);
    ptx_free(module);
    return by_arguments ? bytes : BY_MEMORY;
}

#define ASSERT_STEERED(body, bytes) assert_int_equal(steering_bytes(KERNEL(body)), bytes)

static void values_that_are_only_stored_do_not_steer(void **state) {
    (void)state;
    ASSERT_STEERED("ld.param.u32 r0, [a]; ld.param.u32 r1, [b]; ld.global.u32 r2, [d0];"
                   "setp.eq.u32 p, r2, 0; selp.b32 r3, r1, r2, p;" INDEXED_BY_R0,
                   DATA | A);
    ASSERT_STEERED("mov.u32 r0, %tid.x; atom.global.add.u32 r3, [d0], 1;" INDEXED_BY_R0, DATA);
}

static void guards_and_parts_of_structs_do(void **state) {
    (void)state;
    ASSERT_STEERED("ld.param.u32 r1, [b]; setp.eq.u32 p, r1, 0; @p ret;", B);
    ASSERT_STEERED("ld.param.v2.u32 {r1, r0}, [s+8];" INDEXED_BY_R0, DATA | INT64_C(0xff) << 24);
    ASSERT_STEERED("ld.param.u32 r1, [a]; add.cc.u32 r2, r1, 1; addc.u32 r0, 0, 0;" INDEXED_BY_R0,
                   DATA | A);
}

static void memory_steers_by_any_way(void **state) {
    (void)state;
    ASSERT_STEERED("ld.global.u32 r0, [d0];" INDEXED_BY_R0, BY_MEMORY);
    ASSERT_STEERED("ld.const.u32 r0, [table];" INDEXED_BY_R0, BY_MEMORY);
    ASSERT_STEERED("atom.global.add.u32 r0, [d0], 1;" INDEXED_BY_R0, BY_MEMORY);
    ASSERT_STEERED("again: " INDEXED_BY_R0 "ld.global.u32 r0, [d0]; bra again;", BY_MEMORY);
    ASSERT_STEERED("ld.global.u32 r1, [d0]; setp.eq.u32 p, r1, 0; @p ret;", BY_MEMORY);
    ASSERT_STEERED("ld.global.u32 r1, [d0]; shfl.sync.idx.b32 r0|p, r1, 0, 31, -1;" INDEXED_BY_R0,
                   BY_MEMORY);
    ASSERT_STEERED("ld.global.u32 r1, [d0]; cp.async.ca.shared.global [r2], [d0], 4, r1;",
                   BY_MEMORY);
    ASSERT_STEERED(
        "ld.global.u32 r1, [d0]; setp.eq.u32 p, r1, 0; bar.red.popc.u32 r0, 0, p;" INDEXED_BY_R0,
        BY_MEMORY);
}

static void so_may_a_clock_or_a_call(void **state) {
    (void)state;
    ASSERT_STEERED("mov.u32 r0, %clock;" INDEXED_BY_R0, BY_MEMORY);
    ASSERT_STEERED("mov.u32 r0, %smid;" INDEXED_BY_R0, BY_MEMORY);
    ASSERT_STEERED("call f;", BY_MEMORY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_that_are_only_stored_do_not_steer),
        cmocka_unit_test(guards_and_parts_of_structs_do),
        cmocka_unit_test(memory_steers_by_any_way),
        cmocka_unit_test(so_may_a_clock_or_a_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
