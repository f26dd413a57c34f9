// Sums of matrices, dot products and norms, which take one pass over their elements.
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "device/blas/compute.h"

enum { RUN = 512 }; // elements at a time

void blas_compute_sum(const BlasJob *job) {
    MatrixView a = blas_job_matrix(job, BLAS_A, 0), b = blas_job_matrix(job, BLAS_B, 0),
               c = blas_job_matrix(job, BLAS_C, 0);
    int parts = element_type(c.shape->type).parts;
    double sums[2 * RUN], others[2 * RUN];
    for (int64_t row = 0; row < c.shape->rows; row += RUN) {
        int64_t count = MIN(RUN, c.shape->rows - row);
        for (int64_t column = 0; column < c.shape->columns; column++) {
            if (a.first) elements_load(a, row, column, count, sums);
            if (!a.first) memset(sums, 0, sizeof sums);
            if (b.first) elements_load(b, row, column, count, others);
            elements_combine(job->alpha, sums, job->beta, b.first ? others : NULL, count, parts);
            elements_store(c, row, column, count, sums);
        }
    }
}

// In long doubles, whose range holds the square of any double.
void blas_compute_reduction(const BlasJob *job) {
    bool is_norm = job->work->operation == BLAS_NORM;
    MatrixView x = blas_job_matrix(job, BLAS_A, 0),
               y = blas_job_matrix(job, is_norm ? BLAS_A : BLAS_B, 0);
    int parts = element_type(x.shape->type).parts;
    long double real = 0, imaginary = 0;
    double xs[2 * RUN], ys[2 * RUN];
    for (int64_t row = 0; row < x.shape->rows; row += RUN) {
        int64_t count = MIN(RUN, x.shape->rows - row);
        elements_load(x, row, 0, count, xs);
        elements_load(y, row, 0, count, ys);
        if (is_norm || parts == 1)
            for (int64_t i = 0; i < count * parts; i++) real += (long double)xs[i] * ys[i];
        else
            for (int64_t i = 0; i < 2 * count; i += 2) {
                real += (long double)xs[i] * ys[i] - (long double)xs[i + 1] * ys[i + 1];
                imaginary += (long double)xs[i] * ys[i + 1] + (long double)xs[i + 1] * ys[i];
            }
    }
    double result[] = {(double)(is_norm ? sqrtl(real) : real), (double)imaginary};
    elements_store(blas_job_matrix(job, BLAS_C, 0), 0, 0, 1, result);
}
