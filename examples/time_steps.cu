// Rule: excess-sync
//
// A stream runs its kernels in order, so a step needs no wait before the next. With one, the GPU
// stands idle after every step, until the host has woken and launched again.
#include "example.h"

enum { BLOCK = 256 };

int main(int argc, char **argv) {
    bool repaired = start_example(argc, argv);
    int count = sized(1 << 22, 1 << 20), steps = sized(2000, 100);
    float *state = test_array(count);

    cudaEvent_t timer = timer_start();
    for (int step = 0; step < steps; step++) {
        count_up<<<count / BLOCK, BLOCK>>>(state, count, 1);
        CHECK(cudaGetLastError());
        if (!repaired) CHECK(cudaDeviceSynchronize()); // the mistake
    }
    timer_stop(timer);

    expect_on_device(state, count, steps);
    CHECK(cudaFree(state));
    return verdict();
}
