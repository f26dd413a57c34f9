// Kernels that load much for their arithmetic, and uses of mapped host memory. The argument picks
// one.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 512, CELLS = SIDE * SIDE, BLOCK = 256, TILE = 16, MAPPED = 1 << 20, ROUNDS = 8 };

#define X ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define Y ((int)(blockIdx.y * blockDim.y + threadIdx.y))

template <typename Real> __global__ void product(Real *c, const Real *a, const Real *b, int n) {
    Real sum = 0;
    for (int k = 0; k < n; k++) sum += a[Y * n + k] * b[k * n + X];
    c[Y * n + X] = sum;
}

__global__ void product_in_memory(float *c, const float *a, const float *b, int n) {
    for (int k = 0; k < n; k++) c[Y * n + X] += a[Y * n + k] * b[k * n + X];
}

__global__ void tiled(float *c, const float *a, const float *b, int n) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[threadIdx.y][threadIdx.x] = a[Y * n + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + X];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    c[Y * n + X] = sum;
}

__global__ void in_registers(float *c, const float *a, const float *b, int n) {
    float sums[4][4] = {};
    for (int k = 0; k < n; k++)
        for (int i = 0; i < 16; i++)
            sums[i / 4][i % 4] += a[(Y + i / 4 * n / 4) * n + k] * b[k * n + X + i % 4 * n / 4];
    for (int i = 0; i < 16; i++)
        c[(Y + i / 4 * n / 4) * n + X + i % 4 * n / 4] = sums[i / 4][i % 4];
}

__global__ void streaming(float *c, const float *a, const float *b, int n) {
    c[Y * n + X] += a[Y * n + X] * b[Y * n + X];
}

__global__ void blur(float *c, const float *a, const float *weights, int n) {
    float sum = 0;
    for (int i = 0; i < 81; i++) sum += weights[i] * a[(Y + i / 9) * n + X + i % 9];
    c[Y * n + X] = sum;
}

__global__ void polynomial(float *c, const float *terms, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum = sum * (float)X + terms[k];
    c[Y * n + X] = sum;
}

__global__ void lookups(float *c, const float *table, int n) {
    float sum = 0;
    unsigned at = Y * n + X;
    for (int k = 0; k < 64; k++) sum = sum * 0.5F + table[(at = at * 2654435761U + 1) >> 17];
    c[Y * n + X] = sum;
}

static void launch_on_device(const char *name, float *c, const float *a, const float *b) {
    dim3 block(TILE, TILE), grid(SIDE / TILE, SIDE / TILE);
    if (!strcmp(name, "product")) product<<<grid, block>>>(c, a, b, SIDE);
    if (!strcmp(name, "doubles"))
        product<<<grid, block>>>((double *)c, (const double *)a, (const double *)b, SIDE);
    if (!strcmp(name, "in_memory")) product_in_memory<<<grid, block>>>(c, a, b, SIDE);
    if (!strcmp(name, "tiled")) tiled<<<grid, block>>>(c, a, b, SIDE);
    if (!strcmp(name, "in_registers"))
        in_registers<<<dim3(grid.x / 4, grid.y / 4), block>>>(c, a, b, SIDE);
    if (!strcmp(name, "streaming")) streaming<<<grid, block>>>(c, a, b, SIDE);
    if (!strcmp(name, "blur")) blur<<<grid, block>>>(c, a, b, SIDE);
    if (!strcmp(name, "polynomial")) polynomial<<<grid, block>>>(c, a, SIDE);
    if (!strcmp(name, "lookups")) lookups<<<grid, block>>>(c, a, SIDE);
}

__global__ void bump(float *values) { values[X] += 1; }

// Every row of blocks reads all of `values`.
__global__ void scale_rows(float *out, const float *values) {
    if (values[X] > (float)blockIdx.y) out[X] = 1;
}

static void launch_on_mapped(const char *name, float *device) {
    bool chunks = !strcmp(name, "mapped_chunks"), refills = !strcmp(name, "mapped_refilled");
    size_t bytes = MAPPED * sizeof(float) * (chunks ? ROUNDS : 1);
    float *host = (float *)aligned_alloc(4096, bytes);
    if (!strcmp(name, "mapped_registered"))
        cudaHostRegister(host, bytes, cudaHostRegisterMapped);
    else
        free(host), cudaHostAlloc(&host, bytes, cudaHostAllocMapped);
    memset(host, 0, bytes);
    if (!strcmp(name, "mapped_in_one_launch")) {
        scale_rows<<<dim3(MAPPED / BLOCK, ROUNDS), BLOCK>>>(device, host);
        return;
    }
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; refills && i < MAPPED; i++) host[i] = (float)round;
        bool on_device = round && !strcmp(name, "mapped_first_only");
        bump<<<MAPPED / BLOCK, BLOCK>>>(on_device ? device : host + (chunks ? round * MAPPED : 0));
        if (refills || !strcmp(name, "mapped_waits")) cudaDeviceSynchronize();
    }
}

int main(int argc, char **argv) {
    enum { EACH = 2 * CELLS + 16 * SIDE };
    float *memory;
    cudaMalloc(&memory, 3 * EACH * sizeof *memory);
    cudaMemset(memory, 0, 3 * EACH * sizeof *memory);
    for (int i = 1; i < argc; i++) {
        if (strstr(argv[i], "mapped"))
            launch_on_mapped(argv[i], memory);
        else
            launch_on_device(argv[i], memory, memory + EACH, memory + 2 * EACH);
    }
    return cudaDeviceSynchronize();
}
