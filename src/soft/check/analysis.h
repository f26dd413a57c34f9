// One core's share of a checked launch: its state, and the parts that look for defects.
#pragma once

#include <pthread.h>

#include "base/vec.h"
#include "soft/check.h"
#include "soft/code/observer.h"
#include "soft/touch/noting.h"

// clang-format off
typedef enum {
    OUT_OF_BOUNDS, MISALIGNED, USE_AFTER_FREE, UNINITIALIZED, UNINITIALIZED_SHARED, RACE,
    VOLATILE_RACE, DIVERGENT_BARRIER, DEFECT_KINDS
} DefectKind;
// clang-format on

// What the checker knows of one instruction.
typedef struct {
    bool known;
    bool strong;    // an mbarrier's access: like an atomic one, it races with no other such
    bool releases;  // its write passes on what the thread did before, with no fence
    bool exchanges; // an atomic that does not depend on the old value
    bool aligned;   // a barrier that all threads must reach together, as __syncthreads()
    bool library;   // from the toolkit's headers
    bool is_volatile;
    bool swaps; // a compare-and-swap
    bool raced;
    uint8_t exits;                  // of a barrier: an Exits, once known
    const Op *exits_since;          // the barrier before it, for which that holds
    uint32_t defects[DEFECT_KINDS]; // its place in the analysis's `defects`, plus 1
} OpFacts;

typedef struct {
    SoftDefect defect;
    DefectKind kind;
    SoftPlace other; // of a race
    uint32_t origin; // of the first instruction that had it
    bool between_warps;
    uint64_t block, serial; // when it first occurred
} KnownDefect;

enum { RECENT_ALLOCATIONS = 8 };

typedef struct Analysis Analysis;

// A block's `observed`.
typedef struct {
    Analysis *analysis;
    uint8_t *shared_written; // a byte for each byte
    bool all_written;
    struct Races *races;
    struct Barriers *barriers;
} Watched;

struct Analysis {
    pthread_t thread;
    AllocationNamer *namer;
    TouchCore *touches;
    OpFacts *facts;       // a vector, by the op's origin
    KnownDefect *defects; // a vector
    Watched **spares;     // a vector: those of blocks that have ended
    bool signals;         // threads may have waited for each other through volatile flags
    SoftAllocation *recent[RECENT_ALLOCATIONS];
    unsigned next_recent;
};

static inline Watched *watched_block_of(const Warp *warp) { return warp->block->observed; }

// ---- facts.c ----

OpFacts *analysis_read_facts(Analysis *analysis, const Warp *warp, const Op *op);

// Valid until the next call.
static inline OpFacts *analysis_facts(Analysis *analysis, const Warp *warp, const Op *op) {
    bool known = op->origin < arrlenu(analysis->facts) && analysis->facts[op->origin].known;
    return known ? &analysis->facts[op->origin] : analysis_read_facts(analysis, warp, op);
}

// ---- defects.c ----

// Counts one more thread with the defect. Returns where to put its text if it is new, else NULL.
char **analysis_count_defect(Analysis *analysis, DefectKind kind, const Warp *warp, const Op *op);
// The same, for a race with `other`. One between warps needs the stronger cure, so it takes the
// place of one within a warp.
char **analysis_count_race(Analysis *analysis, DefectKind kind, const Warp *warp, const Op *op,
                           const Op *other, bool between_warps);
// A vector, whose texts remain those of the analyses.
SoftDefect *defects_join(Analysis **analyses);

// ---- phrases.c: parts of a defect's text, returned by value ----

typedef struct {
    char text[400];
} Phrase;
Phrase phrase_printf(const char *format, ...) PRINTF_LIKE(1);
Phrase phrase_offset(int64_t offset);                  // "at offset 4,096"
Phrase phrase_thread(const Warp *warp, unsigned lane); // "thread (1,0,0)"
Phrase phrase_block(const Warp *warp);                 // "block (1,0,0)"
Phrase phrase_place(const Warp *warp, const Op *op);   // "at a.cu:12"
// "thread (1,0,0) of block (2,0,0) reads 4 bytes"
Phrase phrase_access(const Warp *warp, unsigned lane, const ObservedAccess *access);
// "at offset 16 of the 1,024-byte shared variable `tile`". With no variable, the nearest.
Phrase phrase_shared(const Warp *warp, const SharedVariable *variable, uint64_t offset);

// ---- bounds.c ----

// The lanes whose access is valid. Also finds reads of what nothing wrote.
Mask bounds_check(Analysis *analysis, Warp *warp, const Op *op, const ObservedAccess *access);

// ---- races.c ----

struct Races *races_new(const Block *block);
// Makes it ready for another block of the launch.
void races_restart(struct Races *races);
void races_free(struct Races *races);
void races_access(Analysis *analysis, Warp *warp, const Op *op, const ObservedAccess *access,
                  Mask mask);
void races_fence(Warp *warp);
void races_warp_sync(Warp *warp, Mask mask);
void races_barrier(Block *block, const Arrival *arrivals, size_t count, bool whole_block);

// ---- exits.c: whether a kernel's source lets threads leave between two barriers ----

typedef enum {
    EXITS_UNKNOWN = 1, // the source is not at hand
    EXITS_NONE,
    EXITS_GUARDS, // only as `if (...) return;`
    EXITS_OTHER,
} Exits;

// `since` has no file at the kernel's start.
Exits exits_between(SoftPlace since, SoftPlace barrier);

// ---- barriers.c ----

struct Barriers *barriers_new(const Block *block);
void barriers_restart(struct Barriers *barriers, const Block *block);
void barriers_free(struct Barriers *barriers);
void barriers_access(Analysis *analysis, Warp *warp, const Op *op, Mask mask);
// A shuffle, vote or __syncwarp names lanes that never come.
void barriers_warp_absent(Analysis *analysis, const Warp *warp, const Op *op, Mask members,
                          Mask absent);
// Of a barrier for the whole block.
void barriers_open(Analysis *analysis, Block *block, const Arrival *arrivals, size_t count);
