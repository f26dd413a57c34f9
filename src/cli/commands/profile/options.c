// What follows from the options of a profiling run together.
#include "cli/commands/profile/options.h"

#include "cli/output/pattern.h"

Options options_default(bool nvprof) {
    return (Options){.style.nvprof = nvprof,
                     .launches_per_kernel = UNKNOWN(int64_t),
                     .schedule = UNKNOWN(int64_t),
                     .kernels = "",
                     .devices = ""};
}

static bool schedule_suits_options(const Options *options, Error *error) {
    if (options->inputs)
        return error_set(error, "--schedule is for a program that is run: a saved profile keeps "
                                "the order that it was made in.");
    return !option_is(options->backend, "gpu") ||
           error_set(error, "--schedule orders the software device's work, so it cannot go with "
                            "--backend gpu.");
}

Fault options_conclude(void *settings, Error *error) {
    Options *options = settings;
    TextStyle *style = &options->style;
    options->deep |= options->counters && !options->asked;
    style->live = options->program != NULL;
    style->mangled = option_is(options->demangling, "off");
    style->time_unit = options->time_unit ? (TimeUnit)option_choice_place("ns|us|ms|s|col|auto",
                                                                          options->time_unit)
                                          : TIME_AUTOMATIC;
    bool summary =
        options->summary || style->gpu_summary || style->api_summary || style->summary_per_gpu;
    bool trace = style->gpu_trace || style->api_trace;
    if (summary && trace)
        return error_set(error, "Use either the print summary options or the print trace options."),
               FAULT_BAD_OPTION;
    bool by_default = !summary && !trace && !(style->nvprof && options->export_profile);
    style->brief = by_default && !style->nvprof && !style->csv;
    if (options->summary || by_default) style->gpu_summary = style->api_summary = true;

    if (options->inputs && options->program)
        return error_set(error, "-i reports on a file, and cannot run an application too."),
               FAULT_BAD_OPTION;
    if (options->cards && options->inputs)
        return error_set(error, "--gpu is for a program that is run: a saved profile keeps the "
                                "card that it was made on."),
               FAULT_BAD_OPTION;
    if (options->cards && option_is(options->backend, "gpu"))
        return error_set(error, "--gpu chooses the software device's card, so it cannot go with "
                                "--backend gpu. CUDA_VISIBLE_DEVICES chooses among real GPUs."),
               FAULT_BAD_OPTION;
    if (is_known(options->schedule) && !schedule_suits_options(options, error))
        return FAULT_BAD_OPTION;
    if (options->cards || is_known(options->schedule)) options->backend = "soft";
    if (option_is(options->counters, "hardware")) {
        if (option_is(options->backend, "soft"))
            return error_set(error, "--counters hardware needs a GPU, so it cannot go with "
                                    "--backend soft, --gpu or --schedule."),
                   FAULT_BAD_OPTION;
        options->backend = "gpu";
    }
    if (style->nvprof && options->children && options->export_profile &&
        !pattern_has(options->export_profile, 'p'))
        return error_set(error, "With --profile-child-processes, the name of the output file must "
                                "hold \"%%p\"."),
               FAULT_BAD_OPTION;
    return rule_gate_check(&options->gate, error);
}

void options_free(Options *options) {
    arreach(warning, options->ignored) free(*warning);
    arrfree(options->ignored);
    arrfree(options->cards);
    arrfree(options->asked);
    arrfree(options->outputs);
    arrfree(options->inputs);
    arrfree(options->nvcc_flags);
    arrfree(options->program);
}
