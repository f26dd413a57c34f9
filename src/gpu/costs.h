// What work costs on a card: the constants of the time model.
//
// Each is what one microbenchmark gives, or a cited source, and none is fitted to a kernel. Cycles
// are an SM's. A rate is the whole card's, for each second, unless its name has "sm".
#pragma once

// X(name, provisional value)
#define COST_TABLE(X)                                                                             \
    /* The clock that the SMs keep under load. */                                                 \
    X(clock_hz, 1.98e9)                                                                           \
    /* Results a cycle on one SM: logic and comparisons; integer multiply-adds; pairs of halves;  \
     */                                                                                           \
    /* reciprocals and the like; conversions between float and integer, and to or from double. */ \
    X(sm_logic_lanes, 64)                                                                         \
    X(sm_multiply_lanes, 64)                                                                      \
    X(sm_half_lanes, 128)                                                                         \
    X(sm_special_lanes, 16)                                                                       \
    X(sm_convert_lanes, 16)                                                                       \
    X(sm_convert_double_lanes, 16)                                                                \
    /* Cycles from an instruction to one that uses its result, for one warp on an idle card. */   \
    X(double_latency, 8)                                                                          \
    X(special_latency, 18)                                                                        \
    X(index_latency, 25) /* S2R, which reads threadIdx */                                         \
    X(shuffle_latency, 24)                                                                        \
    X(shared_latency, 23)                                                                         \
    X(shared_atomic_latency, 50)                                                                  \
    X(constant_latency, 30) /* at an address in a register */                                     \
    X(texture_latency, 90)                                                                        \
    X(l1_latency, 33)                                                                             \
    X(l2_latency, 270)                                                                            \
    X(dram_latency, 680)                                                                          \
    X(host_latency, 2400) /* mapped host memory */                                                \
    X(atomic_latency, 300)                                                                        \
    X(branch_latency, 12)          /* from a branch that is taken to its target's issue */        \
    X(barrier_latency, 20)         /* of __syncthreads in a block of one warp */                  \
    X(barrier_latency_per_warp, 2) /* what each further warp adds */                              \
    X(fence_latency, 500)          /* __threadfence after a store */                              \
    /* Cycles of one SM that a warp's instruction takes, when many warps issue nothing else. */   \
    X(shared_load_cycles, 1)      /* of words, with no conflict */                                \
    X(shared_wavefront_cycles, 1) /* each wavefront, in a load with 32 */                         \
    X(shared_atomic_cycles, 2)    /* an integer sum with no conflict */                           \
    X(shared_collision_cycles, 2) /* each lane, when all exchange at one address */               \
    X(shuffle_cycles, 2)                                                                          \
    X(l1_load_cycles, 1)       /* coalesced words that hit */                                     \
    X(l1_line_cycles, 1)       /* each line, when the lanes hit 32 lines in different banks */    \
    X(constant_pass_cycles, 2) /* each address, when the lanes have 32 */                         \
    X(texture_cycles, 8)       /* a fetch of one float that hits */                               \
    /* The same for a request that goes to L2 and hits, with only a few SMs at work: for each */  \
    /* sector of whole lines, and for each sector that is alone in its line. */                   \
    X(sm_read_sector_cycles, 0.5)                                                                 \
    X(sm_read_lone_cycles, 1)                                                                     \
    X(sm_write_sector_cycles, 1)                                                                  \
    X(sm_write_lone_cycles, 2)                                                                    \
    /* Sectors that hit L2, from all SMs: in whole lines, and one word alone in its line. */      \
    X(l2_read_sector_rate, 1.8e11)                                                                \
    X(l2_read_lone_rate, 1.2e11)                                                                  \
    X(l2_write_sector_rate, 1.1e11)                                                               \
    X(l2_write_lone_rate, 6e10)                                                                   \
    /* Data that all SMs read again and again: nearly all of it hits L2 up to the first size, */  \
    /* and nearly none from the second. */                                                        \
    X(l2_all_hit_bytes, 24e6)                                                                     \
    X(l2_no_hit_bytes, 56e6)                                                                      \
    /* Device memory: streams, of which a copy counts both ways; and single words at random. */   \
    X(dram_read_byte_rate, 3.1e12)                                                                \
    X(dram_write_byte_rate, 3.0e12)                                                               \
    X(dram_copy_byte_rate, 2.9e12)                                                                \
    X(dram_read_lone_rate, 3.5e10)                                                                \
    X(dram_write_lone_rate, 1.5e10)                                                               \
    /* Global atomics that hit L2. Float sums at one address, for each lane; integer sums of */   \
    /* one lane a warp at one address; warps' sums at the 32 words of one line, for each */       \
    /* request; and sectors of sums spread over 4 MiB, coalesced and at random. */                \
    X(atomic_address_rate, 5.7e8)                                                                 \
    X(atomic_integer_address_rate, 1.4e9)                                                         \
    X(atomic_line_rate, 4e8)                                                                      \
    X(atomic_sector_rate, 6e10)                                                                   \
    X(atomic_lone_rate, 6e10)                                                                     \
    /* A kernel's loads and stores in mapped host memory: streams, and single words at random. */ \
    X(host_read_byte_rate, 5e10)                                                                  \
    X(host_write_byte_rate, 5e10)                                                                 \
    X(host_lone_rate, 3e8)                                                                        \
    /* An empty kernel of one warp, from start to end as a profiler shows it. */                  \
    X(empty_kernel_ns, 1100)                                                                      \
    /* Empty blocks that start, in a huge grid: of one warp, and of 1,024 threads. */             \
    X(small_block_rate, 1.65e9)                                                                   \
    X(large_block_rate, 1.0e9)                                                                    \
    /* From the end of a block to the start of the one that takes its place. */                   \
    X(block_turnover_latency, 500)

#define COST_MEMBER(name, value) double name;
typedef struct {
    COST_TABLE(COST_MEMBER)
} GpuCosts;
#undef COST_MEMBER
