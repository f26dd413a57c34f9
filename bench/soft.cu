// Times the kernels of soft_kernels.h through CUDA or through OpenCL.
//
// Usage: soft cuda|PATH_OF_SOFT_KERNELS_H [KERNEL...]. Prints for each kernel: its name, its work,
// the unit of that, the shortest wall and CPU seconds of a launch, and the sum of its results.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "soft_kernels.h"

enum { ELEMENTS = 1 << 24, BYTES = ELEMENTS * sizeof(float), RUNS = 5 };

typedef struct {
    const char *name;
    void (*kernel)(float *, const float *, const float *, int);
    int n;
    unsigned blocks; // 0 for a square of n by n threads
    double work;
    const char *unit;
} Case;

#define NAMED(kernel) #kernel, kernel
static const Case cases[] = {
    {NAMED(matmul), 1024, 0, 1024.0 * 1024 * 1024, "multiply-adds"},
    {NAMED(reduction), ELEMENTS, ELEMENTS / THREADS, ELEMENTS, "elements"},
    {NAMED(scan), ELEMENTS, ELEMENTS / THREADS / 2, ELEMENTS, "elements"},
    {NAMED(histogram), ELEMENTS, 1024, ELEMENTS, "elements"},
    {NAMED(vector_add), ELEMENTS, ELEMENTS / THREADS, ELEMENTS, "elements"},
    {NAMED(matmul_naive), 512, 0, 512.0 * 512 * 512, "multiply-adds"},
    {NAMED(transpose), 4096, 0, ELEMENTS, "elements"},
    {NAMED(blur), 2048, 0, 1 << 22, "pixels"},
    {NAMED(sparse_rows), 1 << 20, (1 << 20) / THREADS, 1 << 20, "rows"},
    {NAMED(bitonic_sort), 1 << 20, (1 << 20) / THREADS, 1 << 20, "elements"},
    {NAMED(nbody), 8192, 8192 / THREADS, 8192.0 * 8192, "pairs"},
    {NAMED(mandelbrot), 1024, 0, 1 << 20, "pixels"},
    {NAMED(elementary), 1 << 21, (1 << 21) / THREADS, 1 << 21, "elements"},
    {NAMED(scale), ELEMENTS, ELEMENTS / THREADS, ELEMENTS, "elements"},
    {NAMED(blur3), ELEMENTS, ELEMENTS / THREADS, ELEMENTS, "elements"},
    {NAMED(table_lookup), ELEMENTS, ELEMENTS / THREADS, ELEMENTS, "elements"},
    {NAMED(short_loop), 1 << 22, (1 << 22) / THREADS, 1 << 22, "elements"},
};

// Buffer 0 takes the results.
typedef struct {
    void (*write)(int buffer, const float *values);
    void (*read)(float *results);
    void (*run)(const Case *test, dim3 grid, dim3 block);
} Device;

static void require(int status, const char *what) {
    if (!status) return;
    fprintf(stderr, "%s failed with error %d\n", what, status);
    exit(EXIT_FAILURE);
}
#define REQUIRE(call) require(call, #call)

// ---- CUDA ----

static float *cuda_buffers[3];

static void cuda_write(int buffer, const float *values) {
    REQUIRE(cudaMemcpy(cuda_buffers[buffer], values, BYTES, cudaMemcpyHostToDevice));
}

static void cuda_read(float *results) {
    REQUIRE(cudaMemcpy(results, cuda_buffers[0], BYTES, cudaMemcpyDeviceToHost));
}

static void cuda_run(const Case *test, dim3 grid, dim3 block) {
    test->kernel<<<grid, block>>>(cuda_buffers[0], cuda_buffers[1], cuda_buffers[2], test->n);
    REQUIRE(cudaDeviceSynchronize());
}

static Device cuda_open(void) {
    for (int i = 0; i < 3; i++) REQUIRE(cudaMalloc(&cuda_buffers[i], BYTES));
    return Device{cuda_write, cuda_read, cuda_run};
}

// ---- OpenCL ----

static cl_command_queue queue;
static cl_program program;
static cl_mem opencl_buffers[3];

static void opencl_write(int buffer, const float *values) {
    REQUIRE(clEnqueueWriteBuffer(queue, opencl_buffers[buffer], CL_TRUE, 0, BYTES, values, 0, NULL,
                                 NULL));
}

static void opencl_read(float *results) {
    REQUIRE(
        clEnqueueReadBuffer(queue, opencl_buffers[0], CL_TRUE, 0, BYTES, results, 0, NULL, NULL));
}

static void opencl_run(const Case *test, dim3 grid, dim3 block) {
    size_t local[] = {block.x, block.y}, global[] = {grid.x * local[0], grid.y * local[1]};
    cl_kernel kernel = clCreateKernel(program, test->name, NULL);
    for (int i = 0; i < 3; i++)
        REQUIRE(clSetKernelArg(kernel, i, sizeof(cl_mem), &opencl_buffers[i]));
    REQUIRE(clSetKernelArg(kernel, 3, sizeof test->n, &test->n));
    REQUIRE(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL));
    REQUIRE(clFinish(queue));
    clReleaseKernel(kernel);
}

static Device opencl_open(const char *path) {
    static char text[1 << 16];
    const char *source = text;
    FILE *file = fopen(path, "r");
    require(!file || !fread(text, 1, sizeof text - 1, file), path);
    fclose(file);
    cl_platform_id platform;
    cl_device_id device;
    REQUIRE(clGetPlatformIDs(1, &platform, NULL));
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    REQUIRE(clBuildProgram(program, 1, &device, "", NULL, NULL));
    for (int i = 0; i < 3; i++)
        opencl_buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
    return Device{opencl_write, opencl_read, opencl_run};
}

// ---- Timing ----

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// The first launch, which also compiles or decodes the kernel, gives the results and is not timed.
static void measure(const Device *device, const Case *test, float *values) {
    dim3 grid = test->blocks ? dim3(test->blocks) : dim3(test->n / TILE, test->n / TILE);
    dim3 block = test->blocks ? dim3(THREADS) : dim3(TILE, TILE);
    device->write(0, (float *)memset(values, 0, BYTES));
    device->run(test, grid, block);
    device->read(values);
    double sum = 0, wall = INFINITY, cpu = INFINITY;
    for (int i = 0; i < ELEMENTS; i++) sum += values[i];
    for (int run = 0; run < RUNS; run++) {
        double wall_start = seconds(CLOCK_MONOTONIC), cpu_start = seconds(CLOCK_PROCESS_CPUTIME_ID);
        device->run(test, grid, block);
        wall = fmin(wall, seconds(CLOCK_MONOTONIC) - wall_start);
        cpu = fmin(cpu, seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_start);
    }
    printf("%s %.0f %s %.6f %.6f %.9g\n", test->name, test->work, test->unit, wall, cpu, sum);
}

int main(int count, char **words) {
    require(count < 2, "reading the arguments");
    Device device = strcmp(words[1], "cuda") == 0 ? cuda_open() : opencl_open(words[1]);
    float *values = (float *)malloc(BYTES);
    uint64_t random = 1;
    for (int buffer = 1; buffer < 3; buffer++) {
        for (int i = 0; i < ELEMENTS; i++)
            values[i] = (float)((random = random * 6364136223846793005U + 1) >> 56);
        device.write(buffer, values);
    }
    for (const Case *test = cases; test < cases + sizeof cases / sizeof *cases; test++) {
        bool wanted = count == 2;
        for (int i = 2; i < count; i++) wanted |= strcmp(words[i], test->name) == 0;
        if (wanted) measure(&device, test, values);
    }
    free(values);
}
