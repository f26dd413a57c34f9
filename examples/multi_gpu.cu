// Rule: device-imbalance
// Devices: 2
//
// Row i of a triangular matrix has i entries, so two GPUs that take half the rows each get a
// quarter and three quarters of the work. The repair deals the rows out in turn.
#include "example.h"

enum { BLOCK = 256, GPUS = 2, REPEATS = 32 };

// Each thread of a block walks row `first + blockIdx.x * stride`, and counts its entries.
__global__ void walk_rows(int first, int stride) {
    int row = first + blockIdx.x * stride;
    float entries = 0;
    for (int column = 0; column < row; column++) entries += 1;
    expect(entries == row);
}

int main(int argc, char **argv) {
    bool repaired = start_example(argc, argv);
    need_two_gpus();
    int rows = sized(1 << 15, 2560) / GPUS, status = EXIT_SUCCESS;
    for (int gpu = 0; gpu < GPUS; gpu++) CHECK(cudaSetDevice(gpu));

    double start = host_milliseconds();
    for (int gpu = 0; gpu < GPUS; gpu++) {
        CHECK(cudaSetDevice(gpu));
        int first = repaired ? gpu : gpu * rows, stride = repaired ? GPUS : 1;
        for (int i = 0; i < REPEATS; i++) walk_rows<<<rows, BLOCK>>>(first, stride); // the mistake
    }
    for (int gpu = 0; gpu < GPUS; gpu++) {
        CHECK(cudaSetDevice(gpu));
        CHECK(cudaDeviceSynchronize());
    }
    print_time(host_milliseconds() - start);

    for (int gpu = 0; gpu < GPUS; gpu++) {
        CHECK(cudaSetDevice(gpu));
        status |= verdict();
    }
    return status;
}
