// Rule: alloc-in-loop
//
// cudaMalloc() and cudaFree() ask the operating system to map and unmap memory, and cudaFree() also
// waits for the GPU. The repair allocates the scratch buffer once.
#include "example.h"

enum { BLOCK = 256 };

__global__ void copy_plus_one(float *to, const float *from) {
    to[thread_index()] = from[thread_index()] + 1;
}

int main(int argc, char **argv) {
    bool repaired = start_example(argc, argv);
    int count = sized(1 << 23, 1 << 20), rounds = sized(200, 20);
    float *data = test_array(count), *scratch = NULL;

    cudaEvent_t timer = timer_start();
    if (repaired) CHECK(cudaMalloc(&scratch, count * sizeof *scratch));
    for (int round = 0; round < rounds; round++) {
        if (!repaired) CHECK(cudaMalloc(&scratch, count * sizeof *scratch)); // the mistake
        copy_plus_one<<<count / BLOCK, BLOCK>>>(scratch, data);
        copy_plus_one<<<count / BLOCK, BLOCK>>>(data, scratch);
        if (!repaired) CHECK(cudaFree(scratch)); // the mistake
    }
    if (repaired) CHECK(cudaFree(scratch));
    timer_stop(timer);

    expect_on_device(data, count, 2 * rounds);
    CHECK(cudaFree(data));
    return verdict();
}
