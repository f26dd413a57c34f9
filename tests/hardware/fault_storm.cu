// One kernel fetches 256 MiB by page faults: more events than the driver's queue holds.
#include <string.h>

enum { COUNT = 1 << 26, BLOCK = 256 };

__global__ void bump(float *data) { data[blockIdx.x * BLOCK + threadIdx.x] += 1; }

#ifdef DECLARED
__managed__ float data[COUNT];
#else
static float *data;
#endif

int main(void) {
#ifdef ALLOCATED
    cudaMallocManaged(&data, COUNT * sizeof *data);
#endif
    memset(data, 0, COUNT * sizeof *data);
    bump<<<COUNT / BLOCK, BLOCK>>>(data);
    return cudaDeviceSynchronize();
}
