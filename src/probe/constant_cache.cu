// Measures reads of constant memory that its small cache does not serve.
#include "probe.h"

enum { TABLE_WORDS = 16 << 10, STREAMED_VECTORS = 256, LINE_VECTORS = 4 };
enum { THREADS = 256, WARP_LANES = 32, RANDOM_READS = 64, STREAM_PASSES = 32 };

// It takes all of this file's constant memory.
static __constant__ float4 table[TABLE_WORDS / 4];

static __global__ void read_at_random(float *out) {
    unsigned state = threadIdx.x * 7919 + blockIdx.x;
    float sum = 0;
    for (int i = 0; i < RANDOM_READS; i++) {
        state = state * 1664525 + 1013904223;
        sum += ((const float *)table)[(state >> 12) % TABLE_WORDS];
    }
    out[threadIdx.x] = sum;
}

// All lanes go through the table together, with a little arithmetic on each element.
static __global__ void read_in_turn(float *out, int vectors, int passes) {
    float x = threadIdx.x, sum = 0;
    for (int pass = 0; pass < passes; pass++)
        for (int i = 0; i < vectors; i++) {
            float u = x - table[i].x, v = x - table[i].y;
            sum += table[i].w * (u * u + v * v + table[i].z);
        }
    out[threadIdx.x] = sum;
}

struct FullGrid {
    float *out;
    int blocks;
};

static cudaError_t launch_random(const void *context) {
    const FullGrid *grid = (const FullGrid *)context;
    read_at_random<<<grid->blocks, THREADS>>>(grid->out);
    return cudaGetLastError();
}

static cudaError_t launch_stream(const void *context) {
    const FullGrid *grid = (const FullGrid *)context;
    read_in_turn<<<grid->blocks, THREADS>>>(grid->out, STREAMED_VECTORS, STREAM_PASSES);
    return cudaGetLastError();
}

void measure_constant_cache(const Card *card, double clock_hz) {
    int threads = probe_attribute(card, cudaDevAttrMaxThreadsPerMultiProcessor);
    FullGrid grid = {(float *)card->to,
                     threads / THREADS * probe_attribute(card, cudaDevAttrMultiProcessorCount)};
    double warps = (double)threads / WARP_LANES;
    probe_constant("constant_miss_cycles",
                   clock_hz * probe_time_kernel(launch_random, &grid) / (threads * RANDOM_READS));
    probe_constant("constant_stream_cycles",
                   clock_hz * probe_time_kernel(launch_stream, &grid) /
                       (warps * STREAM_PASSES * STREAMED_VECTORS / LINE_VECTORS));
}
