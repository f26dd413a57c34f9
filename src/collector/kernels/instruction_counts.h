// What CUPTI's SASS metrics say of one machine instruction, as the counts of record/counts.h.
#pragma once

#include <stdint.h>

#include "record/counts.h"

// Each name follows "smsp__sass_".
#define SASS_METRIC_TABLE(X)                                           \
    X(SASS_WARPS, "inst_executed")                                     \
    X(SASS_THREADS, "thread_inst_executed")                            \
    X(SASS_THREADS_ON, "thread_inst_executed_pred_on")                 \
    X(SASS_GLOBAL_LOADS, "inst_executed_op_global_ld")                 \
    X(SASS_GLOBAL_STORES, "inst_executed_op_global_st")                \
    X(SASS_GLOBAL_ATOMICS, "inst_executed_op_global_atom")             \
    X(SASS_GLOBAL_REDUCTIONS, "inst_executed_op_global_red")           \
    X(SASS_GLOBAL_SECTORS, "sectors_mem_global")                       \
    X(SASS_GLOBAL_IDEAL, "sectors_mem_global_ideal")                   \
    X(SASS_LOCAL_LOADS, "inst_executed_op_local_ld")                   \
    X(SASS_LOCAL_STORES, "inst_executed_op_local_st")                  \
    X(SASS_LOCAL_SECTORS, "sectors_mem_local")                         \
    X(SASS_SHARED_LOADS, "inst_executed_op_shared_ld")                 \
    X(SASS_SHARED_STORES, "inst_executed_op_shared_st")                \
    X(SASS_SHARED_ATOMICS, "inst_executed_op_shared_atom")             \
    X(SASS_SHARED_PASSES, "l1tex_pipe_lsu_wavefronts_mem_shared")      \
    X(SASS_SHARED_IDEAL, "l1tex_pipe_lsu_wavefronts_mem_shared_ideal") \
    X(SASS_UNIFORM_BRANCHES, "branch_targets_threads_uniform")         \
    X(SASS_DIVERGENT_BRANCHES, "branch_targets_threads_divergent")

#define SASS_METRIC_ID(id, name) id,
typedef enum { SASS_METRIC_TABLE(SASS_METRIC_ID) SASS_METRICS } SassMetric;
#undef SASS_METRIC_ID

const char *sass_metric_name(SassMetric metric);

// Adds an instruction's metrics to its line's counts. `word` is the first half of its encoding.
void instruction_counts_add(double counts[COUNT_KINDS], const double sass[SASS_METRICS],
                            uint64_t word);
