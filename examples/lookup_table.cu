// Rule: constant-divergence
//
// Constant memory gives a warp one address at a time: it is fast only when all threads read the
// same element. A table that each thread indexes for itself takes a pass for every distinct index.
// The repair copies the table to shared memory, whose banks serve different addresses at once.
#include "example.h"

enum { ENTRIES = 32, ROUNDS = 16, BLOCK = 256, REPEATS = 2 };

__constant__ int successor[ENTRIES];

__global__ void follow_constant(int *out) {
    int i = thread_index(), state = i % ENTRIES;
    for (int round = 0; round < ROUNDS; round++) state = successor[state]; // the mistake
    out[i] = state;
}

__global__ void follow_shared(int *out, const int *table) {
    __shared__ int own[ENTRIES];
    if (threadIdx.x < ENTRIES) own[threadIdx.x] = table[threadIdx.x];
    __syncthreads();
    int i = thread_index(), state = i % ENTRIES;
    for (int round = 0; round < ROUNDS; round++) state = own[state];
    out[i] = state;
}

__global__ void verify(const int *out) {
    int i = thread_index();
    expect(out[i] == (i + 3 * ROUNDS) % ENTRIES);
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int count = sized(1 << 24, 1 << 19), entries[ENTRIES], *table, *out;
    for (int i = 0; i < ENTRIES; i++) entries[i] = (i + 3) % ENTRIES;
    CHECK(cudaMalloc(&out, count * sizeof *out));
    CHECK(cudaMalloc(&table, sizeof entries));
    CHECK(cudaMemcpy(table, entries, sizeof entries, cudaMemcpyHostToDevice));
    CHECK(cudaMemcpyToSymbol(successor, entries, sizeof entries));

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < REPEATS; i++) {
        if (fixed)
            follow_shared<<<count / BLOCK, BLOCK>>>(out, table);
        else
            follow_constant<<<count / BLOCK, BLOCK>>>(out);
    }
    timer_stop(timer);

    verify<<<count / BLOCK, BLOCK>>>(out);
    CHECK(cudaFree(table));
    CHECK(cudaFree(out));
    return verdict();
}
