// Says which card it is on, and runs two kernels. "roomy" adds one that needs 96 KiB of shared
// memory, "wide" a launch for every 40 SMs, and "copies" large copies from pageable memory.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { COUNT = 1 << 17, ROOMY_BYTES = 96 << 10, COPY_BYTES = 8 << 20 };

__global__ void scale(float *data) { data[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }
__global__ void tiny(float *data) { *data = 1; }
__global__ void roomy(float *data) {
    extern __shared__ float room[];
    room[threadIdx.x] = 1;
    *data = room[0];
}

static char pageable[COPY_BYTES];

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    if (chdir("/") != 0) return 1;
    cudaDeviceProp card;
    float *data;
    if (cudaGetDeviceProperties(&card, 0) || cudaMalloc(&data, COPY_BYTES)) return 1;
    printf("%s, %d SMs\n", card.name, card.multiProcessorCount);
    cudaMemset(data, 0, COUNT * sizeof *data);
    scale<<<COUNT / 256, 256>>>(data);
    int launches = strcmp(mode, "wide") == 0 ? card.multiProcessorCount / 40 : 1;
    for (int i = 0; i < launches; i++) tiny<<<1, 1>>>(data);
    if (strcmp(mode, "roomy") == 0) {
        cudaFuncSetAttribute(roomy, cudaFuncAttributeMaxDynamicSharedMemorySize, ROOMY_BYTES);
        roomy<<<1, 1, ROOMY_BYTES>>>(data);
    }
    for (int i = 0; strcmp(mode, "copies") == 0 && i < 40; i++)
        cudaMemcpy(data, pageable, COPY_BYTES, cudaMemcpyHostToDevice);
    return cudaFree(data) != cudaSuccess;
}
