// Measures the latency of each level of memory, by following pointers round a ring of lines that
// lie in random order.
#include "probe.h"

enum Hop { THROUGH_L1, PAST_L1, BY_ATOMIC };
enum {
    LINE_BYTES = 128,
    LINE_WORDS = LINE_BYTES / 8,
    MOST_CHASERS = 16,
    CHASES = 3,
    WARP_LANES = 32
};
enum { L1_RING = 4 << 10, L2_RING = 512 << 10, DRAM_RING = 256 << 20, HOST_RING = 8 << 20 };

typedef unsigned long long Link;

// The generator has a full period for any power of two.
static __global__ void link_ring(Link *ring, unsigned lines) {
    unsigned line = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned next = (line * 1664525 + 1013904223) & (lines - 1);
    if (line < lines) ring[(size_t)line * LINE_WORDS] = (Link)(ring + (size_t)next * LINE_WORDS);
}

struct Chase {
    Link *ring;
    size_t bytes;
    int warming_hops, hops, chasers, lanes = 1;
};

template <Hop H> static __device__ Link follow(Link at, int hops, Link zero) {
#pragma unroll 16
    for (int i = 0; i < hops; i++)
        if constexpr (H == THROUGH_L1)
            asm volatile("ld.global.ca.u64 %0, [%0];" : "+l"(at));
        else if constexpr (H == PAST_L1)
            asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(at));
        else
            asm volatile("atom.global.add.u64 %0, [%0], %1;" : "+l"(at) : "l"(zero));
    return at;
}

// One warp in each block, so each on an SM of its own.
template <Hop H>
static __global__ void chase_ring(Chase chase, unsigned seed, Link zero, Link *cycles) {
    size_t line =
        ((seed + blockIdx.x) * blockDim.x + threadIdx.x) * 2654435761u % (chase.bytes / LINE_BYTES);
    Link at = (Link)(chase.ring + line * LINE_WORDS);
    at = follow<H>(at, chase.warming_hops, zero);
    long long start = clock64();
    at = follow<H>(at, chase.hops, zero);
    cycles[blockIdx.x] = clock64() - start + (at & zero);
}

// The mean over SMs. Summing the card's other array first drives the ring out of L2.
template <Hop H> static double chase_latency(const Card *card, Chase chase) {
    unsigned lines = chase.bytes / LINE_BYTES;
    link_ring<<<(lines + 255) / 256, 256>>>(chase.ring, lines);
    double samples[CHASES] = {};
    for (int i = 0; i < CHASES; i++) {
        Link cycles[MOST_CHASERS];
        MUST(wsk_reduce(card->workspace, card->from, card->from + LINE_BYTES,
                        card->bytes / sizeof(float) - LINE_BYTES, WSK_FLOAT, WSK_MAX, 0));
        chase_ring<H>
            <<<chase.chasers, chase.lanes>>>(chase, i * MOST_CHASERS, 0, (Link *)card->from);
        MUST(cudaGetLastError());
        MUST(cudaMemcpy(cycles, card->from, sizeof cycles, cudaMemcpyDeviceToHost));
        for (int sm = 0; sm < chase.chasers; sm++)
            samples[i] += (double)cycles[sm] / chase.hops / chase.chasers;
    }
    return probe_median(samples, CHASES);
}

void measure_memory_latencies(const Card *card) {
    Link *ring = (Link *)card->to, *mapped;
    Chase in_l1 = {ring, L1_RING, L1_RING / LINE_BYTES, 4096, 1};
    Chase in_l2 = {ring, L2_RING, L2_RING / LINE_BYTES, L2_RING / LINE_BYTES, MOST_CHASERS};
    size_t far = card->bytes < DRAM_RING ? card->bytes : (size_t)DRAM_RING;
    probe_constant("l1_latency", chase_latency<THROUGH_L1>(card, in_l1));
    probe_constant("l2_latency", chase_latency<PAST_L1>(card, in_l2));
    probe_constant("atomic_latency", chase_latency<BY_ATOMIC>(card, in_l2));
    probe_constant("dram_latency",
                   chase_latency<PAST_L1>(card, {ring, far, 512, 1024, MOST_CHASERS}));
    // An SM sends a line's request in each cycle, and the model counts that apart.
    in_l2.lanes = WARP_LANES;
    probe_constant("l2_slowest_latency", chase_latency<PAST_L1>(card, in_l2) - (WARP_LANES - 1));
    probe_constant("dram_slowest_latency",
                   chase_latency<PAST_L1>(card, {ring, far, 64, 128, MOST_CHASERS, WARP_LANES}) -
                       (WARP_LANES - 1));
    MUST(cudaMallocHost(&mapped, HOST_RING));
    probe_constant("host_latency", chase_latency<PAST_L1>(card, {mapped, HOST_RING, 64, 512, 1}));
    MUST(cudaFreeHost(mapped));
}
