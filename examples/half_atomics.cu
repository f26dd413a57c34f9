// Rule: atomic-contention
//
// Each row of a matrix is summed into one half-precision number. With an atomicAdd for every
// element, all 32 threads of a warp queue for the same address. The repair sums a warp's elements
// in registers, as floats, and adds once.
#include <cuda_fp16.h>

#include "example.h"

enum { COLUMNS = 128, BLOCK = 256 }; // sums stay under 2,048, and so exact in a half

__global__ void sum_rows(__half *sums, const float *matrix) {
    int i = thread_index();
    atomicAdd(&sums[i / COLUMNS], __float2half(matrix[i])); // the mistake
}

__global__ void sum_rows_by_warp(__half *sums, const float *matrix) {
    int i = thread_index();
    float sum = matrix[i];
    for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0u, sum, lanes);
    if (i % 32 == 0) atomicAdd(&sums[i / COLUMNS], __float2half(sum));
}

__global__ void verify(const __half *sums) {
    int row = thread_index();
    float sum = 0;
    for (int i = 0; i < COLUMNS; i++) sum += test_value(row * COLUMNS + i);
    expect(__half2float(sums[row]) == sum);
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int rows = sized(1 << 15, 1 << 13), blocks = rows * COLUMNS / BLOCK;
    float *matrix = test_array(rows * COLUMNS);
    __half *sums;
    CHECK(cudaMalloc(&sums, rows * sizeof *sums));
    CHECK(cudaMemset(sums, 0, rows * sizeof *sums));

    cudaEvent_t timer = timer_start();
    if (fixed)
        sum_rows_by_warp<<<blocks, BLOCK>>>(sums, matrix);
    else
        sum_rows<<<blocks, BLOCK>>>(sums, matrix);
    timer_stop(timer);

    verify<<<rows / BLOCK, BLOCK>>>(sums);
    CHECK(cudaFree(matrix));
    CHECK(cudaFree(sums));
    return verdict();
}
