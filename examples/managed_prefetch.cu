// Rule: managed-faults
//
// Managed memory moves to whichever processor touches it, one page fault at a time, and the kernel
// stalls at each. The repair moves it all before the launch.
#include "example.h"

enum { BLOCK = 256 };

static void prefetch_to_gpu(const void *data, size_t bytes) {
#if CUDART_VERSION >= 13000
    cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
    CHECK(cudaMemPrefetchAsync(data, bytes, gpu, 0));
#else
    CHECK(cudaMemPrefetchAsync(data, bytes, 0));
#endif
}

int main(int argc, char **argv) {
    bool repaired = start_example(argc, argv);
    int count = sized(1 << 24, 1 << 21);
    float *data;
    CHECK(cudaMallocManaged(&data, count * sizeof *data));
    for (int i = 0; i < count; i++) data[i] = test_value(i);

    cudaEvent_t timer = timer_start();
    if (repaired) prefetch_to_gpu(data, count * sizeof *data);
    count_up<<<count / BLOCK, BLOCK>>>(data, count, 1); // the mistake
    timer_stop(timer);

    expect_on_device(data, count, 1);
    CHECK(cudaFree(data));
    return verdict();
}
