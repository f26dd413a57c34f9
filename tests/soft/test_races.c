// The race checker agrees with race_model.h on random kernels. Each is a row of steps, a line each,
// in which a table tells every thread whether it takes part, and where. Threads that would race
// stay out, except in one step of every other kernel, so that the verdict hangs on one pair.
//
// An argument is the number of kernels.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "soft/check.h"
#include "soft/race_model.h"
#include "soft/small_kernel.h"
#include "unit.h"

enum { DATA_BYTES = 1024, FLAGS_AT = DATA_BYTES, ABSENT = -1 };
// Buffer 1 has the table, and then 16 bytes for each thread to copy.
enum { SOURCES_AT = 4 * MODEL_ACCESSES, BUFFER_BYTES = SOURCES_AT + 16 * MODEL_THREADS };

static unsigned kernel_count = 400;

typedef struct {
    uint64_t random;
    int blocks, threads, step, barriers;
    bool clustered, has_flags, has_copies;
    int races_wanted;
    int32_t table[MODEL_STEPS][MODEL_THREADS];
    FILE *ptx;
    RaceModel model;
} Maker;

static unsigned below(Maker *maker, unsigned limit) {
    maker->random = maker->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(maker->random >> 33) % limit;
}

// Leaves the thread's entry in %r0, and in %p0 whether it takes part.
static int32_t *begin_step(Maker *maker) {
    fprintf(maker->ptx, ".loc 1 %d 0 ld.global.s32 %%r0, [%%rd0+%d]; setp.ge.s32 %%p0, %%r0, 0;\n",
            maker->step + 1, 4 * MODEL_THREADS * maker->step);
    return memset(maker->table[maker->step], ABSENT, sizeof *maker->table);
}

// ---- Accesses ----

static void write_access(Maker *maker, ModelKind kind, bool shared, unsigned bytes) {
    static const char *const types[] = {"b8", "b16", "b32", "b64", "v2.b64"};
    static const char *const stored[] = {"%r9", "%r9", "%r9", "%rd9", "{%rd9, %rd9}"};
    static const char *const loaded[] = {"%r8", "%r8", "%r8", "%rd8", "{%rd7, %rd8}"};
    unsigned size = __builtin_ctz(bytes);
    const char *space = !shared ? "global" : maker->clustered ? "shared::cluster" : "shared";
    const char *at = shared ? "%r1" : "%rd1";
    fputs("shr.u32 %r2, %r0, 16; and.b32 %r1, %r0, 65535; cvt.u64.u32 %rd1, %r1; add.u64 %rd1, "
          "%rd1, %a;\n",
          maker->ptx);
    if (shared && maker->clustered) fputs("mapa.shared::cluster.u32 %r1, %r1, %r2;\n", maker->ptx);
    if (kind == MODEL_LOAD)
        fprintf(maker->ptx, "@%%p0 ld.%s.%s %s, [%s];\n", space, types[size], loaded[size], at);
    else if (kind == MODEL_STORE)
        fprintf(maker->ptx, "@%%p0 st.%s.%s [%s], %s;\n", space, types[size], at, stored[size]);
    else if (kind == MODEL_COPY)
        fprintf(maker->ptx, "@%%p0 cp.async.ca.shared.global [%%r1], [%%rd2], %u;\n", bytes);
    else
        fprintf(maker->ptx, "@%%p0 red.%s.%s.or.%s [%s], 0;\n",
                kind == MODEL_ATOMIC ? "gpu" : "cta", space, types[size], at);
}

// A thread that overwrites its own copy stores one value, which is no race.
static bool may_make_access(Maker *maker, ModelAccess access) {
    const ModelAccess *rival = model_find_rival(&maker->model, access);
    if (!rival) return true;
    if ((rival->thread == access.thread && access.kind != MODEL_LOAD) || !maker->races_wanted ||
        maker->step < MODEL_STEPS / 2 || below(maker, 8))
        return false;
    maker->races_wanted--;
    return true;
}

static void add_access(Maker *maker) {
    static const ModelKind kinds[] = {MODEL_LOAD,  MODEL_LOAD,   MODEL_LOAD,         MODEL_STORE,
                                      MODEL_STORE, MODEL_ATOMIC, MODEL_BLOCK_ATOMIC, MODEL_COPY};
    static const unsigned strides[] = {1, 1, 1, 0, 2, 3, 8};
    ModelKind kind = kinds[below(maker, COUNT_OF(kinds) - !maker->has_copies)];
    bool shared = kind == MODEL_COPY || below(maker, 2), scattered = !below(maker, 5);
    unsigned bytes = below(maker, 2)      ? 4
                     : kind == MODEL_COPY ? 16
                     : kind > MODEL_STORE ? 8
                                          : 1U << below(maker, 5);
    unsigned stride = strides[below(maker, COUNT_OF(strides))],
             sparseness = below(maker, 3) ? 1 : 12;
    unsigned start = below(maker, 2) ? below(maker, 256) : 32 * below(maker, 4);
    unsigned hop = shared && maker->clustered && kind != MODEL_COPY && kind != MODEL_BLOCK_ATOMIC
                       ? below(maker, 2)
                       : 0;
    int32_t *entries = begin_step(maker);
    write_access(maker, kind, shared, bytes);
    for (int thread = 0; thread < maker->threads; thread++) {
        unsigned element = scattered ? below(maker, DATA_BYTES) : start + stride * thread;
        int block = (int)((thread / maker->model.block_threads + hop) % maker->blocks);
        ModelAccess access = {
            maker->step, thread, shared ? 1 + block : 0, element * bytes % DATA_BYTES, bytes, kind};
        if (below(maker, sparseness) || !may_make_access(maker, access)) continue;
        model_access(&maker->model, access);
        entries[thread] = (int32_t)access.first | block << 16;
    }
}

// ---- What orders them ----

static void meet_in_block(Maker *maker, int block, const int32_t *roles) {
    bool arrive[MODEL_THREADS] = {0}, wait[MODEL_THREADS] = {0};
    for (int i = 0, thread = block * maker->model.block_threads; i < maker->model.block_threads;
         i++, thread++)
        arrive[thread] = !roles || roles[thread] >= 0, wait[thread] = !roles || roles[thread] > 0;
    model_barrier(&maker->model, arrive, wait);
}

static void add_block_barrier(Maker *maker) {
    bool for_cluster = maker->clustered && below(maker, 2);
    fputs(for_cluster ? "barrier.cluster.arrive; barrier.cluster.wait;\n" : "bar.sync 0;\n",
          maker->ptx);
    for (int block = 0; block < maker->blocks; block++) meet_in_block(maker, block, NULL);
    if (for_cluster) model_cluster_barrier(&maker->model, maker->threads);
}

// Two warps of a block, of which the first may only announce itself.
static void add_named_barrier(Maker *maker) {
    int warps = maker->model.block_threads / 32, block = (int)below(maker, maker->blocks);
    if (warps < 2 || maker->barriers == 15) return;
    int32_t *roles = begin_step(maker);
    int first = (int)below(maker, warps), second = (first + 1) % warps,
        waits = (int)below(maker, 2);
    for (int lane = 0; lane < 32; lane++) {
        roles[(block * warps + first) * 32 + lane] = waits;
        roles[(block * warps + second) * 32 + lane] = 1;
    }
    maker->barriers++;
    fprintf(maker->ptx,
            "setp.eq.s32 %%p1, %%r0, 0; setp.eq.s32 %%p2, %%r0, 1;\n"
            "@%%p1 bar.arrive %d, 64; @%%p2 bar.sync %d, 64;\n",
            maker->barriers, maker->barriers);
    meet_in_block(maker, block, roles);
}

// A vote, which orders nothing, or a __syncwarp.
static void add_warp_meeting(Maker *maker) {
    static const uint32_t masks[] = {UINT32_MAX, UINT32_MAX, 0xffff, 0x00ffff00, 0x55555555};
    uint32_t mask = masks[below(maker, COUNT_OF(masks))];
    bool votes = !below(maker, 4);
    int32_t *entries = begin_step(maker);
    fprintf(maker->ptx,
            votes ? "@%%p0 vote.sync.any.pred %%p1, %%p0, %u;\n" : "@%%p0 bar.warp.sync %u;\n",
            mask);
    for (int first = 0; first < maker->threads; first += 32) {
        bool members[MODEL_THREADS] = {0};
        for (int lane = 0; lane < 32; lane++)
            if (mask >> lane & 1) members[first + lane] = true, entries[first + lane] = 0;
        if (!votes) model_barrier(&maker->model, members, members);
    }
}

static void add_fence(Maker *maker) {
    bool wide = below(maker, 3);
    unsigned sparseness = below(maker, 3) ? 1 : 2;
    int32_t *entries = begin_step(maker);
    fprintf(maker->ptx, "@%%p0 fence.acq_rel.%s;\n", wide ? "gpu" : "cta");
    for (int thread = 0; thread < maker->threads; thread++)
        if (!below(maker, sparseness))
            entries[thread] = 0, model_fence(&maker->model, thread, wide);
}

static void add_flag(Maker *maker) {
    int from = (int)below(maker, maker->threads), block_threads = maker->model.block_threads;
    int first = (int)below(maker, maker->threads),
        end = below(maker, 2) ? first + 1 : (first | 31) + 1;
    bool releases = below(maker, 2), acquires = below(maker, 2);
    bool wide = from / block_threads != first / block_threads || below(maker, 2);
    const char *scope = wide ? "gpu" : "cta";
    int32_t *roles = begin_step(maker);
    int flag = FLAGS_AT + 4 * maker->step;
    roles[from] = 0;
    for (int to = first; to < end; to++)
        if (to != from)
            roles[to] = 1, model_signal(&maker->model, from, releases, to, acquires, wide);
    fprintf(
        maker->ptx,
        "setp.eq.s32 %%p1, %%r0, 0; @%%p1 st.%s.%s.global.u32 [%%a+%d], 1;\n"
        "setp.ne.s32 %%p1, %%r0, 1; @%%p1 bra seen%d;\n"
        "spin%d: ld.%s.%s.global.u32 %%r3, [%%a+%d]; setp.eq.u32 %%p1, %%r3, 0; @%%p1 bra spin%d;\n"
        "seen%d:\n",
        releases ? "release" : "relaxed", scope, flag, maker->step, maker->step,
        acquires ? "acquire" : "relaxed", scope, flag, maker->step, maker->step);
}

static void add_wait_for_copies(Maker *maker) {
    int pending = (int)below(maker, 2);
    fprintf(maker->ptx, "cp.async.commit_group; cp.async.wait_group %d;\n", pending);
    for (int thread = 0; thread < maker->threads; thread++)
        model_commit(&maker->model, thread), model_wait(&maker->model, thread, pending);
}

// ---- Kernels ----

static void add_step(Maker *maker) {
    unsigned choice = below(maker, 20);
    if (choice < 2)
        add_block_barrier(maker);
    else if (choice < 4)
        add_warp_meeting(maker);
    else if (choice < 5 && maker->has_flags)
        add_named_barrier(maker);
    else if (choice < 8 && maker->has_flags)
        add_fence(maker);
    else if (choice < 11 && maker->has_flags)
        add_flag(maker);
    else if (choice > 17 && maker->has_copies)
        add_wait_for_copies(maker);
    else
        add_access(maker);
}

// Each byte that a thread stores or copies is its number plus 1.
static char *make_kernel(Maker *maker, unsigned seed) {
    memset(maker, 0, sizeof *maker);
    maker->random = seed * 0x9e3779b97f4a7c15U;
    maker->blocks = 1 + (int)below(maker, 3);
    maker->model.block_threads = 32 * (1 + (int)below(maker, maker->blocks == 3 ? 2 : 3));
    maker->threads = maker->blocks * maker->model.block_threads;
    maker->clustered = maker->blocks > 1 && !below(maker, 4);
    maker->has_flags = below(maker, 2), maker->has_copies = !below(maker, 3);
    maker->races_wanted = seed % 2 ? 0 : seed % 10 ? 1 : MODEL_ACCESSES;
    char *text;
    size_t size;
    maker->ptx = open_memstream(&text, &size);
    fprintf(maker->ptx,
            ".shared .align 16 .b8 s[%d]; mov.u32 %%r1, s; mad.wide.u32 %%rd0, %%i, 4, %%b;\n"
            "mad.wide.u32 %%rd2, %%i, 16, %%b; add.u64 %%rd2, %%rd2, %d;\n"
            "mad.lo.u32 %%r9, %%i, 0x01010101, 0x01010101; mov.b64 %%rd9, {%%r9, %%r9};\n",
            DATA_BYTES, SOURCES_AT);
    for (; maker->step < MODEL_STEPS; maker->step++) add_step(maker);
    if (maker->clustered) fputs("barrier.cluster.arrive; barrier.cluster.wait;\n", maker->ptx);
    fclose(maker->ptx);
    return text;
}

static void name_allocation(const SoftAllocation *allocation, char *text, size_t size) {
    snprintf(text, size, "allocation %d", (int)allocation->serial);
}

// Returns whether the checker reports a race.
static bool check_kernel(const Maker *maker, const char *text, unsigned seed) {
    SmallKernel kernel;
    small_open(&kernel, "", BUFFER_BYTES, "%s", text);
    memcpy(kernel.buffers[1]->host, maker->table, sizeof maker->table);
    for (int thread = 0; thread < MODEL_THREADS; thread++)
        memset(kernel.buffers[1]->host + SOURCES_AT + 16 * thread, thread + 1, 16);
    kernel.launch.grid.x = (uint32_t)maker->blocks;
    kernel.launch.block.x = (uint32_t)maker->model.block_threads;
    if (maker->clustered) kernel.launch.cluster = kernel.launch.grid;
    Checker *checker = check_begin(&kernel.launch, name_allocation, NULL);
    kernel.launch.observer = check_observer(checker);
    small_run(&kernel, SOFT_OK);
    size_t count;
    bool any = false;
    for (const SoftDefect *defect = check_defects(checker, &count); count--; defect++) {
        if (strcmp(defect->kind, "uninitialized") == 0) continue;
        if (!strstr(defect->kind, "race") ||
            !maker->model.races[defect->place.line - 1][defect->other.line - 1]) {
            fputs(text, stderr);
            fail_msg("seed %u: line %u is no race: %s", seed, defect->place.line, defect->text);
        }
        any = true;
    }
    check_end(checker);
    small_close(&kernel);
    return any;
}

static void random_kernels_race_when_the_model_says_so(void **state) {
    (void)state;
    Maker *maker = xmalloc(sizeof *maker);
    unsigned racy = 0;
    for (unsigned seed = 1; seed <= kernel_count; seed++) {
        char *text = make_kernel(maker, seed);
        const bool *race = memchr(maker->model.races, true, sizeof maker->model.races);
        long at = race ? race - *maker->model.races : 0;
        if (!check_kernel(maker, text, seed) && race) {
            fputs(text, stderr);
            fail_msg("seed %u: lines %ld and %ld race", seed, at / MODEL_STEPS + 1,
                     at % MODEL_STEPS + 1);
        }
        racy += race != NULL;
        free(text);
    }
    assert_in_range(racy, kernel_count / 3, kernel_count / 2);
    free(maker);
}

int main(int count, char **words) {
    if (getenv("WARPSIGHT_SANITIZE")) kernel_count /= 2;
    if (count > 1) kernel_count = (unsigned)strtoul(words[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_kernels_race_when_the_model_says_so)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
