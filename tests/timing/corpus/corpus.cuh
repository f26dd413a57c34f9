// The harness of the timing corpus. Each file is a program, and all may be linked into one.
//
//   program [--list | CASE...]    runs the cases, and prints each one's name
//   CORPUS_LAUNCHES=N             launches for each case (3)
//   CORPUS_MARK_LAST=1            puts cudaProfilerStart and Stop round each case's last launch
//
// Inputs are made by copies, so the launches of a run are N for each name printed, in that order.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>
#include <vector>

extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

constexpr int K = 1 << 10, M = 1 << 20;
constexpr unsigned ALL_LANES = 0xffffffff;

struct Case {
    const char *name;
    void (*run)();
};

inline std::vector<Case> cases;
inline std::vector<void *> device_buffers, host_buffers;

#define CASE(name)                                                                \
    static void case_##name();                                                    \
    static const bool has_##name = (cases.push_back({#name, case_##name}), true); \
    static void case_##name()

#define LAUNCH(...) repeat([&] { __VA_ARGS__; })

inline void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    exit(1);
}

template <class Launch> void repeat(Launch launch) {
    const char *wanted = getenv("CORPUS_LAUNCHES");
    bool mark = getenv("CORPUS_MARK_LAST");
    check(cudaDeviceSynchronize());
    for (int left = wanted ? atoi(wanted) : 3; left > 0; left--) {
        if (mark && left == 1) cudaProfilerStart();
        launch();
    }
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
    if (mark) cudaProfilerStop();
}

__host__ __device__ inline unsigned mix(unsigned x) {
    x = (x ^ 0x9e3779b9 ^ x >> 16) * 0x85ebca6b;
    x = (x ^ x >> 13) * 0xc2b2ae35;
    return x ^ x >> 16;
}

__device__ inline int global_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int global_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ inline int global_z() { return blockIdx.z * blockDim.z + threadIdx.z; }
__device__ inline int grid_threads() { return gridDim.x * blockDim.x; }
inline int blocks(int n, int size = 256) { return (n + size - 1) / size; }

template <class T = float> T *zeros(size_t n) {
    void *memory;
    check(cudaMalloc(&memory, n * sizeof(T)));
    check(cudaMemset(memory, 0, n * sizeof(T)));
    device_buffers.push_back(memory);
    return (T *)memory;
}

// An array whose element i is value(i % period).
template <class T, class Value> T *table(size_t n, Value value, size_t period = ~size_t(0)) {
    std::vector<T> host(n < period ? n : period);
    for (size_t i = 0; i < host.size(); i++) host[i] = value((unsigned)i);
    T *device;
    check(cudaMalloc(&device, n * sizeof(T)));
    device_buffers.push_back(device);
    check(cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    for (size_t done = host.size(); done < n; done *= 2) {
        size_t count = n - done < done ? n - done : done;
        check(cudaMemcpy(device + done, device, count * sizeof(T), cudaMemcpyDeviceToDevice));
    }
    return device;
}

// Numbers between 0.001 and 1.001.
template <class T = float> T *reals(size_t n) {
    unsigned seed = device_buffers.size() * M;
    return table<T>(
        n, [=](unsigned i) { return T(mix(seed + i) % M / float(M) + 0.001f); }, 256 * K);
}

template <class T = int> T *below(size_t n, unsigned limit) {
    unsigned seed = device_buffers.size() << 26;
    return table<T>(n, [=](unsigned i) { return T(mix(seed + i) % limit); });
}

inline unsigned char *bytes(size_t n) { return table<unsigned char>(n, mix, M); }

inline float *mapped(size_t n) {
    float *host, *device;
    check(cudaHostAlloc(&host, n * sizeof(float), cudaHostAllocMapped));
    host_buffers.push_back(host);
    for (size_t i = 0; i < n; i++) host[i] = mix(i) % K;
    check(cudaHostGetDevicePointer(&device, host, 0));
    return device;
}

template <class T> __device__ T warp_sum(T value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(ALL_LANES, value, step);
    return value;
}

inline void run_case(const Case &one) {
    puts(one.name);
    fflush(stdout);
    one.run();
    for (void *memory : device_buffers) check(cudaFree(memory));
    for (void *memory : host_buffers) check(cudaFreeHost(memory));
    device_buffers.clear();
    host_buffers.clear();
}

__attribute__((weak)) int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--list") == 0) {
        for (const Case &one : cases) puts(one.name);
        return 0;
    }
    if (argc == 1)
        for (const Case &one : cases) run_case(one);
    for (int i = 1; i < argc; i++) {
        const Case *found = nullptr;
        for (const Case &one : cases)
            if (strcmp(one.name, argv[i]) == 0) found = &one;
        if (!found) {
            fprintf(stderr, "no case is named %s\n", argv[i]);
            return 2;
        }
        run_case(*found);
    }
}
