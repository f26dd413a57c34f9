// Findings: what to change in a program, largest saving first.
#pragma once

#include "findings/breakdown.h"
#include "metrics/metrics.h"

typedef struct {
    const char *rule;     // its id: "uncoalesced"
    const char *title;    // "Uncoalesced stores in transpose()"
    const char *evidence; // the user's own numbers, in a sentence or two
    const char *fix;
    const char *example; // "examples/transpose", or NULL
    Text kernel;         // its symbol, or 0
    const char *file;    // NULL if not known
    uint32_t line;       // 0 if not known
    const char *caller;  // the calling function, NVTX range or operator, or NULL
    Time saving;         // estimated, or unknown
    Time cost;           // the time that the saving is a part of, or unknown
    // A steady step without the profiler, and what the fix takes off it; 0 if none repeats.
    Time step, step_saving;
    Time at_stake;      // with no saving: the most that the fix could save, or 0. Ranks it
    Time before_others; // if it saves less until other fixes are made: the most then. Ranks it
    double waste;       // ranks findings that have no saving: wasted warp-wide steps
    bool is_note;       // it misleads timers, but its fix does not shorten the run
    // One place on the timeline that shows it; `start` is unknown if there is none.
    uint32_t pid;
    Time start, end;
} Finding;

// A rule that could not run on this profile.
typedef struct {
    const char *rule;
    const char *remedy; // how to get the evidence; rules that lack the same share the text
} Unchecked;

// A kernel's place against its card's ceilings. Any number may be unknown. Where the profile gives
// no NUMBERS_TRAFFIC, there is no `busiest`, and the bytes are those asked for, before any cache.
typedef struct {
    Text kernel;
    const char *name;              // short, as findings have it
    const char *arithmetic;        // whose operations and peak these are: "FP32", "BF16 tensor"
    bool in_integers;              // so they are no FLOPs
    double flops, bytes;           // a launch, the bytes being those of device memory
    double seconds;                // a launch
    double peak_flops, peak_bytes; // a second
    const char *busiest;           // the part of the GPU that it uses most: "device memory"
    double busy;                   // how much, 0 to 1
    bool latency_bound;            // so little that the kernel waits for no part's throughput
    double tensor_busy;            // the same as `busy`, for the tensor cores
    Source source;                 // of the bytes and of how busy the parts are
    bool in_library;
} RooflinePoint;

typedef struct {
    Finding *list;
    Unchecked *unchecked;
    RooflinePoint *roofline;
    Breakdown breakdown;
    Time recorded, replayed; // the run, and the model's replay of it with no fix; or unknown
    Arena arena;
} Findings;

// The modelled card's figures, or what `warpsight bench` measured on the profile's; else unknown.
typedef struct {
    double pinned_upload, pinned_download;           // bytes a second
    double device_copy, peer_copy, managed_prefetch; // bytes a second
    double fp32_flops, fp64_flops;
    double managed_fault;           // bytes a second
    double pin_ns, pin_ns_per_byte; // to pin a buffer and unpin it
    double graph_gap_ns;            // between two kernels of a graph
    double launch_ns;               // on the host, with no profiler
    const char *basis;              // "as `warpsight bench` measured"
} Calibration;

Calibration calibration_unknown(void);

// A bit for each index of findings_rule_id.
typedef uint64_t RuleSet;

// The profile must be finished. It and `metrics` must outlive the findings. The rules in `named`
// report a mistake however small a part of the run it is.
Findings findings_of(const Profile *profile, const Metrics *metrics, const Calibration *calibration,
                     RuleSet named);
void findings_free(Findings *findings);

// For qsort: the order of a list of findings.
int findings_by_rank(const void *left, const void *right);

// The rules that compare the ranks of a job; see job/imbalance.c.
#define RULE_STRAGGLER "straggler"
#define RULE_EXPOSED_COMMUNICATION "exposed-communication"
#define LACKS_TRUE_WAITS "Run on GPUs: here, ranks also wait for each other's simulation."

// The rules' ids in turn, and then NULL.
const char *findings_rule_id(size_t index);
// What the rule of that id finds, as a phrase with a lower-case start.
const char *findings_rule_meaning(const char *id);
