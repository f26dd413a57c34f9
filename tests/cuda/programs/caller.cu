// With callee.cu, a program of two files. With -DLINKED its kernel also calls into the other's
// device code, which takes -rdc=true.
#include "expect.cuh"

void launch_other(int *cell);
#ifdef LINKED
extern __device__ int factor;
__device__ int scaled(int value);
#else
static __device__ int factor = 3;
static __device__ int scaled(int value) { return value * factor; }
#endif

static __global__ void kernel(int *cell) { *cell = scaled(4) + factor; }

int main() {
    int *cell;
    OK(cudaMalloc(&cell, sizeof *cell));
    kernel<<<1, 1>>>(cell);
    OK(cudaGetLastError());
    launch_other(cell);
    printf("%d\n", fetch(cell));
    OK(cudaFree(cell));
}
