// Whether a file's GPU code runs on a given GPU.
#pragma once

#include "binary/gpu_code.h"

typedef enum { RUNS_NATIVELY, NEEDS_JIT, WILL_NOT_RUN, FITS } Fit;

typedef struct {
    Fit fit;
    // Modules by how they fit. Those with no kernels, such as the one that every link by nvcc adds,
    // are not counted, and decide nothing.
    int modules[FITS];
    // For NEEDS_JIT, the PTX that the driver would compile. For WILL_NOT_RUN, the code that comes
    // nearest to running.
    const Image *decisive;
    bool ptx_too_new; // `decisive` is PTX that suits the GPU, but not its driver
} CodeVerdict;

// Only a file with kernels has a verdict.
bool verdict_has_kernels(GpuCode *code, bool *has_kernels, Error *error);

// `gpu` is 90 for sm_90. `driver` is its driver's version, 13000 for CUDA 13.0, or unknown.
bool verdict_reach(GpuCode *code, int gpu, int driver, CodeVerdict *verdict, Error *error);

// The image that tells most about a module's kernels on a GPU: the SASS that runs there, or else
// the nearest other SASS, or else PTX. NULL if it has neither.
const Image *verdict_nearest_image(const CodeModule *module, int gpu);

// "runs natively", "needs JIT", "will not run".
const char *fit_name(Fit fit);
