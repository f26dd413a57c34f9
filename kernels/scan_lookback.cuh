// How a tile learns the sum of all before it, within one launch: decoupled look-back (Merrill and
// Garland, 2016). A tile publishes its own sum at once, and its inclusive prefix when it has it;
// a later tile adds up own sums, backwards, until it meets a prefix.
//
// Each 32 bits of a value share an 8-byte word with a tag, so no fence is needed. The tag names the
// launch, so the statuses need no clearing. A tile waits only for blocks of lower index, which CUDA
// starts first.
#pragma once

#include "primitives.cuh"

namespace wsk {

// Tags are 2 * (epoch + 1) for a tile's own sum, and one more for its prefix; 0 is never a tag.
constexpr unsigned EPOCHS = 1 << 30;

// For a word that one tile reads and the last replaces. No fence orders the two, so both are
// atomic.
template <typename T> __device__ T load_relaxed(const T *word) {
    if constexpr (sizeof(T) == 4) {
        unsigned bits;
        asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(bits) : "l"(word));
        return bits_as<T>(bits);
    } else {
        unsigned long long bits;
        asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(bits) : "l"(word));
        return bits_as<T>(bits);
    }
}

template <typename T> __device__ void store_relaxed(T *word, T value) {
    if constexpr (sizeof(T) == 4)
        asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(word),
                     "r"(bits_as<unsigned>(value)));
    else
        asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(word),
                     "l"(bits_as<unsigned long long>(value)));
}

template <typename T> __device__ void publish(TileStatus *status, unsigned tag, T value) {
    unsigned halves[2] = {};
    memcpy(halves, &value, sizeof value);
    unsigned long long high = (unsigned long long)tag << 32;
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(status),
                 "l"(high | halves[0]), "l"(high | halves[1])
                 : "memory");
}

// Returns the tag, or 0 if the status is half written.
template <typename T> __device__ unsigned peek(const TileStatus *status, T *value) {
    unsigned long long low, high;
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(low), "=l"(high)
                 : "l"(status)
                 : "memory");
    unsigned halves[2] = {(unsigned)low, (unsigned)high};
    memcpy(value, halves, sizeof *value);
    return low >> 32 == high >> 32 ? low >> 32 : 0;
}

template <typename T> __device__ T sum_of_earlier_tiles(const Scratch *scratch, unsigned own_tag) {
    int lane = threadIdx.x % WARP;
    T sum = 0;
    for (int tile = (int)blockIdx.x - 1 - lane;;) {
        T value = 0;
        unsigned tag = tile >= 0 ? peek(&scratch->tiles[tile], &value) : own_tag;
        unsigned prefixes = __ballot_sync(ALL_LANES, tag == own_tag + 1);
        unsigned needed = prefixes ^ (prefixes - 1); // the lanes up to the first prefix, or all
        if (__ballot_sync(ALL_LANES, (tag & ~1u) != own_tag) & needed) continue;
        if (needed >> lane & 1) sum += value;
        if (prefixes) return warp_reduce(sum, Sum());
        tile -= WARP;
    }
}

// Called by the last tile, when all the others have read the epoch. Each launch also wipes one
// status in turn, so that none lives until its tag comes round again.
__device__ inline void end_epoch(Scratch *scratch, unsigned epoch) {
    if (epoch % SCAN_SLOTS >= gridDim.x) publish(&scratch->tiles[epoch % SCAN_SLOTS], 0, 0);
    store_relaxed(&scratch->epoch, (epoch + 1) % EPOCHS);
}

// For one whole warp of each block: the sum of all before this tile, whose own sum is `own`.
// `seed` counts for the first tile only.
template <typename T> __device__ T look_back(Scratch *scratch, unsigned epoch, T seed, T own) {
    if (gridDim.x == 1) return seed;
    bool leader = threadIdx.x % WARP == 0;
    unsigned own_tag = 2 * (epoch + 1);
    TileStatus *status = &scratch->tiles[blockIdx.x];
    T before = seed;
    if (blockIdx.x > 0) {
        if (leader) publish(status, own_tag, own);
        before = sum_of_earlier_tiles<T>(scratch, own_tag);
    }
    if (leader) publish(status, own_tag + 1, before + own);
    if (leader && blockIdx.x == gridDim.x - 1) end_epoch(scratch, epoch);
    return before;
}

} // namespace wsk
