// Rule: bank-conflict
//
// Shared memory has 32 banks, and word i lies in bank i % 32. A column of a tile 32 floats wide is
// all in one bank, so a warp reads it in 32 passes. One float of padding puts each row of the tile
// a bank further along, and a column then takes one pass.
#include "example.h"

enum { TILE = 32, ROWS = 8, REPEATS = 8 };

template <int PADDING> __global__ void transpose(float *out, const float *in, int side) {
    __shared__ float tile[TILE][TILE + PADDING];
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x;
    for (int row = 0; row < TILE; row += ROWS) {
        int y = threadIdx.y + row;
        tile[y][x] = in[(top + y) * side + left + x];
    }
    __syncthreads();
    for (int row = 0; row < TILE; row += ROWS) {
        int y = threadIdx.y + row;
        out[(left + y) * side + top + x] = tile[x][y]; // the mistake
    }
}

__global__ void verify(const float *out, int side) {
    int i = thread_index();
    expect(out[i] == test_value(i % side * side + i / side));
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int side = sized(8192, 2048);
    float *in = test_array(side * side), *out = test_array(side * side);
    dim3 grid(side / TILE, side / TILE), block(TILE, ROWS);

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < REPEATS; i++) {
        if (fixed)
            transpose<1><<<grid, block>>>(out, in, side);
        else
            transpose<0><<<grid, block>>>(out, in, side);
    }
    timer_stop(timer);

    verify<<<side * side / 256, 256>>>(out, side);
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
    return verdict();
}
