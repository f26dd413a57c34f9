// Rule: idle-gpu
//
// The host prepares a batch, the GPU works on it, and each waits for the other in turn. With two
// buffers, the host prepares the next batch while the GPU works on this one.
#include "example.h"

enum { BLOCK = 256, BATCHES = 12 };

// Stands for reading and decoding input.
static void prepare(float *batch, int count) {
    double until = host_milliseconds() + 3;
    for (int i = 0; i < count; i++) batch[i] = test_value(i);
    while (host_milliseconds() < until) continue;
}

int main(int argc, char **argv) {
    bool repaired = start_example(argc, argv);
    int count = 1 << 19, amount = sized(200000, 256);
    float *batches[2] = {pinned_test_array(count), pinned_test_array(count)};
    float *device = test_array(count);

    cudaEvent_t timer = timer_start();
    prepare(batches[0], count);
    for (int i = 0; i < BATCHES; i++) {
        CHECK(cudaMemcpyAsync(device, batches[i % 2], count * sizeof *device, cudaMemcpyDefault));
        count_up<<<count / BLOCK, BLOCK>>>(device, count, amount);
        if (!repaired) CHECK(cudaDeviceSynchronize());
        if (i + 1 < BATCHES) prepare(batches[(i + 1) % 2], count);
        if (repaired) CHECK(cudaDeviceSynchronize());
    }
    timer_stop(timer);

    expect_on_device(device, count, amount);
    CHECK(cudaFree(device));
    for (int i = 0; i < 2; i++) CHECK(cudaFreeHost(batches[i]));
    return verdict();
}
