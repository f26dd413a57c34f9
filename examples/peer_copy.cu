// Rule: peer-staging
// Devices: 2
//
// Until peer access is enabled, a copy between two GPUs goes down to the host and up again. The
// repair enables it, where the hardware allows.
#include "example.h"

enum { COPIES = 8 };

int main(int argc, char **argv) {
    bool repaired = start_example(argc, argv);
    need_two_gpus();
    int count = sized(1 << 24, 1 << 20), reachable;
    size_t bytes = count * sizeof(float);
    float *from = test_array(count), *to;
    CHECK(cudaDeviceCanAccessPeer(&reachable, 0, 1));
    if (repaired && reachable) CHECK(cudaDeviceEnablePeerAccess(1, 0));
    CHECK(cudaSetDevice(1));
    if (repaired && reachable) CHECK(cudaDeviceEnablePeerAccess(0, 0));
    CHECK(cudaMalloc(&to, bytes));

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < COPIES; i++) CHECK(cudaMemcpyPeer(to, 1, from, 0, bytes)); // the mistake
    timer_stop(timer);

    expect_on_device(to, count, 0);
    CHECK(cudaFree(to));
    CHECK(cudaFree(from));
    return verdict();
}
