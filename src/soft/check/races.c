// Finds races in shared memory: two threads touch a byte, one writes, and nothing orders them.
//
// A block has a clock that ticks at each synchronisation. Each cell remembers its last write and
// two of its reads; each thread knows, of every other, the time before which that one's accesses
// are ordered before its own. Barriers, __syncwarp and collectives order exactly the threads that
// take part. Flags, locks and mbarriers all share one channel, so they may hide a race but never
// invent one.
//
// Between two barriers, a block often only reads. So reads wait in a list until a write comes.
#include <string.h>

#include "base/memory.h"
#include "soft/check/analysis.h"
#include "soft/code/lanes.h"

typedef uint64_t Tick;

// Accesses by lanes of one warp, at one instruction and one time.
typedef struct {
    const Op *op;
    Tick time;
    Mask lanes;
    uint8_t warp;
    bool strong; // atomic or volatile
    bool is_volatile, swaps;
} CellTouch;

typedef struct {
    CellTouch write, reads[2];
    uint32_t value; // that the write stored
    bool has_value;
} RaceCell;

typedef struct {
    Tick synced;                        // when all its lanes last met
    Tick lanes[WARP_LANES][WARP_LANES]; // what each lane knows of each other
    Tick *threads;                      // what the warp knows of each thread of the block, or NULL
    Tick acquired;                      // when it last learnt from the channel
    bool fenced;                        // since the last barrier
} Knowledge;

typedef struct {
    CellTouch touch;
    uint32_t low, bytes, offsets[WARP_LANES];
} WaitingRead;
enum { MOST_WAITING_READS = 4096 };

typedef struct Races {
    WaitingRead *reads; // a vector
    Tick written;       // when shared memory last was
    Tick now, barrier, released;
    unsigned cell_bytes; // 4 until an access is narrower, then 1
    RaceCell *cells;
    Tick *channel; // by thread, or NULL
    size_t threads;
    Knowledge warps[];
} Races;

Races *races_new(const Block *block) {
    size_t warps = block->shared_bytes ? block->warp_count : 0;
    Races *races = xcalloc(1, sizeof *races + warps * sizeof *races->warps);
    races->now = races->barrier = 1;
    races->cell_bytes = 4;
    races->cells = warps ? xcalloc(block->shared_bytes / 4 + 1, sizeof *races->cells) : NULL;
    races->threads = warps * WARP_LANES;
    return races;
}

static void begin_epoch(Races *races) {
    races->barrier = ++races->now;
    if (races->reads) arrdeln(races->reads, 0, arrlen(races->reads));
    for (size_t i = 0; i < races->threads / WARP_LANES; i++) races->warps[i].fenced = false;
}

// All that it remembers is from before a barrier, and so has no effect.
void races_restart(Races *races) { begin_epoch(races); }

void races_free(Races *races) {
    for (size_t i = 0; i < races->threads / WARP_LANES; i++) free(races->warps[i].threads);
    arrfree(races->reads);
    free(races->cells);
    free(races->channel);
    free(races);
}

// ---- Ordering ----

static void raise_ticks(Tick *known, const Tick *news, size_t count) {
    for (size_t i = 0; i < count; i++) known[i] = news[i] > known[i] ? news[i] : known[i];
}

// Adds to `row`, which is by lane, all that the lanes of `mask` know of their warp and have done.
static void pool_lane_knowledge(const Races *races, const Knowledge *knowledge, Mask mask,
                                Tick *row) {
    EACH_LANE(lane, mask) raise_ticks(row, knowledge->lanes[lane], WARP_LANES);
    for (unsigned lane = 0; lane < WARP_LANES; lane++)
        raise_ticks(&row[lane], mask >> lane & 1 ? &races->now : &knowledge->synced, 1);
}

static void release_knowledge(Races *races, const Warp *warp, Mask mask, Tick **into) {
    const Knowledge *knowledge = &races->warps[warp->number];
    if (!*into) *into = xcalloc(races->threads, sizeof **into);
    races->now++;
    if (knowledge->threads) raise_ticks(*into, knowledge->threads, races->threads);
    pool_lane_knowledge(races, knowledge, mask, *into + warp->number * WARP_LANES);
}

static void acquire_knowledge(Races *races, const Warp *warp, const Tick *from) {
    Knowledge *knowledge = &races->warps[warp->number];
    if (!knowledge->threads) knowledge->threads = xcalloc(races->threads, sizeof(Tick));
    raise_ticks(knowledge->threads, from, races->threads);
}

void races_fence(Warp *warp) {
    Races *races = watched_block_of(warp)->races;
    if (races->threads) races->warps[warp->number].fenced = true;
}

void races_warp_sync(Warp *warp, Mask mask) {
    Races *races = watched_block_of(warp)->races;
    if (!races->threads) return;
    Knowledge *knowledge = &races->warps[warp->number];
    races->now++;
    if (mask == warp->live) {
        knowledge->synced = races->now;
        return;
    }
    Tick row[WARP_LANES] = {0};
    pool_lane_knowledge(races, knowledge, mask, row);
    EACH_LANE(lane, mask) memcpy(knowledge->lanes[lane], row, sizeof row);
}

void races_barrier(Block *block, const Arrival *arrivals, size_t count, bool whole_block) {
    Races *races = ((Watched *)block->observed)->races;
    if (!races->threads) return;
    size_t arrived = 0;
    for (size_t i = 0; i < count; i++) arrived += __builtin_popcount(arrivals[i].mask);
    if (whole_block || arrived == block->thread_count) {
        begin_epoch(races);
        return;
    }
    Tick *pooled = NULL;
    for (size_t i = 0; i < count; i++)
        release_knowledge(races, arrivals[i].warp, arrivals[i].mask, &pooled);
    for (size_t i = 0; i < count; i++) acquire_knowledge(races, arrivals[i].warp, pooled);
    free(pooled);
}

// The lanes of an earlier touch that are not ordered before a lane's next access.
LANES_INLINE Mask unordered_lanes(const Races *races, const CellTouch *touch, unsigned warp,
                                  unsigned lane) {
    if (touch->time < races->barrier) return 0;
    const Knowledge *knowledge = &races->warps[warp];
    Mask lanes = touch->lanes;
    if (touch->warp == warp) {
        if (touch->time < knowledge->synced) return 0;
        lanes &= ~(1u << lane);
        EACH_LANE(other, lanes) {
            if (touch->time < knowledge->lanes[lane][other]) lanes &= ~(1u << other);
        }
    }
    EACH_LANE(other, knowledge->threads ? lanes : 0) {
        if (touch->time < knowledge->threads[touch->warp * WARP_LANES + other])
            lanes &= ~(1u << other);
    }
    return lanes;
}

// ---- Accesses ----

typedef struct {
    Analysis *analysis;
    Races *races;
    Warp *warp;
    const ObservedAccess *access;
    CellTouch touch; // of one lane
    unsigned lane;
    bool reported;
} RaceVisit;

static void report_race(RaceVisit *visit, const CellTouch *earlier, Mask lanes, bool wrote) {
    if (visit->reported) return;
    visit->reported = true;
    const Warp *warp = visit->warp, *other = &warp->block->warps[earlier->warp];
    DefectKind kind = earlier->strong && visit->touch.strong ? VOLATILE_RACE : RACE;
    char **text = analysis_count_race(visit->analysis, kind, warp, visit->touch.op, earlier->op,
                                      other != warp);
    if (!text) return;
    *text = xasprintf("%s %s, which %s %s %s with no %s in between",
                      phrase_access(warp, visit->lane, visit->access).text,
                      phrase_shared(warp, NULL, visit->access->addresses[visit->lane]).text,
                      phrase_thread(other, __builtin_ctz(lanes)).text, wrote ? "wrote" : "read",
                      phrase_place(warp, earlier->op).text,
                      other == warp ? "__syncwarp() or __syncthreads()" : "__syncthreads()");
}

// Within a warp, volatile accesses are the old way to write a reduction, and pass. Between warps
// they are a race unless the kernel turns out to use them as flags.
LANES_INLINE Mask conflicting_lanes(const RaceVisit *visit, const CellTouch *earlier) {
    const CellTouch *touch = &visit->touch;
    if (earlier->time < visit->races->barrier) return 0;
    if (earlier->strong && touch->strong &&
        !(earlier->is_volatile && touch->is_volatile && earlier->warp != touch->warp))
        return 0;
    return unordered_lanes(visit->races, earlier, touch->warp, visit->lane);
}

// If several lanes wrote one value, being ordered after any of them is enough.
LANES_INLINE void check_against_write(RaceVisit *visit, const RaceCell *cell) {
    Mask lanes = conflicting_lanes(visit, &cell->write);
    if (lanes && lanes == cell->write.lanes) report_race(visit, &cell->write, lanes, true);
}

static bool joins_earlier_touch(const CellTouch *earlier, const CellTouch *touch) {
    return earlier->op == touch->op && earlier->time == touch->time && earlier->warp == touch->warp;
}

// A loop around a compare-and-swap starts from a plain read, and corrects it if it was stale.
LANES_INLINE void check_cell_read(RaceVisit *visit, RaceCell *cell) {
    if (!cell->write.swaps) check_against_write(visit, cell);
    CellTouch *last = &cell->reads[0];
    if (joins_earlier_touch(last, &visit->touch)) {
        last->lanes |= visit->touch.lanes;
        return;
    }
    // The older read is kept for a writer that the newer one is ordered before: if it can be, a
    // read by another warp.
    const CellTouch *older = &cell->reads[1];
    bool older_is_better = last->warp == visit->touch.warp && older->warp != last->warp &&
                           older->time >= visit->races->barrier;
    if (!older_is_better && unordered_lanes(visit->races, last, visit->touch.warp, visit->lane))
        cell->reads[1] = *last;
    *last = visit->touch;
}

// Threads that store one value in one cell, such as a flag, do no harm.
LANES_INLINE void check_cell_write(RaceVisit *visit, RaceCell *cell, const uint32_t *value) {
    bool repeats = value && cell->has_value && cell->value == *value &&
                   cell->write.time >= visit->races->barrier;
    if (repeats && joins_earlier_touch(&cell->write, &visit->touch)) {
        cell->write.lanes |= visit->touch.lanes;
        return;
    }
    if (!repeats) {
        check_against_write(visit, cell);
        for (unsigned i = 0; i < 2 && !visit->touch.swaps; i++) {
            Mask lanes = conflicting_lanes(visit, &cell->reads[i]);
            if (lanes) report_race(visit, &cell->reads[i], lanes, false);
        }
    }
    cell->write = visit->touch;
    cell->has_value = value;
    cell->value = value ? *value : 0;
}

static void split_cells(Races *races, uint32_t shared_bytes) {
    RaceCell *bytes = xcalloc(shared_bytes, sizeof *bytes);
    for (uint32_t i = 0; i < shared_bytes; i++) {
        const RaceCell *word = &races->cells[i / 4];
        if (word->write.time < races->barrier && word->reads[0].time < races->barrier) continue;
        bytes[i] = *word;
        bytes[i].value = word->value >> i % 4 * 8 & 0xff;
    }
    free(races->cells);
    races->cells = bytes;
    races->cell_bytes = 1;
}

// `bytes` of what a lane stores, from its byte `at` on.
static uint32_t stored_value(const ObservedAccess *access, unsigned lane, unsigned at,
                             unsigned bytes) {
    unsigned element = access->element_bytes, stride = element < 4 ? 4 : element;
    if (element == 4 && bytes == 4) return ((const uint32_t *)access->values[at / 4])[lane];
    uint32_t value = 0;
    for (unsigned i = at + bytes; i-- > at;)
        value = value << 8 |
                ((const uint8_t *)access->values[i / element])[lane * stride + i % element];
    return value;
}

static void check_lanes_for_races(RaceVisit visit, AccessKind kind, const uint64_t *addresses,
                                  unsigned bytes) {
    Races *races = visit.races;
    if (bytes < races->cell_bytes) split_cells(races, visit.warp->block->shared_bytes);
    unsigned step = races->cell_bytes;
    Mask mask = visit.touch.lanes;
    EACH_LANE(lane, mask) {
        visit.lane = lane, visit.touch.lanes = 1u << lane, visit.reported = false;
        RaceCell *cell = &races->cells[step == 4 ? addresses[lane] / 4 : addresses[lane]];
        for (unsigned at = 0; at < bytes; at += step, cell++) {
            if (kind == ACCESS_LOAD) {
                check_cell_read(&visit, cell);
            } else {
                bool known = visit.access->values;
                uint32_t value = known ? stored_value(visit.access, lane, at, step) : 0;
                check_cell_write(&visit, cell, known ? &value : NULL);
            }
        }
    }
}

// No write has come since the barrier, so these have nothing to report.
static void record_waiting_reads(RaceVisit visit) {
    Races *races = visit.races;
    arreach(read, races->reads) {
        uint64_t addresses[WARP_LANES];
        ALL_LANES_DO(lane) addresses[lane] = read->low + read->offsets[lane];
        visit.touch = read->touch;
        check_lanes_for_races(visit, ACCESS_LOAD, addresses, read->bytes);
    }
    arrdeln(races->reads, 0, arrlen(races->reads));
}

static void check_shared_access(const RaceVisit *visit) {
    Races *races = visit->races;
    const ObservedAccess *access = visit->access;
    if (access->kind == ACCESS_LOAD && access->span && races->written < races->barrier &&
        arrlen(races->reads) < MOST_WAITING_READS) {
        WaitingRead *read = arraddnptr(races->reads, 1);
        read->touch = visit->touch, read->low = access->low, read->bytes = access->bytes;
        memcpy(read->offsets, access->offsets, sizeof read->offsets);
        return;
    }
    if (arrlen(races->reads)) record_waiting_reads(*visit);
    if (access->kind != ACCESS_LOAD) races->written = races->now;
    check_lanes_for_races(*visit, access->kind, access->addresses, access->bytes);
}

void races_access(Analysis *analysis, Warp *warp, const Op *op, const ObservedAccess *access,
                  Mask mask) {
    Races *races = watched_block_of(warp)->races;
    if (!races->threads) return;
    Knowledge *knowledge = &races->warps[warp->number];
    const OpFacts *facts = analysis_facts(analysis, warp, op);
    bool strong = access->ordered || access->kind == ACCESS_ATOMIC || facts->strong;
    bool releases = strong && access->kind != ACCESS_LOAD && (facts->releases || knowledge->fenced);
    if (strong && access->kind != ACCESS_STORE && knowledge->acquired < races->released) {
        acquire_knowledge(races, warp, races->channel);
        knowledge->acquired = races->released;
    }
    if (access->space == PTX_SHARED)
        check_shared_access(&(RaceVisit){.analysis = analysis,
                                         .races = races,
                                         .warp = warp,
                                         .access = access,
                                         .touch = {.op = op,
                                                   .time = races->now,
                                                   .lanes = mask,
                                                   .warp = warp->number,
                                                   .strong = strong,
                                                   .is_volatile = facts->is_volatile,
                                                   .swaps = facts->swaps}});
    if (releases) {
        release_knowledge(races, warp, mask, &races->channel);
        races->released = races->now;
    }
}
