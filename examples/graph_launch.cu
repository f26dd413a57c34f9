// Rule: launch-bound
//
// These kernels end sooner than the host can launch the next. The repair records one round of them
// as a graph, and then launches each round with a single call.
#include "example.h"

enum { BLOCK = 256, COUNT = 1024, KERNELS = 100 };

static void launch_round(float *data, cudaStream_t stream) {
    for (int i = 0; i < KERNELS; i++)
        count_up<<<COUNT / BLOCK, BLOCK, 0, stream>>>(data, COUNT, 1); // the mistake
}

static void replay_rounds(float *data, cudaStream_t stream, int rounds) {
    cudaGraph_t graph;
    cudaGraphExec_t round;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_round(data, stream);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&round, graph, 0));
    for (int i = 0; i < rounds; i++) CHECK(cudaGraphLaunch(round, stream));
    CHECK(cudaGraphExecDestroy(round));
    CHECK(cudaGraphDestroy(graph));
}

int main(int argc, char **argv) {
    bool repaired = start_example(argc, argv);
    int rounds = sized(100, 20);
    float *data = test_array(COUNT);
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));

    cudaEvent_t timer = timer_start();
    if (repaired)
        replay_rounds(data, stream, rounds);
    else
        for (int i = 0; i < rounds; i++) launch_round(data, stream);
    timer_stop(timer);

    expect_on_device(data, COUNT, rounds * KERNELS);
    CHECK(cudaStreamDestroy(stream));
    CHECK(cudaFree(data));
    return verdict();
}
