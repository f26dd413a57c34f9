// Kernels bound by their shape: divergence, banks, barriers, local memory, occupancy and tails.
#include "corpus.cuh"

static void run_map(void (*kernel)(float *, const float *, int), int grid, int block, int argument,
                    int shared = 0) {
    auto in = reals(grid * block), out = zeros(grid * block);
    if (shared)
        check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
    LAUNCH(kernel<<<grid, block, shared>>>(out, in, argument));
}

__global__ void nothing(float *, const float *, int) {}

CASE(empty_one_thread) { run_map(nothing, 1, 1, 0); }

CASE(empty_many_blocks) { run_map(nothing, 100000, 32, 0); }

CASE(empty_large_blocks) { run_map(nothing, 8192, 1024, 0); }

__global__ void scale(float *out, const float *in, int by) {
    out[global_x()] = in[global_x()] * by;
}

CASE(scale_one_warp) { run_map(scale, 1, 32, 2); }

CASE(scale_few_blocks) { run_map(scale, 8, 1024, 2); }

CASE(scale_one_thread_blocks) { run_map(scale, 200000, 1, 2); }

CASE(scale_blocks_of_48) { run_map(scale, 50000, 48, 2); }

CASE(scale_one_block_per_sm) { run_map(scale, 16 * K, 256, 2, 120 * K); }

CASE(scale_four_blocks_per_sm) { run_map(scale, 64 * K, 128, 2, 48 * K); }

template <int GROUP> __global__ void four_ways(float *out, const float *in, int rounds) {
    float x = in[global_x()];
    switch (threadIdx.x / GROUP % 4) {
    case 0:
        for (int r = 0; r < rounds; r++) x = x * 0.9f + 0.1f;
        break;
    case 1:
        for (int r = 0; r < rounds; r++) x = x * x * 0.5f + 0.2f;
        break;
    case 2:
        for (int r = 0; r < rounds; r++) x = fabsf(x - 0.7f);
        break;
    default:
        for (int r = 0; r < rounds; r++) x = fminf(x * 1.1f, 3);
    }
    out[global_x()] = x;
}

CASE(branch_by_lane) { run_map(four_ways<1>, 2048, 256, 200); }

CASE(branch_by_warp) { run_map(four_ways<32>, 4096, 256, 300); }

__global__ void collatz(float *out, const float *, int first) {
    int steps = 0;
    for (unsigned long long x = first + global_x(); x != 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
    out[global_x()] = steps;
}

CASE(collatz_lengths) { run_map(collatz, 768, 256, 1); }

__global__ void is_prime(float *out, const float *, int first) {
    int n = first + global_x(), d = 2;
    while (d * d <= n && n % d) d++;
    out[global_x()] = d * d > n;
}

CASE(trial_division) { run_map(is_prime, 512, 256, 100000); }

__global__ void sum_before(float *out, const float *in, int) {
    float sum = 0;
    for (int j = 0; j < global_x(); j++) sum += fabsf(in[j] - in[global_x()]);
    out[global_x()] = sum;
}

CASE(triangular_work) { run_map(sum_before, 64, 128, 0); }

__global__ void few_long_blocks(float *out, const float *in, int period) {
    float x = in[global_x()];
    for (int r = blockIdx.x % period == period - 1 ? 20000 : 100; r > 0; r--) x = x * 0.99f + 0.3f;
    out[global_x()] = x;
}

CASE(straggler_blocks) { run_map(few_long_blocks, 4000, 256, 500); }

__global__ void logistic(float *out, const float *in, int rounds) {
    float x = in[global_x()] * 0.9f;
    for (int r = 0; r < rounds; r++) x = 3.9f * x * (1 - x);
    out[global_x()] = x;
}

CASE(tail_133_blocks) { run_map(logistic, 133, 1024, 2000); }

CASE(tail_second_wave) { run_map(logistic, 280, 1024, 1000); }

template <class T, int STRIDE> __global__ void read_banks(float *out, const float *in, int rounds) {
    __shared__ T words[2048];
    for (int i = threadIdx.x; i < 2048; i += blockDim.x) words[i] = in[i];
    __syncthreads();
    T sum = 0;
    for (int r = 0; r < rounds; r++) sum += words[(threadIdx.x * STRIDE + r) % 2048];
    out[global_x()] = sum;
}

CASE(banks_free) { run_map(read_banks<float, 1>, 1056, 256, 400); }

CASE(banks_4_way) { run_map(read_banks<float, 4>, 1056, 256, 200); }

CASE(banks_32_way) { run_map(read_banks<float, 32>, 528, 256, 200); }

CASE(banks_double) { run_map(read_banks<double, 1>, 1056, 256, 200); }

__global__ void smooth_repeatedly(float *out, const float *in, int rounds) {
    __shared__ float line[1026];
    int t = threadIdx.x + 1;
    float x = in[global_x()];
    if (t == 1) line[0] = line[blockDim.x + 1] = 0;
    for (int r = 0; r < rounds; r++) {
        line[t] = x;
        __syncthreads();
        x = (line[t - 1] + x + line[t + 1]) * 0.333f;
        __syncthreads();
    }
    out[global_x()] = x;
}

CASE(barriers_one_block) { run_map(smooth_repeatedly, 1, 1024, 2000); }

CASE(barriers_many_blocks) { run_map(smooth_repeatedly, 2112, 128, 150); }

__global__ void pass_round(float *out, const float *in, int rounds) {
    float x = in[global_x()];
    for (int r = 0; r < rounds; r++) x = 0.5f * (x + __shfl_sync(ALL_LANES, x, threadIdx.x + 1));
    out[global_x()] = x;
}

CASE(shuffle_ring) { run_map(pass_round, 1056, 256, 300); }

__global__ void sort_bitonic(float *out, const float *in, int n) {
    extern __shared__ float keys[];
    int t = threadIdx.x;
    keys[t] = in[global_x()];
    __syncthreads();
    for (int size = 2; size <= n; size *= 2)
        for (int step = size / 2; step > 0; step /= 2) {
            int other = t ^ step;
            if (other > t && (keys[t] > keys[other]) == ((t & size) == 0)) {
                float kept = keys[t];
                keys[t] = keys[other];
                keys[other] = kept;
            }
            __syncthreads();
        }
    out[global_x()] = keys[t];
}

CASE(bitonic_shared) { run_map(sort_bitonic, 768, 512, 512, 2048); }

__global__ void bitonic_step(float *out, const float *in, int step) {
    int i = global_x();
    out[i] = (i & step) == 0 ? fminf(in[i], in[i ^ step]) : fmaxf(in[i], in[i ^ step]);
}

CASE(bitonic_global_step) { run_map(bitonic_step, 8 * K, 512, 4096); }

__global__ void sort_by_rank(float *out, const float *in, int n) {
    __shared__ float keys[256];
    float mine = keys[threadIdx.x] = in[global_x()];
    __syncthreads();
    int rank = 0;
    for (int j = 0; j < n; j++) rank += keys[j] < mine || (keys[j] == mine && j < threadIdx.x);
    out[blockIdx.x * n + rank] = mine;
}

CASE(rank_sort) { run_map(sort_by_rank, 1024, 256, 256); }

__global__ void butterflies(float *out, const float *in, int n) {
    __shared__ float2 z[512];
    int t = threadIdx.x;
    z[t] = {in[global_x()], 0};
    z[t + 256] = {0, 0};
    for (int half = 1; half < n; half *= 2) {
        __syncthreads();
        int k = t & (half - 1), i = 2 * (t - k) + k;
        float s, c;
        __sincosf(-3.14159265f * k / half, &s, &c);
        float2 a = z[i], b = z[i + half], w{c * b.x - s * b.y, c * b.y + s * b.x};
        z[i] = {a.x + w.x, a.y + w.y};
        z[i + half] = {a.x - w.x, a.y - w.y};
    }
    __syncthreads();
    out[global_x()] = z[t].x * z[t].x + z[t].y * z[t].y;
}

CASE(fft_shared) { run_map(butterflies, 4096, 256, 512); }

__global__ void sort_privately(float *out, const float *in, int n) {
    float keys[32];
    for (int i = 0; i < n; i++) {
        float key = in[(global_x() + i * 1021) % grid_threads()];
        int j = i;
        for (; j > 0 && keys[j - 1] > key; j--) keys[j] = keys[j - 1];
        keys[j] = key;
    }
    out[global_x()] = keys[n / 2];
}

CASE(local_insertion_sort) { run_map(sort_privately, 512, 128, 24); }

template <int SIZE, bool SAME_INDEX>
__global__ void count_privately(float *out, const float *in, int rounds) {
    float counts[SIZE] = {}, x = in[global_x()];
    unsigned state = SAME_INDEX ? blockIdx.x : global_x();
    for (int r = 0; r < rounds; r++) {
        state = state * 1664525 + 1013904223;
        counts[(state >> 16) % SIZE] += x;
    }
    out[global_x()] = counts[state % SIZE];
}

CASE(local_array_small) { run_map(count_privately<16, false>, 1056, 256, 64); }

CASE(local_array_uniform) { run_map(count_privately<64, true>, 1056, 256, 100); }

CASE(local_array_large) { run_map(count_privately<256, false>, 512, 256, 32); }

template <int LIVE, int BLOCKS>
__global__ void __launch_bounds__(256, BLOCKS)
    many_live_values(float *out, const float *in, int rounds) {
    float v[LIVE], sum = 0;
#pragma unroll
    for (int i = 0; i < LIVE; i++) v[i] = in[threadIdx.x + i * 256] * 0.1f;
    for (int r = 0; r < rounds; r++)
#pragma unroll
        for (int i = 0; i < LIVE; i++) v[i] = v[(i + 7) % LIVE] * v[i] + 0.1f;
#pragma unroll // NOLINT(readability-misleading-indentation)
    for (int i = 0; i < LIVE; i++) sum += v[i];
    out[global_x()] = sum;
}

CASE(registers_many) { run_map(many_live_values<160, 1>, 528, 256, 30); }

CASE(spills_few) { run_map(many_live_values<64, 4>, 1056, 256, 30); }

CASE(spills_many) { run_map(many_live_values<96, 8>, 1056, 256, 16); }

__device__ __noinline__ static int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

__global__ void recurse(float *out, const float *, int n) { out[global_x()] = fibonacci(n); }

CASE(recursive_calls) { run_map(recurse, 264, 256, 10); }
