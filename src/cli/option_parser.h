// The one parser of command lines. A command describes its own with a table, from which its --help,
// and from that the manual page and the completions, are made too.
//
// The rules, for all:
// - `--name value`, `--name=value`, `-x value` and `-xvalue` are alike, and letters may be joined.
//   A name is spelt out. nvprof takes its own options only in the first and third form.
// - Options may stand anywhere before `--`, but for after the name of a program to run.
// - Of an option that keeps one value, the last counts. Others add to those before.
// - -h or --help among the options wins over any mistake, though not under the name nvprof.
#pragma once

#include <stddef.h>

#include "cli/fault.h"

typedef struct Option Option;

// An option, as it was given.
typedef struct {
    const char *command; // its name, or NULL for a profiling run
    const Option *option;
    const char *spelling; // "-l" or "--loop"
    const char *value;    // or NULL
    void *settings;       // the command's struct
    void *member;         // the option's place in that
    bool nvprof;
} GivenOption;

// Checks a value and stores it. option_values.h has the usual ones.
typedef Fault OptionTaker(const GivenOption *given, Error *error);

struct Option {
    const char *name;
    char letter;       // or 0
    const char *value; // NULL if it takes none; its choices, as "on|off"; or a word such as "FILE"
    OptionTaker *take;
    size_t offset;       // in the command's struct
    const char *help;    // NULL for those that --help only names
    const char *section; // a heading, on the first option under it

    double least, most; // for a number
    const char *unit;   // of that number, or NULL
    // If set, the value is optional: it follows an =, or is a next word that passes this test.
    bool (*is_value)(const char *word);
    bool takes_operands; // plain words after it are more values of it, though not for nvprof
    bool ours;           // not one of nvprof's
};

// Every table has this row.
#define HELP_OPTION "help", 'h', .help = "show this"

typedef struct {
    const char *command;   // NULL for a profiling run
    const Option *options; // ends with a row that has no name

    // The other words go to a vector of `const char *` at this offset, which the command frees.
    size_t operands;
    int operand_count;   // how many there must be
    bool runs_program;   // or that many at least: the first ends the options
    const char *lacking; // what to say if there are too few

    // What follows from several options together. May be NULL.
    Fault (*conclude)(void *settings, Error *error);
} Syntax;

// Fills `settings` from the words after argv[0]. If `*wants_help`, they may be incomplete.
Fault options_parse(const Syntax *syntax, int argc, char **argv, bool nvprof, void *settings,
                    bool *wants_help, Error *error);
