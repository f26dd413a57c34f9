// The debug log's listing of ops, against kernels whose counts are known by hand.
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/debug.h"
#include "soft/check.h"
#include "soft/small_kernel.h"

enum { BYTES = 4096 };

// The listing of a launch, with single spaces and without the lines' prefixes, from the first op on
// the body's line 1. It lasts until the next call.
static const char *listing_of(SmallKernel *kernel, SoftStatus status) {
    static char listing[8192];
    FILE *log = tmpfile();
    int saved = dup(STDERR_FILENO);
    dup2(fileno(log), STDERR_FILENO);
    soft_result_free(&kernel->result);
    soft_launch(&kernel->launch, &kernel->result);
    dup2(saved, STDERR_FILENO);
    close(saved);
    assert_int_equal(kernel->result.fault.status, status);
    rewind(log);
    char *end = listing;
    for (char line[400]; fgets(line, sizeof line, log);) {
        if (end == listing && !strstr(line, "small.cu:1 ")) continue;
        for (const char *at = strchr(line, ']') + 1; *at; at++)
            if (*at != ' ' || (end > listing && !strchr(" \n", end[-1]))) *end++ = *at;
    }
    *end = '\0';
    fclose(log);
    return listing;
}

static void name_allocation(const SoftAllocation *allocation, char *text, size_t size) {
    snprintf(text, size, "allocation %d", (int)allocation->serial);
}

// Lane L goes round L % 4 + 1 times, so a warp's passes have 32, 24, 16 and 8 lanes: 80 in all. The
// guard holds for one lane of each block. There are 10,000 blocks of 2 warps, enough for all cores.
static void a_diverging_loop_is_counted_exactly_in_every_mode(void **state) {
    (void)state;
    static const char expected[] = "3 20000 640000 9 small.cu:1 and.b32\n"
                                   "4 20000 640000 9 small.cu:1 (end of run)\n"
                                   "5 80000 1600000 10 small.cu:2 setp.ne.u32\n"
                                   "6 80000 1600000 10 small.cu:2 sub.u32\n"
                                   "7 80000 1600000 10 small.cu:2 bra -> 5\n"
                                   "8 20000 640000 11 small.cu:3 setp.eq.u32\n"
                                   "9 20000 640000 11 small.cu:3 (the next op's guard)\n"
                                   "10 10000 10000 11 small.cu:3 ld.global.u32\n"
                                   "11 20000 640000 12 small.cu:4 setp.gt.u32\n"
                                   "12 20000 640000 12 small.cu:4 bra -> 15\n"
                                   "13 20000 400000 13 small.cu:5 xor.b32\n"
                                   "14 20000 400000 13 small.cu:5 (end of run)\n"
                                   "15 20000 640000 - small.cu:5 ret\n";
    SmallKernel kernel;
    small_open(
        &kernel, "", BYTES,
        ".loc 1 1 0 and.b32 %%r0, %%t, 3;\n"
        ".loc 1 2 0 again: setp.ne.u32 %%p0, %%r0, 0; sub.u32 %%r0, %%r0, 1; @%%p0 bra again;\n"
        ".loc 1 3 0 setp.eq.u32 %%p1, %%t, 40; @%%p1 ld.global.u32 %%r1, [%%a];\n"
        ".loc 1 4 0 setp.gt.u32 %%p2, %%t, 39; @%%p2 bra done;\n"
        ".loc 1 5 0 xor.b32 %%r2, %%t, 1; done:");
    kernel.launch.block.x = 64;
    kernel.launch.grid.x = 10000;
    assert_string_equal(listing_of(&kernel, SOFT_OK), expected);
    kernel.launch.counting = false;
    assert_string_equal(listing_of(&kernel, SOFT_OK), expected);
    Checker *checker = check_begin(&kernel.launch, name_allocation, NULL);
    kernel.launch.observer = check_observer(checker);
    assert_string_equal(listing_of(&kernel, SOFT_OK), expected);
    check_end(checker);
    small_close(&kernel);
}

// The third warp, which has 6 lanes, faults.
static void a_fault_leaves_later_ops_of_its_run_uncounted(void **state) {
    (void)state;
    SmallKernel kernel;
    small_open(&kernel, "", BYTES,
               ".loc 1 1 0 setp.ge.u32 %%p0, %%t, 64; setp.lt.u32 %%p1, %%t, 66;\n"
               "@%%p0 mma.sync %%r0; @%%p1 xor.b32 %%r1, %%t, 1; not.b32 %%r2, %%t;");
    kernel.launch.block.x = 70;
    assert_string_equal(listing_of(&kernel, SOFT_UNSUPPORTED),
                        "3 3 70 9 small.cu:1 setp.ge.u32\n"
                        "4 3 70 9 small.cu:1 setp.lt.u32\n"
                        "5 3 70 10 small.cu:1 (the next op's guard)\n"
                        "6 1 6 10 small.cu:1 mma.sync (unsupported)\n"
                        "7 2 64 10 small.cu:1 (the next op's guard)\n"
                        "8 2 64 10 small.cu:1 xor.b32\n"
                        "9 2 64 10 small.cu:1 not.b32\n"
                        "10 2 64 - small.cu:1 ret\n");
    small_close(&kernel);
}

static void what_the_decoder_made_of_an_instruction_is_told(void **state) {
    (void)state;
    SmallKernel kernel;
    small_open(&kernel, "", BYTES,
               ".shared .align 8 .b8 s[8]; .loc 1 1 0 ld.shared.f32 %%f0, [s]; ld.shared.f32 %%f1, "
               "[s+4];\n"
               "mul.f32 %%f2, %%f0, %%f1; add.f32 %%f3, %%f2, %%f0; mov.f32 %%f4, %%f3;\n"
               "setp.lt.u32 %%p0, %%laneid, 5; @%%p0 exit;");
    assert_string_equal(listing_of(&kernel, SOFT_OK),
                        "3 1 32 9 small.cu:1 ld.shared.f32 (counted as 1 x 8 bytes)\n"
                        "4 1 32 9 small.cu:1 ld.shared.f32 (counted with another access) (shares "
                        "an earlier access's bounds check)\n"
                        "5 1 32 10 small.cu:1 mul.f32 (counted in a fused multiply-add)\n"
                        "6 1 32 10 small.cu:1 add.f32 (counted in a fused multiply-add)\n"
                        "7 1 32 11 small.cu:1 mov.u32 (helper)\n"
                        "8 1 32 11 small.cu:1 setp.lt.u32\n"
                        "9 1 32 11 small.cu:1 bra (in place of the next op's guard) -> 11\n"
                        "10 1 5 11 small.cu:1 exit\n"
                        "11 1 27 - small.cu:1 ret\n");
    small_close(&kernel);
}

int main(void) {
    setenv(DEBUG_VARIABLE, "ops", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_diverging_loop_is_counted_exactly_in_every_mode),
        cmocka_unit_test(a_fault_leaves_later_ops_of_its_run_uncounted),
        cmocka_unit_test(what_the_decoder_made_of_an_instruction_is_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
