// Calls to CUDA from each kind of function that debug information describes in its own way. A
// comment gives the function that each is in.
#include "call_sites.h"

__global__ void fill(char *bytes) { bytes[threadIdx.x] = 1; }
template <typename T> static __global__ void clear(T *items) { items[threadIdx.x] = 0; }

__attribute__((noinline)) static void hidden(char *bytes) {
    cudaMemset(bytes, 0, 32); // in hidden
    asm volatile("");
}

namespace store {
struct Buffer {
    char *bytes;
    __attribute__((noinline)) void wipe() {
        cudaMemset(bytes, 0, 32); // in store::Buffer::wipe
        asm volatile("");
    }
};

template <typename T> __attribute__((always_inline)) inline void launch(T *items) {
    clear<<<1, 32>>>(items); // in store::launch
}
} // namespace store

__attribute__((always_inline)) inline void outer(char *bytes) { upload(bytes); }

extern "C" __attribute__((noinline)) void plain(char *bytes) {
    fill<<<1, 32>>>(bytes); // in plain
    asm volatile("");
}

int main() {
    store::Buffer buffer;
    cudaMalloc(&buffer.bytes, 32); // in main
    hidden(buffer.bytes);
    buffer.wipe();
    outer(buffer.bytes);
    store::launch(buffer.bytes);
    plain(buffer.bytes);
    return cudaFree(buffer.bytes); // in main
}
