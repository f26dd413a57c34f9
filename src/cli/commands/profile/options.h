// The command line of a profiling run, under either name.
#pragma once

#include <stdio.h>

#include "findings/fail_on.h"
#include "report/report.h"
#include "report/text/style.h"

// Why a run fails. Each has an exit status under each name.
typedef enum {
    FAULT_NONE,
    FAULT_NO_APPLICATION,
    FAULT_UNSET_VARIABLE,
    FAULT_BAD_OPTION,
    FAULT_MISSING_VALUE,
    FAULT_NOT_FOUND,
    FAULT_NOT_EXECUTABLE,
    FAULT_CANNOT_PROFILE,
    FAULT_CANNOT_WRITE,
    FAULT_CANNOT_IMPORT,
    FAULT_NO_DRIVER,
    FAULT_FINDINGS,
} Fault;

// One --metrics or --events, with the scopes that stood before it.
typedef struct {
    const char *names, *kernels, *devices;
    bool is_event;
} Asked;

typedef struct {
    const Writer *writer;
    const char *pattern;
} Output;

// Each value is the word that was given, or NULL.
typedef struct {
    TextStyle style;
    bool help, version, query_metrics, query_events, summary, quiet, force, children, deep;
    const char *backend, *launches_per_kernel;
    const char *export_profile, *log_file, *time_unit, *timeout, *demangling;
    const char *from_start, *unified_memory, *api_trace, *concurrent, *trace, *replay, *sensors;
    const char *process_name, *context_name, *stream_name, *annotate_mpi, *latencies;
    const char *kernels, *devices; // the scopes as they stand so far

    FailOn fail_on;
    bool gated; // --fail-on was given

    // Vectors.
    const char **nvcc_flags;
    Asked *asked;
    Output *outputs;
    const char **inputs;
    char **ignored; // a warning for each option that has no effect

    char **program; // its words, to a NULL; NULL if there is none
} Options;

Fault options_parse(Options *options, int argc, char **argv, bool nvprof, Error *error);
void options_free(Options *options);

// Whether an option was given this very word.
bool option_is(const char *value, const char *word);
// Prints the error, and returns the exit status.
int options_fail(const Options *options, Fault fault, const Error *error);
