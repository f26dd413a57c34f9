// Rule: small-grid
//
// A grid-stride loop gives the right answer with any grid, so nothing shows that a grid of 8 blocks
// leaves most of the GPU idle. The repair sizes the grid from the number of SMs.
#include "example.h"

enum { BLOCK = 256, REPEATS = 2 };

__global__ void add(float *sum, const float *a, const float *b, int count) {
    for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) sum[i] = a[i] + b[i];
}

__global__ void verify(const float *sum) {
    int i = thread_index();
    expect(sum[i] == 2 * test_value(i));
}

// As many blocks as the GPU can run at once.
static int full_grid(void) {
    int per_sm;
    CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, add, BLOCK, 0));
    return per_sm * sm_count();
}

int main(int argc, char **argv) {
    int blocks = start_example(argc, argv) ? full_grid() : 8;
    int count = sized(1 << 25, 1 << 21);
    float *a = test_array(count), *b = test_array(count), *sum = test_array(count);

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < REPEATS; i++) add<<<blocks, BLOCK>>>(sum, a, b, count);
    timer_stop(timer);

    verify<<<count / BLOCK, BLOCK>>>(sum);
    CHECK(cudaFree(a));
    CHECK(cudaFree(b));
    CHECK(cudaFree(sum));
    return verdict();
}
