// `warpsight diff`: what changed between two profiles, and whether that should fail a build.
#include <getopt.h>
#include <string.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/profile/present.h"
#include "cli/console.h"
#include "cli/output/destination.h"
#include "cli/output/guard.h"
#include "import/import.h"
#include "job/job.h"
#include "profile/source.h"
#include "report/comparison.h"

static const char HELP[] =
    "Usage: warpsight diff [OPTIONS] BEFORE AFTER\n"
    "\n"
    "Shows what changed for each kernel, copy, API call and finding between two profiles, of any\n"
    "kind that -i reads. Exits with 1 if a check below fails, and with 2 if it cannot compare:\n"
    "a profile is partial or empty, or lacks a figure or rule that a check names.\n"
    "\n"
    "Options:\n"
    "  --threshold [FIGURE=]PERCENT  fail if any figure, or that one, is worse by more than this;\n"
    "                                repeat it, as in --threshold 0 --threshold inst_executed=10\n"
    "  --fail-on RULES               fail on findings of these rules that BEFORE did not have\n"
    "  --all                         also list what did not change\n"
    "  --json FILE                   write the comparison as JSON; - is standard output\n"
    "  -f, --force-overwrite         let --json replace any file but an input\n";

// As with diff(1), trouble is told apart from a difference.
enum { EXIT_TROUBLE = EXIT_USAGE };

typedef struct {
    Threshold *thresholds;
    FailOn fail_on;
    char **json; // a vector of paths
    bool all, gated;
} DiffOptions;

typedef struct {
    char *name; // safe to show
    Profile *profile;
    Metrics *metrics;
    Findings findings;
    Job *job; // if the profile holds several ranks
} Input;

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

static bool add_threshold(DiffOptions *options, const char *text, Error *error) {
    Threshold threshold = {0};
    const char *equals = strchr(text, '='), *number = equals ? equals + 1 : text;
    if (equals && !find_figure(text, (size_t)(equals - text), &threshold.name, error)) return false;
    char *end;
    threshold.percent = strtod(number, &end);
    if (end == number || (*end && strcmp(end, "%") != 0) || !(threshold.percent >= 0))
        return error_set(error, "--threshold takes a percentage such as 5, not '%s'", number);
    arrput(options->thresholds, threshold);
    return true;
}

static bool parse_options(int argc, char **argv, DiffOptions *options, Error *error) {
    static const struct option known[] = {{"threshold", required_argument, NULL, 't'},
                                          {"fail-on", required_argument, NULL, 'r'},
                                          {"force-overwrite", no_argument, NULL, 'f'},
                                          {"json", required_argument, NULL, 'j'},
                                          {"all", no_argument, NULL, 'a'},
                                          {0}};
    optind = opterr = 0;
    for (int option; (option = getopt_long(argc, argv, ":f", known, NULL)) != -1;) {
        if (option == ':') return error_set(error, "%s needs a value", argv[optind - 1]);
        if (option == '?' && optopt && !text_starts_with(argv[optind - 1], "--"))
            return error_set(error, "diff has no option -%c; see warpsight diff --help", optopt);
        if (option == '?')
            return error_set(error, "diff has no option %s; see warpsight diff --help",
                             argv[optind - 1]);
        if (option == 't' && !add_threshold(options, optarg, error)) return false;
        if (option == 'r' && !fail_on_add(&options->fail_on, optarg, error)) return false;
        if (option == 'j') output_paths_add(&options->json, optarg);
        if (option == 'f') guard_allow_replacing();
        options->gated |= option == 'r';
        options->all |= option == 'a';
    }
    if (options->gated && !fail_on_has_rules(&options->fail_on, error)) return false;
    if (argc - optind == 2) return true;
    return error_set(error,
                     "diff takes two profiles, BEFORE and AFTER; make each with warpsight -o FILE");
}

static bool input_read(Input *input, const char *path, RuleSet named, Error *error) {
    input->name = text_clean(path, strlen(path));
    Profile *profile = input->profile = profile_new(BACKEND_IMPORT);
    bool read = import_file(profile, path, console_progress(), error);
    console_progress_end();
    if (!read) return false;
    // A run that did nothing would pass every threshold.
    if (evidence_shown(profile) == SHOWS_NOTHING)
        return error_set(error, "%s holds no kernels, copies or calls", path);
    input->metrics = metrics_new(profile);
    input->findings = present_findings(profile, input->metrics, named);
    input->job = job_within(profile, input->metrics, named, &input->findings);
    return true;
}

static void input_free(Input *input) {
    findings_free(&input->findings);
    if (input->job) job_free(input->job);
    if (input->metrics) metrics_free(input->metrics);
    if (input->profile) profile_free(input->profile);
    free(input->name);
}

static bool passes(const Comparison *comparison, const DiffOptions *options, Error *why) {
    size_t figures = 0;
    arreach(difference, comparison->differences) {
        arreach(figure, difference->figures) figures += figure_exceeds(figure, options->thresholds);
    }
    Findings added = {0};
    arreach(pair, comparison->findings) if (!pair->before) arrput(added.list, *pair->after);
    bool clean = fail_on_passes(&options->fail_on, &added, why);
    arrfree(added.list);
    if (!figures) return clean;
    const char *verb = figures == 1 ? " is" : "s are";
    return (clean ? error_set : error_prefix)(why, "%zu figure%s past the threshold", figures,
                                              verb);
}

static bool is_complete(const Input *input, const Input *other, Error *why) {
    if (!evidence_covers_kernels(input->profile, why))
        return error_prefix(why, "%s cannot be judged", input->name);
    // Its figures would all be better, or all be new.
    return evidence_shown(input->profile) == SHOWS_KERNELS ||
           evidence_shown(other->profile) != SHOWS_KERNELS ||
           error_set(why, "%s cannot be judged: it holds no kernel", input->name);
}

// A check that names a figure or a rule needs it. One that takes them all lists those that it
// lacks.
static bool can_judge(const Comparison *comparison, const Input *before, const Input *after,
                      const DiffOptions *options, Error *why) {
    if (!is_complete(before, after, why) || !is_complete(after, before, why)) return false;
    bool general = false;
    arreach(threshold, options->thresholds) {
        general |= !threshold->name;
        if (threshold->name && !comparison_judges(comparison, threshold->name, why))
            return error_prefix(why, "--threshold");
    }
    if (general && !comparison_judges_all(comparison, why))
        console_warning("--threshold: %s.", why->message);
    if (!options->gated) return true;
    Judged judged = {&after->findings, evidence_shown(after->profile), after->job != NULL};
    if (!fail_on_judged(&options->fail_on, &judged, why)) return false;
    if (!fail_on_judged_all(&options->fail_on, &judged, why)) console_note("%s.", why->message);
    return true;
}

static void write_json(const void *report, FILE *stream) { comparison_write_json(report, stream); }

static int compare(const Input *before, const Input *after, const DiffOptions *options) {
    Error error, loss, gap;
    if (profile_source(before->profile, NUMBERS_TIMES).source !=
        profile_source(after->profile, NUMBERS_TIMES).source)
        console_warning("Only one profile is from the software device, so times cannot be compared "
                        "and instruction counts differ.");
    Comparison comparison =
        comparison_of(&(Side){before->profile, before->metrics, &before->findings},
                      &(Side){after->profile, after->metrics, &after->findings});
    bool judged = can_judge(&comparison, before, after, options, &gap);
    bool passed = passes(&comparison, options, &loss);
    ComparisonReport report = {.comparison = &comparison,
                               .before = before->name,
                               .after = after->name,
                               .thresholds = options->thresholds,
                               .all = options->all,
                               .failed = !judged || !passed,
                               .gap = judged ? NULL : gap.message};
    if (!output_paths_use_stdout(options->json))
        comparison_print(&report, stdout, console_width(stdout));
    bool written = (fflush(stdout) == 0 || error_errno(&error, "cannot write the comparison")) &&
                   output_paths_write(options->json, "diff", write_json, &report, &error);
    comparison_free(&comparison);
    int status = passed ? EXIT_SUCCESS : console_error(EXIT_FAILURE, "%s", loss.message);
    if (!judged) status = console_error(EXIT_TROUBLE, "%s", gap.message);
    return written ? status : console_error(EXIT_TROUBLE, "%s", error.message);
}

static int run(int argc, char **argv) {
    DiffOptions options = {0};
    Input before = {0}, after = {0};
    Error error;
    bool ready = parse_options(argc, argv, &options, &error);
    for (int i = optind; i < argc; i++) guard_add_input(argv[i]);
    ready = ready && output_paths_claim(options.json, "diff", &error) &&
            input_read(&before, argv[argc - 2], options.fail_on.named, &error) &&
            input_read(&after, argv[argc - 1], options.fail_on.named, &error);
    int status = ready ? compare(&before, &after, &options)
                       : console_error(EXIT_TROUBLE, "%s", error.message);
    output_paths_free(options.json);
    input_free(&before);
    input_free(&after);
    arrfree(options.thresholds);
    return status;
}

const Command command_diff = {
    "diff", "show what changed between two profiles, and fail past a threshold", HELP, run};
