// Rule: low-occupancy
//
// Each block reserves shared memory for the widest stencil that the program might be asked for. Few
// such blocks fit on an SM, and with 64 threads each they are too few warps to keep it busy while
// loads are under way. The repair gives the same shared memory to more threads.
#include "example.h"

enum { RADIUS = 2, WINDOW = 8192, REPEATS = 4 };

// `in` has 2 * RADIUS more elements than `out`.
__global__ void smooth(float *out, const float *in) {
    __shared__ float window[WINDOW];
    int i = thread_index(), t = threadIdx.x;
    window[t] = in[i];
    if (t < 2 * RADIUS) window[blockDim.x + t] = in[blockDim.x + i];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++) sum += window[t + k];
    out[i] = sum;
}

__global__ void verify(const float *out) {
    int i = thread_index();
    float sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++) sum += test_value(i + k);
    expect(out[i] == sum);
}

int main(int argc, char **argv) {
    int block = start_example(argc, argv) ? 512 : 64;
    int count = sized(1 << 26, 1 << 22);
    float *in = test_array(count + 2 * RADIUS), *out = test_array(count);

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < REPEATS; i++) smooth<<<count / block, block>>>(out, in);
    timer_stop(timer);

    verify<<<count / 256, 256>>>(out);
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
    return verdict();
}
