// Guesses the length of a tile's rows from one warp's addresses, and tries each padding on them.
#include "findings/kernel/padding.h"

#include "findings/kernel/offence.h"

// Lanes that are nearer than the shortest row step through one array, or one of structs.
enum { BANKS = 32, BANK_BYTES = 4, SHORTEST_ROW = 4 };

// The warp goes down a column or, in a block narrower than a warp, along several rows.
static int64_t row_bytes(const Access *access) {
    int64_t stride = access_stride(access), first = access->addresses[0];
    if (stride != access->bytes) return stride;
    for (int lane = 1; lane < WARP && access->mask >> lane & 1; lane++)
        if (access->addresses[lane] != first + lane * stride)
            return access->addresses[lane] - first;
    return 0;
}

// The most different elements that start in one bank, with `more` bytes in each row.
static int passes_when_padded(const Access *access, int64_t row, int64_t more) {
    int64_t first = access->addresses[__builtin_ctz(access->mask)];
    int in_bank[BANKS] = {0}, most = 0;
    int64_t words[WARP];
    for (int lane = 0, seen = 0; lane < WARP; lane++) {
        if (!(access->mask >> lane & 1)) continue;
        int64_t address = access->addresses[lane];
        words[seen] = (address + (address - first) / row * more) / BANK_BYTES;
        int same = 0;
        while (words[same] != words[seen]) same++;
        if (same < seen) continue;
        int count = ++in_bank[(uint64_t)words[seen++] % BANKS];
        if (count > most) most = count;
    }
    return most;
}

int access_passes(const Access *access) { return passes_when_padded(access, 1, 0); }

Padding padding_for(const Access *access) {
    Padding best = {0};
    int64_t row = row_bytes(access), element = access->bytes;
    if (!element || row < SHORTEST_ROW * element || row % element) return best;
    int fewest = passes_when_padded(access, row, 0);
    for (int64_t more = element; more < BANKS * BANK_BYTES; more += element) {
        int count = passes_when_padded(access, row, more);
        if (count >= fewest) continue;
        fewest = count;
        best = (Padding){row / element, (row + more) / element};
    }
    return best;
}
