// All that a profile says about one kernel, in one form whatever recorded it. The kernel rules read
// nothing else. Counts are over all launches of the run.
#pragma once

#include "findings/kernel/counts.h"
#include "findings/kernel/load.h"
#include "findings/rule.h"
#include "gpu/occupancy.h"

typedef struct {
    Text file; // 0, with a line of 0, if the program has no line information
    uint32_t line;
    Counts counts;
    double host_sectors; // in mapped host memory
} Line;

// The launches that have the same numbers of blocks and threads, and as much dynamic shared memory.
typedef struct {
    double blocks;
    int threads; // a block
    KernelNeeds needs;
    int local_bytes;
    int64_t launches, samples;
    int64_t timed;     // launches that `time` is of; 0 if they have no Kernel records
    Time time;         // may be unknown
    Time overlapped;   // of that time, while another kernel ran on the device
    double sampled_ns; // its samples' time in their own code, if the profile has children
    bool in_several_streams;
    bool is_untraced; // its launches have no Kernel records, and its load only serves shapes.h
    bool is_child;    // the first was launched by a kernel
    uint32_t pid, stream, correlation; // of the first launch
    Counts counts;
    Load load;
} LaunchShape;

// The counted launches that have the same block and the same counts.
typedef struct {
    struct {
        Counts counts; // of one of them
        uint32_t block_x, block_y;
    } key;
    int64_t launches;
} Variant;

typedef struct Subject {
    Text symbol;
    const char *name;                 // short
    bool in_library;                  // so the user cannot change it
    bool hides_children;              // it may launch kernels that the profile lacks
    const Device *device;             // or NULL
    const Architecture *architecture; // or NULL
    int64_t launches;
    double counted_launches; // those that `counts` and `load` stand for, where there are samples
    Time time;           // may be unknown. With counters, it leaves out page faults and launches
    double importance;   // its share of all kernels' time or, with no times, of their steps
    LaunchShape *shapes; // a vector
    Variant *variants;   // a map; empty if only averages are known
    Counts counts;
    Line *lines; // a vector; what is not counted by line is 0 there
    Load load;
    Source load_source; // the least certain of its samples'
} Subject;

#define EACH_VARIANT(variant, subject)                 \
    for (const Variant *variant = (subject)->variants; \
         variant && variant < (subject)->variants + hmlen((subject)->variants); variant++)

// Fills and frees the vector `diagnosis->subjects`.
void subjects_gather(Diagnosis *diagnosis);
void subjects_free(Diagnosis *diagnosis);

// A count over all of the lines.
double lines_sum(const Subject *subject, Count count);
