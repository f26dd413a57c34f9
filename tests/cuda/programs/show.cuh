// Prints what runtime calls return, in a form that is the same on any device that behaves alike.
#pragma once

#include <cstdio>

// The call and its result, which is then cleared unless it is sticky.
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
// The same for a <<<>>> launch.
#define SHOW_LAUNCH(...) ((__VA_ARGS__), show(#__VA_ARGS__, cudaGetLastError()))
#define VALUE(...) printf("%s = %lld\n", #__VA_ARGS__, (long long)(__VA_ARGS__))

static void show(const char *call, cudaError_t result) {
    printf("%s: %s\n", call, cudaGetErrorName(result));
    cudaGetLastError();
}
