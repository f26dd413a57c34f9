// Each framework rule, on a simulated program with its mistake, and on one that only looks like it.
// The kernels' names are shortened from those of real runs.
#include <string.h>

#include "base/memory.h"
#include "simulator.h"
#include "unit.h"

#define EAGER(operation) "void at::native::vectorized_elementwise_kernel<4, " operation ">(int)"
#define HALF_PRODUCT "nvjet_tst_256x128_64x4_1x2_h_bz_coopA_TNT"
#define SOFTMAX "void softmax_warp_forward<c10::Half, c10::Half, float, 10, false, false>(int)"
#define CONVOLUTION "sm90_xmma_fprop_implicit_gemm_f16f16_f16f32_f32_nhwckrsc_nhwc"
#define TO_NHWC "void cudnn::ops::nchwToNhwcKernel<__half, __half, float>(int)"

enum { STEPS = 12 };

typedef void (*StepOf)(Sim *sim, int number, bool is_fine);

static void launch(Sim *sim, const char *kernel, Time time) {
    sim_host_work(sim, 10 * US);
    sim_launch(sim, kernel, 0, time);
}

static void spend(Sim *sim, const char *range, Time time) {
    Time start = sim->now;
    sim_host_work(sim, time);
    sim_range(sim, RANGE_OPERATOR, range, start);
}

static void float_products(Sim *sim, int number, bool is_fine) {
    (void)number;
    launch(sim,
           is_fine ? "cutlass_80_tensorop_s1688gemm_128x128_32x3_tn_align4"
                   : "ampere_sgemm_128x64_tn",
           4 * MS);
}

static void odd_sizes(Sim *sim, int number, bool is_fine) {
    (void)number;
    launch(sim, "cutlass_75_tensorop_f16_s1688gemm_f16_128x128_tn_align1",
           is_fine ? 10 * US : 4 * MS);
    launch(sim, HALF_PRODUCT, MS);
}

// The look-alike is a loop over time, whose one kernel comes again and again.
static void formula(Sim *sim, int number, bool is_fine) {
    static const char *const operations[] = {EAGER("Mul"), EAGER("Tanh"), EAGER("Add"),
                                             EAGER("Exp")};
    (void)number;
    for (size_t i = 0; i < COUNT_OF(operations); i++) launch(sim, operations[is_fine ? 0 : i], MS);
    launch(sim, HALF_PRODUCT, MS);
}

// The look-alike is a classifier, whose softmax is followed by the next batch's product.
static void attention(Sim *sim, int number, bool is_fine) {
    (void)number;
    launch(sim, HALF_PRODUCT, MS);
    launch(sim, SOFTMAX, 2 * MS);
    if (!is_fine) launch(sim, HALF_PRODUCT, MS);
}

// The look-alike is a recurrence: the same kernels, but in no optimiser.
static void updates(Sim *sim, int number, bool is_fine) {
    (void)number;
    launch(sim, HALF_PRODUCT, 200 * US);
    Time start = sim->now;
    for (int tensor = 0; tensor < 40; tensor++) {
        launch(sim, EAGER("Mul"), 2 * US);
        launch(sim, EAGER("Add"), 2 * US);
    }
    sim_range(sim, RANGE_NVTX, is_fine ? "recurrence" : "Optimizer.step#SGD.step", start);
}

// Where the convolution has no tensor cores, the other layout is no faster.
static void layouts(Sim *sim, int number, bool is_fine) {
    (void)number;
    launch(sim, TO_NHWC, MS);
    launch(sim, is_fine ? "volta_scudnn_128x64_relu_interior_nn_v1" : CONVOLUTION, MS);
}

// Compiling for the first step, and once more for a new phase, is no mistake.
static void compiling(Sim *sim, int number, bool is_fine) {
    if (!is_fine || number == 0 || number == STEPS / 2) spend(sim, "backend_compile", 200 * MS);
    launch(sim, HALF_PRODUCT, MS);
}

// A loader that is quicker than the GPU's step is hidden behind it.
static void loading(Sim *sim, int number, bool is_fine) {
    (void)number;
    spend(sim, "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__",
          is_fine ? MS : 6 * MS);
    launch(sim, HALF_PRODUCT, 2 * MS);
}

// A large result is the program's output, and has to come back.
static void reading(Sim *sim, int number, bool is_fine) {
    (void)number;
    sim_host_work(sim, 500 * US);
    launch(sim, HALF_PRODUCT, MS);
    sim_copy(sim, COPY_DTOH, MEMORY_PINNED, 0, is_fine ? MIB : 4);
    sim_sync_stream(sim, 0);
}

static const struct {
    const char *rule, *fix;
    StepOf step;
    Time least, most; // off a step
} cases[] = {
    {"idle-tensor-cores", "Precision changes", float_products, 3 * MS, 4 * MS},
    {"idle-tensor-cores", "multiple of 8", odd_sizes, 3 * MS, 4 * MS},
    {"unfused-chain", "torch.compile", formula, 2900 * US, 3100 * US},
    {"hand-written-attention", "scaled_dot_product_attention", attention, 2 * MS, 4 * MS},
    {"per-tensor-optimizer", "fused=True", updates, 400 * US, 1200 * US},
    {"layout-conversion", "channels_last", layouts, 950 * US, 1050 * US},
    {"recompilation", "TORCH_LOGS=recompiles", compiling, 195 * MS, 201 * MS},
    {"data-loader", "num_workers=", loading, 3900 * US, 4100 * US},
    {"excess-sync", ".item()", reading, 450 * US, 550 * US},
};

static Sim run_steps(const char *origin, StepOf step, bool is_fine) {
    Sim sim = sim_begin(BACKEND_IMPORT);
    sim.profile->origin = profile_text_of(sim.profile, origin);
    for (int number = 0; number < STEPS; number++) step(&sim, number, is_fine);
    sim_finish(&sim);
    return sim;
}

static void the_mistake_is_the_top_finding_with_its_price(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        print_message("%s\n", cases[i].rule);
        Sim sim = run_steps("PyTorch", cases[i].step, false);
        const Finding *top = sim.findings.list;
        assert_non_null(top);
        assert_string_equal(top->rule, cases[i].rule);
        assert_non_null(strstr(top->fix, cases[i].fix));
        assert_in_range(top->step_saving, cases[i].least, cases[i].most);
        sim_free(&sim);
    }
}

static void a_look_alike_does_not_get_it(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Sim sim = run_steps("PyTorch", cases[i].step, true);
        if (sim_finding(&sim, cases[i].rule)) fail_msg("%s", cases[i].rule);
        sim_free(&sim);
    }
}

static void cuda_c_gets_no_frameworks_advice(void **state) {
    (void)state;
    Sim sim = run_steps("Nsight Systems", float_products, false);
    assert_null(sim.findings.list);
    sim_free(&sim);
}

// JAX compiles at the start, and XLA's product has the shape that its tuner chose.
static void xla_step(Sim *sim, int number, bool is_fine) {
    (void)is_fine;
    if (number < 2) spend(sim, "backend_compile_and_load", 800 * MS);
    launch(sim, "gemm_fusion_dot", MS);
    Kernel *kernel = &arrlast(sim->profile->kernels);
    kernel->grid_x = kernel->grid_y = kernel->grid_z = kernel->block_y = kernel->block_z = 1;
    kernel->block_x = 32;
}

static void what_xla_does_by_itself_gets_no_advice(void **state) {
    (void)state;
    Sim sim = run_steps("JAX", xla_step, true);
    assert_null(sim.findings.list);
    assert_in_range(sim.findings.breakdown.run.parts[PART_COMPILING], 790 * MS, 1600 * MS);
    sim_free(&sim);
}

static void a_summary_gives_the_same_share_of_the_kernels_time(void **state) {
    (void)state;
    for (int is_summary = 0; is_summary < 2; is_summary++) {
        Sim sim = sim_begin(BACKEND_IMPORT);
        sim.profile->origin = profile_text_of(sim.profile, "PyTorch");
        sim.profile->totals_only = is_summary;
        for (int number = 0; number < STEPS; number++) layouts(&sim, number, false);
        sim_finish(&sim);
        const Finding *finding = sim_finding(&sim, "layout-conversion");
        assert_non_null(finding);
        assert_non_null(strstr(finding->evidence, ", 50% of the kernels' time"));
        sim_free(&sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mistake_is_the_top_finding_with_its_price),
        cmocka_unit_test(a_look_alike_does_not_get_it),
        cmocka_unit_test(a_summary_gives_the_same_share_of_the_kernels_time),
        cmocka_unit_test(cuda_c_gets_no_frameworks_advice),
        cmocka_unit_test(what_xla_does_by_itself_gets_no_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
