// warpsight check: runs a program on the software device, and reports its bugs.
#include <getopt.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/output/destination.h"
#include "cli/output/guard.h"
#include "findings/evidence.h"
#include "record/settings.h"
#include "report/check_result.h"
#include "report/text/defects.h"
#include "runner/build/source.h"
#include "runner/launch/launch.h"

static const char HELP[] =
    "usage: warpsight check [OPTIONS] PROGRAM|FILE.cu [ARGUMENTS]\n"
    "\n"
    "Runs the program on the software device, and reports out-of-bounds, misaligned and freed\n"
    "accesses, uninitialised reads, shared-memory races, divergent barriers, host code that\n"
    "follows a device pointer, leaks, and CUDA errors that the program never looked at. No GPU is\n"
    "needed. The exit status is 1 if it found any or could not check, and else the program's.\n"
    "\n"
    "  --backend auto|soft  accepted, as in a profiling run; both mean the software device\n"
    "  --json FILE          also write the result as JSON; - is standard output\n"
    "  -f, --force-overwrite  let --json replace any file but an input\n"
    "  --nvcc-flags FLAGS   more flags for building FILE.cu\n"
    "  --timeout SECONDS    stop the program after that long, and say where its kernel was\n"
    "\n"
    "WARPSIGHT_SOFT_MODEL chooses the card (h100 unless set), and WARPSIGHT_SOFT_DEVICES how "
    "many.\n";

typedef struct {
    char **json;             // a vector of paths
    const char **nvcc_flags; // a vector
    double timeout;
    char **argv;
} CheckOptions;

static bool parse(int argc, char **argv, CheckOptions *options, Error *error) {
    static const struct option known[] = {
        {"backend", required_argument, NULL, 'b'},   {"json", required_argument, NULL, 'j'},
        {"force-overwrite", no_argument, NULL, 'f'}, {"nvcc-flags", required_argument, NULL, 'n'},
        {"timeout", required_argument, NULL, 't'},   {0}};
    optind = opterr = 0;
    for (int option; (option = getopt_long(argc, argv, "+:f", known, NULL)) != -1;) {
        char *end;
        switch (option) {
        case 'b':
            if (strcmp(optarg, "soft") != 0 && strcmp(optarg, "auto") != 0)
                return error_set(error, "check runs on the software device only, not on '%s'",
                                 optarg);
            break;
        case 'j': output_paths_add(&options->json, optarg); break;
        case 'f': guard_allow_replacing(); break;
        case 'n': arrput(options->nvcc_flags, optarg); break;
        case 't':
            options->timeout = strtod(optarg, &end);
            if (*end || !isfinite(options->timeout) || options->timeout <= 0)
                return error_set(error, "--timeout takes a number of seconds, not '%s'", optarg);
            break;
        case ':': return error_set(error, "%s needs a value", argv[optind - 1]);
        default: return error_set(error, "check has no option %s", argv[optind - !optopt]);
        }
    }
    options->argv = argv + optind;
    if (optind == argc) return error_set(error, "name a program or a .cu file to check");
    return !options->nvcc_flags || text_ends_with(argv[optind], ".cu") ||
           error_set(error, "--nvcc-flags is for a .cu file, and %s is not one", argv[optind]);
}

// Before a .cu file is built, and again when its inputs are known.
static bool claim_outputs(const CheckOptions *options, Error *error) {
    return output_paths_claim(options->json, "check", error);
}

static bool run(const CheckOptions *options, Profile *profile, Outcome *outcome, Error *error) {
    char *given = options->argv[0], *built = NULL;
    guard_add_program(options->argv);
    if (!claim_outputs(options, error)) return false;
    if (text_ends_with(given, ".cu") &&
        !(built = build_source(given, options->nvcc_flags, BACKEND_SOFT, error)))
        return false;
    if (built) options->argv[0] = built;
    Launch launch = {.backend = BACKEND_SOFT,
                     .argv = options->argv,
                     .timeout = options->timeout,
                     .show_notices = true,
                     .output_aside = output_paths_use_stdout(options->json)};
    launch_set(&launch, SETTING_CHECK, "1");
    bool ran = claim_outputs(options, error) && launch_run(&launch, profile, outcome, error);
    launch_free(&launch);
    options->argv[0] = given;
    free(built);
    return ran;
}

static int conclude(const CheckResult *result) {
    size_t defects = arrlenu(result->profile->defects);
    defects_print(result->profile, stderr, console_width(stderr));
    check_print_failed_calls(result, stderr, console_width(stderr));
    if (!defects && result->exit_status && !result->gap)
        console_note("The program itself exited with %d.", result->exit_status);
    if (result->gap) console_error(0, "The program was not fully checked: %s.", result->gap);
    if (result->gap && !defects) return EXIT_FAILURE;
    console_note("%s defect%s found in %s kernel launch%s. Not looked for: " CHECK_NOT_LOOKED_FOR
                 ".",
                 defects ? units_count(defects).text : "No", defects == 1 ? "" : "s",
                 units_count((uint64_t)result->launches).text, result->launches == 1 ? "" : "es");
    return defects ? EXIT_FAILURE : result->exit_status;
}

static void write_json(const void *result, FILE *stream) { check_write_json(result, stream); }

static int check_program(const CheckOptions *options, Profile *profile) {
    Error error, why;
    Outcome outcome = {0};
    if (!run(options, profile, &outcome, &error))
        return console_error(EXIT_FAILURE, "%s", error.message);
    bool whole = outcome_is_whole(&outcome, &why) && evidence_is_whole(profile, &why);
    CheckResult result =
        check_result_of(profile, outcome_status(&outcome), whole ? NULL : why.message);
    int status = conclude(&result);
    if (output_paths_write(options->json, "check", write_json, &result, &error)) return status;
    return console_error(EXIT_FAILURE, "%s", error.message);
}

static int check(int argc, char **argv) {
    Error error;
    CheckOptions options = {0};
    Profile *profile = profile_new(BACKEND_SOFT);
    int status = parse(argc, argv, &options, &error)
                     ? check_program(&options, profile)
                     : console_error(EXIT_USAGE, "%s. See warpsight check --help.", error.message);
    profile_free(profile);
    output_paths_free(options.json);
    arrfree(options.nvcc_flags);
    return status;
}

const Command command_check = {
    .name = "check",
    .summary = "find memory errors, races and unchecked CUDA errors, with no GPU",
    .help = HELP,
    .run = check,
};
