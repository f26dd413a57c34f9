// Reductions, scans, and the row normalisations of neural networks.
#include "corpus.cuh"

enum Pairing { MODULO, STRIDED, SEQUENTIAL };

template <Pairing PAIRING, int LOADS> __global__ void sum_tree(float *out, const float *in) {
    extern __shared__ float partial[]; // NOLINT(readability-redundant-declaration)
    unsigned t = threadIdx.x;
    float sum = 0;
    for (int k = 0; k < LOADS; k++) sum += in[(blockIdx.x * LOADS + k) * blockDim.x + t];
    partial[t] = sum;
    __syncthreads();
    if (PAIRING == SEQUENTIAL)
        for (unsigned s = blockDim.x / 2; s > 0; s >>= 1) {
            if (t < s) partial[t] += partial[t + s];
            __syncthreads();
        }
    else
        for (unsigned s = 1; s < blockDim.x; s *= 2) {
            unsigned i = PAIRING == MODULO ? t : 2 * s * t;
            if (PAIRING == MODULO ? t % (2 * s) == 0 : i < blockDim.x) partial[i] += partial[i + s];
            __syncthreads();
        }
    if (t == 0) out[blockIdx.x] = partial[0];
}

static void run_blocks(void (*kernel)(float *, const float *), int n, int block, int loads = 1) {
    auto in = reals(n), out = zeros(n);
    LAUNCH(kernel<<<n / block / loads, block, block * 8>>>(out, in));
}

CASE(sum_modulo) { run_blocks(sum_tree<MODULO, 1>, 2 * M, 256); }

CASE(sum_strided) { run_blocks(sum_tree<STRIDED, 1>, 4 * M, 256); }

CASE(sum_sequential) { run_blocks(sum_tree<SEQUENTIAL, 1>, 4 * M, 256); }

CASE(sum_sequential_1024) { run_blocks(sum_tree<SEQUENTIAL, 1>, 2 * M, 1024); }

CASE(sum_two_loads) { run_blocks(sum_tree<SEQUENTIAL, 2>, 4 * M, 128, 2); }

CASE(sum_eight_loads) { run_blocks(sum_tree<SEQUENTIAL, 8>, 24 * M, 512, 8); }

template <bool NEIGHBOURS> __global__ void sum_in_place(unsigned *data) {
    unsigned *mine = data + blockIdx.x * blockDim.x, t = threadIdx.x;
    if (NEIGHBOURS)
        for (int s = 1; s < blockDim.x; s *= 2) {
            if (t % (2 * s) == 0) mine[t] += mine[t + s];
            __syncthreads();
        }
    else
        for (int s = blockDim.x / 2; s > 0; s /= 2) {
            if (t < s) mine[t] += mine[t + s];
            __syncthreads();
        }
}

CASE(sum_global_neighbours) {
    auto data = below<unsigned>(2 * M, 256);
    LAUNCH(sum_in_place<true><<<4 * K, 512>>>(data));
}

CASE(sum_global_halves) {
    auto data = (unsigned *)bytes(16 * M);
    LAUNCH(sum_in_place<false><<<8 * K, 512>>>(data));
}

template <class T> __device__ T block_sum(T value) {
    __shared__ T of_warp[32];
    value = warp_sum(value);
    __syncthreads();
    if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    return warp_sum(threadIdx.x % 32 < blockDim.x / 32 ? of_warp[threadIdx.x % 32] : T(0));
}

__global__ void sum_shuffled(float *out, const float *in) {
    float sum = block_sum(in[global_x()]);
    if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

CASE(sum_shuffles) { run_blocks(sum_shuffled, 4 * M, 256); }

__global__ void sum_by_first_thread(float *out, const float *in) {
    extern __shared__ float partial[]; // NOLINT(readability-redundant-declaration)
    partial[threadIdx.x] = in[global_x()];
    __syncthreads();
    if (threadIdx.x != 0) return;
    float sum = 0;
    for (int i = 0; i < blockDim.x; i++) sum += partial[i];
    out[blockIdx.x] = sum;
}

CASE(sum_serial_tail) { run_blocks(sum_by_first_thread, 4 * M, 256); }

template <class T> __global__ void dot(T *out, const T *a, const T *b, int n) {
    T sum = 0;
    for (int i = global_x(); i < n; i += grid_threads()) sum += a[i] * b[i];
    sum = block_sum(sum);
    if (threadIdx.x == 0) atomicAdd(out, sum);
}

template <class T> static void run_dot(int n, int grid, int block) {
    auto a = reals<T>(n), b = reals<T>(n), out = zeros<T>(1);
    LAUNCH(dot<<<grid, block>>>(out, a, b, n));
}

CASE(dot_float) { run_dot<float>(24 * M, 1024, 256); }

CASE(dot_double) { run_dot<double>(M, 264, 512); }

CASE(dot_one_block) { run_dot<float>(M, 1, 1024); }

__global__ void argmax_rows(int *out, const float *in, int width) {
    int row = global_x() / 32, where = 0;
    float best = -1;
    for (int c = threadIdx.x % 32; c < width; c += 32)
        if (in[row * width + c] > best) best = in[row * width + c], where = c;
    for (int step = 16; step > 0; step /= 2) {
        float other = __shfl_down_sync(ALL_LANES, best, step);
        int there = __shfl_down_sync(ALL_LANES, where, step);
        if (other > best) best = other, where = there;
    }
    if (threadIdx.x % 32 == 0) out[row] = where;
}

CASE(argmax_warp_per_row) {
    auto in = reals(4096 * 1000);
    auto out = zeros<int>(4096);
    LAUNCH(argmax_rows<<<1024, 128>>>(out, in, 1000));
}

template <bool ROWS> __global__ void sum_lines(float *out, const float *in, int n) {
    int i = global_x();
    float sum = 0;
    for (int k = 0; k < n; k++) sum += ROWS ? in[i * n + k] : in[k * n + i];
    out[i] = sum;
}

CASE(sum_each_row) {
    auto in = reals(4 * M), out = zeros(2048);
    LAUNCH(sum_lines<true><<<8, 256>>>(out, in, 2048));
}

CASE(sum_each_column) {
    auto in = reals(16 * M), out = zeros(4096);
    LAUNCH(sum_lines<false><<<32, 128>>>(out, in, 4096));
}

__global__ void scan_doubling(float *out, const float *in) {
    extern __shared__ float partial[]; // NOLINT(readability-redundant-declaration)
    int t = threadIdx.x;
    partial[t] = in[global_x()];
    for (int s = 1; s < blockDim.x; s *= 2) {
        __syncthreads();
        float left = t >= s ? partial[t - s] : 0;
        __syncthreads();
        partial[t] += left;
    }
    out[global_x()] = partial[t];
}

CASE(scan_kogge_stone) { run_blocks(scan_doubling, 2 * M, 512); }

template <bool PADDED> __global__ void scan_sweeps(float *out, const float *in) {
    __shared__ float tree[1024 + 32];
    auto at = [&](int i) -> float & { return tree[PADDED ? i + i / 32 : i]; };
    int t = threadIdx.x, first = blockIdx.x * 1024;
    at(t) = in[first + t];
    at(t + 512) = in[first + t + 512];
    for (int s = 1; s <= blockDim.x; s *= 2) {
        __syncthreads();
        int i = (t + 1) * 2 * s - 1;
        if (i < 1024) at(i) += at(i - s);
    }
    for (int s = blockDim.x / 2; s > 0; s /= 2) {
        __syncthreads();
        int i = (t + 1) * 2 * s - 1;
        if (i + s < 1024) at(i + s) += at(i);
    }
    __syncthreads();
    out[first + t] = at(t);
    out[first + t + 512] = at(t + 512);
}

CASE(scan_brent_kung) { run_blocks(scan_sweeps<false>, 2 * M, 512, 2); }

CASE(scan_brent_kung_padded) { run_blocks(scan_sweeps<true>, 3 * M, 512, 2); }

__global__ void scan_shuffled(float *out, const float *in) {
    __shared__ float of_warp[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    float value = in[global_x()];
    for (int s = 1; s < 32; s *= 2) {
        float left = __shfl_up_sync(ALL_LANES, value, s);
        if (lane >= s) value += left;
    }
    if (lane == 31) of_warp[warp] = value;
    __syncthreads();
    for (int w = 0; w < warp; w++) value += of_warp[w];
    out[global_x()] = value;
}

CASE(scan_shuffles) { run_blocks(scan_shuffled, 6 * M, 256); }

__global__ void softmax_thread(float *out, const float *in, int width) {
    in += global_x() * width;
    out += global_x() * width;
    float top = -INFINITY, sum = 0;
    for (int c = 0; c < width; c++) top = fmaxf(top, in[c]);
    for (int c = 0; c < width; c++) sum += expf(in[c] - top);
    for (int c = 0; c < width; c++) out[c] = expf(in[c] - top) / sum;
}

__global__ void softmax_warp(float *out, const float *in, int width) {
    in += global_x() / 32 * width;
    out += global_x() / 32 * width;
    float top = -INFINITY, sum = 0;
    for (int c = threadIdx.x % 32; c < width; c += 32) top = fmaxf(top, in[c]);
    for (int step = 16; step > 0; step /= 2)
        top = fmaxf(top, __shfl_xor_sync(ALL_LANES, top, step));
    for (int c = threadIdx.x % 32; c < width; c += 32) sum += __expf(in[c] - top);
    sum = 1 / warp_sum(sum);
    for (int c = threadIdx.x % 32; c < width; c += 32) out[c] = __expf(in[c] - top) * sum;
}

__global__ void layer_norm(float *out, const float *in, int width) {
    in += blockIdx.x * width;
    out += blockIdx.x * width;
    float sum = 0, squares = 0;
    for (int c = threadIdx.x; c < width; c += blockDim.x) sum += in[c];
    float mean = block_sum(sum) / width;
    for (int c = threadIdx.x; c < width; c += blockDim.x)
        squares += (in[c] - mean) * (in[c] - mean);
    float scale = rsqrtf(block_sum(squares) / width + 1e-5f);
    for (int c = threadIdx.x; c < width; c += blockDim.x) out[c] = (in[c] - mean) * scale;
}

__global__ void rms_norm(float *out, const float *in, int width) {
    float4 v = ((const float4 *)in)[global_x()];
    float scale = rsqrtf(block_sum(v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w) / width + 1e-5f);
    ((float4 *)out)[global_x()] = {v.x * scale, v.y * scale, v.z * scale, v.w * scale};
}

static void run_rows(void (*kernel)(float *, const float *, int), int rows, int width, int grid,
                     int block) {
    auto in = reals(rows * width), out = zeros(rows * width);
    LAUNCH(kernel<<<grid, block>>>(out, in, width));
}

CASE(softmax_thread_per_row) { run_rows(softmax_thread, 8192, 256, 64, 128); }

CASE(softmax_warp_per_row) { run_rows(softmax_warp, 8192, 1024, 2048, 128); }

CASE(layer_norm_768) { run_rows(layer_norm, 4096, 768, 4096, 256); }

CASE(layer_norm_few_rows) { run_rows(layer_norm, 16, 32768, 16, 512); }

CASE(rms_norm_float4) { run_rows(rms_norm, 6144, 2048, 6144, 512); }
