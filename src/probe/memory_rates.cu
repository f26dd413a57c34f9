// Measures how fast L2, device memory, the atomic units and mapped host memory serve kernels that
// do nothing else.
#include "probe.h"

enum Touch {
    READ_VECTOR,
    WRITE_VECTOR,
    COPY_VECTOR,
    READ_WORD,
    WRITE_WORD,
    ADD_FLOAT,
    ADD_INTEGER
};
enum { SECTOR_BYTES = 32, VECTOR_BYTES = 16, WORD_BYTES = 4, LANES = 32 };
enum { THREADS = 256, TOUCHES = 8, ATOMIC_BYTES = 4 << 20, MAPPED_BYTES = 128 << 20 };
static const double LEAST_SECONDS = 0.001;

// Threads take the elements in turn, or at random, and start again at the end.
struct Walk {
    char *data, *copy;
    unsigned elements, stride; // the bytes from one to the next
    bool at_random;            // then `elements` is a power of two
    bool one_sm;
    unsigned tiles; // the work: in each, every thread of a block touches TOUCHES elements
};

template <Touch T> static __device__ unsigned touch(const Walk &walk, unsigned element) {
    size_t offset = (size_t)element * walk.stride;
    char *at = walk.data + offset;
    if constexpr (T == READ_VECTOR) {
        uint4 vector = __ldcg((uint4 *)at);
        return vector.x ^ vector.y ^ vector.z ^ vector.w;
    }
    if constexpr (T == READ_WORD) return __ldcg((unsigned *)at);
    if constexpr (T == WRITE_VECTOR) *(uint4 *)at = {element, ~element, 3 * element, 5 * element};
    if constexpr (T == COPY_VECTOR) *(uint4 *)(walk.copy + offset) = __ldg((uint4 *)at);
    if constexpr (T == WRITE_WORD) *(unsigned *)at = element;
    if constexpr (T == ADD_FLOAT) atomicAdd((float *)at, 1.0f);
    if constexpr (T == ADD_INTEGER)
        if (threadIdx.x % LANES == 0) atomicAdd((unsigned *)at, 3);
    return 0;
}

static __device__ unsigned scramble(unsigned bits) {
    bits *= 0x9e3779b1;
    bits = (bits ^ bits >> 15) * 0x85ebca6b;
    return bits ^ bits >> 13;
}

template <Touch T> static __global__ __launch_bounds__(1024) void walk_memory(Walk walk) {
    unsigned sum = 0, tile_elements = blockDim.x * TOUCHES;
    // Elements fill whole tiles, unless they are a power of two that is smaller than one.
    bool masked = walk.at_random || walk.elements < tile_elements;
    unsigned period = walk.at_random ? ~0u : max(walk.elements / tile_elements, 1u);
    unsigned mask = masked ? walk.elements - 1 : ~0u;
    for (unsigned tile = blockIdx.x; tile < walk.tiles; tile += gridDim.x) {
        unsigned first = tile % period * tile_elements + threadIdx.x;
#pragma unroll
        for (int i = 0; i < TOUCHES; i++) {
            unsigned element = first + i * blockDim.x;
            sum += touch<T>(walk, (walk.at_random ? scramble(element) : element) & mask);
        }
    }
    if (sum == 0x9e3779b1) *walk.data = 0; // keeps the loads
}

static int threads_of(const Walk &walk) { return walk.one_sm ? 1024 : THREADS; }

template <Touch T> static cudaError_t launch_walk(const void *context) {
    const Walk &walk = *(const Walk *)context;
    walk_memory<T><<<walk.one_sm ? 1 : walk.tiles, threads_of(walk)>>>(walk);
    return cudaGetLastError();
}

// Threads' touches a second. The work grows until it takes long enough to time.
template <Touch T> static double touch_rate(Walk walk) {
    walk.tiles = 16;
    MUST(launch_walk<T>(&walk));
    while (probe_time_once(launch_walk<T>, &walk) < LEAST_SECONDS) walk.tiles *= 2;
    double seconds;
    // A pause of the host's may have ended that early.
    while ((seconds = probe_time_kernel(launch_walk<T>, &walk)) < LEAST_SECONDS / 2)
        walk.tiles *= 2;
    return (double)walk.tiles * threads_of(walk) * TOUCHES / seconds;
}

static Walk in_turn(void *data, size_t bytes, unsigned stride) {
    return {(char *)data, NULL, (unsigned)(bytes / stride), stride, false, false, 0};
}

static Walk at_random(void *data, size_t bytes) {
    Walk walk = in_turn(data, bytes, WORD_BYTES);
    walk.at_random = true;
    return walk;
}

template <Touch T> static double byte_rate(void *data, size_t bytes) {
    return VECTOR_BYTES * touch_rate<T>(in_turn(data, bytes, VECTOR_BYTES));
}

// The largest power of two that is sure to stay in L2.
static size_t cached_bytes(const Card *card) {
    size_t bytes = 1 << 18, l2 = probe_attribute(card, cudaDevAttrL2CacheSize);
    while (8 * bytes <= l2 && 2 * bytes <= card->bytes) bytes *= 2;
    return bytes;
}

static void measure_l2(const Card *card, double clock_hz) {
    size_t bytes = cached_bytes(card);
    Walk lines = in_turn(card->to, bytes, VECTOR_BYTES), words = at_random(card->to, bytes);
    double vectors = (double)SECTOR_BYTES / VECTOR_BYTES;
    probe_constant("l2_read_sector_rate", touch_rate<READ_VECTOR>(lines) / vectors);
    probe_constant("l2_read_lone_rate", touch_rate<READ_WORD>(words));
    probe_constant("l2_write_sector_rate", touch_rate<WRITE_VECTOR>(lines) / vectors);
    probe_constant("l2_write_lone_rate", touch_rate<WRITE_WORD>(words));
    lines.one_sm = words.one_sm = true;
    probe_constant("sm_read_sector_cycles", vectors * clock_hz / touch_rate<READ_VECTOR>(lines));
    probe_constant("sm_read_lone_cycles", clock_hz / touch_rate<READ_WORD>(words));
    probe_constant("sm_write_sector_cycles", vectors * clock_hz / touch_rate<WRITE_VECTOR>(lines));
    probe_constant("sm_write_lone_cycles", clock_hz / touch_rate<WRITE_WORD>(words));
}

// Reads ever more data again and again, and sees where the time for a byte has gone nine tenths
// of the way from L2's to device memory's.
static void measure_l2_reach(const Card *card, double dram_rate) {
    size_t step = probe_attribute(card, cudaDevAttrL2CacheSize) / 16;
    double hit = 1 / byte_rate<READ_VECTOR>(card->from, 4 * step), miss = 1 / dram_rate;
    for (size_t bytes = 5 * step; bytes <= 48 * step && bytes <= card->bytes; bytes += step) {
        double way = (1 / byte_rate<READ_VECTOR>(card->from, bytes) - hit) / (miss - hit);
        if (way < 0.9) continue;
        probe_constant("l2_no_hit_bytes", bytes);
        return;
    }
}

static void measure_dram(const Card *card) {
    double read = byte_rate<READ_VECTOR>(card->from, card->bytes);
    Walk copy = in_turn(card->from, card->bytes, VECTOR_BYTES);
    copy.copy = (char *)card->to;
    probe_constant("dram_read_byte_rate", read);
    probe_constant("dram_write_byte_rate", byte_rate<WRITE_VECTOR>(card->to, card->bytes));
    probe_constant("dram_copy_byte_rate", 2 * VECTOR_BYTES * touch_rate<COPY_VECTOR>(copy));
    probe_constant("dram_read_lone_rate",
                   touch_rate<READ_WORD>(at_random(card->from, card->bytes)));
    probe_constant("dram_write_lone_rate",
                   touch_rate<WRITE_WORD>(at_random(card->to, card->bytes)));
    measure_l2_reach(card, read);
}

static void measure_atomics(const Card *card) {
    size_t spread = cached_bytes(card) < ATOMIC_BYTES ? cached_bytes(card) : (size_t)ATOMIC_BYTES;
    Walk word = in_turn(card->to, WORD_BYTES, WORD_BYTES);
    Walk line = in_turn(card->to, LANES * WORD_BYTES, WORD_BYTES);
    Walk lines = in_turn(card->to, spread, WORD_BYTES);
    probe_constant("atomic_address_rate", touch_rate<ADD_FLOAT>(word));
    probe_constant("atomic_integer_address_rate", touch_rate<ADD_INTEGER>(word) / LANES);
    probe_constant("atomic_line_rate", touch_rate<ADD_FLOAT>(line) / LANES);
    probe_constant("atomic_sector_rate", touch_rate<ADD_FLOAT>(lines) * WORD_BYTES / SECTOR_BYTES);
    probe_constant("atomic_lone_rate", touch_rate<ADD_FLOAT>(at_random(card->to, spread)));
}

static void measure_mapped_memory(void) {
    void *mapped;
    MUST(cudaMallocHost(&mapped, MAPPED_BYTES));
    probe_constant("host_write_byte_rate", byte_rate<WRITE_VECTOR>(mapped, MAPPED_BYTES));
    probe_constant("host_read_byte_rate", byte_rate<READ_VECTOR>(mapped, MAPPED_BYTES));
    probe_constant("host_lone_rate", touch_rate<READ_WORD>(at_random(mapped, MAPPED_BYTES)));
    MUST(cudaFreeHost(mapped));
}

void measure_memory_rates(const Card *card, double clock_hz) {
    measure_l2(card, clock_hz);
    measure_dram(card);
    measure_atomics(card);
    measure_mapped_memory();
}
