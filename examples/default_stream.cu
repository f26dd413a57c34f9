// Rule: default-stream
//
// Each job has its own stream, so that its upload can run beside another's kernel. But cudaMemset()
// goes to the default stream, which waits for all other streams and holds them all up. The repair
// puts the memset in the job's stream.
#include "example.h"

enum { BLOCK = 256, JOBS = 8 };

int main(int argc, char **argv) {
    bool repaired = start_example(argc, argv);
    int count = sized(1 << 22, 1 << 20), amount = sized(2048, 512);
    size_t bytes = count * sizeof(float);
    float *input = pinned_test_array(count), *data[JOBS];
    cudaStream_t streams[JOBS];
    for (int job = 0; job < JOBS; job++) {
        data[job] = test_array(count);
        CHECK(cudaStreamCreate(&streams[job]));
    }

    cudaEvent_t timer = timer_start();
    for (int job = 0; job < JOBS; job++) {
        if (repaired)
            CHECK(cudaMemsetAsync(data[job], 0, bytes, streams[job]));
        else
            CHECK(cudaMemset(data[job], 0, bytes)); // the mistake
        CHECK(cudaMemcpyAsync(data[job], input, bytes, cudaMemcpyHostToDevice, streams[job]));
        count_up<<<count / BLOCK, BLOCK, 0, streams[job]>>>(data[job], count, amount);
    }
    timer_stop(timer);

    for (int job = 0; job < JOBS; job++) {
        expect_on_device(data[job], count, amount);
        CHECK(cudaStreamDestroy(streams[job]));
        CHECK(cudaFree(data[job]));
    }
    CHECK(cudaFreeHost(input));
    return verdict();
}
