// Prints the microseconds that cuBLAS calls take on the device, by CUDA's events. On a card it
// gives the true times, and under warpsight the estimates. With the argument "constants" it runs
// the separate shapes from which the roofline's constants were taken.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    cudaDataType in, out;
    cublasComputeType_t compute;
} Precision;

static const Precision precisions[] = {
    {"fp32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F},
    {"tf32", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32},
    {"fp16", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F},
    {"bf16", CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F},
    {"int8", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I},
    {"fp64", CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F},
    {"complex64", CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F}};

typedef struct {
    int m, n, k, batch;
} Shape;

enum { ROOM = 512 << 20, PATTERN = 1 << 20 };
static cublasHandle_t handle;
static cudaStream_t stream;
static void *a, *b, *c;

// Numbers of either sign near 1 in every type, since a card computes faster on zeros.
static void *random_matrix(void) {
    static uint16_t pattern[PATTERN / 2];
    for (int i = 0; i < PATTERN / 2; i++) pattern[i] = (rand() & 0x81ff) | 0x3e00;
    char *matrix;
    cudaMalloc((void **)&matrix, ROOM);
    for (int at = 0; at < ROOM; at += PATTERN)
        cudaMemcpy(matrix + at, pattern, PATTERN, cudaMemcpyHostToDevice);
    return matrix;
}

static cublasStatus_t call(const char *routine, const Precision *p, Shape s) {
    static const float one[2] = {1}, zero[4] = {0};
    const void *alpha = p->in == CUDA_R_64F  ? (const void *)&(double){1}
                        : p->in == CUDA_R_8I ? (const void *)&(int){1}
                                             : one;
    cublasOperation_t op = p->in == CUDA_R_8I ? CUBLAS_OP_T : CUBLAS_OP_N;
    int lda = op == CUBLAS_OP_T ? s.k : s.m;
    if (!strcmp(routine, "gemv"))
        return cublasSgemv(handle, op, s.m, s.n, one, a, s.m, b, 1, zero, c, 1);
    if (!strcmp(routine, "axpy")) return cublasSaxpy(handle, s.m, one, a, 1, c, 1);
    if (!strcmp(routine, "scal")) return cublasSscal(handle, s.m, &(float){-1}, c, 1);
    if (!strcmp(routine, "gemm") && s.batch == 1)
        return cublasGemmEx(handle, op, CUBLAS_OP_N, s.m, s.n, s.k, alpha, a, p->in, lda, b, p->in,
                            s.k, zero, c, p->out, s.m, p->compute, CUBLAS_GEMM_DEFAULT);
    if (!strcmp(routine, "gemm"))
        return cublasGemmStridedBatchedEx(handle, op, CUBLAS_OP_N, s.m, s.n, s.k, alpha, a, p->in,
                                          lda, s.m * s.k, b, p->in, s.k, s.k * s.n, zero, c, p->out,
                                          s.m, s.m * s.n, s.batch, p->compute, CUBLAS_GEMM_DEFAULT);
    cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE);
    cublasStatus_t status = !strcmp(routine, "dot") ? cublasSdot(handle, s.m, a, 1, b, 1, c)
                                                    : cublasSnrm2(handle, s.m, a, 1, c);
    cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST);
    return status;
}

// In a graph, so that the host's time is left out. Its first launch warms the caches.
static void measure(const char *routine, const Precision *p, Shape s) {
    int calls = (double)s.m * s.n * s.k * s.batch > 2e9 || s.m > 1e7 ? 2 : 16;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaEvent_t start, end;
    cudaEventCreate(&start), cudaEventCreate(&end);
    cublasStatus_t status = 0;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    for (int i = 0; i < calls; i++) status |= call(routine, p, s);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph, 0);
    cudaGraphLaunch(exec, stream), cudaEventRecord(start, stream);
    cudaGraphLaunch(exec, stream), cudaEventRecord(end, stream);
    float ms;
    if (status || cudaEventSynchronize(end) || cudaEventElapsedTime(&ms, start, end)) exit(1);
    printf("%s %s %dx%dx%dx%d %.2f\n", routine, p->name, s.m, s.n, s.k, s.batch, ms * 1e3 / calls);
    cudaGraphExecDestroy(exec), cudaGraphDestroy(graph);
    cudaEventDestroy(start), cudaEventDestroy(end);
}

int main(int argc, char **argv) {
    static const Shape spread[] = {{128, 128, 128, 1},
                                   {256, 256, 256, 1},
                                   {512, 512, 512, 1},
                                   {1000, 1000, 1000, 1},
                                   {2048, 2048, 2048, 1},
                                   {3072, 3072, 3072, 1},
                                   {4096, 16, 4096, 1},
                                   {4096, 4096, 64, 1},
                                   {128, 128, 16384, 1},
                                   {3072, 512, 768, 1},
                                   {64, 64, 64, 512},
                                   {512, 512, 64, 32},
                                   {0}};
    static const Shape separate[] = {{64, 64, 64, 1}, {8192, 8192, 8192, 1}, {0}};
    int constants = argc > 1 && !strcmp(argv[1], "constants");
    void *workspace;
    cudaMalloc(&workspace, 32 << 20);
    cublasCreate(&handle), cudaStreamCreate(&stream), cublasSetStream(handle, stream);
    cublasSetWorkspace(handle, workspace, 32 << 20);
    a = random_matrix(), b = random_matrix(), c = random_matrix();
    for (size_t i = 0; i < sizeof precisions / sizeof *precisions; i++)
        for (const Shape *shape = constants ? separate : spread; shape->m; shape++)
            measure("gemm", &precisions[i], *shape);
    static const char *const routines[] = {"gemv", "axpy", "scal", "dot", "nrm2"};
    for (int i = 0; i < 5; i++)
        for (int side = constants ? 32 : 128; side <= (constants ? 32 : 8192); side *= 4)
            measure(routines[i], precisions, (Shape){i ? side * side : side, i ? 1 : side, 1, 1});
}
