// Parses the command line of a profiling run.
#include <getopt.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/profile/option_table.h"
#include "cli/console.h"
#include "cli/output/pattern.h"
#include "record/scope.h"

// getopt_long's value for a row of the table, beyond any letter.
enum { FIRST_ROW = 256 };

bool option_is(const char *value, const char *word) { return value && strcmp(value, word) == 0; }

int options_fail(const Options *options, Fault fault, const Error *error) {
    static const int statuses[][2] = {
        // warpsight's, nvprof's
        [FAULT_NO_APPLICATION] = {EXIT_USAGE, 3},
        [FAULT_UNSET_VARIABLE] = {EXIT_USAGE, 4},
        [FAULT_BAD_OPTION] = {EXIT_USAGE, 5},
        [FAULT_MISSING_VALUE] = {EXIT_USAGE, 6},
        [FAULT_NOT_FOUND] = {127, 13},
        [FAULT_NOT_EXECUTABLE] = {126, 13},
        [FAULT_CANNOT_PROFILE] = {EXIT_FAILURE, 12},
        [FAULT_CANNOT_WRITE] = {EXIT_FAILURE, 1},
        [FAULT_CANNOT_IMPORT] = {EXIT_FAILURE, 20},
        [FAULT_NO_DRIVER] = {EXIT_FAILURE, 23},
        [FAULT_FINDINGS] = {EXIT_FAILURE, 1},
    };
    bool nvprof = options->style.nvprof;
    console_error(0, "%s", error->message);
    if (nvprof && fault <= FAULT_MISSING_VALUE && fault != FAULT_UNSET_VARIABLE)
        console_status(0, "Use \"nvprof --help\" to get more information.");
    return statuses[fault][nvprof];
}

// The place of a word among "a|b|c", or -1.
static int choice_of(const char *choices, const char *word) {
    for (int place = 0; *choices; place++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(word) && strncmp(choices, word, length) == 0) return place;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

// nvprof has one message for all of these; warpsight keeps the one that is in `error`.
static Fault refuse(const Options *options, const char *word, Error *error) {
    if (options->style.nvprof) error_set(error, "Encountered invalid option : %s", word);
    return FAULT_BAD_OPTION;
}

static bool is_standard_stream(const Option *option, const char *value) {
    return option->offset == offsetof(Options, log_file) && choice_of("%1|%2", value) >= 0;
}

static Fault check_value(const Options *options, const Option *option, const char *value,
                         Error *error) {
    if (strchr(option->value, '|') && choice_of(option->value, value) < 0) {
        error_set(error, "--%s takes %s, not \"%s\"", option->name, option->value, value);
        return refuse(options, value, error);
    }
    bool is_number = *value && !value[strspn(value, "0123456789")] && strlen(value) < 10;
    if (option->kind == OPTION_NUMBER && !is_number) {
        error_set(error, "--%s takes a whole number of up to 9 digits, not \"%s\"", option->name,
                  value);
        return refuse(options, value, error);
    }
    bool is_file = option->kind == OPTION_FILE || option->kind == OPTION_OUTPUT;
    if ((!is_file && option->kind != OPTION_LABEL) || is_standard_stream(option, value))
        return FAULT_NONE;
    if (!*value)
        return error_set(error, "--%s needs a name", option->name), refuse(options, value, error);
    PatternFault fault = pattern_check(value, !is_file, error);
    if (fault == PATTERN_MALFORMED) return refuse(options, value, error);
    return fault ? FAULT_UNSET_VARIABLE : FAULT_NONE;
}

static Fault check_scopes(const Options *options, const char *value, Error *error) {
    Scope scope;
    if (scope_parse(&scope, options->devices, options->kernels) &&
        !strpbrk(options->kernels, "\t\n"))
        return scope_free(&scope), FAULT_NONE;
    error_set(
        error,
        value == options->devices
            ? "--devices takes all, or numbers with commas between, not \"%s\""
            : "--kernels takes a regular expression or CONTEXT:STREAM:NAME:INVOCATION, not \"%s\"",
        value);
    return refuse(options, value, error);
}

static void ask(Options *options, const char *names, bool is_event) {
    arrput(options->asked, ((Asked){names, options->kernels, options->devices, is_event}));
}

static void add_output(Options *options, const Writer *writer, const char *pattern) {
    arreach(output, options->outputs) {
        if (output->writer == writer && option_is(output->pattern, pattern)) return;
    }
    arrput(options->outputs, ((Output){writer, pattern}));
}

static Fault apply(Options *options, const Option *option, const char *value, Error *error) {
    Fault fault = value ? check_value(options, option, value, error) : FAULT_NONE;
    if (fault) return fault;
    void *member = (char *)options + option->offset;
    switch (option->kind) {
    case OPTION_SWITCH: *(bool *)member = true; break;
    case OPTION_METRICS: ask(options, value, false); break;
    case OPTION_EVENTS: ask(options, value, true); break;
    case OPTION_ANALYSIS: ask(options, "all", false); break;
    case OPTION_LIST: arrput(*(const char ***)member, value); break;
    case OPTION_FAIL_ON:
        options->gated = true;
        return fail_on_add(&options->fail_on, value, error) ? FAULT_NONE : FAULT_BAD_OPTION;
    case OPTION_OUTPUT: add_output(options, report_writer(option->offset), value); break;
    case OPTION_NEEDLESS: break;
    case OPTION_IGNORED:
        if (!value || choice_of(option->value, value) != 0)
            arrput(options->ignored, xasprintf("--%s%s%s is not supported, and is ignored.",
                                               option->name, value ? " " : "", value ? value : ""));
        break;
    default: *(const char **)member = value;
    }
    return value ? check_scopes(options, value, error) : FAULT_NONE;
}

static Fault refuse_unknown(const Options *options, const Option *table, const char *word,
                            Error *error) {
    char *name = xasprintf("%.*s", (int)strcspn(word, "="), word);
    Suggestion near = {.word = name + strspn(name, "-")};
    arreach(option, table) text_suggest(&near, option->name);
    if (near.best && name[1] == '-')
        error_set(error, "unknown option %s. Did you mean --%s?", name, near.best);
    else
        error_set(error, "unknown option %s; see warpsight --help", name);
    free(name);
    return refuse(options, word, error);
}

// getopt_long also takes the start of a name, which a later option could make ambiguous. nvprof
// itself takes a value only as a word of its own.
static bool is_spelt_out(const Option *option, const char *word, bool nvprof) {
    if (word[1] != '-') return !nvprof || !word[2];
    if (!text_starts_with(word + 2, option->name)) return false;
    return !word[2 + strlen(option->name)] || !nvprof || option->ours;
}

static const Option *option_for(const Option *table, int code) {
    arreach(option, table) {
        if (code == FIRST_ROW + option - table || code == option->letter) return option;
    }
    return NULL;
}

static Fault parse_words(Options *options, const Option *table, const char *letters,
                         const struct option *names, int argc, char **argv, Error *error) {
    bool nvprof = options->style.nvprof;
    for (optind = 1; optind < argc;) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, letters, names, NULL);
        if (code == -1) {
            // After -i, plain words are more files, and options may follow them.
            if (nvprof || !options->inputs || optind == argc) break;
            arrput(options->inputs, argv[optind++]);
            continue;
        }
        if (code == ':') {
            error_set(error, nvprof ? "Missing argument for option : %s" : "%s needs a value",
                      word);
            return FAULT_MISSING_VALUE;
        }
        const Option *option = option_for(table, code);
        if (!option || !is_spelt_out(option, word, nvprof))
            return refuse_unknown(options, table, word, error);
        Fault fault = apply(options, option, option->value ? optarg : NULL, error);
        if (fault) return fault;
    }
    options->program = optind < argc ? argv + optind : NULL;
    return FAULT_NONE;
}

// What follows from several options together.
static Fault settle(Options *options, Error *error) {
    TextStyle *style = &options->style;
    style->mangled = option_is(options->demangling, "off");
    style->time_unit = options->time_unit
                           ? (TimeUnit)choice_of("ns|us|ms|s|col|auto", options->time_unit)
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
    if (style->nvprof && options->children && options->export_profile &&
        !pattern_has(options->export_profile, 'p'))
        return error_set(error, "With --profile-child-processes, the name of the output file must "
                                "hold \"%%p\"."),
               FAULT_BAD_OPTION;
    return !options->gated || fail_on_has_rules(&options->fail_on, error) ? FAULT_NONE
                                                                          : FAULT_BAD_OPTION;
}

Fault options_parse(Options *options, int argc, char **argv, bool nvprof, Error *error) {
    *options = (Options){.style.nvprof = nvprof, .kernels = "", .devices = ""};
    Option *table = option_table();
    struct option *names = xcalloc(arrlenu(table) + 1, sizeof *names);
    // Stop at the first plain word; tell a missing value from an unknown option.
    char *letters = xcalloc(2 * arrlenu(table) + sizeof "+:", 1), *end = stpcpy(letters, "+:");
    arreach(option, table) {
        int row = (int)(option - table);
        names[row] = (struct option){option->name, option->value != NULL, NULL, FIRST_ROW + row};
        if (option->letter) *end++ = option->letter;
        if (option->letter && option->value) *end++ = ':';
    }
    Fault fault = parse_words(options, table, letters, names, argc, argv, error);
    free(letters);
    free(names);
    arrfree(table);
    return fault ? fault : settle(options, error);
}

void options_free(Options *options) {
    arreach(warning, options->ignored) free(*warning);
    arrfree(options->ignored);
    arrfree(options->asked);
    arrfree(options->outputs);
    arrfree(options->inputs);
    arrfree(options->nvcc_flags);
}
