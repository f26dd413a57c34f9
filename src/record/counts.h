// The counters that both back ends count and that the rules read, by id.
//
// A profile stores a counter under its name. Names with "__" are NVIDIA's (PerfWorks), so the
// metric table works on either back end; the others have no hardware counter.
#pragma once

// "Requests" and "instructions" count warps; "thread" counters count lanes. Add rows at the end:
// see COUNTER_KINDS_COUNTED.
#define COUNT_TABLE(X)                                                                            \
    X(COUNT_GLOBAL_LOAD_REQUESTS, "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum")              \
    X(COUNT_GLOBAL_LOAD_SECTORS, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum")                \
    /* Distinct bytes asked for, summed over requests. */                                         \
    X(COUNT_GLOBAL_LOAD_BYTES, "smsp__sass_data_bytes_mem_global_op_ld.sum")                      \
    /* The sectors that the same bytes would take if they lay side by side. */                    \
    X(COUNT_GLOBAL_LOAD_IDEAL_SECTORS, "global_load_ideal_sectors")                               \
    X(COUNT_GLOBAL_STORE_REQUESTS, "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum")             \
    X(COUNT_GLOBAL_STORE_SECTORS, "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum")               \
    X(COUNT_GLOBAL_STORE_BYTES, "smsp__sass_data_bytes_mem_global_op_st.sum")                     \
    X(COUNT_GLOBAL_STORE_IDEAL_SECTORS, "global_store_ideal_sectors")                             \
    X(COUNT_LOCAL_LOAD_REQUESTS, "l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum")                \
    X(COUNT_LOCAL_LOAD_SECTORS, "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum")                  \
    X(COUNT_LOCAL_STORE_REQUESTS, "l1tex__t_requests_pipe_lsu_mem_local_op_st.sum")               \
    X(COUNT_LOCAL_STORE_SECTORS, "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum")                 \
    X(COUNT_SHARED_LOAD_REQUESTS, "smsp__inst_executed_op_shared_ld.sum")                         \
    X(COUNT_SHARED_LOAD_WAVEFRONTS, "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum")       \
    /* Wavefronts beyond the fewest that the access could take. */                                \
    X(COUNT_SHARED_LOAD_CONFLICTS, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum")    \
    X(COUNT_SHARED_STORE_REQUESTS, "smsp__inst_executed_op_shared_st.sum")                        \
    X(COUNT_SHARED_STORE_WAVEFRONTS, "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum")      \
    X(COUNT_SHARED_STORE_CONFLICTS, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum")   \
    /* shared_efficiency is these bytes over 128 per load or store wavefront. */                  \
    X(COUNT_SHARED_BYTES, "smsp__sass_data_bytes_mem_shared.sum")                                 \
    /* atom and red together. A conflict is a lane that waits for another at the same address. */ \
    X(COUNT_GLOBAL_ATOMIC_REQUESTS, "global_atomic_and_reduction_requests")                       \
    X(COUNT_GLOBAL_ATOMIC_SECTORS, "global_atomic_and_reduction_sectors")                         \
    X(COUNT_GLOBAL_ATOMIC_THREADS, "global_atomic_threads")                                       \
    X(COUNT_GLOBAL_ATOMIC_CONFLICTS, "global_atomic_conflicts")                                   \
    X(COUNT_SHARED_ATOMIC_REQUESTS, "smsp__inst_executed_op_shared_atom.sum")                     \
    /* Wavefronts beyond one a request. */                                                        \
    X(COUNT_SHARED_ATOMIC_CONFLICTS, "shared_atomic_conflicts")                                   \
    /* A constant load takes a pass for each distinct address in the warp. */                     \
    X(COUNT_CONSTANT_REQUESTS, "constant_requests")                                               \
    X(COUNT_CONSTANT_PASSES, "constant_passes")                                                   \
    X(COUNT_BRANCHES, "smsp__sass_branch_targets.sum")                                            \
    X(COUNT_DIVERGENT_BRANCHES, "smsp__sass_branch_targets_threads_divergent.sum")                \
    /* Machine instructions. Where a profile calls them counted, they are PTX instructions. */    \
    X(COUNT_INSTRUCTIONS, "smsp__inst_executed.sum")                                              \
    X(COUNT_THREAD_INSTRUCTIONS, "smsp__thread_inst_executed.sum")                                \
    X(COUNT_THREAD_INSTRUCTIONS_PREDICATED_ON, "smsp__thread_inst_executed_pred_on.sum")          \
    X(COUNT_WARPS, "smsp__warps_launched.sum")                                                    \
    X(COUNT_BLOCKS, "sm__ctas_launched.sum")                                                      \
    X(COUNT_HALF_ADDS, "smsp__sass_thread_inst_executed_op_hadd_pred_on.sum")                     \
    X(COUNT_HALF_MULTIPLIES, "smsp__sass_thread_inst_executed_op_hmul_pred_on.sum")               \
    X(COUNT_HALF_FMAS, "smsp__sass_thread_inst_executed_op_hfma_pred_on.sum")                     \
    X(COUNT_FLOAT_ADDS, "smsp__sass_thread_inst_executed_op_fadd_pred_on.sum")                    \
    X(COUNT_FLOAT_MULTIPLIES, "smsp__sass_thread_inst_executed_op_fmul_pred_on.sum")              \
    X(COUNT_FLOAT_FMAS, "smsp__sass_thread_inst_executed_op_ffma_pred_on.sum")                    \
    X(COUNT_DOUBLE_ADDS, "smsp__sass_thread_inst_executed_op_dadd_pred_on.sum")                   \
    X(COUNT_DOUBLE_MULTIPLIES, "smsp__sass_thread_inst_executed_op_dmul_pred_on.sum")             \
    X(COUNT_DOUBLE_FMAS, "smsp__sass_thread_inst_executed_op_dfma_pred_on.sum")                   \
    /* Thread conversions between float and double: the mark of a stray double constant. */       \
    X(COUNT_DOUBLE_CONVERSIONS, "float_double_conversions")                                       \
    /* Sectors beyond the ideal, in requests that take more than a coalesced one can. */          \
    X(COUNT_GLOBAL_LOAD_SCATTERED, "global_load_scattered_sectors")                               \
    X(COUNT_GLOBAL_STORE_SCATTERED, "global_store_scattered_sectors")                             \
    /* Lanes that sit out an instruction of their warp, but for those that a bounds check or the  \
     */                                                                                           \
    /* choice of a leader leaves out. */                                                          \
    X(COUNT_IDLE_LANES, "idle_lanes")                                                             \
    /* Where sin, cos and tan reduce a large argument: of the local sectors, and of the */        \
    /* instructions, those of the basic blocks that use their array. */                           \
    X(COUNT_ANGLE_SECTORS, "angle_reduction_sectors")                                             \
    X(COUNT_ANGLE_INSTRUCTIONS, "angle_reduction_instructions")                                   \
    /* Of the other local sectors, those of code built with -G.                                   \
     */                                                                                           \
    X(COUNT_DEBUG_LOCAL_SECTORS, "debug_local_sectors")                                           \
    /* Of the half-precision thread instructions, those that work on a pair of values. */         \
    X(COUNT_HALF_PAIR_ADDS, "half_pair_adds")                                                     \
    X(COUNT_HALF_PAIR_MULTIPLIES, "half_pair_multiplies")                                         \
    X(COUNT_HALF_PAIR_FMAS, "half_pair_fmas")                                                     \
    /* Of the local sectors, those of registers that ptxas spilled. */                            \
    X(COUNT_SPILL_SECTORS, "spill_sectors")                                                       \
    /* Tensor cores: two operations for each multiply-add of the whole shape, sparse or not. */   \
    X(COUNT_TENSOR_HALF_OPS, "sm__ops_path_tensor_src_fp16.sum")                                  \
    X(COUNT_TENSOR_BF16_OPS, "sm__ops_path_tensor_src_bf16_dst_fp32.sum")                         \
    X(COUNT_TENSOR_TF32_OPS, "sm__ops_path_tensor_src_tf32_dst_fp32.sum")                         \
    X(COUNT_TENSOR_DOUBLE_OPS, "sm__ops_path_tensor_src_fp64.sum")                                \
    X(COUNT_TENSOR_FP8_OPS, "sm__ops_path_tensor_src_fp8.sum")                                    \
    X(COUNT_TENSOR_INT8_OPS, "sm__ops_path_tensor_src_int8.sum")                                  \
    X(COUNT_TENSOR_INT4_OPS, "sm__ops_path_tensor_src_int4.sum")                                  \
    X(COUNT_TENSOR_BIT_OPS, "sm__ops_path_tensor_src_int1.sum")                                   \
    /* ldmatrix and stmatrix, which are among the shared wavefronts but not the requests. */      \
    X(COUNT_MATRIX_LOAD_REQUESTS, "smsp__inst_executed_op_ldsm.sum")                              \
    X(COUNT_MATRIX_STORE_REQUESTS, "smsp__inst_executed_op_shared_stsm.sum")                      \
    /* Global memory that bulk copies read, write and reduce into. */                             \
    X(COUNT_BULK_LOAD_BYTES, "l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum")           \
    X(COUNT_BULK_STORE_BYTES, "l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum")         \
    X(COUNT_BULK_REDUCE_BYTES, "l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_red.sum")

#define COUNT_ID(id, name) id,
typedef enum { COUNT_TABLE(COUNT_ID) COUNT_KINDS } Count;
#undef COUNT_ID

static inline const char *count_name(Count count) {
#define COUNT_NAME(id, name) name,
    static const char *const names[] = {COUNT_TABLE(COUNT_NAME)};
#undef COUNT_NAME
    return names[count];
}

// What a whole warp takes for neighbouring words, or wider elements of `bytes` each, however they
// are aligned.
static inline unsigned most_coalesced_sectors(unsigned bytes) {
    return (bytes > 4 ? bytes : 4) + 1;
}

// How many of the table's rows the software device counted for a sample: those that the sample
// leaves out were 0, and later ones are not known. A sample without it has the rows before the
// default.
#define COUNTER_KINDS_COUNTED "kinds_counted"
enum { DEFAULT_KINDS_COUNTED = COUNT_GLOBAL_LOAD_SCATTERED };

// If only so many of its blocks ran, and its counts are scaled from theirs.
#define COUNTER_SAMPLED_BLOCKS "sampled_blocks"

// Per launch only, in percent. The software device estimates the first and computes the second.
#define COUNTER_ACHIEVED_OCCUPANCY "sm__warps_active.avg.pct_of_peak_sustained_active"
#define COUNTER_THEORETICAL_OCCUPANCY "theoretical_occupancy_pct"

// The time model's own, for a launch and for a source line: the time, the sectors that go to L2,
// and those in mapped host memory.
#define COUNTER_TIME "gpu__time_duration.sum"
#define COUNTER_L2_SECTORS "lts__t_sectors.sum"
#define COUNTER_HOST_SECTORS "lts__t_sectors_aperture_sysmem.sum"
// For a launch: the different sectors that it reads, and the different ones in mapped host memory
// that it reads or writes. No hardware counts these.
#define COUNTER_DISTINCT_READ_SECTORS "distinct_read_sectors"
#define COUNTER_DISTINCT_HOST_SECTORS "distinct_host_sectors"
// How busy the link to the host is with a kernel's accesses, in percent.
#define COUNTER_HOST_LINK_BUSY "pcie__throughput.avg.pct_of_peak_sustained_elapsed"

// A sample whose launches have no Kernel records, as Nsight Compute's have not, says how many it is
// the average of. It may give their COUNTER_TIME, what they need of an SM, and how busy they keep
// the busiest of the SM's parts and of the memory's, in percent.
#define COUNTER_UNTRACED_LAUNCHES "untraced_launches"
#define COUNTER_REGISTERS "launch__registers_per_thread"
#define COUNTER_STATIC_SHARED "launch__shared_mem_per_block_static"
#define COUNTER_DYNAMIC_SHARED "launch__shared_mem_per_block_dynamic"
#define COUNTER_SM_BUSY "sm__throughput.avg.pct_of_peak_sustained_elapsed"
#define COUNTER_MEMORY_BUSY "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed"
