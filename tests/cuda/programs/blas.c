// Prints what cuBLAS answers: statuses, and results that are the same in any order of summation.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// The header has these for C++ only.
cublasStatus_t cublasHgemm(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                           const void *, const void *, int, const void *, int, const void *, void *,
                           int);
cublasStatus_t cublasHgemmBatched(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                  int, const void *, const void *, int, const void *, int,
                                  const void *, void *, int, int);
cublasStatus_t cublasHgemmStridedBatched(cublasHandle_t, cublasOperation_t, cublasOperation_t, int,
                                         int, int, const void *, const void *, int, long long,
                                         const void *, int, long long, const void *, void *, int,
                                         long long, int);

#define N CUBLAS_OP_N
#define T CUBLAS_OP_T
#define H CUBLAS_OP_C
#define ANY CUBLAS_GEMM_DEFAULT
#define COUNT(array) (int)(sizeof(array) / sizeof *(array))

typedef struct {
    const char *name;
    cudaDataType id;
    int bytes, parts; // of a part; a complex number has two
} Type;
static const Type f16 = {"16F", CUDA_R_16F, 2, 1}, bf16 = {"16BF", CUDA_R_16BF, 2, 1},
                  f32 = {"32F", CUDA_R_32F, 4, 1}, f64 = {"64F", CUDA_R_64F, 8, 1},
                  c32 = {"C32F", CUDA_C_32F, 4, 2}, c64 = {"C64F", CUDA_C_64F, 8, 2},
                  i8 = {"8I", CUDA_R_8I, 1, 1}, i32 = {"32I", CUDA_R_32I, 4, 1},
                  c8 = {"C8I", CUDA_C_8I, 1, 2};
static const Type *const types[] = {&f16, &bf16, &f32, &f64, &c32, &c64, &i8, &i32, &c8};

enum { ROOM = 4 << 20 };
static cublasHandle_t h;
static void *A, *B, *C, *alpha = (double[2]){0}, *beta = (double[2]){0};
static double host[ROOM / sizeof(double)];
static cublasGemmAlgo_t algorithm = ANY; // of `product`
static const Type *shown;                // the type of C
static int used;                         // how many elements of each matrix are set and shown

// The value must be exact in the type, and normal or 0.
static void put(const Type *type, void *to, int i, double value) {
    uint32_t bits;
    memcpy(&bits, &(float){(float)value}, sizeof bits);
    if (type == &f16)
        ((uint16_t *)to)[i] = value ? (bits >> 16 & 0x8000) | ((bits << 1 >> 14) - (112 << 10)) : 0;
    else if (type == &bf16)
        ((uint16_t *)to)[i] = bits >> 16;
    else if (type == &i32)
        ((int32_t *)to)[i] = (int32_t)value;
    else if (type->bytes == 1)
        ((int8_t *)to)[i] = (int8_t)value;
    else if (type->bytes == 4)
        ((float *)to)[i] = (float)value;
    else
        ((double *)to)[i] = value;
}

static double get(const Type *type, const void *from, int i) {
    if (type->bytes == 1) return ((const int8_t *)from)[i];
    if (type == &i32) return ((const int32_t *)from)[i];
    if (type->bytes > 2) return type->bytes == 4 ? ((float *)from)[i] : ((double *)from)[i];
    uint32_t bits = ((const uint16_t *)from)[i];
    float value;
    bits = type == &f16 ? (bits & 0x8000) << 16 | (bits & 0x7fff) << 13 : bits << 16;
    memcpy(&value, &bits, sizeof value);
    return type == &f16 ? value * 0x1p112 : value;
}

// With `seed` 0 every part is `value`. Else they are integers from -2 to 2.
static void fill(void *to, const Type *type, uint32_t seed, double value) {
    for (int i = 0; i < used * type->parts; i++)
        put(type, host, i,
            seed ? (int)(((seed = seed * 1664525 + 1013904223) >> 16) % 5) - 2 : value);
    cudaMemcpy(to, host, (size_t)used * type->parts * type->bytes, cudaMemcpyHostToDevice);
}

static void set_scalars(const Type *type, double a, double b) {
    put(type, alpha, 0, a), put(type, beta, 0, b);
    if (type->parts == 2) put(type, alpha, 1, a / 2), put(type, beta, 1, b * 2);
}

static void prepare(const Type *in, const Type *out, const Type *scalars, int elements) {
    used = elements, shown = out;
    fill(A, in, 1, 0), fill(B, in, 2, 0), fill(C, out, 3, 0);
    set_scalars(scalars, 2, -1);
}

static const char *short_name(cublasStatus_t status) { return cublasGetStatusName(status) + 14; }

// A sum that weighs each element by its place.
static double digest(void) {
    cudaMemcpy(host, C, (size_t)used * shown->parts * shown->bytes, cudaMemcpyDeviceToHost);
    double sum = 0;
    for (int i = 0; i < used * shown->parts; i++) sum += get(shown, host, i) * (i % 97 + 1);
    return isnan(sum) ? NAN : sum;
}

static double first(const Type *type) {
    cudaMemcpy(host, C, sizeof *host, cudaMemcpyDeviceToHost);
    return get(type, host, 0);
}

static void show_result(const char *call, cublasStatus_t status) {
    printf("%s: %s %.9g\n", call, short_name(status), digest());
    fill(C, shown, 3, 0);
}

#define STATUS(...) printf("%s: %s\n", #__VA_ARGS__, short_name(__VA_ARGS__))
#define RESULT(...) show_result(#__VA_ARGS__, __VA_ARGS__)

// An array on the device of three pointers into a matrix, the last one first.
static void *list_in(void *matrix, int stride_bytes) {
    char *pointers[] = {(char *)matrix + 2 * stride_bytes, matrix, (char *)matrix + stride_bytes};
    char *list = (char *)matrix + ROOM - 64;
    cudaMemcpy(list, pointers, sizeof pointers, cudaMemcpyHostToDevice);
    return list;
}

#define GEMMS(X, type)                                                                            \
    do {                                                                                          \
        prepare(&type, &type, &type, 1024);                                                       \
        RESULT(cublas##X##gemm(h, N, N, 5, 7, 9, alpha, A, 6, B, 11, beta, C, 8));                \
        RESULT(cublas##X##gemm(h, T, N, 5, 7, 9, alpha, A, 10, B, 11, beta, C, 5));               \
        RESULT(cublas##X##gemm(h, N, H, 5, 7, 9, alpha, A, 6, B, 7, beta, C, 8));                 \
        RESULT(cublas##X##gemm(h, H, T, 5, 7, 9, alpha, A, 9, B, 8, beta, C, 8));                 \
        RESULT(cublas##X##gemm(h, N, N, 5, 7, 0, alpha, A, 6, B, 11, beta, C, 8));                \
        RESULT(cublas##X##gemmStridedBatched(h, N, T, 5, 7, 9, alpha, A, 6, 64, B, 7, 0, beta, C, \
                                             8, 80, 3));                                          \
        int stride = 128 * type.bytes * type.parts;                                               \
        void *As = list_in(A, stride), *Bs = list_in(B, stride), *Cs = list_in(C, 2 * stride);    \
        RESULT(cublas##X##gemmBatched(h, T, N, 5, 7, 9, alpha, As, 9, Bs, 9, beta, Cs, 8, 3));    \
    } while (0)

#define VECTORS(X, type)                                                       \
    do {                                                                       \
        prepare(&type, &type, &type, 1024);                                    \
        RESULT(cublas##X##gemv(h, N, 5, 7, alpha, A, 6, B, 1, beta, C, 1));    \
        RESULT(cublas##X##gemv(h, T, 5, 7, alpha, A, 6, B, -2, beta, C, 3));   \
        RESULT(cublas##X##gemv(h, H, 5, 7, alpha, A, 6, B, 2, beta, C, -1));   \
        RESULT(cublas##X##gemv(h, N, 5, 0, alpha, A, 6, B, 1, beta, C, 1));    \
        RESULT(cublas##X##axpy(h, 1000, alpha, A, 1, C, 1));                   \
        RESULT(cublas##X##axpy(h, 9, alpha, A, -3, C, 2));                     \
        RESULT(cublas##X##axpy(h, 9, alpha, A, 0, C, -2));                     \
        RESULT(cublas##X##scal(h, 9, alpha, C, 2));                            \
        RESULT(cublas##X##scal(h, 9, alpha, C, -2));                           \
        RESULT(cublas##X##geam(h, H, N, 5, 7, alpha, A, 8, beta, B, 6, C, 9)); \
        RESULT(cublas##X##geam(h, N, T, 5, 7, alpha, C, 9, beta, B, 7, C, 9)); \
    } while (0)

// With the result on the host, and then on the device.
#define REDUCTION(type, function, ...)                                           \
    do {                                                                         \
        double out[2] = {0};                                                     \
        put(&type, out, 0, 77);                                                  \
        cublasStatus_t status = function(h, __VA_ARGS__, (void *)out);           \
        printf(#function "(" #__VA_ARGS__ "): %s %.6g %.6g", short_name(status), \
               get(&type, out, 0), get(&type, out, 1));                          \
        cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);                     \
        cudaMemset(C, 0x40, 16);                                                 \
        status = function(h, __VA_ARGS__, C);                                    \
        cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);                       \
        printf(", %s %.6g\n", short_name(status), first(&type));                 \
    } while (0)

static void results(void) {
    GEMMS(S, f32);
    GEMMS(D, f64);
    GEMMS(C, c32);
    GEMMS(Z, c64);
    GEMMS(H, f16);
    VECTORS(S, f32);
    REDUCTION(f32, cublasSdot, 1000, A, 1, B, 1);
    REDUCTION(f32, cublasSdot, 9, A, -2, B, 3);
    REDUCTION(f32, cublasSdot, 9, A, 0, B, 1);
    REDUCTION(f32, cublasSdot, 0, A, 1, B, 1);
    REDUCTION(f32, cublasSdot, -1, A, 1, B, 1);
    REDUCTION(f32, cublasSnrm2, 300, A, 3);
    REDUCTION(f32, cublasSnrm2, 9, A, -1);
    REDUCTION(f32, cublasSnrm2, 9, A, 0);
    REDUCTION(f32, cublasSnrm2, 0, A, 1);
    VECTORS(D, f64);
    REDUCTION(f64, cublasDdot, 1000, A, 1, B, 1);
    REDUCTION(f64, cublasDdot_64, 100, A, 1, B, -1);
    fill(A, &f64, 0, 1e200);
    REDUCTION(f64, cublasDnrm2, 16, A, 1);
    VECTORS(C, c32);
    RESULT(cublasCsscal(h, 9, alpha, C, 2));
    REDUCTION(f32, cublasCdotu, 100, A, 1, B, 2);
    REDUCTION(f32, cublasCdotc, 100, A, 1, B, 2);
    REDUCTION(f32, cublasScnrm2, 100, A, 2);
    VECTORS(Z, c64);
    RESULT(cublasZdscal(h, 9, alpha, C, 2));
    REDUCTION(f64, cublasZdotu, 100, A, 1, B, 2);
    REDUCTION(f64, cublasZdotc, 100, A, 1, B, 2);
    REDUCTION(f64, cublasDznrm2, 100, A, 2);

    prepare(&f32, &f32, &f32, 700 * 700);
    RESULT(cublasSgemm(h, T, N, 530, 610, 690, alpha, A, 700, B, 695, beta, C, 533));
    RESULT(cublasSgemm_64(h, N, T, 610, 530, 690, alpha, A, 700, B, 695, beta, C, 633));
    RESULT(cublasSgemv(h, T, 690, 610, alpha, A, 700, B, 2, beta, C, 3));
    RESULT(cublasSgeam(h, T, N, 690, 610, alpha, A, 700, beta, B, 695, C, 691));

    prepare(&f16, &f32, &f32, 1024);
    cudaDataType half = f16.id, real = f32.id;
    void *As = list_in(A, 256), *Bs = list_in(B, 256), *Cs = list_in(C, 1024);
    RESULT(cublasSgemmEx(h, N, T, 5, 7, 9, alpha, A, half, 6, B, half, 8, beta, C, real, 8));
    RESULT(cublasGemmBatchedEx(h, N, N, 5, 7, 9, alpha, As, half, 8, Bs, half, 9, beta, Cs, real, 8,
                               3, CUBLAS_COMPUTE_32F, ANY));
    RESULT(cublasGemmStridedBatchedEx(h, N, N, 5, 7, 9, alpha, A, half, 8, 80, B, half, 9, 70, beta,
                                      C, real, 8, 60, 3, (cublasComputeType_t)real, ANY));
    prepare(&f16, &f16, &f32, 1024);
    RESULT(cublasAxpyEx(h, 99, alpha, real, A, half, 2, C, half, 1, real));
    RESULT(cublasScalEx(h, 99, alpha, real, C, half, 3, real));
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
    RESULT(cublasDotEx(h, 99, A, half, 1, B, half, 1, C, half, real));
    RESULT(cublasNrm2Ex(h, 99, A, half, 1, C, half, real));
    prepare(&f32, &f32, &f32, 1024);
    float *on_device = B;
    RESULT(cublasSgemm(h, N, N, 5, 7, 9, on_device + 900, A, 6, B, 11, on_device + 903, C, 8));
    RESULT(cublasSaxpy(h, 99, on_device + 900, A, 1, C, 1));
    cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
}

// What is multiplied by 0 is not read.
static void zeros(void) {
    prepare(&f32, &f32, &f32, 64);
    set_scalars(&f32, 2, 0);
    fill(C, &f32, 0, NAN);
    RESULT(cublasSgemm(h, N, N, 8, 8, 8, alpha, A, 8, B, 8, beta, C, 8));
    fill(C, &f32, 0, NAN);
    RESULT(cublasSgemv(h, N, 64, 1, alpha, A, 64, B, 1, beta, C, 1));
    RESULT(cublasSgeam(h, T, T, 8, 8, alpha, A, 8, beta, NULL, 8, C, 8));
    fill(C, &f32, 0, NAN);
    RESULT(cublasSscal(h, 64, beta, C, 1));
    set_scalars(&f32, 0, 2);
    fill(A, &f32, 0, NAN);
    RESULT(cublasSgemm(h, N, N, 8, 8, 8, alpha, A, 8, B, 8, beta, C, 8));
    RESULT(cublasSgemv(h, N, 8, 8, alpha, A, 8, B, 1, beta, C, 1));
    RESULT(cublasSaxpy(h, 64, alpha, A, 1, C, 1));
}

static const Type *scalar_type(cublasComputeType_t compute, const Type *out) {
    if (compute == CUBLAS_COMPUTE_16F || compute == CUBLAS_COMPUTE_16F_PEDANTIC) return &f16;
    if (compute == CUBLAS_COMPUTE_32I || compute == CUBLAS_COMPUTE_32I_PEDANTIC) return &i32;
    if (compute == CUBLAS_COMPUTE_64F || compute == CUBLAS_COMPUTE_64F_PEDANTIC)
        return out->parts == 2 ? &c64 : &f64;
    return out->parts == 2 ? &c32 : &f32;
}

static void show_if_supported(const char *function, const Type *in, const Type *out,
                              const char *compute, cublasStatus_t status) {
    if (status != CUBLAS_STATUS_NOT_SUPPORTED)
        printf("%s %s to %s by %s: %s %.5g\n", function, in->name, out->name, compute,
               short_name(status), digest());
}

static void type_combinations(void) {
    static const char *const computes[] = {"64", "65", "68", "69", "70", "71",
                                           "72", "73", "74", "75", "77"};
    for (int pair = 0; pair < COUNT(types) * COUNT(types); pair++) {
        const Type *in = types[pair / COUNT(types)], *out = types[pair % COUNT(types)];
        for (int i = 0, compute; i < COUNT(computes) && sscanf(computes[i], "%d", &compute); i++) {
            prepare(in, out, scalar_type(compute, out), 256);
            show_if_supported("GemmEx", in, out, computes[i],
                              cublasGemmEx(h, T, N, 16, 16, 16, alpha, A, in->id, 16, B, in->id, 16,
                                           beta, C, out->id, 16, compute, ANY));
        }
        for (int i = 0; i < 6; i++) {
            const Type *by = types[i];
            prepare(in, out, by, 16);
            show_if_supported(
                "AxpyEx", in, out, by->name,
                cublasAxpyEx(h, 16, alpha, by->id, A, in->id, 1, C, out->id, 1, by->id));
            prepare(in, out, in, 16);
            show_if_supported("ScalEx", in, out, by->name,
                              cublasScalEx(h, 16, alpha, in->id, C, out->id, 1, by->id));
            cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE);
            prepare(in, out, by, 16);
            show_if_supported("DotcEx", in, out, by->name,
                              cublasDotcEx(h, 16, A, in->id, 1, B, in->id, 1, C, out->id, by->id));
            prepare(in, out, by, 16);
            show_if_supported("Nrm2Ex", in, out, by->name,
                              cublasNrm2Ex(h, 16, A, in->id, 1, C, out->id, by->id));
            cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST);
        }
    }
}

// Each element of A is `value`, and B's first column has `terms` ones, `apart` rows apart.
static double product(const Type *in, const Type *out, cublasComputeType_t compute, double value,
                      int terms, int apart) {
    enum { SIDE = 512 };
    used = SIDE * SIDE;
    fill(A, in, 0, value), fill(B, in, 0, 0);
    for (int i = 0; i < terms; i++) put(in, host, i * apart, 1);
    cudaMemcpy(B, host, SIDE * in->bytes, cudaMemcpyHostToDevice);
    set_scalars(scalar_type(compute, out), 1, 0);
    if (compute)
        cublasGemmEx(h, T, N, SIDE, SIDE, SIDE, alpha, A, in->id, SIDE, B, in->id, SIDE, beta, C,
                     out->id, SIDE, compute, algorithm);
    else
        cublasSgemm(h, T, N, SIDE, SIDE, SIDE, alpha, A, SIDE, B, SIDE, beta, C, SIDE);
    return first(out);
}

static void show_input_rounding(const char *name, cublasComputeType_t compute, cublasMath_t mode) {
    static const double values[] = {0x1.003p0, 0x1.002p0, 0x1.006p0, 0x1.018p0, 0x1p20};
    cublasSetMathMode(h, mode);
    printf("%s:", name);
    for (int i = 0; i < COUNT(values); i++)
        printf(" %a", product(&f32, &f32, compute, values[i], 1, 1));
    printf("\n");
    cublasSetMathMode(h, CUBLAS_DEFAULT_MATH);
}

static void rounding(void) {
    show_input_rounding("Sgemm", 0, CUBLAS_DEFAULT_MATH);
    show_input_rounding("Sgemm, TF32_TENSOR_OP_MATH", 0, CUBLAS_TF32_TENSOR_OP_MATH);
    show_input_rounding("Sgemm, TENSOR_OP_MATH", 0, CUBLAS_TENSOR_OP_MATH);
    show_input_rounding("32F, TF32_TENSOR_OP_MATH", CUBLAS_COMPUTE_32F, CUBLAS_TF32_TENSOR_OP_MATH);
    show_input_rounding("32F_PEDANTIC, TF32_TENSOR_OP_MATH", CUBLAS_COMPUTE_32F_PEDANTIC,
                        CUBLAS_TF32_TENSOR_OP_MATH);
    show_input_rounding("FAST_TF32", CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_DEFAULT_MATH);
    show_input_rounding("FAST_TF32, PEDANTIC_MATH", CUBLAS_COMPUTE_32F_FAST_TF32,
                        CUBLAS_PEDANTIC_MATH);
    show_input_rounding("FAST_16F", CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_DEFAULT_MATH);
    show_input_rounding("FAST_16BF", CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_DEFAULT_MATH);
    algorithm = CUBLAS_GEMM_DEFAULT_TENSOR_OP;
    show_input_rounding("32F, DEFAULT_TENSOR_OP", CUBLAS_COMPUTE_32F, CUBLAS_DEFAULT_MATH);
    algorithm = ANY;
    printf("beyond a half: %g\n", product(&f16, &f32, CUBLAS_COMPUTE_32F, 0x1p15, 511, 1));
    product(&f16, &f16, CUBLAS_COMPUTE_16F, 0x1p15, 511, 1);
    printf("to infinity: %x\n", *(uint16_t *)host);
    printf("halves summed as floats: %a\n",
           product(&f16, &f16, CUBLAS_COMPUTE_32F, 0x1.0ccp0, 511, 1));
    printf("halves summed as halves: %a\n",
           product(&f16, &f16, CUBLAS_COMPUTE_16F, 0x1.0ccp0, 511, 1));
    printf("and sparsely: %a\n", product(&f16, &f16, CUBLAS_COMPUTE_16F, 0x1.0ccp0, 64, 8));
    printf("bfloat16: %a\n", product(&bf16, &bf16, CUBLAS_COMPUTE_32F, 0x1.0ep0, 511, 1));
    printf("bytes into floats: %.0f\n", product(&i8, &f32, CUBLAS_COMPUTE_32F, -127, 511, 1));
    printf("bytes: %.0f\n", product(&i8, &i32, CUBLAS_COMPUTE_32I, -127, 511, 1));
}

static void handles(void) {
    cudaStream_t stream, given;
    cublasPointerMode_t pointers;
    cublasAtomicsMode_t atomics;
    cublasMath_t math;
    int number = -1;
    cublasGetStream(h, &given), cublasGetPointerMode(h, &pointers);
    cublasGetAtomicsMode(h, &atomics), cublasGetMathMode(h, &math);
    cublasGetSmCountTarget(h, &number);
    printf("at first: %d %d %d %d %d\n", !given, pointers, atomics, math, number);
    cudaStreamCreate(&stream);
    STATUS(cublasSetStream(h, stream));
    STATUS(cublasSetAtomicsMode(h, CUBLAS_ATOMICS_ALLOWED));
    STATUS(cublasSetMathMode(h, 16 | CUBLAS_TF32_TENSOR_OP_MATH));
    STATUS(cublasSetSmCountTarget(h, 7));
    STATUS(cublasSetPointerMode(h, 2));
    STATUS(cublasSetAtomicsMode(h, 2));
    STATUS(cublasSetMathMode(h, 9));
    STATUS(cublasSetSmCountTarget(h, -1));
    cublasGetStream(h, &given), cublasGetAtomicsMode(h, &atomics), cublasGetMathMode(h, &math);
    cublasGetSmCountTarget(h, &number);
    printf("then: %d %d %d %d\n", given == stream, atomics, math, number);
    cublasSetMathMode(h, CUBLAS_DEFAULT_MATH), cublasSetSmCountTarget(h, 0);
    STATUS(cublasSetWorkspace(h, (char *)B + 4, 1024));
    STATUS(cublasSetWorkspace(h, B, 1024));
    STATUS(cublasSetWorkspace(h, NULL, 0));
    STATUS(cublasSetStream(h, NULL));
    STATUS(cublasSetStream(NULL, NULL));
    STATUS(cublasDestroy(NULL));
    STATUS(cublasGetVersion(NULL, &number));
    printf("version: %d\n", number / 10000);
    STATUS(cublasGetProperty(MAJOR_VERSION, &number));
    printf("major: %d\n", number);
    STATUS(cublasGetProperty(9, &number));
    for (int status = 0; status < 18; status++)
        printf("%d: %s, %s\n", status, cublasGetStatusName(status), cublasGetStatusString(status));

    prepare(&f32, &f32, &f32, 1024);
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cublasSetStream(h, stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    STATUS(cublasSgemm(h, N, N, 5, 7, 9, alpha, A, 6, B, 11, beta, C, 8));
    STATUS(cublasSscal(h, 99, alpha, C, 1));
    cudaStreamEndCapture(stream, &graph);
    set_scalars(&f32, 5, 5);
    cudaGraphInstantiate(&exec, graph, 0);
    printf("captured: %.9g\n", digest());
    cudaGraphLaunch(exec, stream), cudaGraphLaunch(exec, stream);
    printf("launched twice: %.9g\n", digest());
    cudaGraphExecDestroy(exec), cudaGraphDestroy(graph);
    cublasSetStream(h, NULL);
    cudaStreamDestroy(stream);
}

static void transfers(void) {
    prepare(&f32, &f32, &f32, 1024);
    float values[64], back[64] = {0};
    for (int i = 0; i < COUNT(values); i++) values[i] = i;
    RESULT(cublasSetVector(9, 4, values, 1, C, 1));
    RESULT(cublasSetVectorAsync(9, 4, values, 2, C, 3, NULL));
    RESULT(cublasSetMatrix(3, 5, 4, values, 4, C, 7));
    RESULT(cublasSetMatrixAsync(3, 5, 8, values, 3, C, 3, NULL));
    STATUS(cublasGetVector(4, 4, A, 2, back, 3));
    STATUS(cublasGetVectorAsync(4, 4, A, 1, back + 12, 1, NULL));
    STATUS(cublasGetMatrix(2, 3, 4, B, 5, back + 16, 3));
    STATUS(cublasGetMatrixAsync(2, 3, 4, B, 2, back + 26, 2, NULL));
    cudaDeviceSynchronize();
    for (int i = 0; i < 32; i++) printf("%g%c", back[i], i < 31 ? ' ' : '\n');
    STATUS(cublasSetVector(0, 4, values, 1, C, 1));
    STATUS(cublasSetVector(-1, 4, values, 1, C, 1));
    STATUS(cublasSetVector(9, 0, values, 1, C, 1));
    STATUS(cublasSetVector(9, 4, values, 0, C, 1));
    STATUS(cublasGetVector(9, 4, C, 1, back, -1));
    STATUS(cublasSetMatrix(0, 5, 4, values, 4, C, 7));
    STATUS(cublasSetMatrix(-1, 5, 4, values, 4, C, 7));
    STATUS(cublasSetMatrix(3, 5, 4, values, 0, C, 7));
    STATUS(cublasSetMatrix(3, 5, 4, values, 2, C, 7));
    STATUS(cublasSetVector(9, 4, values, 1, NULL, 1));
    STATUS(cublasGetVector(9, 4, NULL, 1, back, 1));
    printf("last error: %s\n", cudaGetErrorName(cudaGetLastError()));
}

static void misuses(void) {
    prepare(&f32, &f32, &f32, 1024);
    STATUS(cublasSgemm(NULL, N, N, 5, 7, 9, alpha, A, 5, B, 9, beta, C, 5));
    STATUS(cublasSgemm(h, 7, N, 5, 7, 9, alpha, A, 9, B, 9, beta, C, 5));
    STATUS(cublasSgemm(h, N, 3, 5, 7, 9, alpha, A, 9, B, 9, beta, C, 5));
    STATUS(cublasSgemm(h, N, N, -1, 7, 9, alpha, A, 5, B, 9, beta, C, 5));
    STATUS(cublasSgemm(h, N, N, 5, -1, 9, alpha, A, 5, B, 9, beta, C, 5));
    STATUS(cublasSgemm(h, N, N, 5, 7, -1, alpha, A, 5, B, 9, beta, C, 5));
    STATUS(cublasSgemm(h, N, N, 5, 7, 9, alpha, A, 4, B, 9, beta, C, 5));
    STATUS(cublasSgemm(h, T, N, 5, 7, 9, alpha, A, 8, B, 9, beta, C, 5));
    STATUS(cublasSgemm(h, N, N, 5, 7, 9, alpha, A, 5, B, 8, beta, C, 5));
    STATUS(cublasSgemm(h, N, T, 5, 7, 9, alpha, A, 5, B, 6, beta, C, 5));
    STATUS(cublasSgemm(h, N, N, 5, 7, 9, alpha, A, 5, B, 9, beta, C, 4));
    STATUS(cublasSgemm(h, N, N, 0, 7, 9, alpha, NULL, 1, NULL, 9, beta, NULL, 1));
    STATUS(cublasSgemm(h, N, N, 0, 7, 9, alpha, A, 0, B, 9, beta, C, 0));
    STATUS(cublasSgemm(h, N, N, 5, 7, 0, alpha, A, 5, B, 0, beta, C, 5));
    STATUS(cublasSgemmStridedBatched(h, N, N, 5, 7, 9, alpha, A, 5, 0, B, 9, 0, beta, C, 5, 35, 0));
    STATUS(
        cublasSgemmStridedBatched(h, N, N, 5, 7, 9, alpha, A, 5, 0, B, 9, 0, beta, C, 5, 35, -1));
    STATUS(cublasSgemmBatched(h, N, N, 5, 7, 9, alpha, A, 5, B, 9, beta, C, 5, -1));
    STATUS(cublasSgemm(h, N, N, 5, 7, 9, NULL, A, 5, B, 9, beta, C, 5));
    STATUS(cublasSgemm(h, N, N, 5, 7, 9, alpha, NULL, 5, B, 9, beta, C, 5));
    STATUS(cublasSgemm(h, N, N, 5, 7, 9, alpha, A, 5, B, 9, beta, NULL, 5));
    STATUS(cublasSgemm(h, N, N, 5, 7, 9, alpha, (float *)((char *)A + 2), 5, B, 9, beta, C, 5));
    STATUS(cublasSdot(h, 9, A, 1, B, 1, NULL));
    STATUS(cublasGetStream(h, NULL));
    cudaDataType real = f32.id, byte = i8.id;
    STATUS(
        cublasGemmEx(h, N, N, 8, 8, 8, alpha, A, real, 8, B, f16.id, 8, beta, C, real, 8, 68, ANY));
    STATUS(
        cublasGemmEx(h, N, N, 8, 8, 8, alpha, A, real, 8, B, real, 8, beta, C, real, 8, 50, ANY));
    STATUS(cublasGemmEx(h, N, N, 8, 8, 8, alpha, A, real, 8, B, real, 8, beta, C, real, 8, 68, 5));
    STATUS(cublasGemmEx(h, N, N, 8, 8, 8, alpha, A, real, 8, B, real, 8, beta, C, real, 8, 68, 50));
    STATUS(cublasGemmEx(h, N, N, 8, 8, 8, alpha, A, 99, 8, B, 99, 8, beta, C, 99, 8, 68, ANY));
    STATUS(
        cublasGemmEx(h, N, N, 8, 8, 8, alpha, A, byte, 8, B, byte, 8, beta, C, i32.id, 8, 72, ANY));
    STATUS(
        cublasGemmEx(h, T, N, 8, 8, 8, alpha, A, byte, 9, B, byte, 8, beta, C, i32.id, 8, 72, ANY));
    STATUS(
        cublasGemmEx(h, T, N, 8, 8, 8, alpha, A, byte, 9, B, byte, 8, beta, C, real, 8, 68, ANY));
    STATUS(
        cublasGemmEx(h, N, T, 8, 8, 8, alpha, A, byte, 8, B, byte, 8, beta, C, i32.id, 8, 72, ANY));
    STATUS(cublasGemmEx(h, T, N, 5, 7, 9, alpha, A, byte, 12, B, byte, 12, beta, C, i32.id, 5, 72,
                        ANY));
    fill(A, &f32, 1, 0), fill(B, &f32, 2, 0);
    STATUS(cublasSgemv(h, 7, 5, 7, alpha, A, 5, B, 1, beta, C, 1));
    STATUS(cublasSgemv(h, N, -1, 7, alpha, A, 5, B, 1, beta, C, 1));
    STATUS(cublasSgemv(h, T, 5, 7, alpha, A, 4, B, 1, beta, C, 1));
    fill(C, &f32, 3, 0);
    RESULT(cublasSgemv(h, N, 5, 7, alpha, A, 5, B, 0, beta, C, 1));
    RESULT(cublasSgemv(h, N, 5, -1, alpha, A, 5, B, 1, beta, C, 1));
    STATUS(cublasSgemv(h, N, 5, 7, alpha, A, 5, B, 1, beta, C, 0));
    STATUS(cublasSaxpy(h, -1, alpha, A, 1, C, 1));
    STATUS(cublasSaxpy(h, 9, alpha, A, 1, C, 0));
    STATUS(cublasSscal(h, -1, alpha, C, 1));
    STATUS(cublasSscal(h, 9, alpha, C, 0));
    STATUS(cublasSgeam(h, N, N, 5, 7, alpha, A, 4, beta, B, 5, C, 5));
    STATUS(cublasSgeam(h, T, N, 5, 5, alpha, C, 5, beta, B, 5, C, 5));
    STATUS(cublasSgeam(h, N, N, 5, 5, alpha, A, 5, beta, C, 6, C, 5));
    fill(C, &f32, 3, 0);
    RESULT(cublasSgemmStridedBatched(h, N, N, 5, 7, 9, alpha, (float *)A + 200, 5, -50, B, 9, 0,
                                     beta, C, 5, 35, 3));
    STATUS(cublasGemmEx(h, T, N, 8, 8, 8, alpha, (char *)A + 1, byte, 8, B, byte, 8, beta, C,
                        i32.id, 8, 72, ANY));
    printf("last error: %s\n", cudaGetErrorName(cudaGetLastError()));
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    cublasCreate(&h);
    cudaMalloc(&A, ROOM), cudaMalloc(&B, ROOM), cudaMalloc(&C, ROOM);
    void (*const parts[])(void) = {results,   zeros,  type_combinations, rounding, handles,
                                   transfers, misuses};
    for (int i = 0; i < COUNT(parts); i++)
        if (argc < 2 || strchr(argv[1], '0' + i)) parts[i]();
    cudaFree(A), cudaFree(B), cudaFree(C);
    return cublasDestroy(h);
}
