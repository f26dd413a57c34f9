// Kernels that pass over arrays once, from sizes that fit L1 to those that only DRAM holds.
#include "corpus.cuh"
#include <cuda_fp16.h>

template <class T> __global__ void copy(T *out, const T *in, int n) {
    int i = global_x();
    if (i < n) out[i] = in[i];
}

template <class T> static void run_copy(size_t size, int block = 256) {
    int n = size / sizeof(T);
    auto in = (T *)reals(size / 4), out = zeros<T>(n);
    LAUNCH(copy<<<blocks(n, block), block>>>(out, in, n));
}

CASE(copy_float_256k) { run_copy<float>(256 * K); }

CASE(copy_float_8m) { run_copy<float>(8 * M); }

CASE(copy_float_128m) { run_copy<float>(128 * M); }

CASE(copy_float_64m_block64) { run_copy<float>(64 * M, 64); }

CASE(copy_float2_16m) { run_copy<float2>(16 * M, 512); }

CASE(copy_float4_10m) { run_copy<float4>(10 * M); }

CASE(copy_float4_24m) { run_copy<float4>(24 * M); }

CASE(copy_float4_128m) { run_copy<float4>(128 * M); }

CASE(copy_bytes_16m) { run_copy<char>(16 * M); }

CASE(copy_short_48m_block1024) { run_copy<short>(48 * M, 1024); }

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = global_x();
    if (i < n) y[i] = a * x[i] + y[i];
}

static void run_saxpy(int n) {
    auto x = reals(n), y = reals(n);
    LAUNCH(saxpy<<<blocks(n), 256>>>(n, 2, x, y));
}

CASE(saxpy_1m) { run_saxpy(M); }

CASE(saxpy_5m) { run_saxpy(5 * M); }

CASE(saxpy_20m) { run_saxpy(20 * M); }

template <class T> __global__ void add_grid_stride(int n, const T *a, const T *b, T *c) {
    for (int i = global_x(); i < n; i += grid_threads()) c[i] = a[i] + b[i];
}

template <class T> static void run_add(int n, int grid, int block) {
    auto a = reals<T>(n), b = reals<T>(n), c = zeros<T>(n);
    LAUNCH(add_grid_stride<<<grid, block>>>(n, a, b, c));
}

CASE(add_one_thread) { run_add<float>(16 * K, 1, 1); }

CASE(add_one_block) { run_add<float>(M, 1, 256); }

CASE(add_32_blocks) { run_add<float>(8 * M, 32, 256); }

CASE(add_block_per_sm) { run_add<float>(16 * M, 132, 256); }

CASE(add_full_grid) { run_add<float>(16 * M, 132 * 32, 256); }

CASE(add_double) { run_add<double>(8 * M, 1024, 512); }

CASE(add_half) { run_add<__half>(12 * M, 2048, 256); }

__global__ void triad(double *__restrict__ a, const double *__restrict__ b,
                      const double *__restrict__ c, double s) {
    int i = global_x();
    a[i] = b[i] + s * c[i];
}

CASE(triad_double) {
    int n = 10 * M;
    auto a = zeros<double>(n), b = reals<double>(n), c = reals<double>(n);
    LAUNCH(triad<<<n / 1024, 1024>>>(a, b, c, 0.4));
}

template <class T> __global__ void set_all(T *out, T value) { out[global_x()] = value; }

CASE(set_float_12m) {
    auto out = zeros(3 * M);
    LAUNCH(set_all<<<blocks(3 * M), 256>>>(out, 1.f));
}

CASE(set_int4_192m) {
    auto out = zeros<int4>(12 * M);
    LAUNCH(set_all<<<blocks(12 * M), 256>>>(out, int4{1, 2, 3, 4}));
}

__global__ void count_large(const float4 *in, int n, int *count) {
    int found = 0;
    for (int i = global_x(); i < n; i += grid_threads()) {
        float4 v = in[i];
        found += v.x + v.y + v.z + v.w > 8;
    }
    if (found) *count = found;
}

static void run_read(int megabytes) {
    int n = megabytes * M / 16;
    auto in = (float4 *)reals(4 * n);
    auto count = zeros<int>(1);
    LAUNCH(count_large<<<1056, 256>>>(in, n, count));
}

CASE(read_20m) { run_read(20); }

CASE(read_30m) { run_read(30); }

CASE(read_44m) { run_read(44); }

CASE(read_64m) { run_read(64); }

CASE(read_256m) { run_read(256); }

__global__ void increment_strided(float *a, int stride, int offset) {
    int i = global_x() * stride + offset;
    a[i] = a[i] + 1;
}

static void run_strided(int n, int stride, int offset) {
    auto a = reals(n * stride + offset);
    LAUNCH(increment_strided<<<n / 256, 256>>>(a, stride, offset));
}

CASE(increment_offset_3) { run_strided(16 * M, 1, 3); }

CASE(increment_stride_2) { run_strided(8 * M, 2, 0); }

CASE(increment_stride_4_small) { run_strided(M, 4, 0); }

CASE(increment_stride_8) { run_strided(4 * M, 8, 0); }

CASE(increment_stride_32) { run_strided(M, 32, 0); }

template <int STRIDE> __global__ void decimate(float *out, const float *in) {
    int i = global_x();
    out[i] = in[i * STRIDE];
}

CASE(decimate_16) {
    auto in = reals(48 * M), out = zeros(3 * M);
    LAUNCH(decimate<16><<<blocks(3 * M), 256>>>(out, in));
}

template <int STRIDE> __global__ void spread(float *out, const float *in) {
    int i = global_x();
    out[i * STRIDE] = in[i];
}

CASE(spread_3) {
    auto in = reals(8 * M), out = zeros(24 * M);
    LAUNCH(spread<3><<<blocks(8 * M), 256>>>(out, in));
}

CASE(spread_16) {
    auto in = reals(2 * M), out = zeros(32 * M);
    LAUNCH(spread<16><<<blocks(2 * M), 256>>>(out, in));
}

__global__ void scale_chunks(float *out, const float *in, int chunk) {
    int first = global_x() * chunk;
    for (int i = first; i < first + chunk; i++) out[i] = 3 * in[i];
}

CASE(scale_chunk_per_thread) {
    auto in = reals(8 * M), out = zeros(8 * M);
    LAUNCH(scale_chunks<<<1024, 256>>>(out, in, 32));
}

struct Particle {
    float x, y, z, vx, vy, vz, mass, charge;
};

__global__ void move_structs(Particle *p, float dt) {
    int i = global_x();
    p[i].x += p[i].vx * dt;
    p[i].y += p[i].vy * dt;
    p[i].z += p[i].vz * dt;
}

CASE(particles_aos) {
    int n = 3 * M;
    auto p = (Particle *)reals(8 * n);
    LAUNCH(move_structs<<<blocks(n), 256>>>(p, 0.1f));
}

__global__ void move_arrays(float *position, const float *velocity, int n, float dt) {
    int i = global_x();
    for (int d = 0; d < 3; d++) position[d * n + i] += velocity[d * n + i] * dt;
}

CASE(particles_soa) {
    int n = 3 * M;
    auto p = reals(3 * n), v = reals(3 * n);
    LAUNCH(move_arrays<<<blocks(n), 256>>>(p, v, n, 0.1f));
}

__global__ void to_grey(unsigned char *grey, const unsigned char *rgb, int width, int height) {
    int x = global_x(), y = global_y(), i = y * width + x;
    if (x < width && y < height)
        grey[i] = 0.21f * rgb[3 * i] + 0.71f * rgb[3 * i + 1] + 0.07f * rgb[3 * i + 2];
}

CASE(rgb_to_grey) {
    auto rgb = bytes(3840 * 2160 * 3), grey = bytes(3840 * 2160);
    LAUNCH(to_grey<<<dim3(240, 135), dim3(16, 16)>>>(grey, rgb, 3840, 2160));
}

__global__ void relu_by_four(float *__restrict__ out, const float *__restrict__ in) {
    int i = blockIdx.x * blockDim.x * 4 + threadIdx.x;
    for (int k = 0; k < 4; k++) out[i + k * blockDim.x] = fmaxf(in[i + k * blockDim.x], 0);
}

CASE(relu_unrolled) {
    auto in = reals(24 * M), out = zeros(24 * M);
    LAUNCH(relu_by_four<<<48 * K, 128>>>(out, in));
}

__global__ void adam(float *w, float *m, float *v, const float *gradient, float rate) {
    int i = global_x();
    float g = gradient[i], mean = 0.9f * m[i] + 0.1f * g, square = 0.999f * v[i] + 0.001f * g * g;
    m[i] = mean;
    v[i] = square;
    w[i] -= rate * mean / (sqrtf(square) + 1e-8f);
}

CASE(adam_step) {
    int n = 6 * M;
    auto w = reals(n), m = reals(n), v = reals(n), g = reals(n);
    LAUNCH(adam<<<n / 512, 512>>>(w, m, v, g, 1e-3f));
}

__global__ void add_matrices(float *c, const float *a, const float *b, int n, bool by_column) {
    int i = by_column ? global_x() * n + global_y() : global_y() * n + global_x();
    c[i] = a[i] + b[i];
}

static void run_matrices(int n, dim3 block, bool by_column) {
    auto a = reals(n * n), b = reals(n * n), c = zeros(n * n);
    LAUNCH(add_matrices<<<dim3(n / block.x, n / block.y), block>>>(c, a, b, n, by_column));
}

CASE(matrix_add_32x32) { run_matrices(4096, dim3(32, 32), false); }

CASE(matrix_add_by_column) { run_matrices(2048, dim3(32, 8), true); }

__global__ void negate(float *out, const float *in) { out[global_x()] = -in[global_x()]; }

CASE(mapped_read) {
    auto in = mapped(4 * M), out = zeros(4 * M);
    LAUNCH(negate<<<blocks(4 * M), 256>>>(out, in));
}

CASE(mapped_write) {
    auto in = reals(2 * M), out = mapped(2 * M);
    LAUNCH(negate<<<blocks(2 * M), 256>>>(out, in));
}

__global__ void sum_windows(float *out, const float *in, int n) {
    float sum = 0;
    for (int k = 0; k < 16; k++) sum += in[(global_x() + k * 4096) % n];
    out[global_x()] = sum;
}

CASE(mapped_read_again) {
    int n = 256 * K;
    auto in = mapped(n), out = zeros(n);
    LAUNCH(sum_windows<<<blocks(n), 256>>>(out, in, n));
}
