// Rule: bank-conflict
//
// A tree sum that pairs neighbours doubles its stride at every level, and a stride of 2, 4, 8...
// words puts 2, 4, 8... threads of a warp in one bank. The repair adds the upper half of the array
// to the lower half, so that neighbouring threads always touch neighbouring words.
#include "example.h"

enum { BLOCK = 512, REPEATS = 8 };

__global__ void sum_neighbours(float *sums, const float *in) {
    __shared__ float partial[BLOCK];
    partial[threadIdx.x] = in[thread_index()];
    __syncthreads();
    for (int step = 1; step < BLOCK; step *= 2) {
        int i = 2 * step * threadIdx.x;
        if (i < BLOCK) partial[i] += partial[i + step]; // the mistake
        __syncthreads();
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

__global__ void sum_halves(float *sums, const float *in) {
    __shared__ float partial[BLOCK];
    partial[threadIdx.x] = in[thread_index()];
    __syncthreads();
    for (int step = BLOCK / 2; step > 0; step /= 2) {
        int i = threadIdx.x;
        if (i < step) partial[i] += partial[i + step];
        __syncthreads();
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

__global__ void verify(const float *sums) {
    int block = thread_index();
    float sum = 0;
    for (int i = 0; i < BLOCK; i++) sum += test_value(block * BLOCK + i);
    expect(sums[block] == sum);
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int blocks = sized(1 << 17, 1 << 13);
    float *in = test_array(blocks * BLOCK), *sums = test_array(blocks);

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < REPEATS; i++) {
        if (fixed)
            sum_halves<<<blocks, BLOCK>>>(sums, in);
        else
            sum_neighbours<<<blocks, BLOCK>>>(sums, in);
    }
    timer_stop(timer);

    verify<<<blocks / 128, 128>>>(sums);
    CHECK(cudaFree(in));
    CHECK(cudaFree(sums));
    return verdict();
}
