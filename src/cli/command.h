// A command of warpsight: the file command_NAME.c defines `const Command command_NAME`.
#pragma once

#include "cli/option_values.h"

typedef struct {
    Syntax syntax;
    const char *summary;       // one line, for `warpsight --help`
    const char *operands;      // for its line of usage, or NULL
    const char *about;         // whole lines, before its options
    const char *remark;        // the same, after them; or NULL
    void (*print_table)(void); // for the end of its help; or NULL
    // argv[0] is the command's name. Returns the exit status.
    int (*run)(int argc, char **argv);
} Command;

// Reads a command's words into its settings. False if that is all that there is to do, since help
// or a mistake has been printed; `*status` is then the exit status.
bool command_read_options(const Command *command, int argc, char **argv, void *settings,
                          int *status);
