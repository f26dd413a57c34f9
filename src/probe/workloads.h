// The kernels that the probe times. Each function launches one.
#pragma once

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

// A thread of the two peak kernels does this many operations in each round.
enum { PEAK_THREADS = 256, PEAK_OPERATIONS_PER_ROUND = 2 * 8 * 64 };

cudaError_t workload_empty(int blocks, int threads, int shared_bytes, cudaStream_t stream);
cudaError_t workload_wait(long long cycles);
cudaError_t workload_read_word(const float *word, float *out);
// Random floats from 0 to 1.
cudaError_t workload_fill(float *data, size_t count);
// Nothing but fused multiply-adds. `out` has room for 8 bytes.
cudaError_t workload_peak_float(void *out, int blocks, int rounds);
cudaError_t workload_peak_double(void *out, int blocks, int rounds);
// Takes a time in proportion to `steps`.
cudaError_t workload_iterate(float *out, const float *in, size_t count, int steps,
                             cudaStream_t stream);

#ifdef __cplusplus
}
#endif
