// Copies from and to known parts of a pageable buffer, whose address it prints, and then times some
// of its waits. With an argument, it takes turns in two contexts and prints the MiB that this cost.
#include <chrono>
#include <cuda.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>

__device__ char symbol[16];
__global__ void idle(void) {}

static size_t free_mib(void) {
    size_t free, total;
    cudaMemGetInfo(&free, &total);
    return free >> 20;
}

static int take_turns(void) {
    typedef CUresult (*Create)(CUcontext *, unsigned, CUdevice);
    typedef CUresult (*Choose)(CUcontext);
    Create create;
    Choose choose;
    cudaGetDriverEntryPointByVersion("cuCtxCreate", (void **)&create, 3020, cudaEnableDefault);
    cudaGetDriverEntryPointByVersion("cuCtxSetCurrent", (void **)&choose, 4000, cudaEnableDefault);
    CUcontext contexts[2];
    for (CUcontext &context : contexts) create(&context, 0, 0);
    long before = 0;
    for (int turn = 0; turn < 24; turn++) {
        if (turn == 4) before = (long)free_mib();
        choose(contexts[turn % 2]);
        idle<<<1, 1>>>();
        if (cudaDeviceSynchronize()) return 1;
    }
    printf("%ld\n", before - (long)free_mib());
    return 0;
}

int main(int argc, char **) {
    if (argc > 1) return take_turns();
    static char host[4096];
    char *device, *pinned;
    cudaEvent_t done;
    cudaMalloc(&device, sizeof host);
    cudaMallocHost(&pinned, sizeof host);
    cudaEventCreate(&done);
    printf("%zu\n", (size_t)host);

    cudaMemcpy(device, host, 1000, cudaMemcpyHostToDevice);
    cudaMemcpyAsync(host + 64, device, 2000, cudaMemcpyDeviceToHost);
    cudaMemcpy(device, host + 128, 3000, cudaMemcpyDefault);
    cudaMemcpyToSymbol(symbol, host + 192, sizeof symbol);
    cudaMemcpy2D(device, 16, host + 256, 256, 16, 3, cudaMemcpyHostToDevice);
    cudaMemcpy(device, pinned, 100, cudaMemcpyHostToDevice);
    cudaMemcpy(device, device + 100, 100, cudaMemcpyDefault);

    struct timeval now;
    for (int i = 0; i < 2000; i++) {
        idle<<<1, 1>>>();
        if (i % 600 < 3) cudaDeviceSynchronize();
    }
    gettimeofday(&now, NULL);
    cudaDeviceSynchronize();
    gettimeofday(&now, NULL);
    cudaStreamSynchronize(0);
    cudaGetLastError();
    (void)std::chrono::steady_clock::now();
    cudaEventRecord(done);
    cudaEventSynchronize(done);
    return clock() < 0;
}
