// Dense linear algebra: the steps from a naive matrix product to a tuned one, and its relatives.
#include "corpus.cuh"

template <class T> using Product = void (*)(T *, const T *, const T *, int);

template <class T> static void run_product(Product<T> kernel, int n, int tile, dim3 block) {
    auto a = reals<T>(n * n), b = reals<T>(n * n), c = zeros<T>(n * n);
    LAUNCH(kernel<<<dim3(n / tile, n / tile), block>>>(c, a, b, n));
}

template <class T, bool COALESCED> __global__ void gemm_naive(T *c, const T *a, const T *b, int n) {
    int row = COALESCED ? global_y() : global_x(), column = COALESCED ? global_x() : global_y();
    T sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

CASE(gemm_uncoalesced_384) { run_product<float>(gemm_naive<float, false>, 384, 32, dim3(32, 32)); }

CASE(gemm_coalesced_128) { run_product<float>(gemm_naive<float, true>, 128, 16, dim3(16, 16)); }

CASE(gemm_coalesced_512) { run_product<float>(gemm_naive<float, true>, 512, 32, dim3(32, 32)); }

CASE(gemm_coalesced_double) {
    run_product<double>(gemm_naive<double, true>, 400, 16, dim3(16, 16));
}

__global__ void gemm_in_memory(float *c, const float *a, const float *b, int n) {
    int row = global_y(), column = global_x();
    c[row * n + column] = 0;
    for (int k = 0; k < n; k++) c[row * n + column] += a[row * n + k] * b[k * n + column];
}

CASE(gemm_sum_in_memory) { run_product<float>(gemm_in_memory, 384, 16, dim3(16, 16)); }

__global__ void gemm_transposed(float *c, const float *a, const float *b, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[global_y() * n + k] * b[global_x() * n + k];
    c[global_y() * n + global_x()] = sum;
}

CASE(gemm_b_transposed) { run_product<float>(gemm_transposed, 400, 16, dim3(16, 16)); }

template <class T, int TILE> __global__ void gemm_tiled(T *c, const T *a, const T *b, int n) {
    __shared__ T left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = global_y(), column = global_x();
    T sum = 0;
    for (int first = 0; first < n; first += TILE) {
        left[y][x] = a[row * n + first + x];
        right[y][x] = b[(first + y) * n + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

CASE(gemm_tiled_8) { run_product<float>(gemm_tiled<float, 8>, 384, 8, dim3(8, 8)); }

CASE(gemm_tiled_16) { run_product<float>(gemm_tiled<float, 16>, 640, 16, dim3(16, 16)); }

CASE(gemm_tiled_32) { run_product<float>(gemm_tiled<float, 32>, 704, 32, dim3(32, 32)); }

CASE(gemm_tiled_double) { run_product<double>(gemm_tiled<double, 16>, 512, 16, dim3(16, 16)); }

// A block makes a square of SIDE, and each thread ROWS x COLUMNS of it.
template <int SIDE, int DEPTH, int ROWS, int COLUMNS, bool VECTORS>
__global__ void __launch_bounds__(SIDE *SIDE / ROWS / COLUMNS)
    gemm_registers(float *c, const float *a, const float *b, int n) {
    constexpr int THREADS = SIDE * SIDE / ROWS / COLUMNS;
    __shared__ __align__(16) float left[SIDE * DEPTH], right[DEPTH * SIDE];
    int row = threadIdx.x / (SIDE / COLUMNS) * ROWS,
        column = threadIdx.x % (SIDE / COLUMNS) * COLUMNS;
    float sum[ROWS][COLUMNS] = {};
    a += blockIdx.y * SIDE * n;
    b += blockIdx.x * SIDE;
    c += blockIdx.y * SIDE * n + blockIdx.x * SIDE;
    for (int first = 0; first < n; first += DEPTH, a += DEPTH, b += DEPTH * n) {
        for (int pass = 0; pass < SIDE * DEPTH / THREADS / (VECTORS ? 4 : 1); pass++) {
            unsigned i = (pass * THREADS + threadIdx.x) * (VECTORS ? 4 : 1);
            if (VECTORS) {
                float4 v = *(const float4 *)&a[i / DEPTH * n + i % DEPTH];
                float *to = &left[i % DEPTH * SIDE + i / DEPTH];
                to[0] = v.x;
                to[SIDE] = v.y;
                to[2 * SIDE] = v.z;
                to[3 * SIDE] = v.w;
                *(float4 *)&right[i] = *(const float4 *)&b[i / SIDE * n + i % SIDE];
            } else {
                left[i] = a[i / DEPTH * n + i % DEPTH];
                right[i] = b[i / SIDE * n + i % SIDE];
            }
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < ROWS; i++)
                for (int j = 0; j < COLUMNS; j++)
                    sum[i][j] += left[VECTORS ? k * SIDE + row + i : (row + i) * DEPTH + k] *
                                 right[k * SIDE + column + j];
        __syncthreads();
    }
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) c[(row + i) * n + column + j] = sum[i][j];
}

CASE(gemm_registers_8x1) { run_product<float>(gemm_registers<64, 8, 8, 1, false>, 896, 64, 512); }

CASE(gemm_registers_2x2) { run_product<float>(gemm_registers<32, 16, 2, 2, false>, 768, 32, 256); }

CASE(gemm_registers_4x4) { run_product<float>(gemm_registers<64, 16, 4, 4, false>, 1024, 64, 256); }

CASE(gemm_registers_8x8) {
    run_product<float>(gemm_registers<128, 8, 8, 8, false>, 1024, 128, 256);
}

CASE(gemm_vectors_4x4) { run_product<float>(gemm_registers<64, 16, 4, 4, true>, 768, 64, 256); }

CASE(gemm_vectors_8x8) { run_product<float>(gemm_registers<128, 8, 8, 8, true>, 1408, 128, 256); }

CASE(gemm_vectors_small_blocks) {
    run_product<float>(gemm_registers<64, 8, 8, 8, true>, 1024, 64, 64);
}

__global__ void gemv_thread(float *y, const float *a, const float *x, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[global_x() * n + k] * x[k];
    y[global_x()] = sum;
}

__global__ void gemv_warp(float *y, const float *a, const float *x, int n) {
    int row = global_x() / 32;
    float sum = 0;
    for (int k = threadIdx.x % 32; k < n; k += 32) sum += a[row * n + k] * x[k];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0) y[row] = sum;
}

__global__ void gemv_columns(float *y, const float *a, const float *x, int n) {
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[k * n + global_x()] * x[k];
    y[global_x()] = sum;
}

static void run_gemv(Product<float> kernel, int n, int threads) {
    auto a = reals(n * n), x = reals(n), y = zeros(n);
    LAUNCH(kernel<<<threads / 128, 128>>>(y, a, x, n));
}

CASE(gemv_thread_per_row) { run_gemv(gemv_thread, 4096, 4096); }

CASE(gemv_warp_per_row) { run_gemv(gemv_warp, 5120, 5120 * 32); }

CASE(gemv_warp_per_row_small) { run_gemv(gemv_warp, 2048, 2048 * 32); }

CASE(gemv_column_major) { run_gemv(gemv_columns, 2048, 2048); }

__global__ void gemv_bytes(int *y, const int4 *a, const int4 *x, int n) {
    int row = global_x() / 32, sum = 0;
    for (int k = threadIdx.x % 32; k < n; k += 32) {
        int4 u = a[row * n + k], v = x[k];
        sum = __dp4a(u.x, v.x, __dp4a(u.y, v.y, __dp4a(u.z, v.z, __dp4a(u.w, v.w, sum))));
    }
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0) y[row] = sum;
}

CASE(gemv_int8) {
    auto a = (int4 *)bytes(64 * M), x = (int4 *)bytes(8 * K);
    auto y = zeros<int>(8 * K);
    LAUNCH(gemv_bytes<<<1024, 256>>>(y, a, x, 512));
}

__global__ void multiply_4x4(float *__restrict__ c, const float *__restrict__ a,
                             const float *__restrict__ b) {
    int first = global_x() * 16;
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) {
            float sum = 0;
            for (int k = 0; k < 4; k++) sum += a[first + i * 4 + k] * b[first + k * 4 + j];
            c[first + i * 4 + j] = sum;
        }
}

CASE(batched_4x4) {
    auto a = reals(4 * M), b = reals(4 * M), c = zeros(4 * M);
    LAUNCH(multiply_4x4<<<2048, 128>>>(c, a, b));
}

__global__ void eliminate(double *out, const double *a, int n, int pivot) {
    int x = global_x(), y = global_y();
    if (x > pivot && y > pivot)
        out[y * n + x] = a[y * n + x] - a[y * n + pivot] / a[pivot * n + pivot] * a[pivot * n + x];
}

CASE(gauss_step) {
    auto a = reals<double>(4 * M), out = zeros<double>(4 * M);
    LAUNCH(eliminate<<<dim3(128, 128), dim3(16, 16)>>>(out, a, 2048, 500));
}

__global__ void nearest_centre(int *out, const float *points, const float *centres, int n,
                               int count) {
    int i = global_x(), nearest = 0;
    float best = INFINITY;
    for (int c = 0; c < count; c++) {
        float distance = 0;
        for (int d = 0; d < 16; d++) {
            float step = points[d * n + i] - centres[c * 16 + d];
            distance += step * step;
        }
        if (distance < best) best = distance, nearest = c;
    }
    out[i] = nearest;
}

CASE(k_means_assign) {
    int n = 256 * K;
    auto points = reals(16 * n), centres = reals(16 * 32);
    auto out = zeros<int>(n);
    LAUNCH(nearest_centre<<<n / 256, 256>>>(out, points, centres, n, 32));
}

__global__ void attend(float *out, const float *queries, const float *keys, const float *values,
                       int length) {
    constexpr int WIDTH = 32;
    __shared__ float key[32 * WIDTH], value[32 * WIDTH];
    int head = blockIdx.y * length * WIDTH, mine = head + global_x() * WIDTH;
    float query[WIDTH], sum[WIDTH] = {}, total = 0;
    for (int d = 0; d < WIDTH; d++) query[d] = queries[mine + d];
    for (int first = 0; first < length; first += 32) {
        for (int i = threadIdx.x; i < 32 * WIDTH; i += blockDim.x) {
            key[i] = keys[head + first * WIDTH + i];
            value[i] = values[head + first * WIDTH + i];
        }
        __syncthreads();
        for (int j = 0; j < 32; j++) {
            float score = 0;
            for (int d = 0; d < WIDTH; d++) score += query[d] * key[j * WIDTH + d];
            total += score = __expf(score * 0.18f);
            for (int d = 0; d < WIDTH; d++) sum[d] += score * value[j * WIDTH + d];
        }
        __syncthreads();
    }
    for (int d = 0; d < WIDTH; d++) out[mine + d] = sum[d] / total;
}

CASE(attention) {
    int n = 96 * 256 * 32;
    auto q = reals(n), k = reals(n), v = reals(n), out = zeros(n);
    LAUNCH(attend<<<dim3(2, 96), 128>>>(out, q, k, v, 256));
}
