// Pseudo-random numbers that are the same on every machine (SplitMix64).
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Chance;

static inline uint64_t chance_next(Chance *chance) {
    uint64_t bits = chance->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

// From 0 to `limit` - 1.
static inline uint32_t chance_below(Chance *chance, uint32_t limit) {
    return (uint32_t)((chance_next(chance) >> 32) * limit >> 32);
}

static inline bool chance_one_in(Chance *chance, uint32_t times) {
    return !chance_below(chance, times);
}

// A seed of its own for one of many uses of another. It is never 0.
static inline uint64_t chance_seed_for(uint64_t seed, uint64_t use) {
    return chance_next(&(Chance){chance_next(&(Chance){seed}) + use}) | 1;
}
