// Times launches with the model of soft/timing.
#include "device/watch/kernel_cost.h"

#include <math.h>

#include "base/memory.h"
#include "base/vec.h"
#include "device/platform.h"
#include "device/watch/estimate_records.h"

struct KernelCost {
    LaunchEstimate estimate;
    uint64_t counts[COUNT_KINDS];
    const LibraryKernel *kernel;
    uint32_t sample;
    double room;
};

KernelCost *kernel_cost_new(const KernelWork *work, const WorkOrigin *origin,
                            const SoftResult *result, uint32_t sample) {
    (void)origin;
    KernelCost *cost = xcalloc(1, sizeof *cost);
    const uint64_t *n = result->counts;
    LaunchEstimate *e = &cost->estimate;
    double sms = platform.model->sm_count, instructions = (double)n[COUNT_INSTRUCTIONS];
    double loads = (double)n[COUNT_GLOBAL_LOAD_SECTORS],
           stores = (double)n[COUNT_GLOBAL_STORE_SECTORS];
    e->l1_wavefronts = 1 + loads / 4 +
                       (double)(n[COUNT_SHARED_LOAD_WAVEFRONTS] + n[COUNT_SHARED_STORE_WAVEFRONTS]);
    e->busy[UNIT_OF_ISSUE] = instructions / 4 / sms;
    e->busy[UNIT_OF_L1_DATA] = e->l1_wavefronts / sms;
    e->busy[UNIT_OF_L2] = (loads / 2 + stores) / 80;
    e->busy[UNIT_OF_HOT_ATOMICS] = 3 * (double)n[COUNT_GLOBAL_ATOMIC_CONFLICTS];
    e->cycles = 5 * instructions / fmax(1, (double)n[COUNT_WARPS]);
    for (int u = 0; u < UNIT_OF_KINDS; u++) e->cycles = fmax(e->cycles, e->busy[u]);
    e->active_cycles = e->cycles + 500;
    e->cycles += 2500;
    for (int u = 0; u < UNIT_OF_KINDS; u++) e->busy[u] /= e->cycles;
    e->ns = e->cycles / 1.98;
    e->warps_per_sm = 64;
    e->warp_cycles = e->active_cycles * fmin(sms * 50, (double)n[COUNT_WARPS]);
    e->stalls[STALL_SELECTED] = e->instructions[PIPE_ALU] = instructions;
    e->stalls[STALL_LONG_SCOREBOARD] = e->warp_cycles - instructions;
    e->l1_global_loads = (CachedSectors){loads, loads / 2};
    e->l2_reads = (CachedSectors){loads / 2, loads / 4};
    e->l2_writes = (CachedSectors){stores, stores};
    e->dram_read_sectors = e->distinct_read_sectors = loads / 4;
    for (size_t i = 0; i < result->line_count; i++)
        arrput(e->lines,
               ((LineEstimate){.place = result->lines[i].place,
                               .ns = e->ns * (double)result->lines[i].counts[COUNT_INSTRUCTIONS] /
                                     instructions}));
    for (int i = 0; i < COUNT_KINDS; i++) cost->counts[i] = n[i];
    cost->kernel = work->function->kernel;
    cost->sample = sample;
    cost->room = fmin(1, (double)n[COUNT_WARPS] / 64 / sms);
    return cost;
}

KernelTime kernel_cost_settle(KernelCost *cost) {
    if (!cost) return (KernelTime){0};
    KernelTime time = {(Time)cost->estimate.ns, cost->room, 0};
    for (int u = 0; u < UNIT_OF_KINDS; u++) time.load = fmax(time.load, cost->estimate.busy[u]);
    if (cost->sample) estimate_record(cost->kernel, cost->sample, cost->counts, &cost->estimate);
    arrfree(cost->estimate.lines);
    free(cost);
    return time;
}

double kernel_cost_note_transfer(int device, uint64_t address, uint64_t bytes, bool written) {
    (void)device, (void)address, (void)bytes, (void)written;
    return 0;
}
