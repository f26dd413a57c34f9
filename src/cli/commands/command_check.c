// warpsight check: runs a program on the software device, and reports its bugs.

#include <string.h>

#include "base/units.h"
#include "cli/card_choice.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/output/destination.h"
#include "cli/output/guard.h"
#include "cli/run_news.h"
#include "findings/defect_kinds.h"
#include "findings/evidence.h"
#include "report/check_result.h"
#include "report/text/defects.h"
#include "runner/runner.h"

extern const Command command_check;

static const char ABOUT[] =
    "Runs the program on the software device, and reports its bugs: bad accesses, races within a\n"
    "kernel, between streams and with the host, misused barriers and shuffles, leaks, and CUDA\n"
    "errors that it never looked at. No GPU is needed. The exit status is 1 if it found any or\n"
    "could not check, and else the program's.\n";

static void print_kinds_for_help(bool notes) {
    enum { TERM_WIDTH = 21 };
    const DefectKindInfo *kind;
    for (size_t i = 0; (kind = defect_kind_at(i)); i++)
        if (kind->is_note == notes) help_print_entry(kind->id, TERM_WIDTH, kind->meaning);
}

static void print_all_kinds_for_help(void) {
    puts("\nKinds of defect:");
    print_kinds_for_help(false);
    puts("\nKinds of note, which fail no check:");
    print_kinds_for_help(true);
}

typedef struct {
    double timeout;
    int64_t schedule; // unknown unless it is given
    DefectKindSet ignored;
    // Vectors.
    const GpuModel **cards;
    Destination *outputs;
    const char **nvcc_flags, **program;
} CheckOptions;

static Fault refuse_other_backends(const GivenOption *given, Error *error) {
    if (option_choice_place(given->option->value, given->value) >= 0) return FAULT_NONE;
    error_set(error, "check runs on the software device only, not on '%s'", given->value);
    return FAULT_BAD_VALUE;
}

static Fault add_ignored_kinds(const GivenOption *given, Error *error) {
    if (defect_kinds_add(given->member, given->value, error)) return FAULT_NONE;
    return error_prefix(error, "%s", given->spelling), FAULT_BAD_VALUE;
}

static Fault add_sarif_file(const GivenOption *given, Error *error) {
    destinations_add(given->member,
                     (Destination){.kind = OUTPUT_CHECK_SARIF, .name = given->value});
    return option_check_name(given, error);
}

static const Option OPTIONS[] = {
    {"backend", 0, "auto|soft", refuse_other_backends,
     .help = "accepted, as in a profiling run; both mean the software device"},
    {"gpu", 0, "MODEL", option_keep_cards, offsetof(CheckOptions, cards),
     .help = "the card whose limits apply: a model that warpsight info lists, or a card file"},
    {SCHEDULE_OPTION(offsetof(CheckOptions, schedule)),
     .help = "run warps, blocks and streams in the order that this number chooses, with garbage in "
             "fresh memory"},
    {"ignore", 0, "KINDS", add_ignored_kinds, offsetof(CheckOptions, ignored),
     .help = "leave out defects and notes of these kinds, with commas between"},
    {"json", 0, "FILE", option_add_json_file, offsetof(CheckOptions, outputs),
     .help = "also write the result as JSON; - is standard output"},
    {"sarif", 0, "FILE", add_sarif_file, offsetof(CheckOptions, outputs),
     .help = "also write it as SARIF, for code scanning"},
    {FORCE_OPTION, .help = "let an output replace any file but an input"},
    {"nvcc-flags", 0, "FLAGS", option_append_word, offsetof(CheckOptions, nvcc_flags),
     .help = "more flags for building FILE.cu"},
    {TIMEOUT_OPTION(offsetof(CheckOptions, timeout)),
     .help = "stop the program after that long, and say where its kernel was"},
    {HELP_OPTION},
    {0},
};

static Fault conclude_check_options(void *settings, Error *error) {
    const CheckOptions *options = settings;
    if (arrlen(options->cards) > 1)
        return error_set(error, "check takes one card for --gpu: run it once for each"),
               FAULT_BAD_OPTION;
    if (!options->nvcc_flags || runner_is_source(options->program[0])) return FAULT_NONE;
    error_set(error, "--nvcc-flags is for a .cu file, and %s is not one", options->program[0]);
    return FAULT_BAD_OPTION;
}

// The build has found more inputs.
static bool claim_check_outputs(void *outputs, Error *error) {
    return destinations_claim(outputs, error);
}

static bool run_under_checker(const CheckOptions *options, Profile *profile, Outcome *outcome,
                              Error *error) {
    RunRequest request = {.backend = &soft_backend,
                          .words = options->program,
                          .nvcc_flags = options->nvcc_flags,
                          .timeout = options->timeout,
                          .output_aside = destinations_use_stdout(options->outputs),
                          .check = true};
    RunListener listener = run_news_listener();
    listener.on_built = claim_check_outputs;
    listener.context = options->outputs;
    card_choice_apply(options->cards);
    guard_add_program(options->program);
    return destinations_claim(options->outputs, error) &&
           runner_profile(&request, &listener, profile, outcome, error);
}

static int print_check_verdict(const CheckResult *result) {
    size_t defects = profile_bug_count(result->profile);
    defects_print(result->profile, stderr, console_width(stderr));
    check_print_failed_calls(result, stderr, console_width(stderr));
    char *remarks = check_verdict_remarks(result);
    if (!defects && result->exit_status && !result->gap)
        console_note("The program itself exited with %d.", result->exit_status);
    if (result->gap)
        console_error(0, "The program was not fully checked: %s%s.", result->gap,
                      defects ? "" : remarks);
    if (defects || !result->gap)
        console_note(
            "%s defect%s found in %s kernel launch%s%s. Not looked for: " CHECK_NOT_LOOKED_FOR ".",
            defects ? units_count(defects).text : "No", defects == 1 ? "" : "s",
            units_count((uint64_t)result->launches).text, result->launches == 1 ? "" : "es",
            remarks);
    free(remarks);
    return defects || result->gap ? EXIT_FAILURE : result->exit_status;
}

static void print_check_json(const void *result, FILE *stream) { check_write_json(result, stream); }

static void print_check_sarif(const void *result, FILE *stream) {
    check_write_sarif(result, stream);
}

// One that fails does not keep the others from being written.
static bool write_check_outputs(const Destination *outputs, const CheckResult *result) {
    bool all = true;
    arreach(output, outputs) {
        bool is_sarif = strcmp(output->kind, OUTPUT_CHECK_SARIF) == 0;
        Error error;
        if (destination_write(output, 0, is_sarif ? print_check_sarif : print_check_json, result,
                              &error))
            continue;
        console_error(0, "%s", error.message);
        all = false;
    }
    return all;
}

static int check_program(const CheckOptions *options, Profile *profile) {
    Error error, why;
    Outcome outcome = {0};
    profile->schedule = options->schedule;
    if (!run_under_checker(options, profile, &outcome, &error))
        return console_error(EXIT_FAILURE, "%s", error.message);
    // This is judged before any defect is ignored.
    bool whole = outcome_is_whole(&outcome, &why) && evidence_is_whole(profile, &why) &&
                 evidence_has_no_fault(profile, &why);
    CheckResult result = {.program = options->program[0],
                          .exit_status = outcome_status(&outcome),
                          .gap = whole ? NULL : why.message};
    check_result_gather(&result, profile, options->ignored);
    int status = print_check_verdict(&result);
    if (!write_check_outputs(options->outputs, &result)) status = EXIT_FAILURE;
    check_result_free(&result);
    return status;
}

static int run_check(int argc, char **argv) {
    CheckOptions options = {.schedule = UNKNOWN(int64_t)};
    int status;
    if (command_read_options(&command_check, argc, argv, &options, &status)) {
        Profile *profile = profile_new(soft_backend.id);
        status = check_program(&options, profile);
        profile_free(profile);
    }
    arrfree(options.cards);
    arrfree(options.outputs);
    arrfree(options.nvcc_flags);
    arrfree(options.program);
    return status;
}

const Command command_check = {
    .syntax = {.command = "check",
               .options = OPTIONS,
               .operands = offsetof(CheckOptions, program),
               .operand_count = 1,
               .runs_program = true,
               .lacking = "name a program, a .cu file or a .py file to check",
               .conclude = conclude_check_options},
    .summary = "find memory errors, races and unchecked CUDA errors, with no GPU",
    .operands = "PROGRAM|FILE.cu|FILE.py [ARGUMENTS]",
    .about = ABOUT,
    .remark = "With no --gpu, WARPSIGHT_SOFT_MODEL chooses the card (h100 unless set).\n"
              "WARPSIGHT_SOFT_DEVICES says how many there are.\n",
    .print_table = print_all_kinds_for_help,
    .run = run_check,
};
