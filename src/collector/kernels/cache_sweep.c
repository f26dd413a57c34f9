// A kernel that reads twice as much memory as the L2 cache holds. Writing it would leave dirty
// lines, which the next kernel would pay for.
#include "collector/kernels/cache_sweep.h"

#include "base/memory.h"
#include "base/vec.h"
#include "collector/kernels/own_kernel.h"

#define CACHE_SWEEP_KERNEL OWN_KERNEL_PREFIX "cache_sweep"

enum { THREADS = 256, SECTOR_BYTES = 32, BLOCK_BYTES = THREADS * SECTOR_BYTES };

// The memory is the module's, because cuMemAlloc would break a graph capture on another thread.
static const char PTX[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".global .align 128 .b8 ballast[%llu];\n"
                          ".visible .entry " CACHE_SWEEP_KERNEL "() {\n"
                          "  .reg .u32 block, thread, value;\n"
                          "  .reg .u64 address;\n"
                          "  mov.u32 block, %%ctaid.x;\n"
                          "  mov.u32 thread, %%tid.x;\n"
                          "  mov.u64 address, ballast;\n"
                          "  mad.wide.u32 address, block, %d, address;\n"
                          "  mad.wide.u32 address, thread, %d, address;\n"
                          "  ld.volatile.global.u32 value, [address];\n"
                          "}\n";

typedef struct {
    CUcontext key;
    CUfunction kernel;
    unsigned blocks;
} Sweep;

static Sweep *sweeps;

static void load_sweep_kernel(Sweep *sweep, CUdevice device) {
    int cache_bytes = 0;
    driver.cuDeviceGetAttribute(&cache_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, device);
    sweep->blocks = 2 * (unsigned)cache_bytes / BLOCK_BYTES;
    char *ptx = xasprintf(PTX, 1ULL * sweep->blocks * BLOCK_BYTES, BLOCK_BYTES, SECTOR_BYTES);
    sweep->kernel = own_kernel_load(ptx, CACHE_SWEEP_KERNEL);
    free(ptx);
}

void cache_sweep_load(const KernelLaunch *launch) {
    CUcontext context = launch->context;
    if (hmgeti(sweeps, context) >= 0) return;
    Sweep first = {.key = context};
    load_sweep_kernel(&first, (CUdevice)launch->sample.device);
    hmputs(sweeps, first);
}

bool cache_sweep_before(const KernelLaunch *launch) {
    CUcontext context = launch->context;
    cache_sweep_load(launch);
    const Sweep *sweep = hmgetp(sweeps, context);
    return sweep->kernel && !driver.cuLaunchKernel(sweep->kernel, sweep->blocks, 1, 1, THREADS, 1,
                                                   1, 0, launch->stream, NULL, NULL);
}

void cache_sweep_forget(CUcontext context) { (void)hmdel(sweeps, context); }
