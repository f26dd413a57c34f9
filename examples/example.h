// What the examples share: error checks, test data, event timing and the verdict.
//
// An example runs with its mistake, or repaired if its argument is "fixed". It prints the time of
// the part that differs, and fails if a result is wrong.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(call) check_status(call, #call, __FILE__, __LINE__)

static inline void check_status(cudaError_t status, const char *call, const char *file, int line) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, cudaGetErrorString(status));
    exit(EXIT_FAILURE);
}

static inline bool wants_repair(int argc, char **argv) {
    if (argc == 1) return false;
    if (argc == 2 && strcmp(argv[1], "fixed") == 0) return true;
    fprintf(stderr, "usage: %s [fixed]\n", argv[0]);
    exit(2);
}

// Starts the device, outside all timing (hello.cu says why). Returns whether to run repaired.
static inline bool start_example(int argc, char **argv) {
    bool repaired = wants_repair(argc, argv);
    CHECK(cudaSetDevice(0));
    return repaired;
}

// A size that matters on a GPU, or one that warpsight's software device runs at once. With
// EXAMPLES_SMALL set, a GPU takes the second too.
static inline int sized(int on_gpu, int on_software) {
    cudaDeviceProp device;
    CHECK(cudaGetDeviceProperties(&device, 0));
    return strstr(device.name, "software") || getenv("EXAMPLES_SMALL") ? on_software : on_gpu;
}

static inline int sm_count(void) {
    int count;
    CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
    return count;
}

static inline int blocks_for(int items, int block) { return (items + block - 1) / block; }

static inline __device__ int thread_index(void) { return blockIdx.x * blockDim.x + threadIdx.x; }

// ---- Test data: whole numbers from 0 to 15, whose sums and products are exact in a float ----

static inline __host__ __device__ float test_value(int index) {
    return (float)(index * 2654435761u >> 28);
}

static __global__ void fill(float *data, int count) {
    int i = thread_index();
    if (i < count) data[i] = test_value(i);
}

// Device memory that holds test_value(0), test_value(1) and so on.
static inline float *test_array(int count) {
    float *data;
    CHECK(cudaMalloc(&data, count * sizeof *data));
    fill<<<blocks_for(count, 256), 256>>>(data, count);
    CHECK(cudaGetLastError());
    return data;
}

// Pinned host memory that holds the same.
static inline float *pinned_test_array(int count) {
    float *data;
    CHECK(cudaMallocHost(&data, count * sizeof *data));
    for (int i = 0; i < count; i++) data[i] = test_value(i);
    return data;
}

// Adds `amount` to each value, one by one: a kernel that takes as long as an example needs.
static __global__ void count_up(float *data, int count, int amount) {
    int i = thread_index();
    if (i >= count) return;
    float value = data[i];
    for (int step = 0; step < amount; step++) value += 1;
    data[i] = value;
}

// ---- Timing ----

static inline void print_time(double milliseconds) { printf("time: %.3f ms\n", milliseconds); }

// The host's clock, for what events cannot time: they need a context, and see only the GPU.
static inline double host_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static inline cudaEvent_t timer_start(void) {
    cudaEvent_t start;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventRecord(start));
    return start;
}

// Waits for the work of all streams, and prints the time since timer_start.
static inline void timer_stop(cudaEvent_t start) {
    cudaEvent_t stop;
    float milliseconds;
    CHECK(cudaGetLastError());
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaEventRecord(stop));
    CHECK(cudaEventSynchronize(stop));
    CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
    print_time(milliseconds);
    CHECK(cudaEventDestroy(start));
    CHECK(cudaEventDestroy(stop));
}

// ---- The verdict ----

static __device__ bool wrong_on_device;
static bool wrong_on_host;

// States what must hold of a result, on the host or in a kernel.
static inline __host__ __device__ void expect(bool holds) {
#ifdef __CUDA_ARCH__
    if (!holds) wrong_on_device = true;
#else
    if (!holds) wrong_on_host = true;
#endif
}

static __global__ void verify_counted_up(const float *data, int count, int amount) {
    int i = thread_index();
    if (i < count) expect(data[i] == test_value(i) + amount);
}

// That device memory, or host memory, holds the test data plus `amount`.
static inline void expect_on_device(const float *data, int count, int amount) {
    verify_counted_up<<<blocks_for(count, 256), 256>>>(data, count, amount);
}

static inline void expect_on_host(const float *data, int count, int amount) {
    for (int i = 0; i < count; i++) expect(data[i] == test_value(i) + amount);
}

// Ends a program that needs two GPUs and has one, with the status that means "skipped".
static inline void need_two_gpus(void) {
    int count;
    CHECK(cudaGetDeviceCount(&count));
    if (count >= 2) return;
    fputs("This example needs two GPUs.\n", stderr);
    exit(77);
}

// What main returns.
static inline int verdict(void) {
    bool wrong;
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpyFromSymbol(&wrong, wrong_on_device, sizeof wrong));
    puts(wrong || wrong_on_host ? "WRONG RESULT" : "correct");
    return wrong || wrong_on_host ? EXIT_FAILURE : EXIT_SUCCESS;
}
