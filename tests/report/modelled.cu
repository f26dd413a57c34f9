// Kernels whose order of cost any model of a card must get right.
//
// The first argument is the stride of gather(); the second, how often varied() is launched.
#include <cstdlib>

enum { COUNT = 1 << 16, THREADS = 256, MOST_STRIDE = 32 };

__global__ void gather(float *out, const float *in, int stride) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    float sum = 0;
    for (int row = 0; row < 16; row++) sum += in[(i * stride + row * 1024) % (COUNT * MOST_STRIDE)];
    out[i] = sum;
}

__global__ void varied(float *out, int count) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < count) out[i] = 2 * out[i] + 1;
}

int main(int argc, char **argv) {
    int stride = argc > 1 ? atoi(argv[1]) : 1, launches = argc > 2 ? atoi(argv[2]) : 1;
    float *in, *out, *host;
    cudaMalloc(&in, COUNT * MOST_STRIDE * sizeof *in);
    cudaMalloc(&out, COUNT * sizeof *out);
    cudaMallocHost(&host, COUNT * sizeof *host);
    cudaMemset(in, 0, COUNT * MOST_STRIDE * sizeof *in);
    gather<<<COUNT / THREADS, THREADS>>>(out, in, stride);
    for (int i = 0; i < launches; i++) varied<<<16, THREADS>>>(out, 4096 - i * 37 % 2048);
    return cudaMemcpy(host, out, COUNT * sizeof *out, cudaMemcpyDeviceToHost);
}
