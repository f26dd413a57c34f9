// Kernels for the kernel rules: mistakes in other forms than the examples', and fine kernels that
// look like one. A comment "finds RULE" marks each line that must get a finding; no other may.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 256, TILE = 32, SPARE = 32 };

#define KERNEL(name) \
    __global__ void name(float *out, [[maybe_unused]] const float *in, [[maybe_unused]] int count)
#define INDEX ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define EACH(i) for (int i = INDEX; (i) < count; (i) += (int)(gridDim.x * blockDim.x))

__constant__ float weights[TILE];

// A number below `limit` that looks random.
static __device__ int scatter(int i, int limit) {
    unsigned x = i * 2654435761U;
    return (int)(((x ^ x >> 15) * 2246822519U >> 8) % limit);
}

static __device__ float iterate(float x, int steps) {
    for (int i = 0; i < steps; i++) x = x * x * 0.5F + 0.1F;
    return x;
}

// ---- Global memory ----

KERNEL(every_second) { out[INDEX] = in[2 * INDEX]; }       // finds uncoalesced
KERNEL(gather) { out[INDEX] = in[scatter(INDEX, count)]; } // finds uncoalesced
KERNEL(row_sums) {
    float sum = 0;
    for (int k = 0; k < SPARE; k++) sum += in[INDEX * SPARE + k]; // finds uncoalesced
    out[INDEX] = sum;
}
KERNEL(misaligned) { out[INDEX] = in[INDEX + 1]; }
KERNEL(backwards) { out[INDEX] = in[count - 1 - INDEX]; }
KERNEL(broadcast) { out[INDEX] = in[blockIdx.x] + in[INDEX / 4]; }
KERNEL(single_bytes) { ((char *)out)[INDEX] = ((const char *)in)[INDEX]; }
KERNEL(small_table) { out[INDEX] = in[INDEX] + in[scatter(INDEX, 256)]; }
KERNEL(half_of_each_warp) {
    if (INDEX % 2 == 0) out[INDEX] = in[INDEX];
}
KERNEL(among_broadcasts) {
    const float *c = in + count;
    *out = in[INDEX * 32] * *c + c[1] * c[2] + c[3] * c[4] + c[5] * c[6]; // finds uncoalesced
}
KERNEL(triangle) {
    const double *x = (const double *)in;
    for (int j = INDEX + 1; j < count / 32; j++)
        if (x[j] > x[INDEX]) atomicAdd(&out[j], 1);
}
__global__ void copy_rows(float *out, const float *in, int count) {
    int at = (int)(blockIdx.y * blockDim.y + threadIdx.y) * count + INDEX;
    out[at] = in[at];
}
__global__ void flip(float *out, const float *in, int count) {
    int row = (int)(blockIdx.y * blockDim.y + threadIdx.y);
    out[INDEX * count + row] = in[row * count + INDEX];
}
__global__ void stride_of_count(float *out, int count) { out[INDEX * count] += 1; }

// ---- Shared memory ----

KERNEL(own_row) {
    __shared__ float rows[BLOCK][8];
    for (int k = 0; k < 8; k++) rows[threadIdx.x][(k + count) % 8] = in[k * count + INDEX];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 64; k++) sum += rows[threadIdx.x][k * count / 3 % 8]; // finds bank-conflict
    out[INDEX] = sum;
}
KERNEL(two_rows) {
    __shared__ float rows[BLOCK / 16][64];
    float *row = rows[threadIdx.x / 16];
    row[threadIdx.x % 16] = in[INDEX];
    __syncthreads();
    float sum = 0;
    for (int k = 0; k < 64; k++)
        sum += row[threadIdx.x % 16 + k * count % 48]; // finds bank-conflict
    out[INDEX] = sum;
}
KERNEL(one_block_tile) {
    __shared__ float tile[16][TILE];
    tile[threadIdx.x / TILE][threadIdx.x % TILE] = in[INDEX];
    __syncthreads();
    out[INDEX] = tile[threadIdx.x % 16][threadIdx.x / 16]; // finds bank-conflict
}
KERNEL(shared_doubles) {
    __shared__ double cells[BLOCK];
    cells[threadIdx.x] = ((const double *)in)[INDEX];
    __syncthreads();
    ((double *)out)[INDEX] = cells[BLOCK - 1 - threadIdx.x] + cells[0];
}

// ---- Divergence ----

KERNEL(sum_by_modulo) {
    __shared__ float sums[BLOCK];
    unsigned t = threadIdx.x;
    sums[t] = in[INDEX];
    __syncthreads();
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        if (t % (2 * step) == 0) sums[t] += sums[t + step]; // finds divergence
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = sums[0];
}
KERNEL(sum_by_halves) {
    __shared__ float sums[BLOCK];
    unsigned t = threadIdx.x;
    sums[t] = in[INDEX];
    __syncthreads();
    for (unsigned step = blockDim.x / 2; step; step /= 2) {
        if (t < step) sums[t] += sums[t + step];
        __syncthreads();
    }
    if (t == 0) out[blockIdx.x] = sums[0];
}
KERNEL(modulo_in_place) {
    float *own = out + blockIdx.x * blockDim.x;
    for (unsigned t = threadIdx.x, step = 1; step < blockDim.x; step *= 2) {
        if (t % (2 * step) == 0) own[t] += own[t + step]; // finds divergence
        __syncthreads();
    }
}
KERNEL(packed_in_place) {
    float *own = out + blockIdx.x * blockDim.x;
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        unsigned at = 2 * step * threadIdx.x;
        if (at < blockDim.x) own[at] += own[at + step]; // finds uncoalesced
        __syncthreads();
    }
}
KERNEL(sum_in_each_warp) {
    __shared__ float sums[BLOCK];
    unsigned t = threadIdx.x;
    sums[t] = in[INDEX];
    for (unsigned step = 16; step; step /= 2) {
        __syncwarp();
        if (t % 32 < step) sums[t] += sums[t + step];
    }
    if (t % 32 == 0) out[INDEX / 32] = sums[t];
}
KERNEL(leader_of_block) {
    if (threadIdx.x == 5) out[blockIdx.x] = iterate(in[blockIdx.x], count % 7 + 200);
}
KERNEL(leader_of_warp) {
    float x = in[INDEX];
    if (INDEX % 32 == 0) x = iterate(x, count % 7 + 100);
    out[INDEX] = __shfl_sync(~0U, x, 0);
}
KERNEL(few_elements) {
    if (INDEX < 33) out[INDEX] = iterate(in[INDEX], count % 7 + 50);
}
KERNEL(every_third) {
    if (INDEX % 3) return;
    float x = in[INDEX];
#pragma unroll 1
    for (int i = 0; i < 100; i++) x = x * x + 0.1F; // finds divergence
    out[INDEX] = x;
}
KERNEL(uneven_loops) {
    float x = in[INDEX];
#pragma unroll 1
    for (int i = 0; i < INDEX % 32 * 8; i++) x = x * x + 0.1F; // finds divergence
    out[INDEX] = x;
}
KERNEL(two_functions) {
    float x = in[INDEX];
    out[INDEX] = INDEX % 2 ? sinf(x) * expf(x) : sqrtf(x + 1) * logf(x + 2); // finds divergence
}
KERNEL(branch_by_warp) {
    float x = in[INDEX];
    out[INDEX] = INDEX / 32 % 2 ? iterate(x, count % 7 + 40) : logf(x + 2);
}
KERNEL(ragged_edge) {
    if (INDEX < count - 7) out[INDEX] = iterate(in[INDEX], 50);
}

// ---- Local and constant memory ----

KERNEL(own_histogram) {
    float bins[TILE] = {0};
    for (int k = 0; k < 64; k++) bins[(k + INDEX) % TILE] += in[INDEX]; // finds local-memory
    out[INDEX] = bins[count % TILE];
}
KERNEL(unrolled_array) {
    float own[8];
    for (int k = 0; k < 8; k++) own[k] = in[k * count + INDEX];
    for (int k = 0; k < 8; k++) out[k * count + INDEX] = own[7 - k];
}
static __device__ __noinline__ int fibonacci(int n) { // NOLINT(misc-no-recursion)
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__global__ void recurse(float *out, int depth) { out[INDEX] = (float)fibonacci(depth); }
struct Gains {
    float of[TILE];
};
__global__ void copied_parameter(float *out, Gains gains) {
    out[INDEX] *= gains.of[blockIdx.x % TILE];
}
KERNEL(large_sine) { out[INDEX] = sinf((float)INDEX + 2e5F); } // finds local-memory
KERNEL(large_double_tangent) {
    ((double *)out)[INDEX] = tan(INDEX + 1e10); // finds local-memory
}
KERNEL(small_cosine) { out[INDEX] = cosf((float)INDEX); }
KERNEL(constant_by_lane) {
    out[INDEX] = in[INDEX] * weights[INDEX % TILE]; // finds constant-divergence
}
KERNEL(constant_in_step) {
    float sum = 0;
#pragma unroll 1
    for (int k = 0; k < TILE; k++) sum += weights[k] * in[INDEX + k];
    out[INDEX] = sum;
}

// ---- Atomics ----

KERNEL(one_total) { atomicAdd(out, in[INDEX]); }                     // finds atomic-contention
KERNEL(one_integer_total) { atomicAdd((int *)out, (int)in[INDEX]); } // finds atomic-contention
KERNEL(many_bins) { atomicAdd(&out[scatter(INDEX, 256)], 1); }       // finds atomic-contention
KERNEL(one_shared_total) {
    __shared__ float total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, in[INDEX]); // finds atomic-contention
    __syncthreads();
    if (threadIdx.x == 0) out[blockIdx.x] = total;
}
KERNEL(own_address) { atomicAdd(&out[INDEX], in[INDEX]); }
KERNEL(total_by_warp) {
    float sum = 0;
    EACH(i) sum += in[i];
    for (int lanes = 16; lanes; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
    if (INDEX % 32 == 0) atomicAdd(out, sum);
}
KERNEL(shared_bins) {
    __shared__ int bins[BLOCK];
    bins[threadIdx.x] = 0;
    __syncthreads();
    EACH(i) atomicAdd(&bins[scatter(i, BLOCK) + (int)in[i]], 1);
    __syncthreads();
    atomicAdd((int *)out + threadIdx.x, bins[threadIdx.x]);
}

// ---- Doubles ----

KERNEL(double_constants) {
    float x = in[INDEX];
    for (int k = 0; k < 16; k++) x = (float)(x * 0.99 + 0.01); // finds double-precision
    out[INDEX] = x;
}
KERNEL(double_function) { out[INDEX] = (float)exp((double)in[INDEX]); } // finds double-precision
KERNEL(careful_sum) {
    double sum = 0;
    for (int k = 0; k < SPARE; k++) sum += in[k * count + INDEX];
    out[INDEX] = (float)sum;
}

// ---- Launch shapes ----

KERNEL(one_block) { EACH(i) out[i] = in[i]; }
KERNEL(spin_fusion) { EACH(i) out[i] = in[i]; } // named like a wait, and like a library's
KERNEL(one_thread) { EACH(i) out[i] = in[i]; }
KERNEL(tiny_blocks) { EACH(i) out[i] = in[i]; }
KERNEL(one_warp_blocks) { EACH(i) out[i] = in[i]; }
KERNEL(small_problem) { out[INDEX] = in[INDEX]; }
KERNEL(block_for_each_sm) { EACH(i) out[i] = in[i]; }

template <int STEP> __global__ void stepping(float *out, const float *in) {
    out[INDEX] = in[STEP * INDEX];
}

static int launch_instances(float *out, const float *in, int count) {
    stepping<4><<<count / BLOCK, BLOCK>>>(out, in);
    stepping<8><<<count / BLOCK, BLOCK>>>(out, in);
    return cudaDeviceSynchronize();
}

// Launches whose shapes or arguments matter.
static int launch_special(const char *name, float *out, const float *in, int count) {
    enum { SIDE = 256 };
    dim3 narrow(4, 64), grid(SIDE / narrow.x, SIDE / narrow.y);
    if (!strcmp(name, "narrow_copy")) copy_rows<<<grid, narrow>>>(out, in, SIDE);
    if (!strcmp(name, "narrow_flip")) flip<<<grid, narrow>>>(out, in, SIDE);
    if (!strcmp(name, "recursion")) recurse<<<count / BLOCK, BLOCK>>>(out, 6);
    if (!strcmp(name, "parameter")) copied_parameter<<<count / BLOCK, BLOCK>>>(out, Gains{});
    for (int step = 1; step <= 8 && !strcmp(name, "sweep"); step++)
        stride_of_count<<<4, BLOCK>>>(out, step);
    for (int i = 0; i < 40 && !strcmp(name, "one_bad_launch"); i++)
        stride_of_count<<<i ? count / BLOCK : 1, BLOCK>>>(out, i ? 1 : 8);
    if (!strcmp(name, "beside")) {
        row_sums<<<1, 32>>>(out, in, count);
        for (int i = 0; i < 100; i++)
            backwards<<<SPARE * count / BLOCK, BLOCK>>>(out, in, SPARE * count);
    }
    return cudaDeviceSynchronize();
}

#define AS(name, blocks, threads) \
    if (all || !strcmp(argv[1], #name)) name<<<blocks, threads>>>(out, in, count)
#define RUN(name) AS(name, count / BLOCK, BLOCK)

// kernels NAME|all [COUNT]
int main(int argc, char **argv) {
    bool all = !strcmp(argv[1], "all");
    int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1 << 16;
    size_t bytes = sizeof(float) * SPARE * count;
    float *in, *out;
    cudaMalloc(&in, bytes);
    cudaMalloc(&out, bytes);
    cudaMemset(in, 0, bytes);
    if (!strcmp(argv[1], "instances")) return launch_instances(out, in, count);
    RUN(every_second);
    RUN(gather);
    RUN(row_sums);
    RUN(misaligned);
    RUN(backwards);
    RUN(broadcast);
    RUN(single_bytes);
    RUN(small_table);
    RUN(half_of_each_warp);
    RUN(among_broadcasts);
    RUN(triangle); // finds small-grid
    RUN(own_row);
    RUN(two_rows);
    AS(one_block_tile, 1, 16 * TILE);
    RUN(shared_doubles);
    RUN(sum_by_modulo);
    RUN(sum_by_halves);
    RUN(modulo_in_place);
    RUN(packed_in_place);
    RUN(sum_in_each_warp);
    RUN(leader_of_block);
    RUN(leader_of_warp);
    AS(few_elements, 1, 64);
    RUN(every_third);
    RUN(uneven_loops);
    RUN(two_functions);
    RUN(branch_by_warp);
    RUN(ragged_edge);
    RUN(own_histogram);
    RUN(unrolled_array);
    RUN(large_sine);
    RUN(large_double_tangent);
    RUN(small_cosine);
    RUN(constant_by_lane);
    RUN(constant_in_step);
    RUN(one_total);
    RUN(one_integer_total);
    RUN(many_bins);
    RUN(one_shared_total);
    RUN(own_address);
    RUN(total_by_warp);
    RUN(shared_bins);
    RUN(double_constants);
    RUN(double_function);
    RUN(careful_sum);
    AS(one_block, 1, BLOCK);            // finds small-grid
    AS(spin_fusion, 1, BLOCK);          // finds small-grid
    AS(one_thread, 1, 1);               // finds small-grid
    AS(tiny_blocks, count / 8, 8);      // finds low-occupancy
    AS(one_warp_blocks, count / 4, 32); // finds low-occupancy
    AS(small_problem, 4, BLOCK);
    AS(block_for_each_sm, 4 * 132, BLOCK);
    return launch_special(argv[1], out, in, count);
}
