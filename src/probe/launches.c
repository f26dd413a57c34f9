// Measures launches: of kernels, of graphs, and of a kernel's blocks.
#include "probe/probe.h"
#include "probe/workloads.h"

enum { QUEUED_KERNELS = 100, SHORT_CHAIN = 10, LONG_CHAIN = 210 };

static cudaError_t launch_and_wait(const void *unused) {
    MUST(probe_launch_empty(unused));
    return cudaDeviceSynchronize();
}

static void CUDART_CB do_nothing(void *unused) { (void)unused; }

static cudaError_t launch_and_call_host(const void *unused) {
    MUST(probe_launch_empty(unused));
    return cudaLaunchHostFunc(0, do_nothing, NULL);
}

// From start to start, in a long queue.
static double queued_seconds(TimedWork work) {
    return (probe_time_queued(work, NULL, QUEUED_KERNELS + 1) - probe_time_queued(work, NULL, 1)) /
           QUEUED_KERNELS;
}

void measure_launches(void) {
    probe_print("launch", 0, probe_time(probe_launch_empty, NULL));
    double waited = probe_time_on_host(launch_and_wait, NULL);
    probe_print("launch_and_wait", 0, waited);
    probe_constant("launch_and_wait_ns", 1e9 * waited);
    probe_constant("launch_call_ns", 1e9 * probe_time_on_host(probe_launch_empty, NULL));
    double queued = queued_seconds(probe_launch_empty);
    probe_constant("queued_kernel_ns", 1e9 * queued);
    probe_constant("host_function_ns", 1e9 * (queued_seconds(launch_and_call_host) - queued));
}

static cudaGraphExec_t make_chain(int kernels) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t chain;
    MUST(cudaStreamCreate(&stream));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < kernels; i++) MUST(workload_empty(1, 32, 0, stream));
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphInstantiateWithFlags(&chain, graph, 0));
    MUST(cudaGraphDestroy(graph));
    MUST(cudaStreamDestroy(stream));
    return chain;
}

static cudaError_t launch_graph(const void *chain) {
    return cudaGraphLaunch(*(const cudaGraphExec_t *)chain, 0);
}

void measure_graphs(void) {
    cudaGraphExec_t short_chain = make_chain(SHORT_CHAIN), long_chain = make_chain(LONG_CHAIN);
    probe_constant("graph_call_ns", 1e9 * probe_time_on_host(launch_graph, &short_chain));
    double further = probe_time_queued(launch_graph, &long_chain, 1) -
                     probe_time_queued(launch_graph, &short_chain, 1);
    probe_constant("graph_kernel_ns", 1e9 * further / (LONG_CHAIN - SHORT_CHAIN));
    MUST(cudaGraphExecDestroy(short_chain));
    MUST(cudaGraphExecDestroy(long_chain));
}

typedef struct {
    int blocks, threads, shared_bytes;
} EmptyGrid;

static cudaError_t launch_grid(const void *context) {
    const EmptyGrid *grid = context;
    return workload_empty(grid->blocks, grid->threads, grid->shared_bytes, 0);
}

static double block_rate(int threads, int shared_bytes) {
    EmptyGrid grid = {1 << 19, threads, shared_bytes};
    return grid.blocks / probe_time_kernel(launch_grid, &grid);
}

void measure_block_starts(const Card *card, double clock_hz) {
    probe_constant("small_block_rate", block_rate(32, 0));
    probe_constant("large_block_rate", block_rate(1024, 0));
    // With all the shared memory, a block cannot start until the one before it has ended.
    double alone = block_rate(32, probe_attribute(card, cudaDevAttrMaxSharedMemoryPerBlockOptin));
    probe_constant("block_turnover_latency",
                   probe_attribute(card, cudaDevAttrMultiProcessorCount) * clock_hz / alone);
}
