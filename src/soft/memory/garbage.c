// Fills fresh memory with seeded garbage.
#include "soft/memory/garbage.h"

#include <string.h>

#include "base/chance.h"

// As a float, each half is between 2^17 and 2^25, with either sign.
static uint64_t next_garbage_word(Chance *chance) {
    return (chance_next(chance) & UINT64_C(0x83ffffff83ffffff)) | UINT64_C(0x4801010148010101);
}

void garbage_fill(void *memory, size_t bytes, uint64_t seed) {
    Chance chance = {seed};
    uint8_t *at = memory;
    uint64_t word = next_garbage_word(&chance);
    for (; bytes >= sizeof word; at += sizeof word, bytes -= sizeof word) {
        memcpy(at, &word, sizeof word);
        word = next_garbage_word(&chance);
    }
    memcpy(at, &word, bytes);
}
