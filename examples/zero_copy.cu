// Rule: mapped-memory
//
// A kernel can use pinned host memory as it is, with no copy. But the card does not keep what it
// fetches, so every step reads and writes the whole state across the link to the host. The repair
// copies the state to the device once, and back at the end.
#include "example.h"

enum { BLOCK = 256, STEPS = 20 };

__global__ void advance(float *state) {
    state[thread_index()] += 1; // the mistake
}

int main(int argc, char **argv) {
    bool repaired = start_example(argc, argv);
    int count = sized(1 << 22, 1 << 20);
    size_t bytes = count * sizeof(float);
    float *host = pinned_test_array(count), *device = test_array(count);

    cudaEvent_t timer = timer_start();
    if (repaired) CHECK(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
    for (int i = 0; i < STEPS; i++)
        advance<<<count / BLOCK, BLOCK>>>(repaired ? device : host); // the mistake
    if (repaired) CHECK(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost));
    timer_stop(timer);

    expect_on_host(host, count, STEPS);
    CHECK(cudaFree(device));
    CHECK(cudaFreeHost(host));
    return verdict();
}
