// Kernels bound by arithmetic, on each of the pipes.
#include "corpus.cuh"
#include <cuda_fp16.h>

template <class T>
static void run_map(void (*kernel)(T *, const T *, int), int grid, int block, int rounds) {
    auto in = reals<T>(grid * block), out = zeros<T>(grid * block);
    LAUNCH(kernel<<<grid, block>>>(out, in, rounds));
}

static void run_words(void (*kernel)(unsigned *, unsigned), int grid, int block,
                      unsigned argument) {
    auto out = zeros<unsigned>(grid * block);
    LAUNCH(kernel<<<grid, block>>>(out, argument));
}

template <class T, int CHAINS> __global__ void fma_chains(T *out, const T *in, int rounds) {
    T a = in[global_x()] * T(0.5), x[CHAINS], sum = 0;
    for (int c = 0; c < CHAINS; c++) x[c] = c;
    for (int r = 0; r < rounds; r++)
        for (int c = 0; c < CHAINS; c++) x[c] = x[c] * a + T(0.5);
    for (int c = 0; c < CHAINS; c++) sum += x[c];
    out[global_x()] = sum;
}

CASE(fma_full) { run_map(fma_chains<float, 1>, 2112, 256, 2000); }

CASE(fma_one_warp) { run_map(fma_chains<float, 1>, 1, 32, 100000); }

CASE(fma_two_chains_few_warps) { run_map(fma_chains<float, 2>, 132, 128, 10000); }

CASE(fma_eight_chains) { run_map(fma_chains<float, 8>, 528, 256, 1000); }

CASE(fma_double_full) { run_map(fma_chains<double, 4>, 1056, 256, 500); }

CASE(fma_double_few_warps) { run_map(fma_chains<double, 1>, 64, 64, 20000); }

__global__ void fma_halves(float *out, const float *in, int rounds) {
    __half2 a = __float2half2_rn(in[global_x()] * 0.5f), x = a, y = __hneg2(a);
    for (int r = 0; r < rounds; r++) {
        x = __hfma2(x, a, a);
        y = __hfma2(y, a, x);
    }
    out[global_x()] = __low2float(y) + __high2float(x);
}

CASE(fma_half2) { run_map(fma_halves, 1056, 256, 200); }

#define ITERATE(name, T, step)                              \
    __global__ void name(T *out, const T *in, int rounds) { \
        T a = in[global_x()], x = a;                        \
        for (int r = 0; r < rounds; r++) x = step;          \
        out[global_x()] = x;                                \
    }
ITERATE(divide_floats, float, 0.5f * (x + a / x))
ITERATE(divide_doubles, double, 0.5 * (x + a / x))
ITERATE(root_floats, float, sqrtf(x + a))
ITERATE(root_doubles, double, sqrt(x + a))
ITERATE(sine_precise, float, sinf(x) + cosf(a * x))
ITERATE(sine_fast, float, __sinf(x) + __cosf(a * x))
ITERATE(sine_doubles, double, sin(x + a))
ITERATE(soft_plus, float, logf(1 + expf(-x * a)))
ITERATE(exp_doubles, double, exp(-x *a))
ITERATE(power_floats, float, powf(x + 0.5f, a * 0.9f))
ITERATE(double_literals, float, 3.7 * x * (1.0 - x * 0.99))
ITERATE(round_trips, float, float(int(x * 1000) & 1023) * 0.0013f + a)
ITERATE(gelu, float, 0.5f * x * (1 + tanhf(0.79788f * (x + 0.044715f * x * x * x))))

CASE(division_float) { run_map(divide_floats, 2048, 256, 100); }

CASE(division_double) { run_map(divide_doubles, 1024, 256, 100); }

CASE(sqrt_float) { run_map(root_floats, 2048, 256, 100); }

CASE(sqrt_double) { run_map(root_doubles, 1024, 128, 150); }

CASE(sin_cos_precise) { run_map(sine_precise, 1024, 256, 40); }

CASE(sin_cos_fast) { run_map(sine_fast, 2048, 256, 60); }

CASE(sin_double) { run_map(sine_doubles, 1024, 256, 30); }

CASE(log_exp) { run_map(soft_plus, 4096, 128, 30); }

CASE(exp_double) { run_map(exp_doubles, 512, 512, 50); }

CASE(pow_float) { run_map(power_floats, 2048, 256, 12); }

CASE(accidental_double) { run_map(double_literals, 2048, 256, 150); }

CASE(conversions) { run_map(round_trips, 1024, 256, 300); }

CASE(gelu_elementwise) { run_map(gelu, 24 * K, 256, 1); }

__global__ void hash_rounds(unsigned *out, unsigned rounds) {
    unsigned x = global_x();
    for (unsigned r = 0; r < rounds; r++) x = mix(x + r);
    out[global_x()] = x;
}

CASE(integer_hash) { run_words(hash_rounds, 2048, 256, 200); }

__global__ void add_rotate_xor(unsigned *out, unsigned rounds) {
    unsigned a = global_x(), b = 1, c = 2, d = 3;
    for (unsigned r = 0; r < rounds; r++) {
        a += b;
        d = __funnelshift_l(d ^ a, d ^ a, 16);
        c += d;
        b = __funnelshift_l(b ^ c, b ^ c, 12);
    }
    out[global_x()] = a ^ b ^ c ^ d;
}

CASE(cipher_rounds) { run_words(add_rotate_xor, 1024, 256, 400); }

template <class T> __global__ void square_modulo(unsigned *out, unsigned modulus) {
    T x = global_x();
    for (int r = 0; r < 64; r++) x = (x * x + r) % modulus;
    out[global_x()] = x;
}

CASE(modulo_32) { run_words(square_modulo<unsigned>, 4096, 256, 65521); }

CASE(modulo_64) { run_words(square_modulo<unsigned long long>, 2048, 256, 1000000007); }

__global__ void count_bits(unsigned *out, unsigned rounds) {
    unsigned x = mix(global_x()), sum = 0;
    for (unsigned r = 0; r < rounds; r++) sum += __popc(x ^ r * 77) + __clz(x + sum);
    out[global_x()] = sum;
}

CASE(population_count) { run_words(count_bits, 1024, 256, 200); }

__global__ void throw_darts(unsigned *out, unsigned darts) {
    unsigned long long state = mix(global_x());
    auto uniform = [&] {
        state = state * 6364136223846793005ull + 1;
        return unsigned(state >> 40) / 16777216.f;
    };
    unsigned hits = 0;
    for (unsigned d = 0; d < darts; d++) {
        float x = uniform(), y = uniform();
        hits += x * x + y * y < 1;
    }
    out[global_x()] = hits;
}

CASE(monte_carlo_pi) { run_words(throw_darts, 512, 256, 300); }

template <class T> __global__ void mandelbrot(int *out, int n, int limit) {
    T cx = T(3) * global_x() / n - 2, cy = T(3) * global_y() / n - T(1.5), x = 0, y = 0;
    int steps = 0;
    for (; steps < limit && x * x + y * y < 4; steps++) {
        T next = x * x - y * y + cx;
        y = 2 * x * y + cy;
        x = next;
    }
    out[global_y() * n + global_x()] = steps;
}

CASE(mandelbrot_float) {
    auto out = zeros<int>(M);
    LAUNCH(mandelbrot<float><<<dim3(64, 64), dim3(16, 16)>>>(out, 1024, 256));
}

CASE(mandelbrot_double) {
    auto out = zeros<int>(M / 4);
    LAUNCH(mandelbrot<double><<<dim3(16, 64), dim3(32, 8)>>>(out, 512, 1000));
}

template <bool TILED> __global__ void attract(float4 *out, const float4 *bodies, int n) {
    __shared__ float4 tile[128];
    float4 me = bodies[global_x()], pull{};
    for (int first = 0; first < n; first += 128) {
        if (TILED) {
            __syncthreads();
            tile[threadIdx.x] = bodies[first + threadIdx.x];
            __syncthreads();
        }
#pragma unroll 8
        for (int j = 0; j < 128; j++) {
            float4 other = TILED ? tile[j] : bodies[first + j];
            float x = other.x - me.x, y = other.y - me.y, z = other.z - me.z,
                  square = x * x + y * y + z * z + 1e-4f;
            float inverse = TILED ? rsqrtf(square) : 1 / sqrtf(square),
                  s = other.w * inverse * inverse * inverse;
            pull.x += x * s;
            pull.y += y * s;
            pull.z += z * s;
        }
    }
    out[global_x()] = pull;
}

template <bool TILED> static void run_bodies(int n) {
    auto bodies = (float4 *)reals(4 * n), out = zeros<float4>(n);
    LAUNCH(attract<TILED><<<n / 128, 128>>>(out, bodies, n));
}

CASE(n_body_global) { run_bodies<false>(4096); }

CASE(n_body_tiled) { run_bodies<true>(8192); }

__device__ static float normal_below(float d) {
    float k = 1 / (1 + 0.2316419f * fabsf(d));
    float tail =
        0.39894228f * expf(-0.5f * d * d) * k *
        (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
    return d > 0 ? 1 - tail : tail;
}

__global__ void price_options(float *call, float *put, const float *spot, const float *strike,
                              const float *years, float rate, float volatility) {
    int i = global_x();
    float s = spot[i], x = strike[i], t = years[i], spread = volatility * sqrtf(t);
    float d = (logf(s / x) + (rate + 0.5f * volatility * volatility) * t) / spread,
          discounted = x * expf(-rate * t);
    float value = s * normal_below(d) - discounted * normal_below(d - spread);
    call[i] = value;
    put[i] = value - s + discounted;
}

CASE(black_scholes) {
    int n = 4 * M;
    auto s = reals(n), x = reals(n), t = reals(n), call = zeros(n), put = zeros(n);
    LAUNCH(price_options<<<n / 128, 128>>>(call, put, s, x, t, 0.02f, 0.3f));
}

__constant__ float4 charges[128];

__global__ void potential(float *out, const float *in, int count) {
    float x = in[global_x()], y = blockIdx.x * 0.001f, sum = 0;
    for (int a = 0; a < count; a++) {
        float u = x - charges[a].x, v = y - charges[a].y;
        sum += charges[a].w * rsqrtf(u * u + v * v + charges[a].z);
    }
    out[global_x()] = sum;
}

CASE(coulomb_potential) {
    check(cudaMemcpyToSymbol(charges, reals(512), 2048, 0, cudaMemcpyDeviceToDevice));
    run_map(potential, 2048, 256, 128);
}
