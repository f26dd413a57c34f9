// Rule: uncoalesced
//
// The naive product gives each thread of a warp a row of A, so every step of the loop reads a
// sector for each row. The repair loads tiles of both matrices along their rows, once, and takes
// the products from shared memory.
#include "example.h"

enum { TILE = 16 };

__global__ void multiply(float *c, const float *a, const float *b, int side) {
    int row = blockIdx.x * TILE + threadIdx.x, column = blockIdx.y * TILE + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < side; k++) {
        sum += a[row * side + k] * b[k * side + column]; // the mistake
    }
    c[row * side + column] = sum;
}

__global__ void multiply_tiled(float *c, const float *a, const float *b, int side) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;
    float sum = 0;
    for (int start = 0; start < side; start += TILE) {
        a_tile[y][x] = a[row * side + start + x];
        b_tile[y][x] = b[(start + y) * side + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * side + column] = sum;
}

__global__ void verify(const float *c, int side) {
    int i = thread_index(), row = i / side, column = i % side;
    if (row % 64 != 1) return; // some rows will do
    float sum = 0;
    for (int k = 0; k < side; k++)
        sum += test_value(row * side + k) * test_value(k * side + column);
    expect(c[i] == sum);
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int side = sized(2048, 512), count = side * side;
    float *a = test_array(count), *b = test_array(count), *c = test_array(count);
    dim3 grid(side / TILE, side / TILE), block(TILE, TILE);

    cudaEvent_t timer = timer_start();
    if (fixed)
        multiply_tiled<<<grid, block>>>(c, a, b, side);
    else
        multiply<<<grid, block>>>(c, a, b, side);
    timer_stop(timer);

    verify<<<count / 256, 256>>>(c, side);
    CHECK(cudaFree(a));
    CHECK(cudaFree(b));
    CHECK(cudaFree(c));
    return verdict();
}
