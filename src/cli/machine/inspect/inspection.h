// What `warpsight inspect` finds out about a file, and the two ways to print it.
#pragma once

#include "binary/inventory.h"
#include "binary/verdict.h"
#include "gpu/occupancy.h"

typedef struct {
    int gpu;              // 90 for sm_90
    const char *gpu_name; // of a GPU in this machine, or NULL
    CodeVerdict verdict;
    const char *reason, *flags; // why it is not native, and what mends that; or NULL
} GpuVerdict;

typedef struct {
    CubinKernel code;
    const char *name; // demangled, and safe to show
} ListedKernel;

// The kernels compiled for one target.
typedef struct {
    Target target;
    CodeKind kind;
    const Architecture *architecture; // where their occupancy is worked out; NULL if unknown
    bool estimated;                   // that GPU would not run this very code
    ListedKernel *kernels;
} KernelGroup;

typedef struct {
    // The question.
    const char *path;
    const char *filter; // part of a kernel's name, or NULL
    int dynamic_shared;
    bool all_targets, summary;
    GpuVerdict *gpus; // with `gpu` and `gpu_name` set; if empty, the common GPUs are added
    int driver;       // the version of those GPUs' driver, or unknown

    // The answer.
    bool chosen;      // the question named its GPUs
    bool has_kernels; // if not, there are no verdicts
    GpuCode code;
    KernelGroup *groups;
    Arena arena;
} Inspection;

bool inspection_run(Inspection *inspection, Error *error);
void inspection_free(Inspection *inspection);

enum { INSPECTION_BLOCK_SIZES = 6 };
typedef struct {
    Occupancy at[INSPECTION_BLOCK_SIZES], best; // for blocks of 32, 64 ... 1024 threads
} OccupancyRow;
// False if it cannot be told: PTX, or an unknown GPU.
bool inspection_occupancy(const Inspection *inspection, const KernelGroup *group,
                          const CubinKernel *kernel, OccupancyRow *row);

void inspection_print_text(const Inspection *inspection);
void inspection_print_json(const Inspection *inspection);
