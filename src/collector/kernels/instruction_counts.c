// Sorts an instruction's sectors and passes into loads, stores and atomics, by what it is.
#include "collector/kernels/instruction_counts.h"

#include <stddef.h>

#include "base/memory.h"

// What no metric counts is known by its encoding, which is the same from Turing to Blackwell.
enum { OPCODE_MASK = 0x1ff, OPCODE_LDC = 0x182, INDEX_SHIFT = 24, ZERO_REGISTER = 0xff };
enum { OPCODE_LDSM = 0x03b, OPCODE_STSM = 0x044 };
static const struct {
    unsigned opcode;
    Count count;
} ON_DOUBLES[] = {{0x028, COUNT_DOUBLE_MULTIPLIES},
                  {0x029, COUNT_DOUBLE_ADDS},
                  {0x02b, COUNT_DOUBLE_FMAS},
                  {0x110, COUNT_DOUBLE_CONVERSIONS}};

const char *sass_metric_name(SassMetric metric) {
#define SASS_METRIC_NAME(id, name) "smsp__sass_" name,
    static const char *const names[] = {SASS_METRIC_TABLE(SASS_METRIC_NAME)};
    return names[metric];
}

// `count` takes `metric`, less `less`, from each instruction that has any of `kind`.
static const struct {
    Count count;
    SassMetric kind, metric, less;
} SHARES[] = {
#define ALL(count, metric) \
    { count, metric, metric, SASS_METRICS }
#define OF(count, kind, metric) \
    { count, kind, metric, SASS_METRICS }
    ALL(COUNT_INSTRUCTIONS, SASS_WARPS),
    ALL(COUNT_THREAD_INSTRUCTIONS, SASS_THREADS),
    ALL(COUNT_THREAD_INSTRUCTIONS_PREDICATED_ON, SASS_THREADS_ON),
    ALL(COUNT_GLOBAL_LOAD_REQUESTS, SASS_GLOBAL_LOADS),
    OF(COUNT_GLOBAL_LOAD_SECTORS, SASS_GLOBAL_LOADS, SASS_GLOBAL_SECTORS),
    OF(COUNT_GLOBAL_LOAD_IDEAL_SECTORS, SASS_GLOBAL_LOADS, SASS_GLOBAL_IDEAL),
    ALL(COUNT_GLOBAL_STORE_REQUESTS, SASS_GLOBAL_STORES),
    OF(COUNT_GLOBAL_STORE_SECTORS, SASS_GLOBAL_STORES, SASS_GLOBAL_SECTORS),
    OF(COUNT_GLOBAL_STORE_IDEAL_SECTORS, SASS_GLOBAL_STORES, SASS_GLOBAL_IDEAL),
    ALL(COUNT_GLOBAL_ATOMIC_REQUESTS, SASS_GLOBAL_ATOMICS),
    ALL(COUNT_GLOBAL_ATOMIC_REQUESTS, SASS_GLOBAL_REDUCTIONS),
    ALL(COUNT_LOCAL_LOAD_REQUESTS, SASS_LOCAL_LOADS),
    OF(COUNT_LOCAL_LOAD_SECTORS, SASS_LOCAL_LOADS, SASS_LOCAL_SECTORS),
    ALL(COUNT_LOCAL_STORE_REQUESTS, SASS_LOCAL_STORES),
    OF(COUNT_LOCAL_STORE_SECTORS, SASS_LOCAL_STORES, SASS_LOCAL_SECTORS),
    ALL(COUNT_SHARED_LOAD_REQUESTS, SASS_SHARED_LOADS),
    OF(COUNT_SHARED_LOAD_WAVEFRONTS, SASS_SHARED_LOADS, SASS_SHARED_PASSES),
    {COUNT_SHARED_LOAD_CONFLICTS, SASS_SHARED_LOADS, SASS_SHARED_PASSES, SASS_SHARED_IDEAL},
    ALL(COUNT_SHARED_STORE_REQUESTS, SASS_SHARED_STORES),
    OF(COUNT_SHARED_STORE_WAVEFRONTS, SASS_SHARED_STORES, SASS_SHARED_PASSES),
    {COUNT_SHARED_STORE_CONFLICTS, SASS_SHARED_STORES, SASS_SHARED_PASSES, SASS_SHARED_IDEAL},
    ALL(COUNT_SHARED_ATOMIC_REQUESTS, SASS_SHARED_ATOMICS),
    ALL(COUNT_BRANCHES, SASS_UNIFORM_BRANCHES),
    ALL(COUNT_BRANCHES, SASS_DIVERGENT_BRANCHES),
    ALL(COUNT_DIVERGENT_BRANCHES, SASS_DIVERGENT_BRANCHES),
};

// ldmatrix and stmatrix take passes, but are not among the shared loads and stores.
static void add_matrix_passes(double counts[COUNT_KINDS], const double sass[SASS_METRICS],
                              bool stores) {
    double passes = sass[SASS_SHARED_PASSES], conflicts = passes - sass[SASS_SHARED_IDEAL];
    if (!(passes > 0) || sass[stores ? SASS_SHARED_STORES : SASS_SHARED_LOADS] > 0) return;
    counts[stores ? COUNT_MATRIX_STORE_REQUESTS : COUNT_MATRIX_LOAD_REQUESTS] += sass[SASS_WARPS];
    counts[stores ? COUNT_SHARED_STORE_WAVEFRONTS : COUNT_SHARED_LOAD_WAVEFRONTS] += passes;
    if (conflicts > 0)
        counts[stores ? COUNT_SHARED_STORE_CONFLICTS : COUNT_SHARED_LOAD_CONFLICTS] += conflicts;
}

void instruction_counts_add(double counts[COUNT_KINDS], const double sass[SASS_METRICS],
                            uint64_t word) {
    for (size_t i = 0; i < COUNT_OF(SHARES); i++) {
        double less = SHARES[i].less < SASS_METRICS ? sass[SHARES[i].less] : 0;
        if (sass[SHARES[i].kind] > 0 && sass[SHARES[i].metric] > less)
            counts[SHARES[i].count] += sass[SHARES[i].metric] - less;
    }
    unsigned opcode = word & OPCODE_MASK;
    for (size_t i = 0; i < COUNT_OF(ON_DOUBLES); i++)
        if (opcode == ON_DOUBLES[i].opcode) counts[ON_DOUBLES[i].count] += sass[SASS_THREADS_ON];
    if (opcode == OPCODE_LDSM || opcode == OPCODE_STSM)
        add_matrix_passes(counts, sass, opcode == OPCODE_STSM);
    // A constant load can diverge only if a register indexes it.
    if (opcode == OPCODE_LDC && (uint8_t)(word >> INDEX_SHIFT) != ZERO_REGISTER)
        counts[COUNT_CONSTANT_REQUESTS] += sass[SASS_WARPS];
}
