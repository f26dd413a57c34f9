// The kernels of soft_kernels.h, and some that are hard on a race checker, for bench_check.py.
//
// Usage: check [KERNEL SCALE]. With no kernel it lists them. Else it prints the work, the bytes
// that the kernel touches, the least CPU seconds of a launch, and the process's peak memory in
// bytes.
#include <cooperative_groups.h>
#include <cuda_pipeline_primitives.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "soft_kernels.h"

// NOLINTBEGIN(misc-unused-parameters)
KERNEL(in_place) { out[INDEX] += a[INDEX]; }

KERNEL(scatter) { out[(size_t)INDEX * 7919 % n] = a[INDEX]; }

KERNEL(bytes) {
    for (int i = 0; i < 4; i++) ((char *)out)[i * n + INDEX] = ((const char *)a)[i * n + INDEX] + 1;
}

KERNEL(async_copies) {
    SHARED float tile[THREADS];
    __pipeline_memcpy_async(tile + THREAD_X, a + INDEX, sizeof(float));
    __pipeline_commit();
    __pipeline_wait_prior(0);
    SYNC();
    out[INDEX] = tile[THREADS - 1 - THREAD_X];
}

KERNEL(last_block) {
    static __device__ unsigned ended;
    SHARED bool is_last;
    out[INDEX] = a[INDEX];
    __threadfence();
    SYNC();
    if (!THREAD_X) is_last = atomicInc(&ended, BLOCKS - 1) == BLOCKS - 1;
    SYNC();
    for (int i = THREAD_X; is_last && i < BLOCKS; i += THREADS) out[i * THREADS] = 0;
}

// Between the two halves of `out`.
KERNEL(grid_stencil) {
    float *from = out, *to = out + n / 2;
    for (int step = 0; step < 4; step++) {
        for (int i = INDEX + 1; i < n / 2 - 1; i += BLOCKS * THREADS)
            to[i] = from[i - 1] + from[i + 1];
        cooperative_groups::this_grid().sync();
        float *written = to;
        to = from, from = written;
    }
}
// NOLINTEND(misc-unused-parameters)

enum { MILLION = 1 << 20, TABLE = 1 << 16, RUNS = 2 };

typedef struct {
    const char *name;
    void (*kernel)(float *, const float *, const float *, int);
    int n;
    int power;       // of `n`, that the work grows with
    bool square;     // it has n by n threads
    int each;        // elements to a thread; negative for so many blocks
    double touch[3]; // the part of each buffer's elements; negative for TABLE of them
} Case;

#define NAMED(kernel) #kernel, kernel
static const Case cases[] = {
    {NAMED(matmul), 384, 3, true, 1, {1, 1, 1}},
    {NAMED(reduction), 2 * MILLION, 1, false, 1, {1.0 / THREADS, 1}},
    {NAMED(scan), MILLION, 1, false, 2, {1, 1}},
    {NAMED(histogram), 2 * MILLION, 1, false, 16, {-1, 1}},
    {NAMED(vector_add), 2 * MILLION, 1, false, 1, {1, 1, 1}},
    {NAMED(matmul_naive), 320, 3, true, 1, {1, 1, 1}},
    {NAMED(transpose), 1440, 2, true, 1, {1, 1}},
    {NAMED(blur), 1024, 2, true, 1, {1, 1}},
    {NAMED(sparse_rows), MILLION / 4, 1, false, 1, {1, 1, 1}},
    {NAMED(bitonic_sort), MILLION / 8, 1, false, 1, {1, 1}},
    {NAMED(nbody), 4096, 2, false, 1, {1, 1, 1}},
    {NAMED(mandelbrot), 512, 2, true, 1, {1}},
    {NAMED(elementary), MILLION, 1, false, 1, {1, 1, 1}},
    {NAMED(scale), 2 * MILLION, 1, false, 1, {1, 1}},
    {NAMED(blur3), 2 * MILLION, 1, false, 1, {1, 1}},
    {NAMED(table_lookup), 2 * MILLION, 1, false, 1, {1, 1, -1}},
    {NAMED(short_loop), 2 * MILLION, 1, false, 1, {1, 1, 1}},
    {NAMED(in_place), 2 * MILLION, 1, false, 1, {1, 1}},
    {NAMED(scatter), 2 * MILLION, 1, false, 1, {1, 1}},
    {NAMED(bytes), MILLION, 1, false, 1, {1, 1}},
    {NAMED(async_copies), MILLION, 1, false, 1, {1, 1}},
    {NAMED(last_block), MILLION, 1, false, 1, {1, 1}},
    {NAMED(grid_stencil), MILLION, 1, false, -64, {1}},
};

static void require(cudaError_t status) {
    if (!status) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(status));
    exit(EXIT_FAILURE);
}

// Whole numbers below 256.
static float *random_buffer(size_t elements) {
    static float values[TABLE];
    static uint64_t random = 1;
    for (float &value : values) value = (float)((random = random * 6364136223846793005U + 1) >> 56);
    float *buffer;
    size_t pieces = elements / TABLE + 2; // sparse_rows reads a little further
    require(cudaMalloc(&buffer, pieces * sizeof values));
    for (size_t i = 0; i < pieces; i++)
        require(cudaMemcpy(buffer + i * TABLE, values, sizeof values, cudaMemcpyHostToDevice));
    return buffer;
}

// Unlike the clocks, this stays real under `check`.
static double cpu_seconds(long *peak_bytes) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    *peak_bytes = usage.ru_maxrss * 1024;
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           1e-6 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

static void measure(const Case *test, double scale) {
    int unit = test->square ? TILE : THREADS * abs(test->each);
    int n = (int)ceil(test->n * pow(scale, 1.0 / test->power) / unit) * unit;
    double elements = test->square ? (double)n * n : n, touched = 0, least = INFINITY;
    float *buffers[3];
    for (int i = 0; i < 3; i++) {
        double count = test->touch[i] < 0 ? TABLE : test->touch[i] * elements;
        buffers[i] = random_buffer((size_t)count);
        touched += count * sizeof(float);
    }
    dim3 grid =
        test->square ? dim3(n / TILE, n / TILE) : dim3(test->each < 0 ? -test->each : n / unit);
    dim3 block = test->square ? dim3(TILE, TILE) : dim3(THREADS);
    void *arguments[] = {buffers, buffers + 1, buffers + 2, &n};
    long peak;
    for (int run = 0; run <= RUNS; run++) { // the first also decodes the kernel
        double start = cpu_seconds(&peak);
        require(test->each < 0 ? cudaLaunchCooperativeKernel(test->kernel, grid, block, arguments)
                               : cudaLaunchKernel(test->kernel, grid, block, arguments));
        require(cudaDeviceSynchronize());
        least = fmin(least, cpu_seconds(&peak) - start);
    }
    printf("%.0f %.0f %.6f %ld\n", pow(n, test->power), touched, least, peak);
    for (float *buffer : buffers) require(cudaFree(buffer));
}

int main(int count, char **words) {
    for (const Case &test : cases) {
        if (count < 3)
            puts(test.name);
        else if (strcmp(words[1], test.name) == 0)
            measure(&test, strtod(words[2], NULL));
    }
}
