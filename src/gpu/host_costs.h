// What the driver, the link and the copy engines cost with a card: the constants of the clock.
//
// As in costs.h, each is what one microbenchmark gives, or a cited source.
#pragma once

// X(name, provisional value)
#define HOST_COST_TABLE(X)                                                                   \
    X(launch_call_ns, 4112)     /* the host's time in a launch, back to back */              \
    X(launch_and_wait_ns, 9836) /* an empty kernel on an idle card, and a wait for it */     \
    X(queued_kernel_ns, 1669)   /* from start to start, for empty kernels that are queued */ \
    X(graph_call_ns, 1969)      /* the host's time in cudaGraphLaunch */                     \
    X(graph_kernel_ns, 783.4)   /* from start to start, for a graph's chain of empty ones */ \
    X(event_call_ns, 1414)      /* the host's time in cudaEventRecord */                     \
    X(event_pair_ns, 1280)      /* between two queued events with nothing between them */    \
    X(idle_wait_ns, 508.7)      /* cudaDeviceSynchronize, when nothing runs */               \
    X(copy_call_ns, 2149)       /* the host's time in a small pinned cudaMemcpyAsync */      \
    X(queued_copy_ns, 2550)     /* from start to start, for such copies that are queued */   \
    X(pinned_upload_ns, 6913)   /* a whole cudaMemcpy of 4 bytes; so are the next three */   \
    X(pinned_download_ns, 7407)                                                              \
    X(pageable_upload_ns, 5840)                                                              \
    X(pageable_download_ns, 8039)                                                            \
    X(pinned_upload_byte_rate, 4e10)                                                         \
    X(pinned_download_byte_rate, 3.921e10)                                                   \
    X(pinned_duplex_byte_rate, 4.869e10) /* both ways at once, summed */                     \
    X(pageable_upload_byte_rate, 5.276e9)                                                    \
    X(pageable_download_byte_rate, 9.258e9)                                                  \
    X(peer_byte_rate, 3.7e11)                                                                \
    X(managed_fault_byte_rate, 6.357e9)      /* a kernel reads pages that are on the host */ \
    X(managed_fault_ns, 1.306e5)             /* the same for one page */                     \
    X(managed_host_fault_byte_rate, 5.694e9) /* the host reads pages that are on the card */ \
    /* A kernel writes 32 MiB of new managed memory, which the host has not touched. */      \
    X(managed_first_touch_byte_rate, 1.2e10)                                                 \
    X(managed_prefetch_byte_rate, 3.53e10)                                                   \
    X(small_allocation_ns, 1690) /* cudaMalloc of 4 KiB beside another, and its cudaFree */  \
    X(small_free_ns, 1552)                                                                   \
    X(large_allocation_ns, 4.995e4) /* the same for 16 MiB */                                \
    X(large_free_ns, 5.011e4)                                                                \
    X(pool_call_ns, 536)   /* cudaMallocAsync or cudaFreeAsync, from a warm pool */          \
    X(pinning_ns, 8.948e5) /* cudaMallocHost: a line through 256 KiB and 64 MiB */           \
    X(pinning_byte_rate, 1.881e9)                                                            \
    /* What an empty cudaLaunchHostFunc adds between two queued kernels, in a long chain. */ \
    X(host_function_ns, 20000)                                                               \
    X(query_call_ns, 1000) /* cudaEventQuery, for an event that is not ready */              \
    X(stream_creation_ns, 4770)                                                              \
    X(other_call_ns, 47.46) /* cudaGetDevice and the like */

#define HOST_COST_MEMBER(name, value) double name;
typedef struct {
    HOST_COST_TABLE(HOST_COST_MEMBER)
} HostCosts;
#undef HOST_COST_MEMBER
