// Occupancy on cases worked by hand, and the tables that it rests on.
#include "unit.h"

#include <cuda.h>
#include <limits.h>

#include "base/memory.h"
#include "gpu/occupancy.h"

static void worked_examples(void **state) {
    (void)state;
    static const struct {
        int gpu;
        KernelNeeds needs;
        int block_size, blocks;
        Limiter limiter;
    } cases[] = {
        {90, {.registers = 32}, 256, 8, LIMITER_WARPS},
        {90, {.registers = 32}, 32, 32, LIMITER_BLOCKS},
        {90, {.registers = 32}, 768, 2, LIMITER_WARPS},
        {90, {.registers = 33}, 256, 6, LIMITER_REGISTERS}, // allocated as 40
        {90, {.registers = 255}, 256, 1, LIMITER_REGISTERS},
        {90, {.registers = 65}, 1024, 0, LIMITER_REGISTERS},
        {90, {.static_shared = 56 << 10}, 128, 4, LIMITER_SHARED}, // with 1 KiB more, 57 of 228
        {90, {.static_shared = (56 << 10) + 1}, 128, 3, LIMITER_SHARED},
        {90, {.dynamic_shared = 227 << 10}, 128, 1, LIMITER_SHARED},
        {90, {.static_shared = 1, .dynamic_shared = 227 << 10}, 128, 0, LIMITER_SHARED},
        {90, {.max_threads = 128}, 256, 0, LIMITER_BLOCK_SIZE},
        {90, {.registers = INT_MAX, .static_shared = INT_MAX}, 32, 0, LIMITER_REGISTERS},
        {90, {.registers = -1, .static_shared = -1}, 1024, 2, LIMITER_WARPS},
        {90, {0}, 1025, 0, LIMITER_BLOCK_SIZE},
        {75, {.static_shared = 32 << 10}, 64, 2, LIMITER_SHARED},
        {86, {.registers = 16}, 1024, 1, LIMITER_WARPS},
        {89, {.registers = 16}, 32, 24, LIMITER_BLOCKS},
        {60, {.registers = 64}, 128, 8, LIMITER_REGISTERS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Architecture *sm = architecture_find(cases[i].gpu / 10, cases[i].gpu % 10);
        Occupancy occupancy = occupancy_at(sm, cases[i].needs, cases[i].block_size);
        assert_int_equal(occupancy.blocks, cases[i].blocks);
        assert_string_equal(limiter_name(occupancy.limiter), limiter_name(cases[i].limiter));
    }
}

// Each known one in turn, and then NULL.
static const Architecture *architecture_at(unsigned index) {
    for (int number = 0; number < 200; number++) {
        const Architecture *found = architecture_find(number / 10, number % 10);
        if (found && !index--) return found;
    }
    return NULL;
}

static void no_block_size_beats_the_best(void **state) {
    (void)state;
    const Architecture *sm;
    for (unsigned i = 0; (sm = architecture_at(i)); i++) {
        for (int registers = 16; registers < 255; registers += 37) {
            KernelNeeds needs = {.registers = registers, .static_shared = registers * 50};
            Occupancy best = occupancy_best(sm, needs);
            assert_true(best.warps > 0);
            assert_int_equal(best.limiter == LIMITER_WARPS, best.fraction == 1);
            for (int size = 32; size <= 1024; size += 32)
                assert_true(occupancy_at(sm, needs, size).warps <= best.warps);
        }
    }
    Occupancy none =
        occupancy_best(architecture_find(7, 5), (KernelNeeds){.static_shared = 1 << 17});
    assert_int_equal(none.blocks, 0);
    assert_int_equal(none.limiter, LIMITER_SHARED);
}

// The calculator has its own table of blocks per SM, and of the sizes of shared memory.
static void the_table_agrees_with_the_toolkit(void **state) {
    (void)state;
    const Architecture *sm;
    for (unsigned i = 0; (sm = architecture_at(i)); i++) {
        if (sm->major >= 10 && CUDA_VERSION < 13000) continue;
        KernelNeeds most = {.dynamic_shared = sm->shared_per_block_optin};
        assert_int_equal(occupancy_at(sm, (KernelNeeds){0}, 32).blocks, sm->blocks_per_sm);
        assert_true(occupancy_at(sm, most, 32).blocks >= 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(worked_examples),
        cmocka_unit_test(no_block_size_beats_the_best),
        cmocka_unit_test(the_table_agrees_with_the_toolkit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
