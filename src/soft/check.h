// Finds a kernel's memory errors, races and divergent barriers, by observing its launch.
//
// A bad access is reported and left out, and the kernel goes on, so one run shows every defect.
#pragma once

#include "soft/soft.h"

// One for each kind and place, or pair of places; `text` tells of the first time, and names the
// thread and the memory.
typedef struct {
    // "out-of-bounds", "misaligned", "use-after-free", "uninitialized", "race", "async-race",
    // "divergent-barrier", "bad-shuffle" or "volatile-warp".
    const char *kind;
    SoftPlace place;
    int64_t count; // of threads
    char *text;
    SoftPlace other; // of a race's other access; else zero
    const char *fix; // a constant, or NULL
    bool is_note;
} SoftDefect;

// Writes a phrase such as "the 400-byte allocation made by cudaMalloc at a.cu:12".
typedef void AllocationNamer(const SoftAllocation *allocation, char *text, size_t size);

// Watches one launch: give check_observer's result as the launch's observer.
typedef struct Checker Checker;
struct TouchLog;
// It also tells `touches`, which may be NULL, of each valid access: see touch.h.
Checker *check_begin(const SoftLaunch *launch, AllocationNamer *namer, struct TouchLog *touches);
const struct Observer *check_observer(Checker *checker);
// They live until check_end.
const SoftDefect *check_defects(Checker *checker, size_t *count);
void check_end(Checker *checker);

// From now on, this allocation's bytes are uninitialised until they are written. Not for memory
// that the host writes directly. Its `shadow` stays NULL if there is no room for one.
void check_track(SoftAllocation *allocation);
// A memset, or a copy from the host. Addresses outside tracked allocations are ignored here and
// below.
void check_written(uint64_t address, uint64_t bytes);
// How many of the bytes nothing has written. If any, `first` gets the lowest one's address.
uint64_t check_count_unwritten(uint64_t address, uint64_t bytes, uint64_t *first);
// Any other copy: each byte is as initialised as its source.
void check_copied(uint64_t to, uint64_t from, uint64_t bytes);
// For memory that keeps its address between lives, as a graph's does. While `freed`, soft_find
// still finds it, and any access is a use after free. Each life starts uninitialised. Unset it
// before soft_free.
void check_set_freed(SoftAllocation *allocation, bool freed);
// The bytes are uninitialised again.
void check_forget(uint64_t address, uint64_t bytes);
