// The second file of caller.cu, whose kernel has the same name.
__device__ int factor = 3;
__device__ int scaled(int value) { return value * factor; }

static __global__ void kernel(int *cell) { *cell += 1000; }

void launch_other(int *cell) { kernel<<<1, 1>>>(cell); }
