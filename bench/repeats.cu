// A benchmark loop, and loops of tiny launches of which none can be skipped.
// Usage: repeats matmul|different|in-place LAUNCHES
#include <cstdlib>
#include <cstring>
#include <initializer_list>

enum { SIDE = 512, TILE = 16 };

__global__ void multiply(float *c, const float *a, const float *b) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    unsigned x = threadIdx.x, y = threadIdx.y;
    unsigned row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (unsigned start = 0; start < SIDE; start += TILE) {
        a_tile[y][x] = a[row * SIDE + start + x];
        b_tile[y][x] = b[(start + y) * SIDE + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * SIDE + column] = sum;
}

__global__ void add(float *out, const float *in, float amount) { *out = *in + amount; }

int main(int, char **arguments) {
    float *a, *b, *c;
    for (float **matrix : {&a, &b, &c}) cudaMalloc(matrix, SIDE * SIDE * sizeof(float));
    const char *loop = arguments[1];
    int launches = int(strtol(arguments[2], nullptr, 10));
    for (int i = 0; i < launches; i++) {
        if (strcmp(loop, "matmul") == 0)
            multiply<<<dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE)>>>(c, a, b);
        if (strcmp(loop, "different") == 0) add<<<1, 1>>>(c, a, float(i));
        if (strcmp(loop, "in-place") == 0) add<<<1, 1>>>(a, a, 1);
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
