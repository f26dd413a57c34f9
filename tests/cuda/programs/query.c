// Plain C that calls the runtime and has no kernel.
#include <cuda_runtime_api.h>
#include <stdio.h>

int main(void) {
    int count = 0;
    cudaGetDeviceCount(&count);
    printf("%d device\n", count);
    return 0;
}
