// The kernels of these programs. They load its PTX, cubin and fat binary, and link its object.
#include <cassert>

__device__ int counter = 7;
__constant__ float weights[4] = {1, 2, 3, 4};
__managed__ int shared_with_host = 5;

extern "C" {
__global__ void empty() {}
__global__ void __launch_bounds__(128) bounded() {}
__global__ void __cluster_dims__(2) paired() {}
__global__ void store(int *to, int value) { *to = value; }
__global__ void count(int *to) { *to = ++counter + shared_with_host++ + (int)weights[1]; }
__global__ void mixed(char a, double b, short c, int *to) { *to = a + (int)b + c; }
__global__ void shape(int *to) {
    unsigned bytes, cluster;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(cluster));
    if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z) return;
    to[0] = gridDim.x * 100 + gridDim.y * 10 + gridDim.z;
    to[1] = blockDim.x * 100 + blockDim.y * 10 + blockDim.z;
    to[2] = bytes;
    to[3] = cluster;
}
__global__ void tiled(int *to) {
    __shared__ int tile[1024];
    tile[threadIdx.x] = to[threadIdx.x];
    __syncthreads();
    to[threadIdx.x] = tile[1023 - threadIdx.x];
}
__global__ void sample(int *to, cudaTextureObject_t texture, float x, float y) {
    *to = (int)(tex2D<float>(texture, x, y) * 1000);
}
__global__ void fetch(int *to, cudaTextureObject_t texture, int x) {
    *to = tex1Dfetch<int>(texture, x);
}
__global__ void paint(cudaSurfaceObject_t surface, float value) {
    surf2Dwrite(value, surface, 4, 1);
}
__global__ void failing(int value) { assert(value == 0); }
__global__ void trapping() { __trap(); }

const void *runtime_counter() { return &counter; }
}
