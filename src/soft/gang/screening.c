// See screening.h. This is no race checker: it forgets what does not fit, and may err either way.
#include "soft/gang/screening.h"

#include "base/memory.h"
#include "base/vec.h"
#include "soft/gang/patterns.h"
#include "soft/run/site.h"

enum { CELL_BITS = 12, MOST_ACCESSES = 2048, WORD_BYTES = 4 };
// Below these, screening and making patterns take longer than lockstep saves.
enum { FEWEST_BLOCKS = 4, FEWEST_THREADS = 8192, FEWEST_PASSES = 240 };

// Who has used an address since the last barrier: a bit for each warp of one gang.
typedef struct {
    uint32_t tag;
    uint8_t warps[3]; // by AccessKind
    uint8_t store;    // tells which op stored last
} ScreenCell;

typedef struct Screening {
    uint32_t accesses;
    bool raced;
    ScreenCell cells[1 << CELL_BITS];
} Screening;

// Warps that store by one op do so in the same order either way.
static bool use_screen_cell(ScreenCell *cell, AccessKind kind, uint8_t warp, uint8_t op) {
    uint8_t rivals = 0;
    for (AccessKind other = ACCESS_LOAD; other <= ACCESS_ATOMIC; other++)
        if (other != kind || (kind == ACCESS_STORE && cell->store != op))
            rivals |= cell->warps[other];
    cell->warps[kind] |= warp;
    if (kind == ACCESS_STORE) cell->store = op;
    return rivals & ~warp;
}

static void screen_access(Screening *screening, const Block *block, const WatchedAccess *access) {
    if (screening->raced || ++screening->accesses > MOST_ACCESSES ||
        (access->space != PTX_SHARED && access->space != PTX_GLOBAL))
        return;
    unsigned piece = access->bytes < WORD_BYTES ? access->bytes : WORD_BYTES;
    uint64_t scope = hash_more(block->state->barriers_opened,
                               access->first_warp / GANG_WARPS << 8 | access->space << 4 | piece);
    uint8_t warp = (uint8_t)(1U << access->first_warp % GANG_WARPS);
    int32_t last = INT32_MIN;
    EACH_LANE(lane, *access->masks) {
        if (access->offsets[lane] == last) continue;
        last = access->offsets[lane];
        for (unsigned at = 0; at < access->bytes; at += piece) {
            uint64_t hash = hash_more(
                0, scope + ((access->base + (uint64_t)access->offsets[lane] + at) >> piece / 2));
            ScreenCell *cell = &screening->cells[hash >> (64 - CELL_BITS)];
            if (cell->tag != (uint32_t)(hash >> 16))
                *cell = (ScreenCell){.tag = (uint32_t)(hash >> 16)};
            screening->raced |=
                use_screen_cell(cell, access->kind, warp, (uint8_t)access->op->origin);
        }
    }
}

static void screen_accesses(void *context, const Block *block, const WatchedAccess *const *accesses,
                            size_t count) {
    for (size_t i = 0; i < count; i++) screen_access(context, block, accesses[i]);
}

// The checker, the listing, clusters and seeded schedules follow single warps.
static bool grid_suits_gangs(const Grid *grid) {
    const SoftLaunch *launch = grid->launch;
    if (!grid->code->gang.slots || grid->code->names_barriers || grid->code->kernel.keeps_time ||
        grid->thread_count <= WARP_LANES || grid->observer || grid->op_counts || launch->cluster.x)
        return false;
    if (launch->schedule) return false;
    if (launch->lockstep != LOCKSTEP_IF_IT_PAYS) return launch->lockstep == LOCKSTEP_IF_IT_CAN;
    return grid->block_count >= FEWEST_BLOCKS &&
           grid->block_count >= FEWEST_THREADS / grid->thread_count;
}

// The first block tells how often the launch will pass through each instruction.
static bool lockstep_pays(const Worker *worker) {
    const DeviceFunction *kernel = worker->grid->code->functions;
    double passed = 0, passes = 0;
    for (const Run *run = kernel->entry; run < kernel->entry + kernel->run_count; run++) {
        uint64_t warps = worker->tallies[run->tally][TALLY_WARPS];
        passed += warps ? run->instructions : 0;
        passes += (double)warps * run->instructions;
    }
    return passes * (double)(worker->grid->block_count - 1) >= passed * FEWEST_PASSES;
}

void screening_begin(Worker *worker) {
    if (!grid_suits_gangs(worker->grid)) return;
    Screening *screening = worker->screening = xcalloc(1, sizeof *screening);
    arrput(worker->watchers, ((AccessWatcher){screening, screen_accesses}));
    sites_follow_watchers(worker);
}

void screening_end(Worker *worker) {
    Screening *screening = worker->screening;
    if (!screening) return;
    worker->grid->lockstep =
        !screening->raced &&
        (worker->grid->launch->lockstep == LOCKSTEP_IF_IT_CAN || lockstep_pays(worker));
    worker->screening = NULL;
    (void)arrpop(worker->watchers);
    sites_follow_watchers(worker);
    free(screening);
}
