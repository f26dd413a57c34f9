// What the commands that ask about the machine or a binary share: their command line, with --json,
// and the end of their output.
#pragma once

#include <getopt.h>

#include "base/error.h"
#include "base/json.h"

typedef struct {
    int argc;
    char **argv;
    const char *letters;          // the short options, as for getopt; may be NULL
    const struct option *options; // the long ones, but for --json; may be NULL
    int max_operands;
    bool streams; // its JSON is a line at a time, to be read as it comes

    // Set on the way.
    bool json;
    const char *json_path;
    const char *operand; // the last one
    int operands;
    bool started, failed;
} Query;

// The `val` of the next option, with its argument in `optarg`. 0 at the end or after a usage error,
// which it reports.
int query_next_option(Query *query);
// Reports a usage error, which ends the options.
void query_reject(Query *query, const char *format, ...) PRINTF_LIKE(2);
// The current option's argument, which must be a number in a range.
double query_number(Query *query, const char *option, double least, double most);

// Reads any options that are left, and claims the file that --json named.
// Returns 0, or the status to exit with.
int query_begin(Query *query);
// Returns `status`, or a failure if the output could not be written.
int query_end(int status);

// Prints words, wrapped to the terminal or to 100 columns, with the cursor at column `indent`.
void query_print_wrapped(int indent, const char *text);

// Opens the JSON document in that file or on standard output, with its "schema", and closes it.
JsonWriter *query_json_begin(JsonStyle style);
void query_json_end(JsonWriter *json);
// A string from outside, cleaned; null if it is NULL or empty.
void query_json_text(JsonWriter *json, const char *key, const char *text);
