// The options of a profiling run.
#include "cli/commands/profile/option_table.h"

#include <string.h>

#include "base/memory.h"
#include "cli/commands/profile/options.h"
#include "cli/output/pattern.h"
#include "record/scope.h"

static Fault check_pattern(const GivenOption *given, bool is_label, Error *error) {
    if (option_check_name(given, error)) return FAULT_BAD_VALUE;
    PatternFault fault = pattern_check(given->value, is_label, error);
    if (fault == PATTERN_MALFORMED) return FAULT_BAD_VALUE;
    return fault ? FAULT_UNSET_VARIABLE : FAULT_NONE;
}

static Fault keep_file_pattern(const GivenOption *given, Error *error) {
    *(const char **)given->member = given->value;
    return check_pattern(given, false, error);
}

static Fault keep_log_pattern(const GivenOption *given, Error *error) {
    bool is_stream = option_choice_place("%1|%2", given->value) >= 0;
    return (is_stream ? option_keep_word : keep_file_pattern)(given, error);
}

static Fault keep_label_pattern(const GivenOption *given, Error *error) {
    *(const char **)given->member = given->value;
    return check_pattern(given, true, error);
}

static Fault add_writer_output(const GivenOption *given, Error *error) {
    destinations_add(given->member,
                     (Destination){given->option->name, given->value, .is_pattern = true});
    return check_pattern(given, false, error);
}

static Fault keep_scope(const GivenOption *given, Error *error) {
    const Options *options = given->settings;
    *(const char **)given->member = given->value;
    Scope scope;
    if (!strpbrk(options->kernels, "\t\n") &&
        scope_parse(&scope, options->devices, options->kernels))
        return scope_free(&scope), FAULT_NONE;
    error_set(error, "%s takes %s, not '%s'", given->spelling,
              given->member == &options->devices
                  ? "all, or numbers with commas between"
                  : "a regular expression or CONTEXT:STREAM:NAME:INVOCATION",
              given->value);
    return FAULT_BAD_VALUE;
}

// With no value, it asks for all.
static Fault ask_for_names(const GivenOption *given, bool is_event) {
    Options *options = given->settings;
    arrput(options->asked, ((Asked){given->value ? given->value : "all", options->kernels,
                                    options->devices, is_event}));
    return FAULT_NONE;
}

static Fault ask_for_metrics(const GivenOption *given, Error *error) {
    (void)error;
    return ask_for_names(given, false);
}

static Fault ask_for_events(const GivenOption *given, Error *error) {
    (void)error;
    return ask_for_names(given, true);
}

// There is no warning if its value is the first of its choices.
static Fault warn_of_ignoring(const GivenOption *given, Error *error) {
    const char *value = given->value;
    if (!value || option_choice_place(given->option->value, value) != 0)
        arrput(*(char ***)given->member,
               xasprintf("%s%s%s is not supported, and is ignored.", given->spelling,
                         value ? " " : "", value ? value : ""));
    return option_check_choice(given, error);
}

#define IN(member) offsetof(Options, member)
#define ON_OFF "on|off"
#define SWITCH(member) NULL, option_set_switch, IN(member)
#define WORD(choices, member) choices, option_keep_word, IN(member)
// What it asks for is done anyway, or changes no result.
#define NEEDLESS(name, value) \
    { name, 0, value, option_check_choice, .help = NULL }
#define IGNORED(name, value) \
    { name, 0, value, warn_of_ignoring, IN(ignored), .help = NULL }

static const Option before_writers[] = {
    {"backend", 0, WORD("auto|gpu|soft", backend),
     "where the program runs: auto takes the GPU if there is one, and else the software device",
     "Running", .ours = true},
    {"gpu", 0, "MODELS", option_keep_cards, IN(cards),
     "run on the software device as this card: a model that warpsight info lists, or a file from "
     "warpsight bench. With several, and commas between, also give each kernel's time on each",
     .ours = true},
    {SCHEDULE_OPTION(IN(schedule)),
     .help = "run on the software device with warps, blocks and streams in the order that this "
             "number chooses, and garbage in fresh memory, so that a race gives its wrong answer"},
    {"deep", 0, SWITCH(deep),
     "on a GPU, add counters, ceilings, stalls and source lines; it may run the program twice",
     .ours = true},
    {"counters", 0, WORD("auto|hardware|replay", counters),
     "where a GPU's counts come from: its counters, or captured launches on the software device; "
     "auto takes those where counters are denied",
     .ours = true},
    {"clock", 0, WORD("model|real", clock),
     "what the program's own timers read on the software device: the modelled card's time, or the "
     "real time, simulation included",
     .ours = true},
    {"nvcc-flags", 0, "FLAGS", option_append_word, IN(nvcc_flags),
     "more flags for building a .cu file", .ours = true},
    {TIMEOUT_OPTION(IN(timeout)), .help = "stop the program this long after it starts CUDA"},
    {"profile-from-start", 0, WORD(ON_OFF, from_start),
     .help = "off waits for cudaProfilerStart()"},
    {"profile-child-processes", 0, SWITCH(children),
     .help = "follow the program's children too (warpsight always does)"},
    {"profile-api-trace", 0, WORD("all|none|runtime|driver", api_trace),
     .help = "the calls to record"},
    {"trace", 0, WORD("gpu|api|gpu,api|api,gpu", trace),
     .help = "record only GPU work, or only calls"},
    {"unified-memory-profiling", 0, WORD("per-process-device|off", unified_memory),
     .help = "record page faults and migrations"},
    {"concurrent-kernels", 0, WORD(ON_OFF, concurrent), .help = "off runs one kernel at a time"},
    {"system-profiling", 0, WORD("off|on", sensors),
     .help = "record clocks, temperature and power"},
    {"kernel-latency-timestamps", 0, WORD("off|on", latencies),
     .help = "save with -o when each launch was queued and submitted"},
    {"annotate-mpi", 0, WORD("off|openmpi|mpich", annotate_mpi),
     .help = "record MPI calls as NVTX ranges"},

    {"metrics", 'm', "NAMES", ask_for_metrics, 0,
     "nvprof's metrics or PerfWorks counters, with commas between, or all", .section = "Counting"},
    {"events", 'e', "NAMES", ask_for_events,
     .help = "nvprof's events, with commas between, or all"},
    {"analysis-metrics", 0, NULL, ask_for_metrics, .help = "the same as --metrics all"},
    {"kernels", 0, "NAME", keep_scope, IN(kernels),
     .help = "limit the -m and -e that follow to kernels whose name matches a regular expression, "
             "or to CONTEXT:STREAM:NAME:INVOCATION"},
    {"devices", 0, "IDS", keep_scope, IN(devices),
     .help = "limit the -m and -e that follow, and the queries"},
    {"launches-per-kernel", 0, "N", option_keep_whole, IN(launches_per_kernel),
     "count only the first N launches of each kernel and launch shape; 0 counts all (default: 3 "
     "for warpsight on a GPU, else all)",
     .most = 999999999, .ours = true},
    {"replay-mode", 0, WORD("kernel|disabled|application", replay),
     .help = "what is run again for counters that need several passes; disabled leaves them out"},
    {"query-metrics", 0, SWITCH(query_metrics), .help = "list the metrics"},
    {"query-events", 0, SWITCH(query_events), .help = "list the events"},

    {"print-summary", 's', SWITCH(summary), "totals of GPU work and of calls (the default)",
     .section = "Tables"},
    {"print-gpu-summary", 0, SWITCH(style.gpu_summary), .help = "totals of GPU work"},
    {"print-api-summary", 0, SWITCH(style.api_summary), .help = "totals of calls"},
    {"print-summary-per-gpu", 0, SWITCH(style.summary_per_gpu), .help = "totals for each GPU"},
    {"print-gpu-trace", 0, SWITCH(style.gpu_trace),
     .help = "a row for each kernel and copy; with -m or -e, each launch's values"},
    {"print-api-trace", 0, SWITCH(style.api_trace), .help = "a row for each call"},
    {"print-source-lines", 0, SWITCH(style.source_lines),
     "the counts of each source line and, with no GPU, its time", .ours = true},
    {"source-level-analysis", 'a', "KINDS", option_set_switch, IN(style.source_lines),
     .help = "the same as --print-source-lines"},
    {"csv", 0, SWITCH(style.csv), .help = "tables as comma-separated values"},
    {"normalized-time-unit", 'u', WORD("ns|us|ms|s|col|auto", time_unit),
     .help = "one unit for all times, or for each column"},
    {"demangling", 0, WORD(ON_OFF, demangling), .help = "off shows kernels by their symbols"},
    {"process-name", 0, "PATTERN", keep_label_pattern, IN(process_name),
     .help = "a name for the process"},
    {"context-name", 0, "PATTERN", keep_label_pattern, IN(context_name),
     .help = "names for contexts; %i is the id"},
    {"stream-name", 0, "PATTERN", keep_label_pattern, IN(stream_name),
     .help = "names for streams; %i is the id"},
    {"quiet", 0, SWITCH(quiet), .help = "print nothing but errors"},
    {"fail-on", 0, "RULES", option_add_rules, IN(gate),
     "exit with status 1 on a finding of these rules (with commas between, or all), or if they "
     "cannot be judged",
     .ours = true},

    {"import-profile", 'i', "FILE", option_append_word, IN(inputs),
     "report on saved profiles: warpsight's, Nsight's, PyTorch's, JAX's, TensorFlow's or "
     "nvprof's. Several, or a folder, are the ranks of a job",
     .section = "Files (in a name, %p is the process id, %h the host, %q{VAR} a variable)",
     .takes_operands = true},
    {"export-profile", 'o', "FILE", keep_file_pattern, IN(export_profile),
     .help = "save the profile"},
    {FORCE_OPTION, .help = "let an output replace any file but an input"},
    {"log-file", 0, "FILE", keep_log_pattern, IN(log_file),
     .help = "print the report there; - or %1 is standard output"},
};

static const Option after_writers[] = {
    {HELP_OPTION, .section = "Other"},
    {"version", 'V', SWITCH(version), .help = "show the version"},

    {"output-profile", 0, "FILE", keep_file_pattern, IN(export_profile), .help = NULL},
    {"log-file-verbose", 0, "FILE", keep_log_pattern, IN(log_file), .help = NULL},
    NEEDLESS("track-memory-allocations", ON_OFF),
    NEEDLESS("skip-kernel-replay-save-restore", ON_OFF),
    NEEDLESS("device-buffer-size", "MB"),
    NEEDLESS("device-cdp-buffer-size", "MB"),
    NEEDLESS("profiling-semaphore-pool-size", "COUNT"),
    IGNORED("aggregate-mode", ON_OFF),
    IGNORED("profile-all-processes", NULL),
    IGNORED("openacc-profiling", "off|on"),
    IGNORED("openmp-profiling", "off|on"),
    IGNORED("openacc-summary-mode", "exclusive|inclusive"),
    IGNORED("print-openacc-summary", NULL),
    IGNORED("print-openacc-trace", NULL),
    IGNORED("print-openacc-constructs", NULL),
    IGNORED("print-openmp-summary", NULL),
    IGNORED("dependency-analysis", NULL),
    IGNORED("print-dependency-analysis-trace", NULL),
    IGNORED("print-nvlink-topology", NULL),
    IGNORED("print-pci-topology", NULL),
    IGNORED("cpu-thread-tracing", "off|on"),
    IGNORED("event-collection-mode", "kernel|continuous"),
    IGNORED("continuous-sampling-interval", "MS"),
    IGNORED("pc-sampling-period", "POWER"),
    IGNORED("cpu-profiling", "off|on"),
    IGNORED("cpu-profiling-frequency", "HZ"),
    IGNORED("cpu-profiling-max-depth", "DEPTH"),
    IGNORED("cpu-profiling-mode", "bottom-up|flat|top-down"),
    IGNORED("cpu-profiling-percentage-threshold", "PERCENT"),
    IGNORED("cpu-profiling-scope", "function|instruction"),
    IGNORED("cpu-profiling-thread-mode", "aggregated|separated"),
    IGNORED("cpu-profiling-unwind-stack", ON_OFF),
    IGNORED("cpu-profiling-show-library", "off|on"),
    IGNORED("cpu-profiling-show-ccff", "off|on"),
    IGNORED("cpu-profiling-explain-ccff", "FILE"),
};

Option *option_table(bool nvprof) {
    Option *table = NULL;
    for (size_t i = 0; i < COUNT_OF(before_writers); i++)
        if (!nvprof || before_writers[i].offset != IN(schedule)) arrput(table, before_writers[i]);
    const Writer *writer;
    for (size_t i = 0; (writer = report_writer(i)); i++)
        arrput(table, ((Option){writer->name, 0, "FILE", add_writer_output, IN(outputs),
                                writer->help, .ours = true}));
    for (size_t i = 0; i < COUNT_OF(after_writers); i++) arrput(table, after_writers[i]);
    arrput(table, (Option){0});
    return table;
}
