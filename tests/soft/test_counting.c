// The counting fast paths equal a plain reference, on seeded random addresses and masks.
//
// Each warp of a kernel makes one access, at addresses from a table. Patterns repeat from new
// starts, change their mask, or give way to others, so that sites hit, miss and flush.
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "soft/code/isa.h"
#include "soft/small_kernel.h"
#include "unit.h"

enum { LANES = 32, WARPS = 400, SPAN = 8192, IDLE = -1, SLOT_BYTES = 16 };
// Buffer a holds the table and, after it, each thread's loaded bytes. Buffer b is global memory.
enum { TABLE_BYTES = WARPS * LANES * 4, BUFFER_BYTES = TABLE_BYTES + WARPS * LANES * SLOT_BYTES };

typedef int32_t Addresses[LANES];

// ---- Random accesses ----

static uint64_t seed;

static uint32_t below(uint64_t limit) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((seed >> 32) % limit);
}

static uint32_t random_mask(void) {
    switch (below(8)) {
    case 0: return below(UINT32_MAX);
    case 1: return UINT32_MAX >> below(LANES);
    case 2: return UINT32_MAX << below(LANES);
    case 3: return 1U << below(LANES) | 1U << below(LANES / 2);
    default: return UINT32_MAX;
    }
}

// In elements, below half of `count`.
static void random_pattern(uint32_t pattern[LANES], uint32_t count) {
    uint32_t kind = below(5), range = 2U << below(10), steps[5];
    for (unsigned bit = 0; bit < 5; bit++)
        steps[bit] = kind == 0 ? 1U << bit : kind == 1 ? range / 2 << bit : below(3) << below(6);
    if (kind == 0 && below(2)) steps[4] = below(64); // two rows of a tile
    for (unsigned lane = 0; lane < LANES; lane++) {
        pattern[lane] = kind == 2 ? below(range) : 0;
        for (unsigned bit = 0; bit < 5 && kind != 2; bit++)
            pattern[lane] += (lane >> bit & 1) * steps[bit];
        pattern[lane] %= count / 2;
    }
}

static void random_table(Addresses *table, unsigned bytes) {
    uint32_t pattern[LANES], mask = 0, count = SPAN / bytes;
    for (unsigned warp = 0; warp < WARPS; warp++) {
        if (!warp || !below(3)) random_pattern(pattern, count);
        if (!warp || !below(3)) mask = random_mask();
        uint32_t start = below(2) ? 0 : below(count / 2);
        for (unsigned lane = 0; lane < LANES; lane++)
            table[warp][lane] =
                mask >> lane & 1 ? (int32_t)((start + pattern[lane]) * bytes) : IDLE;
    }
}

// ---- The reference ----

// How many different values of address / unit the lanes from `first` to before `end` have. With a
// bank of 0 or more, only those that start in it.
static unsigned different(const Addresses at, int first, int end, int unit, int bank) {
    unsigned count = 0;
    for (int lane = first; lane < end; lane++) {
        bool is_new = at[lane] != IDLE && (bank < 0 || at[lane] / 4 % 32 == bank);
        for (int earlier = first; is_new && earlier < lane; earlier++)
            is_new = at[earlier] == IDLE || at[earlier] / unit != at[lane] / unit;
        count += is_new;
    }
    return count;
}

static unsigned lanes_in(const Addresses at, int unit, int modulus, int value) {
    unsigned count = 0;
    for (int lane = 0; lane < LANES; lane++)
        count += at[lane] != IDLE && at[lane] / unit % modulus == value;
    return count;
}

static unsigned active(const Addresses at) { return lanes_in(at, 1, 1, 0); }
static unsigned larger(unsigned a, unsigned b) { return a > b ? a : b; }

static unsigned wavefronts_of(const Addresses at, int first, int end) {
    unsigned most = 0;
    for (int bank = 0; bank < 32; bank++) most = larger(most, different(at, first, end, 4, bank));
    return most;
}

static bool pair_up(const Addresses at, int first, int end, int distance) {
    for (int lane = first; lane < end; lane++)
        if (at[lane] != IDLE && at[lane ^ distance] != IDLE && at[lane] != at[lane ^ distance])
            return false;
    return true;
}

static void count_shared(const Addresses at, int bytes, bool store, uint64_t *counts) {
    int group = bytes <= 4 ? LANES : 128 / bytes;
    unsigned addresses = different(at, 0, LANES, 1, -1);
    if (!store && addresses == 1 && active(at) <= 16) group = LANES;
    for (int first = 0, end; first < LANES; first = end) {
        end = first + 2 * group;
        bool joined = !store && end <= LANES && first % (2 * group) == 0 &&
                      (pair_up(at, first, end, 1) || pair_up(at, first, end, 2)) &&
                      wavefronts_of(at, first, end) == 1;
        if (!joined) end = first + group;
        unsigned wavefronts = wavefronts_of(at, first, end);
        counts[store ? COUNT_SHARED_STORE_WAVEFRONTS : COUNT_SHARED_LOAD_WAVEFRONTS] += wavefronts;
        counts[store ? COUNT_SHARED_STORE_CONFLICTS : COUNT_SHARED_LOAD_CONFLICTS] +=
            wavefronts - (wavefronts > 0);
    }
    counts[store ? COUNT_SHARED_STORE_REQUESTS : COUNT_SHARED_LOAD_REQUESTS]++;
    counts[COUNT_SHARED_BYTES] += addresses * bytes;
}

static void count_global(const Addresses at, int bytes, bool store, uint64_t *counts) {
    unsigned used = different(at, 0, LANES, 1, -1) * bytes;
    counts[store ? COUNT_GLOBAL_STORE_REQUESTS : COUNT_GLOBAL_LOAD_REQUESTS] += used > 0;
    counts[store ? COUNT_GLOBAL_STORE_SECTORS : COUNT_GLOBAL_LOAD_SECTORS] +=
        different(at, 0, LANES, 32, -1);
    counts[store ? COUNT_GLOBAL_STORE_BYTES : COUNT_GLOBAL_LOAD_BYTES] += used;
    counts[store ? COUNT_GLOBAL_STORE_IDEAL_SECTORS : COUNT_GLOBAL_LOAD_IDEAL_SECTORS] +=
        (used + 31) / 32;
}

static void count_local(const Addresses at, int bytes, bool store, uint64_t *counts) {
    unsigned words = active(at) ? (bytes + 3) / 4 : 0;
    counts[store ? COUNT_LOCAL_STORE_REQUESTS : COUNT_LOCAL_LOAD_REQUESTS] += words;
    for (int first = 0; first < LANES; first += 8)
        counts[store ? COUNT_LOCAL_STORE_SECTORS : COUNT_LOCAL_LOAD_SECTORS] +=
            words * different(at, first, first + 8, 4, -1);
}

static void count_constant(const Addresses at, int bytes, bool store, uint64_t *counts) {
    (void)bytes, (void)store;
    counts[COUNT_CONSTANT_REQUESTS] += active(at) > 0;
    counts[COUNT_CONSTANT_PASSES] += different(at, 0, LANES, 1, -1);
}

static void count_global_atomic(const Addresses at, int bytes, bool store, uint64_t *counts) {
    (void)store;
    counts[COUNT_GLOBAL_ATOMIC_REQUESTS] += active(at) > 0;
    counts[COUNT_GLOBAL_ATOMIC_THREADS] += active(at);
    counts[COUNT_GLOBAL_ATOMIC_CONFLICTS] += active(at) - different(at, 0, LANES, 1, -1);
    unsigned busiest[SPAN / 32] = {0}; // of each sector's addresses
    for (int lane = 0; lane < LANES; lane++) {
        if (at[lane] == IDLE) continue;
        unsigned *most = &busiest[at[lane] / 32];
        *most = larger(*most, lanes_in(at, bytes, SPAN, at[lane] / bytes));
    }
    for (int sector = 0; sector < SPAN / 32; sector++)
        counts[COUNT_GLOBAL_ATOMIC_SECTORS] += busiest[sector];
}

static void count_shared_atomic(const Addresses at, int bytes, bool store, uint64_t *counts) {
    (void)bytes, (void)store;
    unsigned most = 1;
    for (int bank = 0; bank < 32; bank++) most = larger(most, lanes_in(at, 4, 32, bank));
    counts[COUNT_SHARED_ATOMIC_REQUESTS]++;
    counts[COUNT_SHARED_ATOMIC_CONFLICTS] += most - 1;
}

// ---- The device ----

typedef struct {
    const char *modifier, *address; // %rd1 is the address in its space, and %r1 its offset
    const char *setup;
    void (*reference)(const Addresses at, int bytes, bool store, uint64_t *counts);
} Way;

#define READ_TABLE                                                  \
    "mad.wide.u32 %%rd0, %%i, 4, %%a; ld.global.u32 %%r1, [%%rd0];" \
    "setp.ge.s32 %%p0, %%r1, 0; cvt.u64.u32 %%rd0, %%r1;"
#define IN_B "add.u64 %rd1, %rd0, %b;"
#define IN_SHARED ".shared .align 16 .b8 s[8192]; mov.u64 %rd1, s; add.u64 %rd1, %rd1, %rd0;"
static const Way ways[] = {
    {".global", "%rd1", IN_B, count_global},
    {"", "%rd1", IN_B, count_global},
    {".const", "%rd1", IN_B, count_constant},
    {".shared", "%r1", IN_SHARED, count_shared},
    {".shared", "%rd1", IN_SHARED, count_shared},
    {"", "%rd1", IN_SHARED "cvta.shared.u64 %rd1, %rd1;", count_shared},
    {".local", "%r1", ".local .align 16 .b8 l[8192];", count_local},
};

// Compares the counts of memory accesses on the instruction's line, for each instruction set.
static void compare(const Way *way, const char *instruction, unsigned bytes, bool store) {
    static Addresses table[WARPS];
    uint64_t expected[COUNT_KINDS] = {0};
    random_table(table, bytes);
    for (unsigned warp = 0; warp < WARPS; warp++)
        way->reference(table[warp], (int)bytes, store, expected);
    if (!*way->modifier && way->reference == count_shared) // no lane, no space
        for (unsigned warp = 0; warp < WARPS; warp++)
            expected[store ? COUNT_SHARED_STORE_REQUESTS : COUNT_SHARED_LOAD_REQUESTS] -=
                !active(table[warp]);

    for (const Isa *const *isa = isa_supported(); *isa; isa++) {
        SmallKernel kernel;
        small_open(&kernel, (*isa)->name, BUFFER_BYTES,
                   ".loc 1 1 0 " READ_TABLE "%s\n"
                   ".loc 1 2 0 @%%p0 %s;\n"
                   ".loc 1 3 0 mad.wide.u32 %%rd0, %%i, 16, %%a; add.u64 %%rd0, %%rd0, %d; %s",
                   way->setup, instruction, TABLE_BYTES,
                   bytes == 8 ? "st.global.u64 [%rd0], %rd4;"
                              : "st.global.v4.u32 [%rd0], {%r4, %r5, %r6, %r7};");
        uint8_t *memory = kernel.buffers[1]->host, *loaded = kernel.buffers[0]->host + TABLE_BYTES;
        memcpy(kernel.buffers[0]->host, table, sizeof table);
        for (unsigned i = 0; i < SPAN; i++) memory[i] = (uint8_t)below(256);
        kernel.launch.block.x = 4 * LANES;
        kernel.launch.grid.x = WARPS / 4;
        kernel.on_one_core = store; // the stores race
        small_run(&kernel, SOFT_OK);

        const SoftLine *line = kernel.result.lines;
        while (line->place.line != 2) line++;
        for (Count count = 0; count <= COUNT_CONSTANT_PASSES; count++)
            if (line->counts[count] != expected[count])
                fail_msg("%s with %s: %s is %lu, not %lu", instruction, (*isa)->name,
                         count_name(count), line->counts[count], expected[count]);
        for (int i = 0; !store && way->reference == count_global && i < WARPS * LANES; i++) {
            int32_t at = table[i / LANES][i % LANES];
            if (at != IDLE) assert_memory_equal(loaded + i * SLOT_BYTES, memory + at, bytes);
        }
        small_close(&kernel);
    }
}

static void loads_and_stores(void **state) {
    (void)state;
    static const char *const types[] = {"u8", "u16", "u32", "u64", "v4.u32"};
    static const char *const values[] = {"%r4", "%r4", "%r4", "%rd4", "{%r4, %r5, %r6, %r7}"};
    char text[100];
    for (const Way *way = ways; way < ways + COUNT_OF(ways); way++) {
        for (unsigned size = 0; size < COUNT_OF(types); size++) {
            snprintf(text, sizeof text, "ld%s.%s %s, [%s]", way->modifier, types[size],
                     values[size], way->address);
            compare(way, text, 1U << size, false);
            snprintf(text, sizeof text, "st%s.%s [%s], %s", way->modifier, types[size],
                     way->address, values[size]);
            if (way->reference != count_constant) compare(way, text, 1U << size, true);
        }
    }
}

static void local_memory_keeps_each_lanes_words(void **state) {
    (void)state;
    static Addresses table[WARPS];
    SmallKernel kernel;
    small_open(&kernel, "", 2 * sizeof table,
               READ_TABLE ".local .align 8 .b8 l[%d];  @!%%p0 ret;"
                          "st.local.v2.u32 [%%r1], {%%t, %%i}; st.local.u16 [%%r1+2], 7;"
                          "ld.local.u64 %%rd3, [%%r1];"
                          "mad.wide.u32 %%rd0, %%i, 8, %%b; st.global.u64 [%%rd0], %%rd3;",
               SPAN);
    random_table(table, 8);
    memcpy(kernel.buffers[0]->host, table, sizeof table);
    kernel.launch.grid.x = WARPS;
    small_run(&kernel, SOFT_OK);
    for (uint64_t i = 0; i < WARPS * LANES; i++)
        assert_int_equal(((const uint64_t *)kernel.buffers[1]->host)[i],
                         table[i / LANES][i % LANES] == IDLE ? 0 : i << 32 | 7 << 16 | i % LANES);
    small_close(&kernel);
}

static void atomics(void **state) {
    (void)state;
    const Way global = {".global", "%rd1", IN_B, count_global_atomic};
    const Way shared = {".shared", "%r1", IN_SHARED, count_shared_atomic};
    compare(&global, "atom.global.add.u32 %r4, [%rd1], %t", 4, true);
    compare(&global, "red.global.max.u64 [%rd1], %rd0", 8, true);
    compare(&shared, "atom.shared.exch.b32 %r4, [%r1], %t", 4, true);
}

// Most accesses fall in the first pages, where they leave no gaps.
static void managed_pages_are_touched_only_by_accesses(void **state) {
    (void)state;
    enum { PAGES = 700 };
    static Addresses table[WARPS];
    bool expected[PAGES] = {0};
    for (unsigned warp = 0, stride = 0, mask = 0; warp < WARPS; warp++) {
        if (warp % 8 == 0) stride = below(4) ? 4 * below(80) : 8192, mask = random_mask();
        uint32_t start = 4 * below((warp % 100 < 80 ? 40 : PAGES - 64) * SOFT_PAGE_BYTES / 4);
        for (unsigned lane = 0; lane < LANES; lane++) {
            table[warp][lane] = mask >> lane & 1 ? (int32_t)(start + lane * stride) : IDLE;
            if (mask >> lane & 1) expected[table[warp][lane] / SOFT_PAGE_BYTES] = true;
        }
    }
    SmallKernel kernel;
    small_open(&kernel, "", sizeof table, READ_TABLE "%s @%%p0 ld.global.u32 %%r4, [%%rd1];", IN_B);
    SoftAllocation *managed = soft_allocate(MEMORY_MANAGED, 0, PAGES * SOFT_PAGE_BYTES);
    memcpy(kernel.buffers[0]->host, table, sizeof table);
    kernel.addresses[1] = managed->address;
    kernel.launch.grid.x = WARPS;
    small_run(&kernel, SOFT_OK);
    for (int page = 0; page < PAGES; page++)
        assert_int_equal(managed->touched_pages[page], expected[page]);
    soft_free(managed);
    small_close(&kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loads_and_stores), cmocka_unit_test(local_memory_keeps_each_lanes_words),
        cmocka_unit_test(atomics), cmocka_unit_test(managed_pages_are_touched_only_by_accesses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
