// Grids for which any few blocks would not do.
enum { BLOCKS = 8192, MEETING_BLOCKS = 128, STREAM_BLOCKS = 1 << 15, BLOCK = 256 };

extern "C" {

// Later blocks have more to do.
__global__ void triangle(float *out) {
    float sum = threadIdx.x;
    for (int i = 0; i < blockIdx.x / 64; i++) sum = sum * sum + 1;
    out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

// Its data is larger than the cache, though that of its sample is not.
__global__ void stream(float4 *data) { data[blockIdx.x * blockDim.x + threadIdx.x].x += 1; }

// Each block waits for the one before.
__global__ void chain(volatile int *done) {
    while (blockIdx.x && !done[blockIdx.x - 1]) continue;
    done[blockIdx.x] = 1;
}

// Each waits for all.
__global__ void meeting(int *arrived, int *out) {
    atomicAdd(arrived, 1);
    while (*(volatile int *)arrived < gridDim.x) continue;
    out[blockIdx.x] = 1;
}
}

int main(void) {
    void *data;
    int *flags;
    cudaMalloc(&data, sizeof(float4) * STREAM_BLOCKS * BLOCK);
    cudaMalloc(&flags, (BLOCKS + 1) * sizeof *flags);
    cudaMemset(flags, 0, (BLOCKS + 1) * sizeof *flags);
    triangle<<<BLOCKS, 32>>>((float *)data);
    stream<<<STREAM_BLOCKS, BLOCK>>>((float4 *)data);
    chain<<<BLOCKS, 1>>>(flags);
    meeting<<<MEETING_BLOCKS, 1>>>(flags + BLOCKS, (int *)data);
    return cudaDeviceSynchronize();
}
