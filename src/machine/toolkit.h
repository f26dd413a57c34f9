// The CUDA toolkits on this machine, and the flags that make nvcc build for its GPUs.
#pragma once

#include "machine/driver.h"

// The launcher of warpsight's wheel sets it to the toolkit among Python's packages.
#define WHEEL_TOOLKIT_VARIABLE "WARPSIGHT_WHEEL_TOOLKIT"

typedef struct {
    char *root, *nvcc;
    const char *origin; // where it was found: "CUDA_HOME", "PATH"...
    bool is_fallback;   // nothing in the environment points to it
} Toolkit;

// A vector of the distinct toolkits that have nvcc, the one to use first: $CUDA_HOME, $CUDA_PATH,
// each on the PATH, that of NVIDIA's wheels, the one installed with warpsight, /usr/local/cuda,
// /opt/cuda, and that of the build.
Toolkit *toolkit_list(void);
void toolkit_list_free(Toolkit *toolkits);

// The first one's nvcc, which the caller frees; or NULL, with the remedy.
char *toolkit_find_nvcc(Error *error);

// The path of the first library in any of them whose name matches a pattern, which the caller
// frees; or NULL.
char *toolkit_find_library(const char *pattern);

// From `nvcc --version`: 13000 for 13.0, as the driver counts; unknown if it does not run.
int toolkit_version(const char *nvcc);

// A vector of words, "-gencode" and "arch=compute_90,code=sm_90" in turn: SASS for each kind of GPU
// among `gpus` (see driver_gpus), and PTX for the newest. Empty if there are none.
char **toolkit_gencode(const Gpu *gpus);
void toolkit_gencode_free(char **words);
