// Kernels bound by atomic operations, from one contended address to none.
#include "corpus.cuh"

template <class T> __global__ void sum_atomically(T *sum, const T *in) {
    atomicAdd(sum, in[global_x()]);
}

template <class T> static void run_sum(int n) {
    auto in = below<T>(n, 9), sum = zeros<T>(1);
    LAUNCH(sum_atomically<<<n / 256, 256>>>(sum, in));
}

CASE(one_address_float) { run_sum<float>(M / 2); }

CASE(one_address_float_few) { run_sum<float>(8 * K); }

CASE(one_address_int) { run_sum<int>(4 * M); }

CASE(one_address_double) { run_sum<double>(M / 4); }

CASE(one_address_64_bits) { run_sum<unsigned long long>(M / 2); }

__global__ void sum_per_warp(float *sum, const float *in) {
    float value = warp_sum(in[global_x()]);
    if (threadIdx.x % 32 == 0) atomicAdd(sum, value);
}

CASE(one_add_per_warp) {
    auto in = reals(4 * M), sum = zeros(1);
    LAUNCH(sum_per_warp<<<16 * K, 256>>>(sum, in));
}

template <class T> __global__ void sum_through_shared(T *sum, const T *in) {
    __shared__ T partial;
    if (threadIdx.x == 0) partial = 0;
    __syncthreads();
    atomicAdd(&partial, in[global_x()]);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(sum, partial);
}

CASE(shared_address_float) {
    auto in = reals(M / 2), sum = zeros(1);
    LAUNCH(sum_through_shared<<<2 * K, 256>>>(sum, in));
}

CASE(shared_address_int) {
    auto in = below(4 * M, 9), sum = zeros<int>(1);
    LAUNCH(sum_through_shared<<<16 * K, 256>>>(sum, in));
}

__global__ void largest(int *top, const int *in) { atomicMax(top, in[global_x()]); }

CASE(one_address_max) {
    auto in = below(2 * M, M), top = zeros<int>(1);
    LAUNCH(largest<<<8 * K, 256>>>(top, in));
}

template <class T> __global__ void histogram(T *bins, const int *in) {
    atomicAdd(&bins[in[global_x()]], T(1));
}

template <class T> static void run_histogram(int n, int count) {
    auto in = below(n, count);
    auto bins = zeros<T>(count);
    LAUNCH(histogram<<<n / 256, 256>>>(bins, in));
}

CASE(histogram_global_8) { run_histogram<int>(M, 8); }

CASE(histogram_global_256) { run_histogram<unsigned>(2 * M, 256); }

CASE(histogram_global_64k) { run_histogram<int>(4 * M, 64 * K); }

CASE(histogram_float_4k) { run_histogram<float>(2 * M, 4 * K); }

CASE(histogram_float_32m) { run_histogram<float>(2 * M, 32 * M); }

CASE(histogram_double_1m) { run_histogram<double>(2 * M, M); }

template <class T, int BINS>
__global__ void histogram_shared(T *bins, const unsigned char *in, int n) {
    __shared__ T mine[BINS];
    for (int b = threadIdx.x; b < BINS; b += blockDim.x) mine[b] = 0;
    __syncthreads();
    for (int i = global_x(); i < n; i += grid_threads()) atomicAdd(&mine[in[i] % BINS], T(1));
    __syncthreads();
    for (int b = threadIdx.x; b < BINS; b += blockDim.x) atomicAdd(&bins[b], mine[b]);
}

template <class T, int BINS> static void run_shared(int n, int grid) {
    auto in = bytes(n);
    auto bins = zeros<T>(BINS);
    LAUNCH(histogram_shared<T, BINS><<<grid, 256>>>(bins, in, n));
}

CASE(histogram_shared_256) { run_shared<unsigned, 256>(16 * M, 528); }

CASE(histogram_shared_4) { run_shared<unsigned, 4>(8 * M, 1056); }

CASE(histogram_shared_many_blocks) { run_shared<int, 256>(2 * M, 8 * K); }

CASE(histogram_shared_float) { run_shared<float, 64>(4 * M, 528); }

__global__ void accumulate(float *out, const float *in, int mask) {
    atomicAdd(&out[global_x() & mask], in[global_x()]);
}

CASE(atomic_each_own) {
    auto in = reals(12 * M), out = zeros(12 * M);
    LAUNCH(accumulate<<<48 * K, 256>>>(out, in, -1));
}

CASE(atomic_bias_gradient) {
    auto in = reals(4 * M), out = zeros(K);
    LAUNCH(accumulate<<<16 * K, 256>>>(out, in, K - 1));
}

__global__ void sum_segments(float *out, const float *in, int length) {
    atomicAdd(&out[global_x() / length], in[global_x()]);
}

CASE(atomic_segments) {
    auto in = reals(2 * M), out = zeros(M);
    LAUNCH(sum_segments<<<8 * K, 256>>>(out, in, 100));
}

__global__ void deposit(float *mesh, const float2 *particles, int n) {
    float2 p = particles[global_x()];
    float x = p.x * (n - 3), y = p.y * (n - 3), a = x - int(x), b = y - int(y);
    for (int k = 0; k < 4; k++)
        atomicAdd(&mesh[(int(y) + k / 2) * n + int(x) + k % 2],
                  (k % 2 ? a : 1 - a) * (k / 2 ? b : 1 - b));
}

CASE(deposit_charge) {
    auto particles = (float2 *)reals(M);
    auto mesh = zeros(M / 4);
    LAUNCH(deposit<<<2 * K, 256>>>(mesh, particles, 512));
}

__global__ void keep_small(float *out, unsigned *count, const float *in, int mask) {
    float value = in[global_x()];
    if (value < 0.3f) out[atomicAdd(count, 1) & mask] = value;
}

CASE(filter_with_counter) {
    auto in = reals(4 * M), out = zeros(2 * M);
    auto count = zeros<unsigned>(1);
    LAUNCH(keep_small<<<16 * K, 256>>>(out, count, in, 2 * M - 1));
}

__global__ void link_cells(int *next, int *head, const int *cell) {
    int i = global_x();
    next[i] = atomicExch(&head[cell[i]], i);
}

CASE(exchange_list_heads) {
    auto cell = below(M, 32 * K), head = zeros<int>(32 * K), next = zeros<int>(M);
    LAUNCH(link_cells<<<4 * K, 256>>>(next, head, cell));
}

__global__ void add_by_swapping(unsigned *bins, const int *in) {
    unsigned *bin = &bins[in[global_x()]], seen = *bin, expected;
    do {
        expected = seen;
        seen = atomicCAS(bin, expected, __float_as_uint(__uint_as_float(expected) + 1));
    } while (seen != expected);
}

static void run_swaps(int n, int count) {
    auto in = below(n, count);
    auto bins = zeros<unsigned>(count);
    LAUNCH(add_by_swapping<<<n / 128, 128>>>(bins, in));
}

CASE(swap_loop_spread) { run_swaps(M, 2 * M); }

CASE(swap_loop_contended) { run_swaps(4 * K, 64); }
