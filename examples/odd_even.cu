// Rule: divergence
//
// Odd and even elements need different work. A warp runs one instruction at a time, so a warp that
// holds both kinds goes through both branches, with half of its threads idle in each. The repair
// gives each warp elements of one kind.
#include "example.h"

enum { STEPS = 256, BLOCK = 256, REPEATS = 4 };

static __device__ unsigned scramble(unsigned x, int steps) {
    for (int i = 0; i < steps; i++) x = (x ^ x >> 7) * 5;
    return x;
}

static __device__ unsigned stir(unsigned x, int steps) {
    for (int i = 0; i < steps; i++) x = (x ^ x >> 3) * 9;
    return x;
}

static __device__ unsigned hash(int i, int steps) {
    if (i % 2 == 0) return scramble(i, steps); // the mistake
    return stir(i, steps);
}

__global__ void hash_in_order(unsigned *out, int steps) {
    int i = thread_index();
    out[i] = hash(i, steps);
}

// Of each two warps, the first takes their 32 even elements and the second the odd ones.
__global__ void hash_by_kind(unsigned *out, int steps) {
    int t = thread_index(), i = t / 64 * 64 + t % 32 * 2 + t / 32 % 2;
    out[i] = hash(i, steps);
}

__global__ void verify(const unsigned *out, int steps) {
    int i = thread_index();
    unsigned even = scramble(i, steps), odd = stir(i, steps);
    expect(out[i] == (i % 2 ? odd : even));
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int count = sized(1 << 24, 1 << 19);
    unsigned *out;
    CHECK(cudaMalloc(&out, count * sizeof *out));

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < REPEATS; i++) {
        if (fixed)
            hash_by_kind<<<count / BLOCK, BLOCK>>>(out, STEPS);
        else
            hash_in_order<<<count / BLOCK, BLOCK>>>(out, STEPS);
    }
    timer_stop(timer);

    verify<<<count / BLOCK, BLOCK>>>(out, STEPS);
    CHECK(cudaFree(out));
    return verdict();
}
