// Which bytes of an allocation have been written, for the checker.
#include "soft/memory/shadow.h"

#include <sys/mman.h>

#include "soft/check.h"

void check_track(SoftAllocation *allocation) {
    if (allocation->shadow) return;
    // Like the bytes themselves, it takes memory only where it is touched.
    void *shadow = mmap(NULL, soft_shadow_bytes(allocation), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shadow != MAP_FAILED) allocation->shadow = shadow;
}

void shadow_extend_prefix(const SoftAllocation *allocation) {
    WrittenBytes *shadow = allocation->shadow;
    uint64_t before = shadow->prefix, word = before / 64;
    while (bits_word(shadow->bits, word) == UINT64_MAX) word++;
    uint64_t after = 64 * word + __builtin_ctzll(~bits_word(shadow->bits, word));
    if (after > before) atomic_compare_exchange_strong(&shadow->prefix, &before, after);
}

// Bytes within one tracked allocation. `shadow` is NULL for any others, and for none.
typedef struct {
    WrittenBytes *shadow;
    uint64_t first;
} ShadowRange;

static ShadowRange shadow_of(uint64_t address, uint64_t bytes) {
    const SoftAllocation *allocation = soft_find(address);
    if (!allocation || !bytes || bytes > allocation->bytes - (address - allocation->address))
        return (ShadowRange){0};
    return (ShadowRange){allocation->shadow, address - allocation->address};
}

static void set_shadow(ShadowRange range, uint64_t bytes, bool written) {
    if (!range.shadow) return;
    if (written) return bits_set_shared(range.shadow->bits, range.first, bytes);
    bits_clear_shared(range.shadow->bits, range.first, bytes);
    if (range.shadow->prefix > range.first) range.shadow->prefix = range.first;
}

void check_written(uint64_t address, uint64_t bytes) {
    set_shadow(shadow_of(address, bytes), bytes, true);
}

void check_forget(uint64_t address, uint64_t bytes) {
    set_shadow(shadow_of(address, bytes), bytes, false);
}

uint64_t check_count_unwritten(uint64_t address, uint64_t bytes, uint64_t *first) {
    ShadowRange range = shadow_of(address, bytes);
    uint64_t count = 0;
    if (!range.shadow) return 0;
    EACH_BIT_WORD(word, bits, range.first, bytes) {
        uint64_t unwritten = ~bits_word(range.shadow->bits, word) & bits;
        if (!unwritten) continue;
        if (!count) *first = address - range.first + 64 * word + __builtin_ctzll(unwritten);
        count += __builtin_popcountll(unwritten);
    }
    return count;
}

void check_set_freed(SoftAllocation *allocation, bool freed) {
    allocation->freed = freed;
    if (freed && allocation->shadow)
        madvise(allocation->shadow, soft_shadow_bytes(allocation), MADV_DONTNEED);
}

// How many bits from `first` on, up to `most`, are like that one.
static uint64_t length_of_run(const uint64_t *map, uint64_t first, uint64_t most) {
    uint64_t flip = bits_has(map, first) ? UINT64_MAX : 0;
    EACH_BIT_WORD(word, bits, first, most) {
        uint64_t different = (bits_word(map, word) ^ flip) & bits;
        if (different) return 64 * word + __builtin_ctzll(different) - first;
    }
    return most;
}

void check_copied(uint64_t to, uint64_t from, uint64_t bytes) {
    ShadowRange target = shadow_of(to, bytes), source = shadow_of(from, bytes);
    if (!target.shadow || !source.shadow) return set_shadow(target, bytes, true);
    for (uint64_t run; bytes; bytes -= run, target.first += run, source.first += run) {
        run = length_of_run(source.shadow->bits, source.first, bytes);
        set_shadow(target, run, bits_has(source.shadow->bits, source.first));
    }
}
