// Right and wrong uses of cuBLAS. The argument picks one.
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N CUBLAS_OP_N
enum { SIDE = 64, COUNT = SIDE * SIDE, BYTES = COUNT * sizeof(float) };

static cublasHandle_t h;
static float *a, *b, *c, on_host[COUNT];
static const float one = 1, zero = 0;

static float *new_matrix(size_t bytes) {
    void *matrix;
    cudaMalloc(&matrix, bytes);
    return matrix;
}

static float first_of(const float *matrix) {
    float value = 0;
    cudaMemcpy(&value, matrix, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

#define MULTIPLY(a, b, beta, c) \
    cublasSgemm(h, N, N, SIDE, SIDE, SIDE, &one, a, SIDE, b, SIDE, &(beta), c, SIDE)

static void fine(void) {
    MULTIPLY(a, b, zero, c);
    cudaMemcpy(on_host, c, BYTES, cudaMemcpyDeviceToHost);
    float sum;
    cublasSdot(h, COUNT, c, 1, a, 1, &sum);
    printf("%g %g\n", on_host[COUNT - 1], sum);
}

static void memory_bugs(void) {
    float *freed = new_matrix(BYTES), *blank = new_matrix(BYTES), **list = (void *)new_matrix(16);
    cudaFree(freed);
    for (int i = 0; i < 3; i++) MULTIPLY(a, b, one, c + 1); // overrun
    MULTIPLY(on_host, b, zero, c);                          // host pointer
    MULTIPLY(a, freed, zero, c);                            // freed
    cublasSaxpy(h, 8, &one, blank, 2, c, 1);                // unwritten
    MULTIPLY(a, b, one, blank);                             // unwritten result
    cudaMemcpy(list, (float *[]){a, a + 1}, 16, cudaMemcpyHostToDevice);
    const float **in = (const float **)list;
    float *out[] = {c};
    cublasSgemmBatched(h, N, N, 1, 1, 1, &one, in, 1, in, 1, &zero, out, 1, 1); // host list
    cublasSgemm(h, N, N, 8, 8, 8, &one, a, 4, b, 8, &zero, c, 8);               // ignored
    cudaDeviceSynchronize();
    cudaFree(blank), cudaFree(list);
}

static void fault(void) {
    MULTIPLY(on_host, b, zero, c); // fault
    printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
    printf("%s\n", cublasGetStatusName(MULTIPLY(a, b, zero, c)));
}

// The two streams write alternate elements, which is no race; the copy is one.
static void race(void) {
    cudaStream_t streams[2];
    cudaMemset(c, 0, BYTES);
    for (int i = 0; i < 2; i++) {
        cudaStreamCreate(&streams[i]), cublasSetStream(h, streams[i]);
        cublasSaxpy(h, COUNT / 2, &one, a, 1, c + i, 2); // racer
    }
    cudaMemcpyAsync(b, c + 1, 4, cudaMemcpyDeviceToDevice, streams[0]); // raced
    cudaDeviceSynchronize();
}

static void managed(void) {
    float *shared;
    cudaMallocManaged((void **)&shared, BYTES, cudaMemAttachGlobal);
    memcpy(shared, on_host, BYTES);
    MULTIPLY(shared, b, zero, c);
    cublasSscal(h, COUNT, &(float){3}, shared, 1);
    if (!getenv("NO_WAIT")) cudaDeviceSynchronize();
    printf("%g\n", shared[0]); // early read
    cudaFree(shared);
}

// Prints a digest of bits that depend on the order of the sums.
static void large(void) {
    enum { WIDE = 1100, ALL = WIDE * WIDE };
    float *values = malloc(ALL * sizeof *values), *in = new_matrix(ALL * sizeof *in),
          *out = new_matrix(ALL * sizeof *out);
    for (int i = 0; i < ALL; i++) values[i] = (float)(rand() / (double)RAND_MAX - 0.5);
    cublasSetVector(ALL, sizeof *in, values, 1, in, 1);
    cublasSgemm(h, N, N, WIDE, WIDE, WIDE, &one, in, WIDE, in, WIDE, &zero, out, WIDE);
    cublasGetVector(ALL, sizeof *out, out, 1, values, 1);
    unsigned digest = 0, bits;
    for (int i = 0; i < ALL; i++)
        memcpy(&bits, &values[i], sizeof bits), digest = digest * 31 + bits;
    printf("%x %s\n", digest, getenv("OPENBLAS_NUM_THREADS"));
    free(values), cudaFree(in), cudaFree(out);
}

// The same launch twice, with a write by cuBLAS between.
static void repeat(void) {
    static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                              ".entry copy(.param .u64 to, .param .u64 from) {\n"
                              ".reg .b64 p, q; .reg .b32 v;\n"
                              "ld.param.u64 p, [to]; ld.param.u64 q, [from];\n"
                              "ld.global.b32 v, [q]; st.global.b32 [p], v; ret; }";
    CUmodule module;
    CUfunction copy;
    cuModuleLoadData(&module, ptx), cuModuleGetFunction(&copy, module, "copy");
    for (int i = 0; i < 3; i++) {
        cublasSscal(h, COUNT, &(float){3}, a, 1);
        cuLaunchKernel(copy, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&c, &a}, NULL);
    }
    printf("%g\n", first_of(c));
}

static void unserved(void) {
    int status = cublasScopy(h, COUNT, a, 1, c, 1);
    printf("%s\n", cublasGetStatusName(status));
    cublasSswap(h, COUNT, a, 1, b, 1); // stops
    printf("%g\n", first_of(a));
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } uses[] = {{"fine", fine},         {"memory", memory_bugs}, {"fault", fault},
                {"race", race},         {"managed", managed},    {"large", large},
                {"unserved", unserved}, {"repeat", repeat}};
    cublasCreate(&h);
    a = new_matrix(BYTES), b = new_matrix(BYTES), c = new_matrix(BYTES);
    for (int i = 0; i < COUNT; i++) on_host[i] = 2;
    cublasSetVector(COUNT, sizeof *a, on_host, 1, a, 1);
    cublasSetVector(COUNT, sizeof *b, on_host, 1, b, 1);
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
        if (argc > 1 && !strcmp(argv[1], uses[i].name)) uses[i].run();
    if (cudaDeviceSynchronize()) return 1;
    cudaFree(a), cudaFree(b), cudaFree(c);
    return cublasDestroy(h);
}
