// Rule: uncoalesced
//
// A transpose reads along rows and writes along columns. The 32 threads of a warp then write 32
// floats that lie a row apart, and each costs a whole 32-byte sector. The repair turns a tile
// around in shared memory, so that both the reads and the writes run along rows.
#include "example.h"

enum { TILE = 32, ROWS = 8, REPEATS = 4 };

__global__ void transpose(float *out, const float *in, int side) {
    int x = blockIdx.x * TILE + threadIdx.x;
    for (int row = 0; row < TILE; row += ROWS) {
        int y = blockIdx.y * TILE + threadIdx.y + row;
        out[x * side + y] = in[y * side + x]; // the mistake
    }
}

__global__ void transpose_tiled(float *out, const float *in, int side) {
    __shared__ float tile[TILE][TILE + 1]; // transpose_shared.cu says why one more
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE, x = threadIdx.x;
    for (int row = 0; row < TILE; row += ROWS) {
        int y = threadIdx.y + row;
        tile[y][x] = in[(top + y) * side + left + x];
    }
    __syncthreads();
    for (int row = 0; row < TILE; row += ROWS) {
        int y = threadIdx.y + row;
        out[(left + y) * side + top + x] = tile[x][y];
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
            transpose_tiled<<<grid, block>>>(out, in, side);
        else
            transpose<<<grid, block>>>(out, in, side);
    }
    timer_stop(timer);

    verify<<<side * side / 256, 256>>>(out, side);
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
    return verdict();
}
