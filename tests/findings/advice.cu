// Small programs whose advice depends on timers, buffers and pages. The argument picks one.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

enum { BLOCK = 256, COUNT = 1 << 16, ROUNDS = 24, BUFFER = 4 << 20 };

__global__ void bump(float *v) { v[blockIdx.x * BLOCK + threadIdx.x] += 1; }

static void wait_in_loop(float *device, bool timed) {
    auto from = std::chrono::steady_clock::now();
    for (int round = 0; round < ROUNDS; round++) {
        bump<<<COUNT / BLOCK, BLOCK>>>(device);
        cudaDeviceSynchronize();
        cudaGetLastError();
        if (timed) printf("%ld\n", (long)(std::chrono::steady_clock::now() - from).count());
    }
}

static void upload(float *device, bool reused) {
    char *host = (char *)calloc(ROUNDS, BUFFER);
    for (int round = 0; round < ROUNDS; round++)
        cudaMemcpyAsync(device, host + (reused ? 0 : round * BUFFER), BUFFER, cudaMemcpyDefault);
    free(host);
}

static void ask_for_clock_rate(float *device) {
    int kilohertz;
    for (int round = 0; round < ROUNDS; round++) {
        cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0);
        bump<<<COUNT / BLOCK, BLOCK>>>(device);
    }
}

static void ask_for_free_memory(float *device) {
    size_t left, all;
    for (int round = 0; round < ROUNDS; round++) {
        cudaMemGetInfo(&left, &all);
        bump<<<COUNT / BLOCK, BLOCK>>>(device);
    }
}

static void take_turns(void) {
    float *shared;
    cudaMallocManaged(&shared, COUNT * sizeof *shared);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < COUNT; i++) shared[i] = round;
        bump<<<COUNT / BLOCK, BLOCK>>>(shared);
        cudaDeviceSynchronize();
    }
    cudaFree(shared);
}

static void keep_on_device(void) {
    float *shared;
    cudaMallocManaged(&shared, COUNT * sizeof *shared);
    bump<<<COUNT / BLOCK, BLOCK>>>(shared);
    cudaFree(shared);
}

int main(int, char **argv) {
    float *device;
    cudaMalloc(&device, BUFFER);
    cudaMemset(device, 0, BUFFER);
    if (strstr(argv[1], "waits")) wait_in_loop(device, !strcmp(argv[1], "timed-waits"));
    if (strstr(argv[1], "uploads")) upload(device, !strcmp(argv[1], "reused-uploads"));
    if (!strcmp(argv[1], "queries")) ask_for_free_memory(device);
    if (!strcmp(argv[1], "clock-rates")) ask_for_clock_rate(device);
    if (!strcmp(argv[1], "turns")) take_turns();
    if (!strcmp(argv[1], "resident")) keep_on_device();
    cudaDeviceSynchronize();
    cudaFree(device);
}
