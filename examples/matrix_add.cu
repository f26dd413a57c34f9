// Rule: uncoalesced
//
// Threads that are neighbours in x run together in a warp. If x picks the row, a warp walks down a
// column, and each of its floats lies in a sector of its own. The repair lets x pick the column.
#include "example.h"

enum { REPEATS = 4 };

__global__ void add_by_column(float *sum, const float *a, const float *b, int side) {
    int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
    int i = row * side + column;
    sum[i] = a[i] + b[i]; // the mistake
}

__global__ void add_by_row(float *sum, const float *a, const float *b, int side) {
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    int i = row * side + column;
    sum[i] = a[i] + b[i];
}

__global__ void verify(const float *sum) {
    int i = thread_index();
    expect(sum[i] == 2 * test_value(i));
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int side = sized(8192, 2048), count = side * side;
    float *a = test_array(count), *b = test_array(count), *sum = test_array(count);
    dim3 block(32, 8), grid(side / block.x, side / block.y);

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < REPEATS; i++) {
        if (fixed)
            add_by_row<<<grid, block>>>(sum, a, b, side);
        else
            add_by_column<<<grid, block>>>(sum, a, b, side);
    }
    timer_stop(timer);

    verify<<<count / 256, 256>>>(sum);
    CHECK(cudaFree(a));
    CHECK(cudaFree(b));
    CHECK(cudaFree(sum));
    return verdict();
}
