// What every command does first: it reads its options, and answers --help or a mistake.
#include "cli/command.h"

#include "cli/help.h"

static void print_command_help(const Command *command) {
    printf("Usage: warpsight %s [OPTIONS]%s%s\n\n%s\nOptions:\n", command->syntax.command,
           command->operands ? " " : "", command->operands ? command->operands : "",
           command->about);
    const Option *options = command->syntax.options;
    help_print_options(options, help_term_width(options));
    if (command->remark) printf("\n%s", command->remark);
    if (command->print_table) command->print_table();
}

bool command_read_options(const Command *command, int argc, char **argv, void *settings,
                          int *status) {
    Error error;
    bool wants_help;
    Fault fault = options_parse(&command->syntax, argc, argv, false, settings, &wants_help, &error);
    if (wants_help) print_command_help(command);
    *status = fault ? fault_report(fault, &error) : EXIT_SUCCESS;
    return !fault && !wants_help;
}
