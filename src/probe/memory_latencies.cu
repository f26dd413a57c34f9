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

// The mean over SMs.
template <Hop H> static double mean_hop_cycles(const Card *card, Chase chase, unsigned seed) {
    Link cycles[MOST_CHASERS];
    chase_ring<H><<<chase.chasers, chase.lanes>>>(chase, seed, 0, (Link *)card->from);
    MUST(cudaGetLastError());
    MUST(cudaMemcpy(cycles, card->from, sizeof cycles, cudaMemcpyDeviceToHost));
    double mean = 0;
    for (int sm = 0; sm < chase.chasers; sm++)
        mean += (double)cycles[sm] / chase.hops / chase.chasers;
    return mean;
}

// Summing the card's other array first drives the ring out of L2.
template <Hop H> static double chase_latency(const Card *card, Chase chase) {
    unsigned lines = chase.bytes / LINE_BYTES;
    link_ring<<<(lines + 255) / 256, 256>>>(chase.ring, lines);
    double samples[CHASES];
    for (int i = 0; i < CHASES; i++) {
        MUST(wsk_reduce(card->workspace, card->from, card->from + LINE_BYTES,
                        card->bytes / sizeof(float) - LINE_BYTES, WSK_FLOAT, WSK_MAX, 0));
        samples[i] = mean_hop_cycles<H>(card, chase, i * MOST_CHASERS);
    }
    return probe_median(samples, CHASES);
}

// Each pass gives a line to other SMs than the last did.
static __global__ void read_ring(const Link *ring, size_t lines, unsigned pass, Link zero,
                                 Link *sink) {
    size_t word = (size_t)((blockIdx.x + 37 * pass) % gridDim.x) * blockDim.x + threadIdx.x;
    if (word < lines * LINE_WORDS && (__ldcg(ring + word) & zero)) *sink = 1;
}

// A few misses do not lower L2's rate, but they show in its latency. The ring is a power of two, so
// the rest of the data only takes room.
static size_t largest_that_hits(const Card *card, double l2_latency, double dram_latency) {
    enum { STEPS = 32, PASSES = 6, HOPS = 1024, THREADS = 256 };
    size_t step = probe_attribute(card, cudaDevAttrL2CacheSize) / STEPS, bytes = 8 * step,
           ring = L2_RING;
    while (2 * ring <= bytes) ring *= 2;
    Chase chase = {(Link *)card->to, ring, 0, HOPS, MOST_CHASERS};
    link_ring<<<ring / LINE_BYTES / THREADS, THREADS>>>(chase.ring, ring / LINE_BYTES);
    for (; bytes + step <= card->bytes && bytes < STEPS * step; bytes += step) {
        size_t lines = (bytes + step) / LINE_BYTES;
        for (unsigned pass = 0; pass < PASSES; pass++)
            read_ring<<<lines * LINE_WORDS / THREADS + 1, THREADS>>>(chase.ring, lines, pass, 0,
                                                                     (Link *)card->from);
        if (mean_hop_cycles<PAST_L1>(card, chase, 0) >
            l2_latency + (dram_latency - l2_latency) / 20)
            break;
    }
    return bytes;
}

void measure_memory_latencies(const Card *card) {
    Link *ring = (Link *)card->to, *mapped;
    Chase in_l1 = {ring, L1_RING, L1_RING / LINE_BYTES, 4096, 1};
    Chase in_l2 = {ring, L2_RING, L2_RING / LINE_BYTES, L2_RING / LINE_BYTES, MOST_CHASERS};
    size_t far = card->bytes < DRAM_RING ? card->bytes : (size_t)DRAM_RING;
    probe_constant("l1_latency", chase_latency<THROUGH_L1>(card, in_l1));
    double l2 = chase_latency<PAST_L1>(card, in_l2);
    double dram = chase_latency<PAST_L1>(card, {ring, far, 512, 1024, MOST_CHASERS});
    probe_constant("l2_latency", l2);
    probe_constant("atomic_latency", chase_latency<BY_ATOMIC>(card, in_l2));
    probe_constant("dram_latency", dram);
    probe_constant("l2_all_hit_bytes", largest_that_hits(card, l2, dram));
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
