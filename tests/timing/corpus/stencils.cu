// Kernels over images and meshes: transposes, stencils and convolutions.
#include "corpus.cuh"

template <bool READ_ROWS> __global__ void transpose_direct(float *out, const float *in, int n) {
    int x = global_x(), y = global_y();
    if (READ_ROWS)
        out[x * n + y] = in[y * n + x];
    else
        out[y * n + x] = in[x * n + y];
}

template <bool READ_ROWS> static void run_direct(int n, dim3 block) {
    auto in = reals(n * n), out = zeros(n * n);
    LAUNCH(transpose_direct<READ_ROWS><<<dim3(n / block.x, n / block.y), block>>>(out, in, n));
}

CASE(transpose_read_rows_1024) { run_direct<true>(1024, dim3(32, 8)); }

CASE(transpose_read_rows_4096) { run_direct<true>(4096, dim3(16, 16)); }

CASE(transpose_read_columns_1536) { run_direct<false>(1536, dim3(32, 32)); }

CASE(transpose_read_columns_4096) { run_direct<false>(4096, dim3(8, 32)); }

template <class T, int PAD, int ROWS> __global__ void transpose_tiled(T *out, const T *in, int n) {
    __shared__ T tile[32][32 + PAD];
    for (int j = 0; j < 32; j += ROWS)
        tile[threadIdx.y + j][threadIdx.x] =
            in[(blockIdx.y * 32 + threadIdx.y + j) * n + blockIdx.x * 32 + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 32; j += ROWS)
        out[(blockIdx.x * 32 + threadIdx.y + j) * n + blockIdx.y * 32 + threadIdx.x] =
            tile[threadIdx.x][threadIdx.y + j];
}

template <class T, int PAD, int ROWS> static void run_tiled(int n) {
    auto in = reals<T>(n * n), out = zeros<T>(n * n);
    LAUNCH(transpose_tiled<T, PAD, ROWS><<<dim3(n / 32, n / 32), dim3(32, ROWS)>>>(out, in, n));
}

CASE(transpose_conflicts) { run_tiled<float, 0, 8>(4096); }

CASE(transpose_padded) { run_tiled<float, 1, 8>(4096); }

CASE(transpose_padded_1024_threads) { run_tiled<float, 1, 32>(2048); }

CASE(transpose_double_conflicts) { run_tiled<double, 0, 16>(1024); }

__global__ void channels_last(float *out, const float *in, int channels, int pixels) {
    int i = global_x(), c = i % channels, p = i / channels % pixels, image = i / channels / pixels;
    out[i] = in[(image * channels + c) * pixels + p];
}

CASE(permute_channels) {
    int n = 16 * 64 * 3136;
    auto in = reals(n), out = zeros(n);
    LAUNCH(channels_last<<<n / 256, 256>>>(out, in, 64, 3136));
}

__constant__ float taps[128];

static void set_taps() {
    check(cudaMemcpyToSymbol(taps, reals(128), 512, 0, cudaMemcpyDeviceToDevice));
}

__global__ void filter_global(float *out, const float *in, const float *weights, int radius,
                              int n) {
    int i = global_x();
    float sum = 0;
    for (int k = -radius; k <= radius; k++)
        if (i + k >= 0 && i + k < n) sum += in[i + k] * weights[k + radius];
    out[i] = sum;
}

CASE(filter_1d_global) {
    int n = 2 * M;
    auto in = reals(n), w = reals(15), out = zeros(n);
    LAUNCH(filter_global<<<n / 256, 256>>>(out, in, w, 7, n));
}

template <int RADIUS> __global__ void filter_shared(float *out, const float *in) {
    __shared__ float tile[256 + 2 * RADIUS];
    int i = global_x(), t = threadIdx.x;
    tile[t] = in[i];
    if (t < 2 * RADIUS) tile[t + 256] = in[i + 256];
    __syncthreads();
    float sum = 0;
#pragma unroll
    for (int k = 0; k <= 2 * RADIUS; k++) sum += tile[t + k] * taps[k];
    out[i] = sum;
}

template <int RADIUS> static void run_filter(int n) {
    set_taps();
    auto in = reals(n + 256), out = zeros(n);
    LAUNCH(filter_shared<RADIUS><<<n / 256, 256>>>(out, in));
}

CASE(filter_1d_shared_3) { run_filter<3>(12 * M); }

CASE(filter_1d_shared_32) { run_filter<32>(2 * M); }

template <class T> __global__ void jacobi(T *out, const T *in, int n) {
    int x = global_x(), y = global_y(), i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        out[i] = T(0.25) * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

template <class T> static void run_jacobi(int n, dim3 block) {
    auto in = reals<T>(n * n), out = zeros<T>(n * n);
    LAUNCH(jacobi<<<dim3(blocks(n, block.x), blocks(n, block.y)), block>>>(out, in, n));
}

CASE(jacobi_float_1000) { run_jacobi<float>(1000, dim3(16, 16)); }

CASE(jacobi_float_4096) { run_jacobi<float>(4096, dim3(32, 8)); }

CASE(jacobi_double_3000) { run_jacobi<double>(3000, dim3(32, 4)); }

template <int RADIUS> __global__ void convolve(float *out, const float *in, int n) {
    int x = global_x(), y = global_y();
    float sum = 0;
    for (int j = -RADIUS; j <= RADIUS; j++)
        for (int i = -RADIUS; i <= RADIUS; i++)
            sum += in[min(max(y + j, 0), n - 1) * n + min(max(x + i, 0), n - 1)] *
                   taps[(j + RADIUS) * (2 * RADIUS + 1) + i + RADIUS];
    out[y * n + x] = sum;
}

template <int RADIUS> __global__ void convolve_tiled(float *out, const float *in, int n) {
    constexpr int SIDE = 16 + 2 * RADIUS;
    __shared__ float tile[SIDE][SIDE];
    for (int j = threadIdx.y; j < SIDE; j += 16)
        for (int i = threadIdx.x; i < SIDE; i += 16) {
            int x = blockIdx.x * 16 + i - RADIUS, y = blockIdx.y * 16 + j - RADIUS;
            tile[j][i] = x >= 0 && y >= 0 && x < n && y < n ? in[y * n + x] : 0;
        }
    __syncthreads();
    float sum = 0;
    for (int j = 0; j <= 2 * RADIUS; j++)
        for (int i = 0; i <= 2 * RADIUS; i++)
            sum += tile[threadIdx.y + j][threadIdx.x + i] * taps[j * (2 * RADIUS + 1) + i];
    out[global_y() * n + global_x()] = sum;
}

static void run_image(void (*kernel)(float *, const float *, int), int n) {
    set_taps();
    auto in = reals(n * n), out = zeros(n * n);
    LAUNCH(kernel<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(out, in, n));
}

CASE(convolve_3x3) { run_image(convolve<1>, 2560); }

CASE(convolve_7x7) { run_image(convolve<3>, 1024); }

CASE(convolve_tiled_5x5) { run_image(convolve_tiled<2>, 1536); }

CASE(convolve_tiled_9x9) { run_image(convolve_tiled<4>, 1024); }

__global__ void blur_columns(float *out, const float *in, int n) {
    int x = global_x(), y = global_y();
    float sum = 0;
    for (int k = -8; k <= 8; k++)
        if (y + k >= 0 && y + k < n) sum += taps[k + 8] * in[(y + k) * n + x];
    out[y * n + x] = sum;
}

CASE(separable_columns) { run_image(blur_columns, 1536); }

__global__ void median(float *out, const float *in, int n) {
    int x = global_x(), y = global_y();
    if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
    float v[9];
    for (int k = 0; k < 9; k++) v[k] = in[(y + k / 3 - 1) * n + x + k % 3 - 1];
    for (int a = 0; a < 5; a++)
        for (int b = a + 1; b < 9; b++) {
            float low = fminf(v[a], v[b]);
            v[b] = fmaxf(v[a], v[b]);
            v[a] = low;
        }
    out[y * n + x] = v[4];
}

CASE(median_3x3) { run_image(median, 1536); }

__global__ void max_pool(float *out, const float *in, int n) {
    const float *p = in + 2 * global_y() * 2 * n + 2 * global_x();
    out[global_y() * n + global_x()] = fmaxf(fmaxf(p[0], p[1]), fmaxf(p[2 * n], p[2 * n + 1]));
}

CASE(max_pool_2x2) {
    auto in = reals(16 * M), out = zeros(4 * M);
    LAUNCH(max_pool<<<dim3(64, 256), dim3(32, 8)>>>(out, in, 2048));
}

__global__ void life(unsigned char *out, const unsigned char *in, int n) {
    int x = global_x(), y = global_y(), alive = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
            if (i || j) alive += in[(y + j + n) % n * n + (x + i + n) % n] & 1;
    out[y * n + x] = alive == 3 || (alive == 2 && in[y * n + x] & 1);
}

CASE(game_of_life) {
    auto in = bytes(4 * M), out = bytes(4 * M);
    LAUNCH(life<<<dim3(64, 256), dim3(32, 8)>>>(out, in, 2048));
}

__global__ void heat(float *out, const float *in, int n) {
    int x = global_x(), y = global_y(), z = global_z(), i = (z * n + y) * n + x;
    if (x > 0 && y > 0 && z > 0 && x < n - 1 && y < n - 1 && z < n - 1)
        out[i] = 0.4f * in[i] + 0.1f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] +
                                        in[i - n * n] + in[i + n * n]);
}

CASE(heat_3d_cubes) {
    int n = 208;
    auto in = reals(n * n * n), out = zeros(n * n * n);
    LAUNCH(heat<<<dim3(26, 26, 26), dim3(8, 8, 8)>>>(out, in, n));
}

__global__ void heat_marching(float *out, const float *in, int n) {
    int x = global_x(), y = global_y(), i = y * n + x;
    if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
    float behind = in[i], here = in[i + n * n];
    for (int z = 1; z < n - 1; z++) {
        i += n * n;
        float ahead = in[i + n * n];
        out[i] =
            0.4f * here + 0.1f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + behind + ahead);
        behind = here;
        here = ahead;
    }
}

CASE(heat_3d_marching) {
    auto in = reals(16 * M), out = zeros(16 * M);
    LAUNCH(heat_marching<<<dim3(8, 64), dim3(32, 4)>>>(out, in, 256));
}

__global__ void stream_and_collide(float *__restrict__ out, const float *__restrict__ in, int n) {
    int x = global_x(), y = blockIdx.y;
    float f[9], density = 0, u = 0, v = 0;
    for (int q = 0; q < 9; q++) {
        f[q] = in[(q * n + ((y - q / 3 + 1) & (n - 1))) * n + ((x - q % 3 + 1) & (n - 1))];
        density += f[q];
        u += (q % 3 - 1) * f[q];
        // NOLINTNEXTLINE(bugprone-integer-division): the row of direction q
        v += (q / 3 - 1) * f[q];
    }
    u /= density;
    v /= density;
    for (int q = 0; q < 9; q++) {
        // NOLINTNEXTLINE(bugprone-integer-division): the row of direction q
        float e = 3 * ((q % 3 - 1) * u + (q / 3 - 1) * v);
        out[(q * n + y) * n + x] =
            0.4f * f[q] + 0.067f * density * (1 + e + 0.5f * e * e - 1.5f * (u * u + v * v));
    }
}

CASE(lattice_boltzmann) {
    auto in = reals(9 * M), out = zeros(9 * M);
    LAUNCH(stream_and_collide<<<dim3(8, 1024), 128>>>(out, in, 1024));
}

__global__ void convolve_channels(float *out, const float *in, const float *weights, int channels,
                                  int side) {
    int x = global_x(), y = global_y(), filter = blockIdx.z;
    float sum = 0;
    for (int c = 0; c < channels; c++)
        for (int k = 0; k < 9; k++)
            sum += in[(c * (side + 2) + y + k / 3) * (side + 2) + x + k % 3] *
                   weights[(filter * channels + c) * 9 + k];
    out[(filter * side + y) * side + x] = fmaxf(sum, 0);
}

CASE(convolution_layer) {
    auto in = reals(32 * 66 * 66), w = reals(64 * 32 * 9), out = zeros(64 * 64 * 64);
    LAUNCH(convolve_channels<<<dim3(4, 4, 64), dim3(16, 16)>>>(out, in, w, 32, 64));
}

static cudaTextureObject_t image_texture(int n, cudaTextureFilterMode filter) {
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D = {reals(n * n), cudaCreateChannelDesc<float>(), size_t(n), size_t(n),
                            n * sizeof(float)};
    cudaTextureDesc sampling{};
    sampling.addressMode[0] = sampling.addressMode[1] = cudaAddressModeClamp;
    sampling.filterMode = filter;
    cudaTextureObject_t texture;
    check(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    return texture;
}

__global__ void laplace_texture(float *out, cudaTextureObject_t in, int n) {
    float x = global_x() + 0.5f, y = global_y() + 0.5f;
    out[global_y() * n + global_x()] = tex2D<float>(in, x - 1, y) + tex2D<float>(in, x + 1, y) +
                                       tex2D<float>(in, x, y - 1) + tex2D<float>(in, x, y + 1) -
                                       4 * tex2D<float>(in, x, y);
}

CASE(texture_laplace) {
    auto in = image_texture(1024, cudaFilterModePoint);
    auto out = zeros(M);
    LAUNCH(laplace_texture<<<dim3(64, 64), dim3(16, 16)>>>(out, in, 1024));
    check(cudaDestroyTextureObject(in));
}

__global__ void enlarge_texture(float *out, cudaTextureObject_t in, int n) {
    out[global_y() * n + global_x()] = tex2D<float>(in, global_x() * 0.47f, global_y() * 0.47f);
}

CASE(texture_enlarge) {
    auto in = image_texture(1024, cudaFilterModeLinear);
    auto out = zeros(4 * M);
    LAUNCH(enlarge_texture<<<dim3(64, 256), dim3(32, 8)>>>(out, in, 2048));
    check(cudaDestroyTextureObject(in));
}
