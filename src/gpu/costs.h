// What work costs on a card: the constants of the time model.
//
// Each is what one microbenchmark gives, or a cited source, and none is fitted to a kernel. Cycles
// are an SM's. A rate is the whole card's, for each second, unless its name has "sm".
#pragma once

// X(name, an H100's value)
#define COST_TABLE(X)                                                                              \
    /* The clock that the SMs keep under load. */                                                  \
    X(clock_hz, 1.973e9)                                                                           \
    /* Results a cycle on one SM: logic and comparisons; integer multiply-adds; pairs of halves;   \
     */                                                                                            \
    /* reciprocals and the like; conversions between float and integer, and to or from double. */  \
    X(sm_logic_lanes, 63.44)                                                                       \
    X(sm_multiply_lanes, 64.29)                                                                    \
    X(sm_half_lanes, 121.7)                                                                        \
    X(sm_special_lanes, 16)                                                                        \
    X(sm_convert_lanes, 16)                                                                        \
    X(sm_convert_double_lanes, 15.95)                                                              \
    /* Cycles from an instruction to one that uses its result, for one warp on an idle card. */    \
    X(double_latency, 8.031)                                                                       \
    X(special_latency, 17.01)                                                                      \
    X(index_latency, 22.34) /* S2R, which reads threadIdx */                                       \
    X(shuffle_latency, 26.01)                                                                      \
    X(shared_latency, 23.01)                                                                       \
    X(shared_atomic_latency, 26.09)                                                                \
    X(constant_latency, 28.01) /* at an address in a register */                                   \
    X(texture_latency, 94)                                                                         \
    X(l1_latency, 32.17)                                                                           \
    X(l2_latency, 275.7)                                                                           \
    X(dram_latency, 683.3)                                                                         \
    X(host_latency, 2532) /* mapped host memory */                                                 \
    X(atomic_latency, 389.1)                                                                       \
    X(branch_latency, 12.06)       /* from a branch that is taken to its target's issue */         \
    X(barrier_latency, 14.09)      /* of __syncthreads in a block of one warp */                   \
    X(barrier_latency_per_warp, 2) /* what each further warp adds */                               \
    X(fence_latency, 677.4)        /* __threadfence after a store */                               \
    /* Cycles of one SM that a warp's instruction takes, when many warps issue nothing else. */    \
    X(shared_load_cycles, 1)           /* of words, with no conflict */                            \
    X(shared_wavefront_cycles, 0.9989) /* each wavefront, in a load with 32 */                     \
    X(shared_atomic_cycles, 1.001)     /* an integer sum with no conflict */                       \
    X(shared_collision_cycles, 0.9963) /* each lane, when all exchange at one address */           \
    X(shuffle_cycles, 1)                                                                           \
    X(l1_load_cycles, 1.017)       /* coalesced words that hit */                                  \
    X(l1_line_cycles, 0.2735)      /* each line, when the lanes hit 32 lines in different banks */ \
    X(constant_pass_cycles, 1.997) /* each address, when the lanes have 32 */                      \
    X(texture_cycles, 4.003)       /* a fetch of one float that hits */                            \
    /* The same for a request that goes to L2 and hits, with only a few SMs at work: for each */   \
    /* sector of whole lines, and for each sector that is alone in its line. */                    \
    X(sm_read_sector_cycles, 0.3237)                                                               \
    X(sm_read_lone_cycles, 0.9968)                                                                 \
    X(sm_write_sector_cycles, 0.9966)                                                              \
    X(sm_write_lone_cycles, 1.993)                                                                 \
    /* Sectors that hit L2, from all SMs: in whole lines, and one word alone in its line. */       \
    X(l2_read_sector_rate, 2.606e11)                                                               \
    X(l2_read_lone_rate, 1.366e11)                                                                 \
    X(l2_write_sector_rate, 1.296e11)                                                              \
    X(l2_write_lone_rate, 6.618e10)                                                                \
    /* Data that all SMs read again and again: nearly all of it hits L2 up to the first size, */   \
    /* and nearly none from the second. */                                                         \
    X(l2_all_hit_bytes, 3.604e7)                                                                   \
    X(l2_no_hit_bytes, 5.243e7)                                                                    \
    /* Device memory: streams, of which a copy counts both ways; and single words at random. */    \
    X(dram_read_byte_rate, 3.179e12)                                                               \
    X(dram_write_byte_rate, 3.297e12)                                                              \
    X(dram_copy_byte_rate, 2.949e12)                                                               \
    X(dram_read_lone_rate, 3.25e10)                                                                \
    X(dram_write_lone_rate, 1.365e10)                                                              \
    /* Global atomics that hit L2. Float sums at one address, for each lane; integer sums of */    \
    /* one lane a warp at one address; warps' sums at the 32 words of one line, for each */        \
    /* request; and sectors of sums spread over 4 MiB, coalesced and at random. */                 \
    X(atomic_address_rate, 5.681e8)                                                                \
    X(atomic_integer_address_rate, 1.33e9)                                                         \
    X(atomic_line_rate, 4.213e8)                                                                   \
    X(atomic_sector_rate, 1.03e11)                                                                 \
    X(atomic_lone_rate, 8.923e10)                                                                  \
    /* A kernel's loads and stores in mapped host memory: streams, and single words at random. */  \
    X(host_read_byte_rate, 4.442e10)                                                               \
    X(host_write_byte_rate, 4.061e10)                                                              \
    X(host_lone_rate, 5.625e8)                                                                     \
    /* An empty kernel of one warp, from start to end as a profiler shows it. */                   \
    X(empty_kernel_ns, 864)                                                                        \
    /* Empty blocks that start, in a huge grid: of one warp, and of 1,024 threads. */              \
    X(small_block_rate, 1.661e9)                                                                   \
    X(large_block_rate, 1.473e9)                                                                   \
    /* From the end of a block to the start of the one that takes its place. */                    \
    X(block_turnover_latency, 285.4)

#define COST_MEMBER(name, value) double name;
typedef struct {
    COST_TABLE(COST_MEMBER)
} GpuCosts;
#undef COST_MEMBER
