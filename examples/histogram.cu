// Rule: atomic-contention
//
// Atomic additions to one address happen one after another, so a histogram in global memory makes
// the whole GPU queue for a few bins. The repair counts in shared memory, and each block adds its
// totals once.
#include "example.h"

enum { BINS = 16, BLOCK = 256 };

__global__ void count_globally(int *bins, const float *values, int count) {
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
        atomicAdd(&bins[(int)values[i]], 1); // the mistake
    }
}

__global__ void count_per_block(int *bins, const float *values, int count) {
    __shared__ int own[BINS];
    if (threadIdx.x < BINS) own[threadIdx.x] = 0;
    __syncthreads();
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
        atomicAdd(&own[(int)values[i]], 1);
    }
    __syncthreads();
    if (threadIdx.x < BINS) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

// Counts every value back out of its bin, in a way of its own, which must leave them all empty.
__global__ void take_back(int *bins, int count) {
    int found = 0, bin = blockIdx.y;
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x)
        found += test_value(i) == bin;
    for (int lanes = 16; lanes > 0; lanes /= 2) found += __shfl_down_sync(~0u, found, lanes);
    if (threadIdx.x % 32 == 0) atomicSub(&bins[bin], found);
}

__global__ void verify(const int *bins) { expect(bins[threadIdx.x] == 0); }

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int count = sized(1 << 25, 1 << 20), blocks = 4 * sm_count(), *bins;
    float *values = test_array(count);
    CHECK(cudaMalloc(&bins, BINS * sizeof *bins));
    CHECK(cudaMemset(bins, 0, BINS * sizeof *bins));

    cudaEvent_t timer = timer_start();
    if (fixed)
        count_per_block<<<blocks, BLOCK>>>(bins, values, count);
    else
        count_globally<<<blocks, BLOCK>>>(bins, values, count);
    timer_stop(timer);

    take_back<<<dim3(sm_count() / 2, BINS), BLOCK>>>(bins, count);
    verify<<<1, BINS>>>(bins);
    CHECK(cudaFree(values));
    CHECK(cudaFree(bins));
    return verdict();
}
