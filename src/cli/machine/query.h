// What the commands that ask about the machine or a binary share: --json, and their output.
#pragma once

#include "base/json.h"
#include "cli/command.h"
#include "cli/output/destination.h"

// A file after --json must look like one, to be told from an operand.
bool query_is_json_file(const char *word);

// The last rows of each one's table. `offset` is that of a vector of Destination.
#define QUERY_OPTIONS(offset, json_help)                                                        \
    {"json",                                                                                    \
     0,                                                                                         \
     "[FILE.json]",                                                                             \
     option_add_json_file,                                                                      \
     offset,                                                                                    \
     json_help,                                                                                 \
     .is_value = query_is_json_file},                                                           \
        {FORCE_OPTION, .help = "let an output replace any file but an input"}, {HELP_OPTION}, { \
        0                                                                                       \
    }

// Claims the files that --json named. With `streams` the JSON comes a line at a time, to be read as
// it comes. False, with the exit status, once it has said why it cannot.
bool query_begin(const Destination *json, bool streams, int *status);
// Returns `status`, or a failure if a file could not be written.
int query_end(int status);

// Prints words, wrapped to the terminal or to 100 columns, with the cursor at column `indent`.
void query_print_wrapped(int indent, const char *text);

// Opens a JSON document, with its "schema"; and closes it and writes it to each of those files.
JsonWriter *query_json_begin(JsonStyle style);
void query_json_end(JsonWriter *json);
// A string from outside, cleaned; null if it is NULL or empty.
void query_json_text(JsonWriter *json, const char *key, const char *text);
