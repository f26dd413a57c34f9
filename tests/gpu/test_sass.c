// Machine instructions, each beside what nvdisasm shows for it.
#include "unit.h"

#include "gpu/sass.h"

static SassInstruction decoded(int target, uint32_t offset, uint64_t high, uint64_t low) {
    return sass_decode((const uint8_t *)(const uint64_t[]){low, high}, offset / SASS_BYTES, target);
}

static void branches_have_their_targets_in_both_encodings(void **state) {
    (void)state;
    SassInstruction turing = decoded(75, 0x80, 0x000fea0003800000, 0x0000017000008947);
    assert_int_equal(turing.kind, SASS_BRANCH); // @!P0 BRA 0x200
    assert_int_equal(turing.target, 0x200 / SASS_BYTES);
    assert_true(turing.predicated);
    // @!P0 BRA.U 0x90, and @!P1 BRA !P2, 0xb30
    assert_int_equal(decoded(75, 0x1e0, 0x000fea000383ffff, 0xfffffea100008947).target,
                     0x90 / SASS_BYTES);
    assert_int_equal(decoded(90, 0x670, 0x000fea0005000000, 0x00000004002c9947).target,
                     0xb30 / SASS_BYTES);
    // BRA.U !UP0, and BRA.DIV
    assert_true(decoded(120, 0x1a0, 0x000fea000b800000, 0x0000000108647547).predicated);
    assert_int_equal(decoded(86, 0x100, 0x001fec000b800000, 0x000001a206007947).kind, SASS_CONTROL);
}

static void control_bits_say_what_an_instruction_waits_for(void **state) {
    (void)state;
    SassInstruction load = decoded(90, 0, 0x000ea20000100800, 0x0000140001147983); // LDL R20
    assert_int_equal(load.kind, SASS_LOCAL_LOAD);
    assert_int_equal(load.words, 1);
    assert_int_equal(load.sets, 2);
    assert_int_equal(load.holds, SASS_NO_SCOREBOARD);
    SassInstruction product = decoded(90, 0, 0x001fca00078e0008, 0x0000000405027825); // IMAD.WIDE
    assert_int_equal(product.kind, SASS_WIDE_MULTIPLY);
    assert_int_equal(product.awaits, 1);
    assert_int_equal(product.stall, 5);
    // DEPBAR.LE SB0, with 0 and with 1 left pending
    assert_int_equal(decoded(90, 0, 0x000fc80000000000, 0x000080000000791a).awaits, 1);
    assert_int_equal(decoded(90, 0, 0x000fc80000000000, 0x000080400000791a).awaits, 0);
}

static void only_a_fence_beyond_the_block_is_one(void **state) {
    (void)state;
    assert_int_equal(decoded(90, 0, 0x000fec0000002000, 0x7992).kind, SASS_FENCE);
    assert_int_equal(decoded(90, 0, 0x0005ec0000000000, 0x7992).kind, SASS_CONTROL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(branches_have_their_targets_in_both_encodings),
        cmocka_unit_test(control_bits_say_what_an_instruction_waits_for),
        cmocka_unit_test(only_a_fence_beyond_the_block_is_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
