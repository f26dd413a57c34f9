// Ranges of a bitmap. Its words are read and written whole, so cores may share it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Runs the statement that follows for each word of the range, with `bits` at its part of the range.
#define EACH_BIT_WORD(word, bits, first, count)                                              \
    for (uint64_t word = (first) / 64, word##_last = ((first) + (count)-1) / 64,             \
                  word##_tail = UINT64_MAX >> -((first) + (count)) % 64,                     \
                  bits = UINT64_MAX << (first) % 64;                                         \
         word <= word##_last && (bits &= word == word##_last ? word##_tail : UINT64_MAX, 1); \
         word++, bits = UINT64_MAX)

static inline uint64_t bits_word(const uint64_t *map, uint64_t word) {
    return __atomic_load_n(&map[word], __ATOMIC_RELAXED);
}

static inline bool bits_has(const uint64_t *map, uint64_t bit) {
    return bits_word(map, bit / 64) >> bit % 64 & 1;
}

// In each of these, `count` is not 0.

static inline bool bits_any(const uint64_t *map, uint64_t first, uint64_t count) {
    EACH_BIT_WORD(word, bits, first, count) {
        if (bits_word(map, word) & bits) return true;
    }
    return false;
}

static inline bool bits_all(const uint64_t *map, uint64_t first, uint64_t count) {
    EACH_BIT_WORD(word, bits, first, count) {
        if (~bits_word(map, word) & bits) return false;
    }
    return true;
}

// For a bitmap that only one core uses.
static inline void bits_set(uint64_t *map, uint64_t first, uint64_t count) {
    EACH_BIT_WORD(word, bits, first, count) map[word] |= bits;
}

static inline void bits_set_shared(uint64_t *map, uint64_t first, uint64_t count) {
    EACH_BIT_WORD(word, bits, first, count) {
        if (bits == UINT64_MAX)
            __atomic_store_n(&map[word], bits, __ATOMIC_RELAXED);
        else if (~bits_word(map, word) & bits)
            __atomic_fetch_or(&map[word], bits, __ATOMIC_RELAXED);
    }
}

static inline void bits_clear_shared(uint64_t *map, uint64_t first, uint64_t count) {
    EACH_BIT_WORD(word, bits, first, count) {
        if (bits_word(map, word) & bits) __atomic_fetch_and(&map[word], ~bits, __ATOMIC_RELAXED);
    }
}
