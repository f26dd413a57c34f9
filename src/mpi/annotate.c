// Puts an NVTX range round each MPI call that communicates or waits.
//
// One build serves every MPI library, without its header: all arguments of these functions are
// integers, handles or pointers, and so each is passed as one word, whatever its type.
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include <nvtx3/nvToolsExt.h>

// X(name after "MPI_", number of arguments)
// clang-format off
#define MPI_CALLS(X)                                                                              \
    X(Send, 6) X(Bsend, 6) X(Rsend, 6) X(Ssend, 6) X(Recv, 7) X(Mrecv, 5) X(Sendrecv, 12)         \
    X(Sendrecv_replace, 9) X(Isend, 7) X(Issend, 7) X(Irecv, 7) X(Probe, 4) X(Mprobe, 5)          \
    X(Start, 1) X(Startall, 2) X(Wait, 2) X(Waitall, 3) X(Waitany, 4) X(Waitsome, 5)              \
    X(Barrier, 1) X(Bcast, 5) X(Gather, 8) X(Gatherv, 9) X(Scatter, 8) X(Scatterv, 9)             \
    X(Allgather, 7) X(Allgatherv, 8) X(Alltoall, 7) X(Alltoallv, 9) X(Alltoallw, 9) X(Reduce, 7)  \
    X(Allreduce, 6) X(Reduce_scatter, 6) X(Reduce_scatter_block, 6) X(Scan, 6) X(Exscan, 6)       \
    X(Ibarrier, 2) X(Ibcast, 6) X(Iallgather, 8) X(Ialltoall, 8) X(Ireduce, 8) X(Iallreduce, 7)   \
    X(Neighbor_allgather, 7) X(Neighbor_alltoall, 7) X(Neighbor_alltoallv, 9)                     \
    X(Put, 8) X(Get, 8) X(Accumulate, 9) X(Win_fence, 2) X(Win_flush, 2) X(Win_unlock, 2)

#define WORDS_1(type) type a
#define WORDS_2(type) WORDS_1(type), type b
#define WORDS_3(type) WORDS_2(type), type c
#define WORDS_4(type) WORDS_3(type), type d
#define WORDS_5(type) WORDS_4(type), type e
#define WORDS_6(type) WORDS_5(type), type f
#define WORDS_7(type) WORDS_6(type), type g
#define WORDS_8(type) WORDS_7(type), type h
#define WORDS_9(type) WORDS_8(type), type i
#define WORDS_12(type) WORDS_9(type), type j, type k, type l
// clang-format on

// The MPI library's own function. Python loads that library for one module alone, where only the
// caller can see it.
static void *find_mpi_function(const char *name, const char *profiling_name, const void *caller) {
    void *function = dlsym(RTLD_NEXT, name);
    Dl_info place;
    if (!function && dladdr(caller, &place)) {
        void *module = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
        function = module ? dlsym(module, profiling_name) : NULL;
    }
    if (function) return function;
    fprintf(stderr, "warpsight: --annotate-mpi cannot find the MPI library's %s\n", name);
    abort(); // there is no answer that the program could go on with
}

static void *begin_mpi_range(void *_Atomic *function, const char *name, const char *profiling_name,
                             const void *caller) {
    int saved = errno;
    if (!*function) *function = find_mpi_function(name, profiling_name, caller);
    nvtxRangePushA(name);
    errno = saved;
    return *function;
}

static int end_mpi_range(int result) {
    int saved = errno;
    nvtxRangePop();
    errno = saved;
    return result;
}

#define WRAPPER(name, count)                                                                      \
    __attribute__((visibility("default"))) int MPI_##name(WORDS_##count(intptr_t)) {              \
        static void *_Atomic function;                                                            \
        int (*call)(WORDS_##count(intptr_t)) =                                                    \
            begin_mpi_range(&function, "MPI_" #name, "PMPI_" #name, __builtin_return_address(0)); \
        return end_mpi_range(call(WORDS_##count()));                                              \
    }
MPI_CALLS(WRAPPER)
