// Rule: uncoalesced
//
// Nearest-neighbour upsampling copies each pixel to a square of 4 by 4. Written a float at a time,
// each store of a warp touches every fourth float, and so the same sectors are written four times.
// The repair writes a row of the square as one float4.
#include "example.h"

enum { SCALE = 4, BLOCK = 128, REPEATS = 8 };

__global__ void upsample(float *out, const float *in, int side) {
    int x = thread_index(), y = blockIdx.y;
    float pixel = in[y * side + x];
    for (int i = 0; i < SCALE; i++) {
        for (int row = y * SCALE; row < (y + 1) * SCALE; row++) {
            out[(row * side + x) * SCALE + i] = pixel; // the mistake
        }
    }
}

// Memory from cudaMalloc is aligned as float4 needs.
__global__ void upsample_vectors(float4 *out, const float *in, int side) {
    int x = thread_index(), y = blockIdx.y;
    float pixel = in[y * side + x];
    for (int row = y * SCALE; row < (y + 1) * SCALE; row++) {
        out[row * side + x] = make_float4(pixel, pixel, pixel, pixel);
    }
}

__global__ void verify(const float *out, int side) {
    int i = thread_index(), x = i % (side * SCALE), y = i / (side * SCALE);
    expect(out[i] == test_value(y / SCALE * side + x / SCALE));
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int side = sized(2048, 512), count = side * side * SCALE * SCALE;
    float *in = test_array(side * side), *out = test_array(count);
    dim3 grid(side / BLOCK, side);

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < REPEATS; i++) {
        if (fixed)
            upsample_vectors<<<grid, BLOCK>>>((float4 *)out, in, side);
        else
            upsample<<<grid, BLOCK>>>(out, in, side);
    }
    timer_stop(timer);

    verify<<<count / 256, 256>>>(out, side);
    CHECK(cudaFree(in));
    CHECK(cudaFree(out));
    return verdict();
}
