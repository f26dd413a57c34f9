// A job of many processes. Their profiles are added one at a time, and only a summary of each
// stays.
#pragma once

#include "findings/findings.h"

// What is compared between ranks. Times count overlapping work once.
typedef enum {
    MEASURE_SPAN,          // from the first call or work to the last
    MEASURE_COMPUTE,       // kernels, other than those that communicate
    MEASURE_COPIES,        // and memsets, other than peer copies
    MEASURE_COMMUNICATION, // collective kernels, peer copies, and MPI calls
    MEASURE_EXPOSED,       // communication with no compute beside it
    MEASURE_IDLE,          // none of these
    MEASURE_LAUNCHES,
    MEASURE_THREADS,      // launched
    MEASURE_INSTRUCTIONS, // of warps
    MEASURES,
} Measure;

typedef struct {
    const char *key, *title; // in JSON, and in text
    bool is_time;
} MeasureName;
extern const MeasureName measure_names[MEASURES];

// One rank's part in a kernel. Each may be unknown.
typedef struct {
    Text kernel; // in the job's profile
    int64_t time, threads, instructions;
} KernelLoad;

typedef struct {
    int32_t number;
    const char *file, *host; // either may be NULL
    uint32_t pid;
    bool partial, straggler;
    int64_t measures[MEASURES]; // each may be unknown
    int64_t exchanges;          // how many kernels, copies and calls communicate
    KernelLoad *kernels;
} Rank;

// A value over the ranks that have it. With none, all are unknown.
typedef struct {
    int64_t min, median, max;
    int32_t min_rank, max_rank;
    size_t ranks;
} Spread;

typedef struct {
    Text kernel;
    Spread load;
} KernelSpread;

typedef struct Job {
    // The totals and metrics of all ranks together, as if of one process, and their notices.
    Profile *profile;
    Rank *ranks;
    RuleSet named;   // as for findings_of
    const char *gap; // why its ranks' evidence is not complete (see findings/evidence.h), or NULL

    // The rest is filled by job_finish, which also puts the ranks in order.
    Spread spreads[MEASURES];
    Measure load;          // the best measure of work that all ranks have: compute time if they do
    KernelSpread *kernels; // of that measure, the largest first
    Findings findings; // those of the ranks, one for each cause, and those of the job as a whole

    struct JobParts *parts;
} Job;

Job *job_new(RuleSet named);
void job_free(Job *job);

// Adds each process of a finished profile as a rank. The three may be freed afterwards.
void job_add(Job *job, const char *file, const Profile *profile, const Metrics *metrics,
             const Findings *findings);
// Notes a rank's file that could not be read.
void job_add_unread(Job *job, const char *message);
// Notes a file that is no profile, and was not meant to be.
void job_add_passed_over(Job *job, const char *file);
void job_finish(Job *job);

// The finished job of one profile that holds several ranks, or else NULL. What comparing them finds
// is added to `findings`, which the job must outlive.
Job *job_within(const Profile *profile, const Metrics *metrics, RuleSet named, Findings *findings);
