// What a launch asks of a card, whatever L2 holds when it starts. Amounts are sums over the launch.
#pragma once

#include "soft/run/state.h"
#include "soft/timing.h"
#include "soft/timing/machine_code.h"

// How often a block of machine code runs, counted in warps.
typedef struct {
    double runs;
    double entries;  // for a header, how often its loop is entered; else the same as `runs`
    double jumps;    // of the runs, those that come by a branch that is taken
    double critical; // of the runs, those of the warps that their thread blocks wait for
} BlockRuns;

// What a site's global requests do in L1, or its atomics beyond it.
typedef struct {
    double requests, sectors, lines, wavefronts;
    double missed_sectors, missed_lines; // that go on to L2
    // The requests that wait for L2, if only for another warp's miss; and of those, the ones that
    // are the first to in their warp's turn. They count by their part in a block's pace.
    double paced_requests, slow_requests, first_slow_requests;
    double rounds, repeats; // as in LineTouch
} GlobalTraffic;

// Of a site or, after those of the code, of a bulk instruction in one allocation.
typedef struct {
    int32_t source;
    AccessKind kind;
    GlobalTraffic global;
    double shared_requests, shared_wavefronts;
    double shared_rounds; // of an atomic: the most lanes at one address
    double local_requests, local_sectors;
    double constant_requests, constant_passes;
    double global_updates;        // by atomics, without the tries that fail
    bool is_shared_by_neighbours; // an asynchronous load, of the same data in blocks side by side
    double bulk_copies, bulk_shared_bytes;
} SiteDemand;

// What goes between L2 and device memory. A lone access is the only one in its line at the time.
typedef struct {
    double missed_sectors; // that were asked for
    double dense_read_sectors, lone_reads;
    double dense_write_sectors, lone_writes;
} DramTraffic;

// The part of one allocation that the launch uses.
typedef struct {
    uint32_t allocation; // its serial
    bool on_host, is_constant;
    uint64_t low, end;                                   // offsets
    double read_sectors, written_sectors, request_lines; // that come to L2
    double distinct_lines, distinct_read_sectors, distinct_sectors;
    DramTraffic first; // if L2 starts with none of it
    DramTraffic again; // for lines that the launch itself has pushed out
} Region;

typedef struct {
    uint32_t site, region;
    double share; // of the site's accesses
} RegionUse;

typedef struct {
    int32_t source;
    double runs; // in warps
} GroupProductRuns;

struct SoftDemand {
    _Atomic unsigned references;
    const Code *code;
    double blocks, block_warps;
    double blocks_per_sm; // that an SM can hold
    double l1_bytes;
    double constant_bytes;          // in the ranges that its sites read
    double waited;                  // cycles that blocks sleep or wait for a clock
    double fullest_sm_instructions; // of PTX, in the first wave
    // Of the work of global atomics, the share on the busiest line and on the busiest slice of L2.
    double hot_line_share, hot_slice_share;
    double shared_hot_share; // the same for a word of a block's shared memory
    double contenders;       // lanes that try to swap a word while one does
    double laps;             // how often bulk copies fill a block's busiest buffer
    // Vectors.
    BlockRuns *runs; // by block of machine code
    SiteDemand *sites;
    GroupProductRuns *group_products;
    Region *regions;
    RegionUse *uses;
    BlockBin *bins;
    double bin_blocks; // in each
    // The last estimate, and the share of each region that L2 held for it.
    LaunchEstimate estimate;
    double *warmth;
};

static inline const GpuCosts *costs_of(const SoftDemand *demand) {
    return &demand->code->machine->model->costs;
}

// `part` over `whole`, or 0 if there is no whole.
static inline double share_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

// ---- demand.c ----

SoftDemand *demand_new(Grid *grid);

// ---- The steps of demand_new ----

// spinning.c: lowers `ran`, which is by instruction, the sites' requests and `waited`.
void discount_spinning(SoftDemand *demand, double *ran, const Grid *grid);

// l1_replay.c: the sites' `global` and `shared_rounds`. It puts the sampled blocks in order.
void replay_l1(SoftDemand *demand, LaunchSamples *samples);

// hot_spots.c: the hot shares.
void find_hot_spots(SoftDemand *demand, const LaunchSamples *samples);

// In cycles: of each line, in which atomics take turns, and of its slice.
typedef struct {
    double line, slice;
} AtomicCycles;
AtomicCycles atomic_cycles(const SoftDemand *demand, uint32_t site, double rounds, double repeats);

// l2_replay.c: the rest of the regions, which have their places and what comes to L2.
void replay_l2(SoftDemand *demand, VisitLog *log, bool is_sample);
void dram_traffic_scale(DramTraffic *traffic, double factor);
void dram_traffic_add(DramTraffic *sum, const DramTraffic *more, double weight);
// The chance that L2 still holds a line after this many bytes of other lines.
double l2_survival(const GpuCosts *costs, double bytes);

// block_runs.c: `runs`, from how many warps ran each of the code's `instructions`.
void infer_block_runs(SoftDemand *demand, const double *ran);

// machine_counts.c: replaces the instruction counts of the launch's lines, and adds its spills.
void count_machine_instructions(const SoftDemand *demand, const LaunchSamples *samples,
                                SoftLine *lines);
bool is_spill(const Code *code, const MachineInstruction *instruction);

// whole_grid.c: for a launch that ran a sample of its blocks.
void scale_to_whole_grid(SoftDemand *demand, const Grid *grid);

// ---- warm_cache.c ----

// Gives the share of each region that L2 holds when the launch comes to it, and then puts them in.
// Returns the share of newly written lines that push others out.
double warm_cache_use(WarmCache *cache, const GpuCosts *costs, const Region *regions, size_t count,
                      double *warmth);
