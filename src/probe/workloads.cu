// The kernels that the probe times.
#include "workloads.h"

static __global__ void empty_kernel() {}

static __global__ void wait_cycles(long long cycles) {
    for (long long start = clock64(); clock64() - start < cycles;) continue;
}

static __global__ void read_word(const float *word, float *out) { *out = *word; }

static __global__ void fill_with_random(float *data, size_t count) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long bits = (i + 1) * 0x9e3779b97f4a7c15;
    if (i < count) data[i] = ((bits ^ bits >> 29) * 0xbf58476d1ce4e5b9 >> 40) / 16777216.0f;
}

// Independent chains hide the latency of an operation. The result is never negative, which the
// compiler cannot know.
template <typename T> static __global__ void multiply_add_chains(T *out, T factor, int rounds) {
    constexpr int CHAINS = 8;
    T chains[CHAINS], sum = 0;
    for (int i = 0; i < CHAINS; i++) chains[i] = threadIdx.x + i;
#pragma unroll 1
    for (int round = 0; round < rounds; round++)
#pragma unroll
        for (int i = 0; i < PEAK_OPERATIONS_PER_ROUND / 2; i++)
            chains[i % CHAINS] = fma(chains[i % CHAINS], factor, factor);
    for (int i = 0; i < CHAINS; i++) sum += chains[i];
    if (sum < 0) *out = sum;
}

static __global__ void iterate_square(float *out, const float *in, size_t count, int steps) {
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    float value = in[i];
    for (int step = 0; step < steps; step++) value = fmaf(value, value, 0.125f);
    out[i] = value;
}

cudaError_t workload_empty(int blocks, int threads, int shared_bytes, cudaStream_t stream) {
    if (shared_bytes)
        cudaFuncSetAttribute(empty_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             shared_bytes);
    empty_kernel<<<blocks, threads, shared_bytes, stream>>>();
    return cudaGetLastError();
}

cudaError_t workload_wait(long long cycles) {
    wait_cycles<<<1, 1>>>(cycles);
    return cudaGetLastError();
}

cudaError_t workload_read_word(const float *word, float *out) {
    read_word<<<1, 1>>>(word, out);
    return cudaGetLastError();
}

cudaError_t workload_fill(float *data, size_t count) {
    fill_with_random<<<(count + 255) / 256, 256>>>(data, count);
    return cudaGetLastError();
}

cudaError_t workload_peak_float(void *out, int blocks, int rounds) {
    multiply_add_chains<<<blocks, PEAK_THREADS>>>((float *)out, 0.999f, rounds);
    return cudaGetLastError();
}

cudaError_t workload_peak_double(void *out, int blocks, int rounds) {
    multiply_add_chains<<<blocks, PEAK_THREADS>>>((double *)out, 0.999, rounds);
    return cudaGetLastError();
}

cudaError_t workload_iterate(float *out, const float *in, size_t count, int steps,
                             cudaStream_t stream) {
    iterate_square<<<(count + 255) / 256, 256, 0, stream>>>(out, in, count, steps);
    return cudaGetLastError();
}
