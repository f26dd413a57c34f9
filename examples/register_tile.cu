// Rule: low-reuse
//
// This product's loads are coalesced, but there are two for each multiply-add, and every thread
// reads a whole row and column for one result. In the repair a block stages tiles in shared memory,
// and each thread keeps 4 by 4 results in registers, so that 8 values serve 16 multiply-adds.
#include "example.h"

enum { THREADS = 16, OWN = 4, TILE = THREADS * OWN, DEPTH = 16 };

__global__ void multiply(float *c, const float *a, const float *b, int side) {
    int column = blockIdx.x * THREADS + threadIdx.x, row = blockIdx.y * THREADS + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < side; k++) {
        sum += a[row * side + k] * b[k * side + column]; // the mistake
    }
    c[row * side + column] = sum;
}

__global__ void multiply_tiled(float *c, const float *a, const float *b, int side) {
    __shared__ float a_tile[TILE][DEPTH], b_tile[DEPTH][TILE];
    int x = threadIdx.x, y = threadIdx.y, left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    float sums[OWN][OWN] = {};
    for (int start = 0; start < side; start += DEPTH) {
        for (int i = y * THREADS + x; i < TILE * DEPTH; i += THREADS * THREADS) {
            a_tile[i / DEPTH][i % DEPTH] = a[(top + i / DEPTH) * side + start + i % DEPTH];
            b_tile[i / TILE][i % TILE] = b[(start + i / TILE) * side + left + i % TILE];
        }
        __syncthreads();
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < OWN; i++)
                for (int j = 0; j < OWN; j++)
                    sums[i][j] += a_tile[i * THREADS + y][k] * b_tile[k][x * OWN + j];
        __syncthreads();
    }
    for (int i = 0; i < OWN; i++) {
        float4 *row = (float4 *)&c[(top + i * THREADS + y) * side + left];
        row[x] = make_float4(sums[i][0], sums[i][1], sums[i][2], sums[i][3]);
    }
}

// Some rows will do.
__global__ void verify(const float *c, int side) {
    int row = blockIdx.y * (TILE + 1) % side, column = thread_index();
    float sum = 0;
    for (int k = 0; k < side; k++)
        sum += test_value(row * side + k) * test_value(k * side + column);
    expect(c[row * side + column] == sum);
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int side = sized(4096, 1024), count = side * side;
    float *a = test_array(count), *b = test_array(count), *c = test_array(count);
    dim3 block(THREADS, THREADS);

    cudaEvent_t timer = timer_start();
    if (fixed)
        multiply_tiled<<<dim3(side / TILE, side / TILE), block>>>(c, a, b, side);
    else
        multiply<<<dim3(side / THREADS, side / THREADS), block>>>(c, a, b, side);
    timer_stop(timer);

    verify<<<dim3(side / 256, TILE), 256>>>(c, side);
    CHECK(cudaFree(a));
    CHECK(cudaFree(b));
    CHECK(cudaFree(c));
    return verdict();
}
