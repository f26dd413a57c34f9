// The command line of a profiling run, under either name.
#pragma once

#include "cli/card_choice.h"
#include "cli/option_values.h"
#include "cli/output/destination.h"
#include "report/report.h"
#include "report/text/style.h"

// One --metrics or --events, with the scopes that stood before it.
typedef struct {
    const char *names, *kernels, *devices;
    bool is_event;
} Asked;

// Each string is the word that was given, or NULL.
typedef struct {
    TextStyle style;
    bool version, query_metrics, query_events, summary, quiet, children, deep;
    int64_t launches_per_kernel, schedule; // unknown unless they are given
    double timeout;
    const char *backend, *export_profile, *log_file, *time_unit, *demangling;
    const char *from_start, *unified_memory, *api_trace, *clock, *concurrent, *trace, *replay,
        *sensors;
    const char *process_name, *context_name, *stream_name, *annotate_mpi, *latencies, *counters;
    const char *kernels, *devices; // the scopes as they stand so far

    RuleGate gate;

    // Vectors.
    const char **nvcc_flags;
    const GpuModel **cards;
    Asked *asked;
    Destination *outputs; // of the writers
    const char **inputs;
    char **ignored;       // a warning for each option that has no effect
    const char **program; // its words
} Options;

// The starting point for the parser.
Options options_default(bool nvprof);
// A Syntax's `conclude`.
Fault options_conclude(void *settings, Error *error);
void options_free(Options *options);
