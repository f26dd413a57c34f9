// From the options to one of: help, a query, a report on files, or a live run.
#include "cli/commands/profile/profiling.h"

#include "cli/commands/profile/list_metrics.h"
#include "cli/commands/profile/live.h"
#include "cli/commands/profile/option_table.h"
#include "cli/commands/profile/outputs.h"
#include "cli/commands/profile/saved.h"
#include "cli/console.h"
#include "cli/output/guard.h"
#include "runner/backends.h"
#include "version.h"

static int print_version(bool nvprof) {
    if (nvprof) puts("nvprof: the command line of NVIDIA's nvprof, provided by warpsight");
    printf("%s " WARPSIGHT_VERSION "\n", nvprof ? "Release version" : "warpsight");
    return EXIT_SUCCESS;
}

static int query(const Options *options) {
    Error error;
    Backend backend;
    Fault fault = backend_choose(options, &backend, &error) ? list_metrics(options, backend, &error)
                                                            : FAULT_NO_DRIVER;
    return fault ? options_fail(options, fault, &error) : EXIT_SUCCESS;
}

static int run_logged(const Options *options) {
    Error error;
    Log log;
    if (options->force) guard_allow_replacing();
    if (options->program) guard_add_program(options->program);
    arreach(input, options->inputs) guard_add_input(*input);
    if (!destinations_check(options, &error))
        return options_fail(options, FAULT_CANNOT_WRITE, &error);
    log_prepare(&log, options);
    arreach(warning, options->ignored) console_warning("%s", *warning);
    int status = options->program ? live_run(options, &log) : saved_run(options, &log);
    int closing = log_close(&log, &error) ? 0 : options_fail(options, FAULT_CANNOT_WRITE, &error);
    return status ? status : closing;
}

static int run(Options *options) {
    bool nvprof = options->style.nvprof;
    if (options->help) return options_print_help(nvprof, stdout), EXIT_SUCCESS;
    if (options->version) return print_version(nvprof);
    if (options->query_metrics || options->query_events) return query(options);
    options->style.live = options->program != NULL;
    if (options->program || options->inputs) return run_logged(options);
    arreach(warning, options->ignored) console_warning("%s", *warning);
    Error error;
    error_set(&error, nvprof ? "no application specified."
                             : "name a program, a .cu file or -i FILE; see warpsight --help");
    return options_fail(options, FAULT_NO_APPLICATION, &error);
}

int profiling_run(int argc, char **argv, bool nvprof) {
    Options options;
    Error error;
    Fault fault = options_parse(&options, argc, argv, nvprof, &error);
    int status = fault ? options_fail(&options, fault, &error) : run(&options);
    options_free(&options);
    return status;
}
