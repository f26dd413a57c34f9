// Finds and opens CUPTI.
#include "machine/cupti.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "machine/toolkit.h"
#include "version.h"

// The majors whose records begin with the fields that the collector reads.
enum { OLDEST_CUPTI = 12, NEWEST_CUPTI = 13 };

struct Cupti cupti;

// Gives the first function that is missing, or NULL.
static const char *bind_cupti(void) {
#define FIND(name) \
    if (!(cupti.name = dlsym(cupti.library, SYMBOL_OF(name)))) return SYMBOL_OF(name);
    CUPTI_FUNCTIONS(FIND)
    return NULL;
}

static bool open_cupti_file(const char *path, Error *error) {
    cupti.library = dlopen(path, RTLD_LAZY);
    if (!cupti.library) return false;
    const char *missing = bind_cupti();
    if (!missing) return true;
    dlclose(cupti.library);
    cupti.library = NULL;
    return error_set(error,
                     "%s is too old: it lacks %s. Install CUDA 12.6 or later, or name its "
                     "libcupti.so in " CUPTI_VARIABLE ".",
                     path, missing);
}

static bool open_cupti_in_toolkit(const char *root, const char *soname, Error *error) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/{lib64,lib,extras/CUPTI/lib64}/%s", root, soname);
    glob_t found;
    if (glob(pattern, GLOB_BRACE, NULL, &found) != 0) return false;
    for (size_t i = 0; i < found.gl_pathc && !cupti.library; i++)
        open_cupti_file(found.gl_pathv[i], error);
    globfree(&found);
    return cupti.library != NULL;
}

// By its bare name first, which gives the copy that the program has loaded, as PyTorch does.
static bool open_cupti_of_major(int major, Error *error) {
    char soname[32];
    snprintf(soname, sizeof soname, "libcupti.so.%d", major);
    if (open_cupti_file(soname, error)) return true;
    const char *roots[] = {getenv("CUDA_HOME"), getenv(WHEEL_TOOLKIT_VARIABLE),
                           "/usr/local/cuda",   WARPSIGHT_CUDA_ROOT,
                           "/usr/local/cuda-*", getenv("CONDA_PREFIX")};
    for (size_t i = 0; i < sizeof roots / sizeof *roots; i++)
        if (roots[i] && *roots[i] && open_cupti_in_toolkit(roots[i], soname, error)) return true;
    return false;
}

bool cupti_load(Error *error) {
    if (cupti.library) return true;
    const char *chosen = getenv(CUPTI_VARIABLE);
    if (chosen) {
        error_set(error, "Cannot open %s, which " CUPTI_VARIABLE " names.", chosen);
        return open_cupti_file(chosen, error);
    }
    int version = NEWEST_CUPTI * 1000;
    if (driver.library) driver.cuDriverGetVersion(&version);
    int major = version / 1000 < NEWEST_CUPTI ? version / 1000 : NEWEST_CUPTI;
    if (major < OLDEST_CUPTI)
        return error_set(error,
                         "The driver is for CUDA %d.%d, and CUPTI needs one for CUDA %d or later. "
                         "Update the driver, or use --backend soft.",
                         major, version % 1000 / 10, OLDEST_CUPTI);
    error_set(error,
              "Found no CUPTI that matches the driver: it needs libcupti.so.%d, of the CUDA %d "
              "toolkit or the wheel nvidia-cuda-cupti. Name the file in " CUPTI_VARIABLE
              ", or its toolkit in CUDA_HOME.",
              major, major);
    while (major >= OLDEST_CUPTI && !open_cupti_of_major(major, error)) major--;
    return cupti.library != NULL;
}

void *cupti_open_companion(const char *name) {
    Dl_info own;
    if (!dladdr(cupti.cuptiProfilerHostGetNumOfPasses, &own) || !strrchr(own.dli_fname, '/'))
        return NULL;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(own.dli_fname, '/') - own.dli_fname),
             own.dli_fname, name);
    return dlopen(path, RTLD_LAZY);
}

// CUPTI asks for these by their bare names, which fails unless its folder is on the library path.
void cupti_load_perfworks(void) {
    cupti_open_companion("libnvperf_host.so");
    cupti_open_companion("libnvperf_target.so");
}

CUptiResult cupti_start_profiler(void) {
    cupti_load_perfworks();
    CUPTI_PARAMETERS(CUpti_Profiler_Initialize_Params, initialize);
    return cupti.cuptiProfilerInitialize(&initialize);
}

const char *cupti_result_name(CUptiResult result) {
    const char *name = "an unknown error";
    cupti.cuptiGetResultString(result, &name);
    return name;
}

const char *cupti_obstacle(CUptiResult result) {
    // The headers of CUPTI 12.6 lack these.
    enum { MIG_NOT_SUPPORTED = 43, SLI_NOT_SUPPORTED, WSL_NOT_SUPPORTED };
    switch ((int)result) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
        return "The driver denies profiling to this user (ERR_NVGPUCTRPERM): run as root, give the "
               "container CAP_SYS_ADMIN, or load the driver with "
               "NVreg_RestrictProfilingToAdminUsers=0";
    case CUPTI_ERROR_HARDWARE_BUSY:
        return "Another tool holds the counters: end ncu, or pause DCGM with `dcgmi profile "
               "--pause`";
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
        return "Another CUPTI subscriber (Nsight, torch.profiler or a monitoring agent) is in this "
               "process, and only one can be. Run without it";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
        return "This is a vGPU with profiling off: ask the host's administrator to enable it";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
        return "CUPTI does not support this kind of vGPU: use a GPU that is passed through whole";
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
        return "The GPU is in confidential computing mode, which bars profiling: use its devtools "
               "mode";
    case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED:
        return "CUPTI does not support mining cards (CMP): use another GPU";
    case MIG_NOT_SUPPORTED:
        return "CUPTI does not support this on a MIG instance: use a GPU with MIG off";
    case SLI_NOT_SUPPORTED: return "The GPU is part of an SLI group: turn SLI off";
    case WSL_NOT_SUPPORTED:
        return "This WSL does not support profiling: update Windows and its NVIDIA driver";
    default: return NULL;
    }
}

static uint64_t CUPTIAPI wall_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

int64_t cupti_now(void) { return (int64_t)wall_clock(); }

// Where the clocks agree, CUPTI keeps its own way of reading them. The other counts from boot.
CUptiResult cupti_use_wall_clock(void) {
    const int64_t hour = 3600 * 1000000000LL;
    uint64_t theirs = 0;
    cupti.cuptiGetTimestamp(&theirs);
    return llabs((int64_t)theirs - cupti_now()) < hour
               ? CUPTI_SUCCESS
               : cupti.cuptiActivityRegisterTimestampCallback(wall_clock);
}
