// Rule: double-precision
//
// The lower triangle of the distances between points in a box that wraps around. In C, 0.1 is a
// double, so each float that meets it is converted, computed on the slower FP64 units, and
// converted back. The repair is the suffix f.
#include "example.h"

enum { AXES = 16, REPEATS = 2 };

// Row i of the triangle holds i distances.
static __host__ __device__ int row_start(int row) { return row * (row - 1) / 2; }

__global__ void distances(float *triangle, const float *points, int count) {
    int row = blockIdx.y, column = thread_index();
    if (column >= row) return;
    float squares = 0;
    for (int axis = 0; axis < AXES; axis++) {
        float step = points[axis * count + row] - points[axis * count + column];
        step -= 10.0 * rint(step * 0.1); // the mistake
        squares += step * step;
    }
    triangle[row_start(row) + column] = sqrtf(squares);
}

__global__ void distances_in_float(float *triangle, const float *points, int count) {
    int row = blockIdx.y, column = thread_index();
    if (column >= row) return;
    float squares = 0;
    for (int axis = 0; axis < AXES; axis++) {
        float step = points[axis * count + row] - points[axis * count + column];
        step -= 10.0f * rintf(step * 0.1f);
        squares += step * step;
    }
    triangle[row_start(row) + column] = sqrtf(squares);
}

// Checks the last row, in whole numbers.
__global__ void verify(const float *triangle, int count) {
    int row = count - 1, column = thread_index(), squares = 0;
    if (column >= row) return;
    for (int axis = 0; axis < AXES; axis++) {
        int step = abs((int)(test_value(axis * count + row) - test_value(axis * count + column)));
        step = min(step % 10, 10 - step % 10);
        squares += step * step;
    }
    expect(triangle[row_start(row) + column] == sqrtf(squares));
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int count = sized(16384, 2048);
    float *points = test_array(AXES * count), *triangle = test_array(row_start(count));
    dim3 grid(count / 256, count);

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < REPEATS; i++) {
        if (fixed)
            distances_in_float<<<grid, 256>>>(triangle, points, count);
        else
            distances<<<grid, 256>>>(triangle, points, count);
    }
    timer_stop(timer);

    verify<<<count / 256, 256>>>(triangle, count);
    CHECK(cudaFree(points));
    CHECK(cudaFree(triangle));
    return verdict();
}
