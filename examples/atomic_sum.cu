// Rule: atomic-contention
//
// Every thread adds its element to one total. The compiler sums each warp's integers first, but the
// warps of the whole GPU still queue for that one address. In the repair each thread sums many
// elements in a register, and each block adds its total once.
#include "example.h"

enum { BLOCK = 256 };

__global__ void sum_each(int *total, const float *values) {
    atomicAdd(total, (int)values[thread_index()]); // the mistake
}

__global__ void sum_many(int *total, const float *values, int count) {
    __shared__ int own;
    if (threadIdx.x == 0) own = 0;
    __syncthreads();
    int sum = 0;
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) sum += (int)values[i];
    for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0u, sum, lanes);
    if (threadIdx.x % 32 == 0) atomicAdd(&own, sum);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(total, own);
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int count = sized(1 << 26, 1 << 22), blocks = 4 * sm_count(), *total, found;
    float *values = test_array(count);
    CHECK(cudaMalloc(&total, sizeof *total));
    CHECK(cudaMemset(total, 0, sizeof *total));

    cudaEvent_t timer = timer_start();
    if (fixed)
        sum_many<<<blocks, BLOCK>>>(total, values, count);
    else
        sum_each<<<count / BLOCK, BLOCK>>>(total, values);
    timer_stop(timer);

    CHECK(cudaMemcpy(&found, total, sizeof found, cudaMemcpyDeviceToHost));
    for (int i = 0; i < count; i++) found -= (int)test_value(i);
    expect(found == 0);
    CHECK(cudaFree(values));
    CHECK(cudaFree(total));
    return verdict();
}
