// `warpsight diff`: what changed between two profiles, and whether that should fail a build.
#include <string.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/local_findings.h"
#include "cli/output/destination.h"
#include "cli/output/guard.h"
#include "findings/evidence.h"
#include "import/import.h"
#include "job/job.h"
#include "report/comparison.h"

extern const Command command_diff;

static const char ABOUT[] =
    "Shows what changed for each kernel, copy, API call and finding between two profiles, of any\n"
    "kind that -i reads. Exits with 1 if a check below fails, and with 2 if it cannot compare:\n"
    "a profile is partial or empty, or a figure or rule that a check names is missing or not\n"
    "comparable. Estimated times are the same on every run, so --threshold total_ns=5 is a gate\n"
    "for speed with no GPU.\n";

// As with diff(1), trouble is told apart from a difference.
enum { EXIT_TROUBLE = EXIT_USAGE };

typedef struct {
    RuleGate gate;
    bool all;
    // Vectors.
    Threshold *thresholds;
    Destination *json;
    const char **paths;
} DiffOptions;

typedef struct {
    char *name; // safe to show
    Profile *profile;
    Metrics *metrics;
    Findings findings;
    Job *job; // if the profile holds several ranks
} DiffSide;

static bool find_figure(const char *text, size_t length, const char **name, Error *error) {
    char word[64];
    snprintf(word, sizeof word, "%.*s", (int)length, text);
    Suggestion suggestion = {.word = word};
    for (size_t i = 0; (*name = comparison_cost_name(i)); i++) {
        if (strcmp(*name, word) == 0) return true;
        text_suggest(&suggestion, *name);
    }
    if (suggestion.best)
        return error_set(error, "--threshold: there is no figure '%s'; did you mean '%s'?", word,
                         suggestion.best);
    return error_set(error, "--threshold: there is no figure '%s'; --all lists them", word);
}

static Fault add_threshold(const GivenOption *given, Error *error) {
    Threshold threshold = {0};
    const char *text = given->value, *equals = strchr(text, '='),
               *number = equals ? equals + 1 : text;
    if (equals && !find_figure(text, (size_t)(equals - text), &threshold.name, error))
        return FAULT_BAD_VALUE;
    char *end;
    threshold.percent = strtod(number, &end);
    if (end == number || (*end && strcmp(end, "%") != 0) || !(threshold.percent >= 0)) {
        error_set(error, "--threshold takes a percentage such as 5, not '%s'", number);
        return FAULT_BAD_VALUE;
    }
    arrput(*(Threshold **)given->member, threshold);
    return FAULT_NONE;
}

static const Option OPTIONS[] = {
    {"threshold", 0, "[FIGURE=]PERCENT", add_threshold, offsetof(DiffOptions, thresholds),
     .help = "fail if any figure, or that one, is worse by more than this; repeat it, as in "
             "--threshold 0 --threshold inst_executed=10"},
    {"fail-on", 0, "RULES", option_add_rules, offsetof(DiffOptions, gate),
     .help = "fail on findings of these rules that BEFORE did not have"},
    {"all", 0, NULL, option_set_switch, offsetof(DiffOptions, all),
     .help = "also list what did not change"},
    {"json", 0, "FILE", option_add_json_file, offsetof(DiffOptions, json),
     .help = "write the comparison as JSON; - is standard output"},
    {FORCE_OPTION, .help = "let --json replace any file but an input"},
    {HELP_OPTION},
    {0},
};

static Fault check_gate_has_rules(void *settings, Error *error) {
    return rule_gate_check(&((const DiffOptions *)settings)->gate, error);
}

static bool diff_side_read(DiffSide *input, const char *path, RuleSet named, Error *error) {
    input->name = text_clean(path, strlen(path));
    Profile *profile = input->profile = profile_new(BACKEND_IMPORT);
    bool read = import_file(profile, path, console_progress(), error);
    console_progress_end();
    if (!read) return false;
    // A run that did nothing would pass every threshold.
    if (evidence_shown(profile) == SHOWS_NOTHING)
        return error_set(error, "%s holds no kernels, copies or calls", path);
    input->metrics = metrics_new(profile);
    input->findings = local_findings_of(profile, input->metrics, named);
    input->job = job_within(profile, input->metrics, named, &input->findings);
    return true;
}

static void diff_side_free(DiffSide *input) {
    findings_free(&input->findings);
    if (input->job) job_free(input->job);
    if (input->metrics) metrics_free(input->metrics);
    if (input->profile) profile_free(input->profile);
    free(input->name);
}

// Whether the gate's rules have no finding that only AFTER has, of those that are comparable or
// not.
static bool lacks_new_findings(const Comparison *comparison, const FailOn *gate, bool incomparable,
                               Error *why) {
    Findings added = {0};
    arreach(pair, comparison->findings) {
        if (!pair->before && pair->incomparable == incomparable) arrput(added.list, *pair->after);
    }
    bool clean = fail_on_passes(gate, &added, why);
    arrfree(added.list);
    return clean;
}

// BEFORE may have had the same mistakes.
static bool new_findings_can_be_judged(const Comparison *comparison, RuleSet rules, Error *why) {
    Error found;
    return lacks_new_findings(comparison, &(FailOn){.rules = rules}, true, &found) ||
           error_set(why, "%.400s, but BEFORE may have had that too, unseen", found.message);
}

static bool comparison_passes(const Comparison *comparison, const DiffOptions *options,
                              Error *why) {
    size_t figures = 0;
    arreach(difference, comparison->differences) {
        arreach(figure, difference->figures) figures += figure_exceeds(figure, options->thresholds);
    }
    bool clean = lacks_new_findings(comparison, &options->gate.fail_on, false, why);
    if (!figures) return clean;
    const char *verb = figures == 1 ? " is" : "s are";
    return (clean ? error_set : error_prefix)(why, "%zu figure%s past the threshold", figures,
                                              verb);
}

static bool side_can_be_judged(const DiffSide *input, const DiffSide *other, Error *why) {
    if (!evidence_covers_kernels(input->profile, why))
        return error_prefix(why, "%s cannot be judged", input->name);
    // Its figures would all be better, or all be new.
    return evidence_shown(input->profile) == SHOWS_KERNELS ||
           evidence_shown(other->profile) != SHOWS_KERNELS ||
           error_set(why, "%s cannot be judged: it holds no kernel", input->name);
}

// A check that names a figure or a rule needs it. One that takes them all lists those that it
// lacks.
static bool comparison_can_be_judged(const Comparison *comparison, const DiffSide *before,
                                     const DiffSide *after, const DiffOptions *options,
                                     Error *why) {
    if (!side_can_be_judged(before, after, why) || !side_can_be_judged(after, before, why))
        return false;
    bool general = false;
    arreach(threshold, options->thresholds) {
        general |= !threshold->name;
        if (threshold->name && !comparison_judges(comparison, threshold->name, why))
            return error_prefix(why, "--threshold");
    }
    if (general && !comparison_judges_all(comparison, why))
        console_warning("--threshold: %s.", why->message);
    if (!options->gate.given) return true;
    Judged judged = {&after->findings, evidence_shown(after->profile), after->job != NULL};
    if (!fail_on_judged(&options->gate.fail_on, &judged, why)) return false;
    if (!fail_on_judged_all(&options->gate.fail_on, &judged, why))
        console_note("%s.", why->message);
    if (!new_findings_can_be_judged(comparison, options->gate.fail_on.named, why)) return false;
    if (!new_findings_can_be_judged(comparison, options->gate.fail_on.rules, why))
        console_warning("%s.", why->message);
    return true;
}

static void print_comparison_json(const void *report, FILE *stream) {
    comparison_write_json(report, stream);
}

static int report_comparison(const DiffSide *before, const DiffSide *after,
                             const DiffOptions *options) {
    Error error, loss, gap;
    Comparison comparison =
        comparison_of(&(Side){before->profile, before->metrics, &before->findings},
                      &(Side){after->profile, after->metrics, &after->findings});
    if (*comparison.footing.caveat.message)
        console_warning("Times, instruction counts and occupancy %s: %s.",
                        comparison.footing.is_equal ? "may differ for another cause"
                                                    : "are not comparable",
                        comparison.footing.caveat.message);
    if (comparison.footing.counts_differ)
        console_warning("Instruction counts and occupancy are not comparable: one profile has the "
                        "GPU's counters, and the other has counts of captured launches.");
    bool judged = comparison_can_be_judged(&comparison, before, after, options, &gap);
    bool passed = comparison_passes(&comparison, options, &loss);
    ComparisonReport report = {.comparison = &comparison,
                               .before = before->name,
                               .after = after->name,
                               .thresholds = options->thresholds,
                               .all = options->all,
                               .failed = !judged || !passed,
                               .gap = judged ? NULL : gap.message};
    if (!destinations_use_stdout(options->json))
        comparison_print(&report, stdout, console_width(stdout));
    bool written = (fflush(stdout) == 0 || error_errno(&error, "cannot write the comparison")) &&
                   destinations_write(options->json, print_comparison_json, &report, &error);
    comparison_free(&comparison);
    int status = passed ? EXIT_SUCCESS : console_error(EXIT_FAILURE, "%s", loss.message);
    if (!judged) status = console_error(EXIT_TROUBLE, "%s", gap.message);
    return written ? status : console_error(EXIT_TROUBLE, "%s", error.message);
}

static int compare_files(const DiffOptions *options) {
    DiffSide before = {0}, after = {0};
    Error error;
    RuleSet named = options->gate.fail_on.named;
    arreach(path, options->paths) guard_add_input(*path);
    bool ready = destinations_claim(options->json, &error) &&
                 diff_side_read(&before, options->paths[0], named, &error) &&
                 diff_side_read(&after, options->paths[1], named, &error);
    int status = ready ? report_comparison(&before, &after, options)
                       : console_error(EXIT_TROUBLE, "%s", error.message);
    diff_side_free(&before);
    diff_side_free(&after);
    return status;
}

static int run_diff(int argc, char **argv) {
    DiffOptions options = {0};
    int status;
    if (command_read_options(&command_diff, argc, argv, &options, &status))
        status = compare_files(&options);
    arrfree(options.thresholds);
    arrfree(options.json);
    arrfree(options.paths);
    return status;
}

const Command command_diff = {
    .syntax = {.command = "diff",
               .options = OPTIONS,
               .operands = offsetof(DiffOptions, paths),
               .operand_count = 2,
               .lacking =
                   "diff takes two profiles, BEFORE and AFTER; make each with warpsight -o FILE",
               .conclude = check_gate_has_rules},
    .summary = "show what changed between two profiles, and fail past a threshold",
    .operands = "BEFORE AFTER",
    .about = ABOUT,
    .run = run_diff,
};
