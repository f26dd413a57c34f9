// warpsight --help, from the tables of options and commands.
#include "cli/commands/profile/usage.h"

#include "base/debug.h"
#include "base/memory.h"
#include "base/paragraph.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/help.h"
#include "gpu/model.h"
#include "machine/cupti.h"

enum { TERM_WIDTH = 32 };

static void print_ways_to_run(void) {
    puts("warpsight tells why a CUDA program is slow and what to change.\n");
    help_print_entry("warpsight [OPTIONS] ./app ARGS", TERM_WIDTH, "profile a program");
    help_print_entry("warpsight [OPTIONS] app.cu", TERM_WIDTH, "build it first, with nvcc");
    help_print_entry("warpsight [OPTIONS] script.py", TERM_WIDTH, "run it with python3");
    help_print_entry("warpsight [OPTIONS] -i FILE...", TERM_WIDTH, "report on saved profiles");
    puts("\nCommands (each has --help):");
    const Command *command;
    for (unsigned i = 0; (command = command_at(i)); i++) {
        char *term = xasprintf("warpsight %s", command->syntax.command);
        help_print_entry(term, TERM_WIDTH, command->summary);
        free(term);
    }
}

static void print_variables(void) {
    static const char *const variables[][2] = {
        {MODEL_VARIABLE, "the software device's card where there is no --gpu: a model or a file"},
        {MODEL_COUNT_VARIABLE, "how many software devices there are"},
        {CUPTI_VARIABLE, "the libcupti.so to use, in place of the one that is found"},
        {DEBUG_VARIABLE, "what to log from inside the program: domains such as api,ops, or all"},
    };
    puts("\nEnvironment:");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        help_print_entry(variables[i][0], TERM_WIDTH, variables[i][1]);
}

static void print_obsolete_options(const Option *options) {
    char *names = xstrdup("");
    for (const Option *option = options; option->name; option++) {
        if (option->help) continue;
        char *longer = xasprintf("%s%s--%s", names, *names ? " " : "", option->name);
        free(names);
        names = longer;
    }
    puts("\nAccepted from old nvprof scripts, with a warning where something is ignored:");
    paragraph_print(stdout, "  ", names, console_prose_width(stdout));
    free(names);
}

void usage_print(const Option *options, bool nvprof) {
    if (nvprof)
        puts("Usage: nvprof [options] [application] [application-arguments]");
    else
        print_ways_to_run();
    help_print_options(options, TERM_WIDTH);
    print_variables();
    print_obsolete_options(options);
}
