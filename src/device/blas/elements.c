// Converts between the types of cuBLAS's matrices and doubles.
#include "device/blas/elements.h"

#include "soft/ops/reals.h"

ElementType element_type(cudaDataType type) {
#define ELEMENT_CASE(id, bytes, parts, part)                \
    case id: return (ElementType) { #id, bytes, parts, part \
        }
    switch (type) {
        ELEMENT_CASE(CUDA_R_8I, 1, 1, CUDA_R_8I);
        ELEMENT_CASE(CUDA_C_8I, 2, 2, CUDA_R_8I);
        ELEMENT_CASE(CUDA_R_16F, 2, 1, CUDA_R_16F);
        ELEMENT_CASE(CUDA_R_16BF, 2, 1, CUDA_R_16BF);
        ELEMENT_CASE(CUDA_R_32I, 4, 1, CUDA_R_32I);
        ELEMENT_CASE(CUDA_R_32F, 4, 1, CUDA_R_32F);
        ELEMENT_CASE(CUDA_C_32F, 8, 2, CUDA_R_32F);
        ELEMENT_CASE(CUDA_R_64F, 8, 1, CUDA_R_64F);
        ELEMENT_CASE(CUDA_C_64F, 16, 2, CUDA_R_64F);
    default: return (ElementType){0};
    }
}

uint8_t *element_at(MatrixView matrix, int64_t row, int64_t column) {
    const BlasMatrix *shape = matrix.shape;
    return matrix.first +
           (row * shape->row_step + column * shape->column_step) * element_type(shape->type).bytes;
}

static FloatFormat format_of_halves(cudaDataType type) {
    return format_of_type(type == CUDA_R_16F ? PTX_F16 : PTX_BF16);
}

// Runs a statement for each part of a run of elements: `*stored` in memory, and `values[i]`.
#define EACH_PART(Type, statement)                                       \
    for (int part = 0; part < type.parts; part++) {                      \
        Type *first = (Type *)element_at(matrix, row, column) + part;    \
        for (int64_t n = 0, i = part; n < count; n++, i += type.parts) { \
            Type *stored = first + n * step;                             \
            statement;                                                   \
        }                                                                \
    }

void elements_load(MatrixView matrix, int64_t row, int64_t column, int64_t count, double *to) {
    ElementType type = element_type(matrix.shape->type);
    int64_t step = matrix.shape->row_step * type.parts;
    switch (type.part) {
    case CUDA_R_8I: EACH_PART(int8_t, to[i] = *stored) break;
    case CUDA_R_32I: EACH_PART(int32_t, to[i] = *stored) break;
    case CUDA_R_32F: EACH_PART(float, to[i] = *stored) break;
    case CUDA_R_64F: EACH_PART(double, to[i] = *stored) break;
    default: {
        FloatFormat format = format_of_halves(type.part);
        EACH_PART(uint16_t, to[i] = format_decode(&format, *stored))
    }
    }
    if (matrix.shape->is_conjugated && type.parts == 2)
        for (int64_t n = 0; n < count; n++) to[2 * n + 1] = -to[2 * n + 1];
}

static uint32_t wrapped_integer(double value) {
    return (uint32_t)(int64_t)(fabs(value) < 0x1p62 ? value : fmod(value, 0x1p32));
}

void elements_store(MatrixView matrix, int64_t row, int64_t column, int64_t count,
                    const double *from) {
    ElementType type = element_type(matrix.shape->type);
    int64_t step = matrix.shape->row_step * type.parts;
    switch (type.part) {
    case CUDA_R_32I: EACH_PART(uint32_t, *stored = wrapped_integer(from[i])) break;
    case CUDA_R_32F: EACH_PART(float, *stored = (float)from[i]) break;
    case CUDA_R_64F: EACH_PART(double, *stored = from[i]) break;
    default: {
        FloatFormat format = format_of_halves(type.part);
        EACH_PART(uint16_t, *stored = (uint16_t)format_encode(&format, from[i], format.infinity))
    }
    }
}

double complex element_load_scalar(cudaDataType type, const void *from) {
    double aligned[2], parts[2] = {0};
    memcpy(aligned, from, (size_t)element_type(type).bytes);
    elements_load((MatrixView){&(BlasMatrix){.type = type}, (uint8_t *)aligned}, 0, 0, 1, parts);
    return __builtin_complex(parts[0], parts[1]);
}

// A real factor leaves an infinite part from spoiling the other.
static void scale_parts(double complex factor, const double *parts, double *scaled) {
    double real = creal(factor), imaginary = cimag(factor), x = parts[0], y = parts[1];
    scaled[0] = imaginary != 0 ? real * x - imaginary * y : real * x;
    scaled[1] = imaginary != 0 ? real * y + imaginary * x : real * y;
}

void elements_combine(double complex alpha, double *sums, double complex beta, const double *others,
                      int64_t count, int parts) {
    if (parts == 1 && !others)
        for (int64_t i = 0; i < count; i++) sums[i] *= creal(alpha);
    if (parts == 1 && others)
        for (int64_t i = 0; i < count; i++)
            sums[i] = fma(creal(alpha), sums[i], creal(beta) * others[i]);
    for (int64_t i = 0; parts == 2 && i < 2 * count; i += 2) {
        double other[2];
        scale_parts(alpha, sums + i, sums + i);
        if (!others) continue;
        scale_parts(beta, others + i, other);
        sums[i] += other[0], sums[i + 1] += other[1];
    }
}
