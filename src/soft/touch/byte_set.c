// Sets of addresses, as runs or as a bitmap.
#include "soft/touch/byte_set.h"

#include <sys/param.h>

#include "base/memory.h"
#include "base/vec.h"

enum { BITS = 32 };

static ByteSet *byte_set_new(ByteSet value) {
    ByteSet *set = xmalloc(sizeof *set);
    *set = value;
    set->references = 1;
    return set;
}

static int by_run_start(const void *left, const void *right) {
    return COMPARE(((const ByteRun *)left)->start, ((const ByteRun *)right)->start);
}

static bool runs_are_in_order(const ByteRun *runs) {
    for (size_t i = 1; i < arrlenu(runs); i++)
        if (runs[i].start < runs[i - 1].start) return false;
    return true;
}

ByteSet *byte_set_of_runs(ByteRun *runs) {
    if (!runs_are_in_order(runs)) arrsort(runs, by_run_start);
    size_t last = 0;
    arreach(run, runs) {
        if (run->start <= runs[last].end)
            runs[last].end = MAX(runs[last].end, run->end);
        else
            runs[++last] = *run;
    }
    ByteRun bounds = {runs->start, runs[last].end};
    arrsetlen(runs, last + 1);
    if (!last) arrfree(runs);
    return byte_set_new((ByteSet){.bounds = bounds, .runs = runs});
}

// ---- Bitmaps ----

static uint64_t address_of_bit(const ByteBitmap *bitmap, uint64_t bit) {
    return bitmap->base + (bit << bitmap->shift);
}

// The first bit with that value from `bit` on, or one that is at least `limit`.
static uint64_t find_bit(const ByteBitmap *bitmap, uint64_t bit, uint64_t limit, bool value) {
    for (; bit < limit; bit += BITS - bit % BITS) {
        uint32_t word = bitmap->words[bit / BITS], rest = (value ? word : ~word) >> bit % BITS;
        if (rest) return bit + __builtin_ctz(rest);
    }
    return bit;
}

static ByteRun next_run_of_bitmap(const ByteBitmap *bitmap, ByteRun within) {
    uint64_t limit = ((within.end - 1 - bitmap->base) >> bitmap->shift) + 1;
    uint64_t first = find_bit(bitmap, (within.start - bitmap->base) >> bitmap->shift, limit, true);
    return (ByteRun){address_of_bit(bitmap, first),
                     address_of_bit(bitmap, find_bit(bitmap, first, limit, false))};
}

ByteSet *byte_set_of_bitmap(ByteBitmap bitmap) {
    uint64_t bits = bitmap.word_count * BITS, last = bitmap.word_count - 1;
    while (!bitmap.words[last]) last--;
    ByteRun bounds = {
        address_of_bit(&bitmap, find_bit(&bitmap, 0, bits, true)),
        address_of_bit(&bitmap, (last + 1) * BITS - __builtin_clz(bitmap.words[last]))};
    // Most launches fill their bitmaps, in some order.
    ByteRun *runs = NULL;
    for (ByteRun rest = bounds; rest.start < rest.end; rest.start = arrlast(runs).end) {
        if (arrlenu(runs) > bitmap.word_count / 16) {
            arrfree(runs);
            return byte_set_new((ByteSet){.bounds = bounds, .bitmap = bitmap});
        }
        arrput(runs, next_run_of_bitmap(&bitmap, rest));
    }
    free(bitmap.words);
    return byte_set_of_runs(runs);
}

// ---- Any set ----

ByteSet *byte_set_keep(ByteSet *set) {
    set->references++;
    return set;
}

void byte_set_release(ByteSet *set) {
    if (--set->references) return;
    arrfree(set->runs);
    free(set->bitmap.words);
    free(set);
}

size_t byte_set_weight(const ByteSet *set) {
    return sizeof *set + arrcap(set->runs) * sizeof *set->runs +
           set->bitmap.word_count * sizeof *set->bitmap.words;
}

// The first run of the set's bytes that lie `within`. If there is none, it starts at or after its
// end.
static ByteRun next_run(const ByteSet *set, ByteRun within) {
    within = byte_run_within(within, set->bounds);
    if (within.start >= within.end || (!set->runs && !set->bitmap.words)) return within;
    if (!set->runs) return byte_run_within(within, next_run_of_bitmap(&set->bitmap, within));
    size_t low = 0, high = arrlenu(set->runs) - 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->runs[middle].end <= within.start)
            low = middle + 1;
        else
            high = middle;
    }
    return byte_run_within(within, set->runs[low]);
}

static bool are_like_bitmaps(const ByteSet *a, const ByteSet *b) {
    return a->bitmap.words && b->bitmap.words && a->bitmap.base == b->bitmap.base &&
           a->bitmap.shift == b->bitmap.shift;
}

// Moves the start of `within` past the words in which no bit of `a` is `b_value` in `b`.
static void skip_unmatched_words(const ByteBitmap *a, const ByteBitmap *b, bool b_value,
                                 ByteRun *within) {
    uint64_t word = ((within->start - a->base) >> a->shift) / BITS;
    uint64_t last = ((within->end - 1 - a->base) >> a->shift) / BITS;
    uint32_t flip = b_value ? 0 : UINT32_MAX;
    while (word <= last && !(a->words[word] & (b->words[word] ^ flip))) word++;
    within->start = MAX(within->start, address_of_bit(a, word * BITS));
}

bool byte_sets_meet(const ByteSet *a, const ByteSet *b, uint64_t *first) {
    ByteRun rest = byte_run_within(a->bounds, b->bounds);
    if (rest.start < rest.end && are_like_bitmaps(a, b))
        skip_unmatched_words(&a->bitmap, &b->bitmap, true, &rest);
    // A bitmap's run may take long to measure, so a plain range goes first.
    if (a->bitmap.words) {
        const ByteSet *bitmap = a;
        a = b, b = bitmap;
    }
    for (ByteRun run; run = next_run(a, rest), run.start < run.end;) {
        ByteRun other = next_run(b, (ByteRun){run.start, rest.end});
        if (other.start >= other.end) break;
        if (other.start < run.end) return *first = other.start, true;
        rest.start = other.start;
    }
    return false;
}

bool byte_set_covers(const ByteSet *whole, const ByteSet *part) {
    ByteRun rest = part->bounds;
    if (rest.start < whole->bounds.start || rest.end > whole->bounds.end) return false;
    if (whole == part || (!whole->runs && !whole->bitmap.words)) return true;
    if (are_like_bitmaps(part, whole))
        skip_unmatched_words(&part->bitmap, &whole->bitmap, false, &rest);
    for (ByteRun run; run = next_run(part, rest), run.start < run.end; rest.start = run.end) {
        ByteRun found = next_run(whole, run);
        if (found.start != run.start || found.end != run.end) return false;
    }
    return true;
}
