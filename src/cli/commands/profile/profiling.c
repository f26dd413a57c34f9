// From the options to one of: help, a query, a report on files, or a live run.
#include "cli/commands/profile/profiling.h"

#include "cli/commands/profile/list_metrics.h"
#include "cli/commands/profile/live.h"
#include "cli/commands/profile/option_table.h"
#include "cli/commands/profile/outputs.h"
#include "cli/commands/profile/saved.h"
#include "cli/commands/profile/usage.h"
#include "cli/console.h"
#include "cli/output/guard.h"
#include "version.h"

static int print_version(bool nvprof) {
    if (nvprof) puts("nvprof: the command line of NVIDIA's nvprof, provided by warpsight");
    printf("%s " WARPSIGHT_VERSION "\n", nvprof ? "Release version" : "warpsight");
    return EXIT_SUCCESS;
}

static int print_metric_lists(const Options *options) {
    Error error;
    Fault fault = list_metrics(options, &error);
    return fault ? fault_report(fault, &error) : EXIT_SUCCESS;
}

static int report_with_log(const Options *options) {
    Error error;
    Log log;
    if (options->program) guard_add_program(options->program);
    arreach(input, options->inputs) guard_add_input(*input);
    if (!profile_outputs_claim(options, &error)) return fault_report(FAULT_CANNOT_WRITE, &error);
    log_prepare(&log, options);
    arreach(warning, options->ignored) console_warning("%s", *warning);
    int status = options->program ? live_run(options, &log) : saved_run(options, &log);
    int closing = log_close(&log, &error) ? 0 : fault_report(FAULT_CANNOT_WRITE, &error);
    return status ? status : closing;
}

static int do_what_options_ask(const Options *options) {
    bool nvprof = options->style.nvprof;
    if (options->version) return print_version(nvprof);
    card_choice_apply(options->cards);
    if (options->query_metrics || options->query_events) return print_metric_lists(options);
    if (options->program || options->inputs) return report_with_log(options);
    arreach(warning, options->ignored) console_warning("%s", *warning);
    Error error;
    error_set(&error, nvprof ? "no application specified."
                             : "name a program, a .cu file or -i FILE; see `warpsight --help`");
    return fault_report(FAULT_NO_APPLICATION, &error);
}

int profiling_run(int argc, char **argv, bool nvprof) {
    Options options = options_default(nvprof);
    Option *table = option_table(nvprof);
    Syntax syntax = {.options = table,
                     .operands = offsetof(Options, program),
                     .runs_program = true,
                     .conclude = options_conclude};
    Error error;
    bool wants_help;
    Fault fault = options_parse(&syntax, argc, argv, nvprof, &options, &wants_help, &error);
    int status = EXIT_SUCCESS;
    if (wants_help)
        usage_print(table, nvprof);
    else
        status = fault ? fault_report(fault, &error) : do_what_options_ask(&options);
    arrfree(table);
    options_free(&options);
    return status;
}
