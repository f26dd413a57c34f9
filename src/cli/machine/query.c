// What the commands that ask about the machine or a binary share.
#include "cli/machine/query.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "base/paragraph.h"
#include "base/text.h"
#include "base/vec.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/output/guard.h"
#include "cli/output/rank_names.h"

enum { OPERAND = 1, OPTION_JSON = 2, OPTION_FORCE = 'f' };

// The file that --json named, which is opened when the first document begins.
static struct {
    const char *command;
    char *path;
    OutputFile file;
    bool streams, failed;
    Error failure;
} json_output;

void query_reject(Query *query, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    console_error(EXIT_USAGE, "%s; see `warpsight %s --help`", text, query->argv[0]);
    query->failed = true;
}

static void take_operand(Query *query, const char *operand) {
    query->operand = operand;
    guard_add_input(operand);
    if (++query->operands > query->max_operands)
        query_reject(query, "unexpected argument '%s'", operand);
}

// As in a profiling run, a file may follow. It must look like one, to be told from an operand.
static void take_json(Query *query) {
    const char *next = optind < query->argc ? query->argv[optind] : "";
    query->json = true;
    query->json_path = optarg;
    if (!optarg && (strcmp(next, "-") == 0 || text_ends_with(next, ".json")))
        query->json_path = query->argv[optind++];
}

static int next_word(const Query *query) {
    struct option *options = NULL;
    for (const struct option *own = query->options; own && own->name; own++) arrput(options, *own);
    arrput(options, ((struct option){"json", optional_argument, NULL, OPTION_JSON}));
    arrput(options, ((struct option){"force-overwrite", no_argument, NULL, OPTION_FORCE}));
    arrput(options, (struct option){0});
    char letters[32];
    snprintf(letters, sizeof letters, "-:f%s", query->letters ? query->letters : "");
    int found = getopt_long(query->argc, query->argv, letters, options, NULL);
    arrfree(options);
    return found;
}

int query_next_option(Query *query) {
    if (!query->started) optind = 0, query->started = true;
    while (!query->failed && optind < query->argc) {
        int word = optind ? optind : 1, found = next_word(query);
        switch (found) {
        case OPERAND: take_operand(query, optarg); break;
        case OPTION_JSON: take_json(query); break;
        case OPTION_FORCE: guard_allow_replacing(); break;
        case '?': query_reject(query, "unknown option '%s'", query->argv[word]); break;
        case ':': query_reject(query, "%s needs a value", query->argv[word]); break;
        case -1:
            while (!query->failed && optind < query->argc)
                take_operand(query, query->argv[optind++]);
            break;
        default: return found;
        }
    }
    return 0;
}

double query_number(Query *query, const char *option, double least, double most) {
    char *end;
    double number = strtod(optarg, &end);
    if (end != optarg && !*end && number >= least && number <= most) return number;
    query_reject(query, "%s takes a number from %.10g to %.10g, not '%s'", option, least, most,
                 optarg);
    return least;
}

int query_begin(Query *query) {
    while (query_next_option(query)) continue;
    if (query->failed) return EXIT_USAGE;
    if (!query->json_path) return 0;
    json_output.command = query->argv[0];
    json_output.path = rank_path(query->json_path);
    json_output.streams = query->streams;
    Error error;
    if (guard_claim(json_output.command, json_output.path, &error)) return 0;
    return console_error(EXIT_FAILURE, "%s", error.message);
}

// Where the file cannot be had after all, the document is not lost: it goes to standard output.
static FILE *json_stream(void) {
    OutputFile *file = &json_output.file;
    if (json_output.path && !file->stream && !json_output.failed)
        json_output.failed = !(json_output.streams ? output_open_in_place : output_open)(
            file, json_output.command, json_output.path, &json_output.failure);
    return json_output.path && !json_output.failed ? file->stream : stdout;
}

int query_end(int status) {
    if (json_output.file.stream && !json_output.failed)
        json_output.failed = !output_close(&json_output.file, &json_output.failure);
    if (json_output.failed) return console_error(EXIT_FAILURE, "%s", json_output.failure.message);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    return console_error(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
}

void query_print_wrapped(int indent, const char *text) {
    char *clean = text_clean(text, strlen(text));
    paragraph_flow(stdout, clean, indent,
                   (Wrapping){indent, console_prose_width(stdout), .whole_commands = true});
    putchar('\n');
    free(clean);
}

JsonWriter *query_json_begin(JsonStyle style) {
    JsonWriter *json = json_open(json_stream(), style);
    json_begin_object(json, NULL);
    json_integer(json, "schema", 1);
    return json;
}

void query_json_end(JsonWriter *json) {
    json_end_object(json);
    json_close(json);
    fflush(json_stream());
}

void query_json_text(JsonWriter *json, const char *key, const char *text) {
    char *clean = text && *text ? text_clean(text, strlen(text)) : NULL;
    json_string(json, key, clean);
    free(clean);
}
