// The options of a profiling run, as data: for the parser, --help, the manual and completion.
#pragma once

#include "cli/commands/profile/options.h"

typedef enum {
    OPTION_SWITCH, // sets a bool
    OPTION_WORD,   // keeps its value
    OPTION_FILE,   // the same, for a file pattern
    OPTION_LABEL,  // the same, for a label's pattern
    OPTION_NUMBER, // the same, for a whole number
    OPTION_METRICS,
    OPTION_EVENTS,
    OPTION_ANALYSIS, // --analysis-metrics
    OPTION_LIST,     // adds its value to a vector
    OPTION_FAIL_ON,
    OPTION_OUTPUT,   // a Writer's
    OPTION_NEEDLESS, // accepted; what it asks for is done anyway, or changes no result
    OPTION_IGNORED,  // accepted, with a warning unless its value is the first of its choices
} OptionKind;

typedef struct {
    const char *name;
    char letter;       // or 0
    const char *value; // NULL if it takes none; its choices, as "on|off"; or a word such as "FILE"
    OptionKind kind;
    size_t offset;       // in Options
    const char *help;    // NULL for those that --help only names
    const char *section; // on the first option of each
    bool ours;           // not one of nvprof's
} Option;

// A vector of all options, those of the writers included. The caller frees it.
Option *option_table(void);

void options_print_help(bool nvprof, FILE *stream);
