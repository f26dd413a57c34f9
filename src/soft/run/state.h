// The state of a running launch: its workers, their blocks, and each warp's paths and frames.
#pragma once

#include <pthread.h>
#include <setjmp.h>

#include "base/chance.h"
#include "soft/code/bulk_traffic.h"
#include "soft/code/code.h"
#include "soft/reach.h"
#include "soft/timing/samples.h"

// How far a kernel may stray beyond its shared and local memory without a fault (see reach.h).
enum { SHARED_MARGIN = -RESERVED_SHARED_START, LOCAL_MARGIN = 256 };

// One call of a function, by some lanes of a warp.
typedef struct Frame {
    uint8_t *registers;
    struct Frame *parent; // or the next spare frame
    const Run *call;      // in the parent
    const DeviceFunction *function;
    uint32_t depth;
    uint32_t local_base, local_top; // its part of each thread's local memory
    Mask lanes;                     // that have not returned
} Frame;

typedef enum {
    PATH_READY,
    PATH_YIELDED,    // ready, but lets the others go first
    PATH_AT_BARRIER, // at the end of `run`, as is the next
    PATH_AT_COLLECTIVE,
} PathState;

// Lanes that are at the same place.
typedef struct {
    const Run *run;
    Frame *frame;
    Mask mask;
    PathState state;
} Path;

// See warp_clock.h. Times are in cycles since the launch began.
typedef struct {
    uint64_t cycles; // at the end of the run that it is in
    uint64_t waited; // of those, in sleeps and strides
    uint64_t first_reading, last_reading;
    const Op *last_reader;
    uint32_t repeats; // of that one, since the first reading
} WarpClock;

// Why a warp's turn has ended. All but the first two are of a seeded schedule.
typedef enum {
    TURN_OVER,    // it has ended, or waits at a barrier
    TURN_YIELDED, // it may be waiting for another
    TURN_PREEMPTED,
    TURN_LAGS_IN_BLOCK, // preempted, and to go on only when no other warp of its block can
    TURN_LAGS_IN_GRID,  // the same, of any block
} TurnEnd;

// Where a seeded schedule has stopped the running path, which is not among the warp's `paths`.
typedef struct {
    const Op *op; // the next to run, or NULL if the warp is not preempted
    Path path;
    TurnEnd why;
    bool traced;
    Mask last_chosen;           // of its diverged paths
    uint64_t stores_met;        // a bit for each, by its origin
    struct KeptLeader *leaders; // a vector
} Preemption;

// A warp's waits for an mbarrier, since any last changed: see hangs.c.
typedef struct {
    uint64_t changes; // the worker's count of those
    uint32_t count;
    Mask lanes;
    const Op *op; // of the last, as is the next
    const void *barrier;
} FailedWaits;

typedef struct WarpState {
    struct Worker *worker;
    Frame *frame; // of the running path
    int64_t patience;
    uint32_t fewest_lanes; // seen at a loop's end since patience was last full
    uint32_t path_count;   // not counting the running one
    Mask failed;
    Mask due;              // lanes that are idle if they are not running: see Sparing
    Mask cluster_arrivals; // at the cluster's barrier, in its phase under way
    uint64_t instructions;
    WarpClock clock;
    // Local memory, laid out as on a GPU: word W of lane L is word 32 * W + L.
    uint8_t *local;
    uint32_t local_capacity; // a thread's bytes
    Frame kernel_frame;
    Path paths[WARP_LANES];
    Preemption preemption;
    FailedWaits failed_waits;
} WarpState;

typedef struct {
    uint32_t arrived, expected; // warps; `expected` is 0 for all
    uint32_t waiting;           // a bit for each warp
    uint32_t voters, votes;     // threads of a reducing barrier, and those that said true
} BlockBarrier;

// Vectors, for the bulk operation under way: see bulk/transfer.h.
typedef struct {
    uint8_t *tile;
    BulkRow *rows;
    uint32_t *places; // of each row in the tile
} BulkBuffers;

enum { CLUSTER_BARRIER = BARRIER_COUNT, MOST_GANGS = 4 };

typedef struct BlockState {
    BlockBarrier barriers[BARRIER_COUNT + 1];
    Block *cluster[SOFT_MAX_CLUSTER]; // by rank; NULL once ended
    uint32_t live_warps;
    uint32_t barriers_used;  // a bit for each
    uint32_t runnable;       // a bit for each warp that is live and not waiting
    uint32_t ganged;         // a bit for each warp of a gang that is formed
    uint32_t cluster_passes; // a bit for each warp that has yet to wait for a phase that is over
    uint32_t barriers_opened;
    uint64_t waited; // the most of any warp
    BlockSampling sampling;
    struct Gang *gangs[MOST_GANGS];
    uint32_t gang_count;                        // 0 while its warps run one by one
    uint32_t lagging_in_block, lagging_in_grid; // a bit for each warp: see TurnEnd
    BulkBuffers bulk;
} BlockState;

// What one site has reached of one allocation.
enum { NO_SITE = -1 }; // for what printf and textures read
typedef struct {
    int32_t site;
    uint64_t allocation; // the start of its Reach
    uint64_t low, end;
} Footprint;

typedef struct {
    Footprint *items; // a vector
    size_t compacted; // its length when it last had no two of one site and allocation
} Footprints;

typedef struct Grid Grid;

// A core's share of a launch. The pointers to many are vectors.
typedef struct Worker {
    Grid *grid;
    Tally *tallies;
    struct Site *sites;
    Block **resident, **spare_blocks;
    Frame **frames;       // all that it has made
    Frame **spare_frames; // a list for each function
    Reach reach;          // the last one looked up
    AccessWatcher *watchers;
    Sampler *sampler;
    const Sampler *lone_sampler;    // the same, while it is the only watcher
    struct Screening *screening;    // until the launch knows whether it runs in lockstep
    struct PatternStore *patterns;  // of its gangs, once it has any
    void *storage;                  // of its tallies and sites
    uint64_t next_block, end_block; // claimed and not yet begun
    uint64_t instructions;          // of the blocks that have ended
    // Blocks that ended since it last told `blocks_ended`, and its instructions then.
    uint64_t untold_blocks, told_instructions;
    Footprints footprints; // but those that its sites still hold
    // The origin of the op that faulted, plus 1, and the lanes that had come to it.
    uint32_t fault_origin, fault_lanes;
    Chance chance;                           // of a seeded schedule
    uint32_t accesses_left;                  // of the running warp's turn
    const PtxInstruction *first_access;      // the one with site 0
    bool has_stored;                         // in this round of turns
    uint64_t mbarrier_changes, failed_waits; // the second, since the last of the first
    jmp_buf stopped;
} Worker;

struct Grid {
    const SoftLaunch *launch;
    const Code *code;
    const Observer *observer;
    uint8_t *constants;
    uint32_t (*thread_indexes)[3][WARP_LANES]; // by warp, then x, y or z
    uint64_t block_count, whole_count;         // that run, and that it has: see block_sample.h
    uint32_t thread_count, shared_bytes;
    unsigned cores;
    bool lockstep; // its later blocks run as gangs: see gang/screening.h
    int64_t started_ns;
    void (*help)(void *grid); // what a recruited core runs
    bool recruited;           // other cores have been asked to help
    atomic_bool stopping, failing;
    pthread_mutex_t lock; // for the rest, but `next_block`
    SoftResult *result;
    uint64_t fault_block;
    Footprints footprints;
    LaunchSamples *samples;    // if it is timed
    struct OpCount *op_counts; // by origin, if the debug log lists ops
    _Alignas(64) _Atomic uint64_t next_block;
};

// Without -mpopcnt the builtin is a call.
static inline uint32_t lane_count(Mask mask) {
#ifdef __POPCNT__
    return (uint32_t)__builtin_popcount(mask);
#else
    if (mask == ALL_LANES) return WARP_LANES;
    mask -= mask >> 1 & 0x55555555;
    mask = (mask & 0x33333333) + (mask >> 2 & 0x33333333);
    return ((mask + (mask >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
#endif
}

static inline unsigned first_lane(Mask mask) { return (unsigned)__builtin_ctz(mask); }

enum { CACHE_LINE = 64 };
// The first address on a cache line, for blocks allocated with CACHE_LINE to spare.
static inline void *line_aligned(void *block) {
    return (uint8_t *)block + -(uintptr_t)block % CACHE_LINE;
}

// A lane's byte of local memory. Its next word is a row further on.
static inline uint8_t *local_byte(const WarpState *state, unsigned lane, uint32_t address) {
    return state->local + (size_t)(address & ~3U) * WARP_LANES + 4 * lane + address % 4;
}

// The lanes that have a thread.
static inline Mask warp_threads(const Warp *warp) {
    uint32_t lanes = warp->block->thread_count - warp->number * WARP_LANES;
    return lanes >= WARP_LANES ? ALL_LANES : (1U << lanes) - 1;
}

static inline void warp_tell_of_copies(Warp *warp, Mask mask, CopyEvent event, uint32_t groups) {
    const Observer *observer = warp->block->launch->observer;
    if (observer) observer->copies(observer->context, warp, mask, event, groups);
}

static inline void warp_use_frame(Warp *warp, Frame *frame) {
    warp->state->frame = frame;
    warp->banks[0] = frame->registers;
}

// ---- warp.c: runs a warp until it has ended, waits at a barrier, or has yielded (true) ----

bool warp_run(Warp *warp);
// The same under a seeded schedule, which may also preempt it.
TurnEnd warp_run_seeded(Warp *warp);

// ---- preemption.c ----

void preemption_begin(Worker *worker);
// Runs the ops of a run, or the rest of them if the warp was preempted. False if it now is.
bool run_ops_until_preempted(Warp *warp, const Run *run, Mask mask);

// ---- interleaving.c ----

// Runs all blocks of a launch that has a schedule.
void run_blocks_interleaved(Worker *worker);

// ---- paths.c ----

// Sets lanes aside. If they are ready, they join any that are at the same place.
void paths_add(WarpState *state, const Run *run, Frame *frame, Mask mask, PathState waiting);
// The earliest run of this frame at which other lanes could go on.
const Run *paths_horizon(const WarpState *state, const Frame *frame);
// Makes the paths that yielded ready. False if there are none.
bool paths_wake(WarpState *state);
// For a seeded schedule: `earliest`, or another ready path that no earlier one is on its way to.
Path *paths_choose_by_chance(WarpState *state, Path *earliest);

// ---- collective.c ----

// The live lanes that any of a path's lanes names in its member mask.
Mask collective_members(const Warp *warp, const Run *run, Mask mask);
void collective_run(Warp *warp, const Run *run, Mask mask);
// Runs one collective op whose lanes have all arrived or, if `forced`, any. False if there is none.
bool collective_complete(Warp *warp, bool forced);

// ---- calls.c: for lanes of the running path ----

void call_function(Warp *warp, const Run *run, Mask mask);
void call_return(Warp *warp, Mask mask);
void call_exit(Warp *warp, Mask lanes);
// Makes room for a frame's local memory.
void frame_reserve_local(Warp *warp, const Op *op, Mask mask, uint64_t top);

// ---- barrier.c ----

// All live lanes of the warp are at a barrier.
void barrier_arrive(Warp *warp);
// Some warps wait at __syncthreads, and some have ended. Each has a bit.
void barrier_warps_stop(Block *block, uint32_t waiting, uint32_t ended);
// For the warps that wait there, and those that have only arrived.
void barrier_open_cluster(Block *block);

// ---- block.c ----

Block *block_begin(Worker *worker, uint64_t number);
// False if it seems to be waiting for another block.
bool block_run(Block *block);
void block_end(Worker *worker, Block *block);
void block_free(Block *block);

// ---- worker.c ----

// Runs blocks until none are left, and adds its counts to the result.
void worker_run(Grid *grid);

// ---- recruit.c ----

// Asks other cores to help, if the launch has lasted long enough for that to pay. Screening ends
// here in any case, so that its verdict does not depend on the cores.
void grid_recruit(Worker *worker);

// ---- fault.c ----

// Launches are counted, for soft_interrupt.
void count_running_launches(int change);
extern atomic_bool launches_interrupted;
static inline bool grid_is_stopping(const Grid *grid) {
    return grid->stopping || launches_interrupted;
}
// Unwinds if the launch is to stop, because of a fault elsewhere or an interrupt.
void warp_check_stop(Warp *warp, const Op *op, Mask mask);

// ---- counts.c ----

void counts_begin(Grid *grid);
void counts_add_worker(Worker *worker);
void counts_end(Grid *grid);

// ---- footprint.c ----

void footprints_add(Footprints *all, Footprint added);
// Under the grid's lock.
void footprints_add_worker(Worker *worker);
// Leaves one for each site and allocation.
void compact_footprints(Footprints *all);
// Gives the result its ranges, from the grid's compacted footprints.
void footprints_end(Grid *grid);

// ---- listing.c: the debug log's domain `ops`. The last two are for a grid with `op_counts` ----

void listing_begin(Grid *grid);
// Under the grid's lock.
void listing_add_worker(const Worker *worker);
// Writes the listing.
void listing_end(Grid *grid);
