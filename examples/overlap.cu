// Rule: no-overlap
//
// A GPU can upload, compute and download at the same time, but one stream does one thing at a time.
// The repair gives each chunk its own stream. The data does not divide evenly, so the last chunk
// holds the remainder.
#include "example.h"

enum { BLOCK = 256, STREAMS = 4 };

int main(int argc, char **argv) {
    int streams_used = start_example(argc, argv) ? STREAMS : 1;
    int chunk = sized(1 << 22, 1 << 19), count = 8 * chunk + chunk / 2 + 3,
        amount = sized(2048, 64);
    float *host = pinned_test_array(count), *device = test_array(count);
    cudaStream_t streams[STREAMS];
    for (int i = 0; i < STREAMS; i++) CHECK(cudaStreamCreate(&streams[i]));

    cudaEvent_t timer = timer_start();
    for (int first = 0; first < count; first += chunk) {
        cudaStream_t stream = streams[first / chunk % streams_used];
        int length = count - first < chunk ? count - first : chunk;
        size_t bytes = length * sizeof(float);
        CHECK(cudaMemcpyAsync(device + first, host + first, bytes, cudaMemcpyHostToDevice, stream));
        count_up<<<blocks_for(length, BLOCK), BLOCK, 0, stream>>>(device + first, length, amount);
        CHECK(cudaMemcpyAsync(host + first, device + first, bytes, cudaMemcpyDeviceToHost, stream));
    }
    timer_stop(timer);

    expect_on_host(host, count, amount);
    for (int i = 0; i < STREAMS; i++) CHECK(cudaStreamDestroy(streams[i]));
    CHECK(cudaFree(device));
    CHECK(cudaFreeHost(host));
    return verdict();
}
