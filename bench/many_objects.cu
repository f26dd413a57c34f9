// many_objects WHAT N: work that grows in step with N live streams, or N managed allocations.
#include <cstdlib>
#include <cstring>
#include <vector>

__global__ void increment(int *values) { values[threadIdx.x]++; }

// Each launch in a stream of its own is followed by one in the default stream, which waits for it.
static void use_streams(int count) {
    int *values;
    cudaMalloc(&values, 32 * sizeof *values);
    std::vector<cudaStream_t> streams(count);
    for (cudaStream_t &stream : streams) cudaStreamCreate(&stream);
    for (cudaStream_t stream : streams) {
        increment<<<1, 32, 0, stream>>>(values);
        increment<<<1, 32>>>(values);
    }
}

// Each allocation goes to the device and back, while all earlier ones stay allocated.
static void use_managed_memory(int count) {
    for (int i = 0; i < count; i++) {
        int *values;
        cudaMallocManaged(&values, 32 * sizeof *values);
        values[0] = 0;
        increment<<<1, 32>>>(values);
        cudaDeviceSynchronize();
        if (values[0] != 1) exit(1);
    }
}

int main(int, char **argv) {
    (strcmp(argv[1], "streams") == 0 ? use_streams : use_managed_memory)(atoi(argv[2]));
    return cudaDeviceSynchronize();
}
