// Rule: local-memory
//
// An SM has 65,536 registers, so a block of 1,024 threads leaves each at most 64. These threads
// keep 96 sums, and the compiler spills what does not fit to local memory. The repair promises
// blocks of 256 threads, which may have all the registers that they need.
#include "example.h"

enum { SUMS = 96, STEPS = 32, REPEATS = 4 };

// Whole numbers stay exact: each gain is 1 or -1.
static __device__ float gain_at(float value) { return value < 8 ? 1 : -1; }

template <int BLOCK>
__global__ void __launch_bounds__(BLOCK, 1) filter_bank(float *out, const float *in, int count) {
    float sums[SUMS] = {}, total = 0;
#pragma unroll 1
    for (int step = 0; step < STEPS; step++) {
        float gain = gain_at(in[step * count + thread_index()]);
#pragma unroll
        for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * gain + i; // the mistake
    }
#pragma unroll
    for (int i = 0; i < SUMS; i++) total += sums[i];
    out[thread_index()] = total;
}

__global__ void verify(const float *out, int count) {
    float unit = 0;
    for (int step = 0; step < STEPS; step++)
        unit = unit * gain_at(test_value(step * count + thread_index())) + 1;
    expect(out[thread_index()] == unit * SUMS * (SUMS - 1) / 2);
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int count = sized(16, 1) * 1024 * sm_count();
    float *in = test_array(STEPS * count), *out = test_array(count);

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < REPEATS; i++) {
        if (fixed)
            filter_bank<256><<<count / 256, 256>>>(out, in, count);
        else
            filter_bank<1024><<<count / 1024, 1024>>>(out, in, count);
    }
    timer_stop(timer);

    verify<<<count / 256, 256>>>(out, count);
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
    return verdict();
}
