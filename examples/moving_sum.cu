// Rule: local-memory
//
// Each thread keeps the last 16 values of a column in a ring. Registers cannot be indexed at run
// time, so an array with a changing index moves to local memory, which is as far away as global
// memory. The repair shifts the values along: every index is then a constant once the compiler has
// unrolled the loop, and the array stays in registers.
#include "example.h"

enum { TAPS = 16, ROWS = 64, BLOCK = 256, REPEATS = 4 };

// The largest sum of TAPS values in a row, the newest counted once, the one before twice, and so
// on.
__global__ void peak_with_ring(float *peaks, const float *matrix, int columns, int rows) {
    int column = thread_index();
    float ring[TAPS] = {0}, peak = 0;
    for (int row = 0; row < rows; row++) {
        ring[row % TAPS] = matrix[row * columns + column];
        float sum = 0;
        for (int age = 0; age < TAPS; age++) {
            sum += (age + 1) * ring[(row + TAPS - age) % TAPS]; // the mistake
        }
        peak = fmaxf(peak, sum);
    }
    peaks[column] = peak;
}

__global__ void peak_with_shift(float *peaks, const float *matrix, int columns, int rows) {
    int column = thread_index();
    float recent[TAPS] = {0}, peak = 0;
    for (int row = 0; row < rows; row++) {
        for (int age = TAPS - 1; age > 0; age--) recent[age] = recent[age - 1];
        recent[0] = matrix[row * columns + column];
        float sum = 0;
        for (int age = 0; age < TAPS; age++) sum += (age + 1) * recent[age];
        peak = fmaxf(peak, sum);
    }
    peaks[column] = peak;
}

__global__ void verify(const float *peaks, int columns) {
    int column = thread_index();
    float peak = 0;
    for (int row = 0; row < ROWS; row++) {
        float sum = 0;
        for (int age = 0; age < TAPS && age <= row; age++)
            sum += (age + 1) * test_value((row - age) * columns + column);
        peak = fmaxf(peak, sum);
    }
    expect(peaks[column] == peak);
}

int main(int argc, char **argv) {
    bool fixed = start_example(argc, argv);
    int columns = sized(1 << 21, 1 << 17), blocks = columns / BLOCK;
    float *matrix = test_array(ROWS * columns), *peaks = test_array(columns);

    cudaEvent_t timer = timer_start();
    for (int i = 0; i < REPEATS; i++) {
        if (fixed)
            peak_with_shift<<<blocks, BLOCK>>>(peaks, matrix, columns, ROWS);
        else
            peak_with_ring<<<blocks, BLOCK>>>(peaks, matrix, columns, ROWS);
    }
    timer_stop(timer);

    verify<<<blocks, BLOCK>>>(peaks, columns);
    CHECK(cudaFree(matrix));
    CHECK(cudaFree(peaks));
    return verdict();
}
