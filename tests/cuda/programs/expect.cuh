// Checks for programs that test themselves, and that pass on a GPU too.
#pragma once

#include <cstdio>
#include <cstdlib>

#define EXPECT(...)          \
    ((__VA_ARGS__) ? (void)0 \
                   : (printf("%s:%d: not %s\n", __FILE__, __LINE__, #__VA_ARGS__), exit(1)))
#define OK(...) expect_success(__VA_ARGS__, __FILE__, __LINE__)

static void expect_success(cudaError_t result, const char *file, int line) {
    if (result != cudaSuccess) printf("%s:%d: %s\n", file, line, cudaGetErrorName(result)), exit(1);
}

template <typename T> static T fetch(const T *device) {
    T value;
    OK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
    return value;
}
