// Theoretical occupancy, by the toolkit's own calculator.
#include "gpu/occupancy.h"

#include <cuda_occupancy.h>

typedef struct {
    cudaOccDeviceProp device;
    cudaOccFuncAttributes kernel;
    cudaOccDeviceState state;
} CalculatorQuestion;

static int at_least(int value, int least) { return value > least ? value : least; }

static CalculatorQuestion calculator_question(const Architecture *architecture, KernelNeeds needs) {
    CalculatorQuestion question = {
        .device = {.computeMajor = architecture->major,
                   .computeMinor = architecture->minor,
                   .maxThreadsPerBlock = ARCHITECTURE_THREADS_PER_BLOCK,
                   .maxThreadsPerMultiprocessor = architecture->threads_per_sm,
                   .regsPerBlock = architecture->registers_per_block,
                   .regsPerMultiprocessor = architecture->registers_per_sm,
                   .warpSize = ARCHITECTURE_WARP_SIZE,
                   .sharedMemPerBlock = ARCHITECTURE_SHARED_PER_BLOCK,
                   .sharedMemPerMultiprocessor = architecture->shared_per_sm,
                   .numSms = 1,
                   .sharedMemPerBlockOptin = architecture->shared_per_block_optin,
                   .reservedSharedMemPerBlock = architecture->shared_reserved},
        .kernel = {.maxThreadsPerBlock = needs.max_threads > 0 ? needs.max_threads : INT_MAX,
                   .numRegs = at_least(needs.registers, 0),
                   .sharedSizeBytes = at_least(needs.static_shared, 0),
                   .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                   .maxDynamicSharedSizeBytes = at_least(needs.dynamic_shared, 0),
                   .numBlockBarriers = at_least(needs.barriers, 1)},
        .state = {.carveoutConfig =
                      needs.prefers_carveout ? needs.carveout_percent : SHAREDMEM_CARVEOUT_DEFAULT},
    };
    // A toolkit from before Blackwell: its SMs share out their resources as Hopper's or Ada's do.
    if (architecture->major > __CUDA_OCC_MAJOR__) {
        int like = architecture->shared_per_sm > 100 << 10 ? 90 : 89;
        question.device.computeMajor = like / 10;
        question.device.computeMinor = like % 10;
    }
    return question;
}

static Limiter first_limiter(unsigned factors) {
    if (factors & OCC_LIMIT_WARPS) return LIMITER_WARPS;
    if (factors & OCC_LIMIT_REGISTERS) return LIMITER_REGISTERS;
    if (factors & OCC_LIMIT_SHARED_MEMORY) return LIMITER_SHARED;
    return factors & OCC_LIMIT_BLOCKS ? LIMITER_BLOCKS : LIMITER_BARRIERS;
}

Occupancy occupancy_at(const Architecture *architecture, KernelNeeds needs, int block_size) {
    CalculatorQuestion question = calculator_question(architecture, needs);
    Occupancy occupancy = {.block_size = block_size, .limiter = LIMITER_BLOCK_SIZE};
    if (block_size < 1 || block_size > ARCHITECTURE_THREADS_PER_BLOCK ||
        block_size > question.kernel.maxThreadsPerBlock)
        return occupancy;
    // Past these, the calculator's arithmetic could overflow.
    size_t dynamic = question.kernel.maxDynamicSharedSizeBytes;
    occupancy.limiter = needs.registers > 255 ? LIMITER_REGISTERS : LIMITER_SHARED;
    if (needs.registers > 255 ||
        question.kernel.sharedSizeBytes + dynamic > question.device.sharedMemPerBlockOptin)
        return occupancy;

    cudaOccResult result = {0};
    cudaOccMaxActiveBlocksPerMultiprocessor(&result, &question.device, &question.kernel,
                                            &question.state, block_size, dynamic);
    occupancy.blocks = result.activeBlocksPerMultiprocessor;
    occupancy.warps = occupancy.blocks * ((block_size - 1) / ARCHITECTURE_WARP_SIZE + 1);
    occupancy.fraction =
        (double)occupancy.warps * ARCHITECTURE_WARP_SIZE / architecture->threads_per_sm;
    occupancy.limiter = first_limiter(result.limitingFactors);
    return occupancy;
}

Occupancy occupancy_best(const Architecture *architecture, KernelNeeds needs) {
    Occupancy least = occupancy_at(architecture, needs, 1);
    if (!least.blocks) return (Occupancy){.limiter = least.limiter};
    CalculatorQuestion question = calculator_question(architecture, needs);
    int grid = 0, block_size = 0;
    cudaOccMaxPotentialOccupancyBlockSize(&grid, &block_size, &question.device, &question.kernel,
                                          &question.state, NULL,
                                          question.kernel.maxDynamicSharedSizeBytes);
    Occupancy best = occupancy_at(architecture, needs, block_size);
    // If no size fills the SM, warps are not the cause, even where they tie with it. Blocks of four
    // warps divide every SM, and show what is.
    if (best.fraction < 1 && best.limiter == LIMITER_WARPS)
        best.limiter = occupancy_at(architecture, needs, 4 * ARCHITECTURE_WARP_SIZE).limiter;
    return best;
}

const char *limiter_name(Limiter limiter) {
    static const char *const names[] = {"warps",         "registers", "shared memory",
                                        "blocks per SM", "barriers",  "block size"};
    return names[limiter];
}
