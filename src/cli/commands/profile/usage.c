// --help, from the tables of options and commands.
#include "base/debug.h"
#include "base/memory.h"
#include "base/paragraph.h"
#include "cli/command.h"
#include "cli/commands/profile/option_table.h"
#include "cli/console.h"
#include "gpu/model.h"
#include "machine/cupti.h"

enum { TERM_WIDTH = 32 };

// Frees `term`.
static void print_entry(FILE *stream, char *term, const char *help, int width) {
    char *lead = xasprintf("  %-*s", TERM_WIDTH, term);
    if (lead[TERM_WIDTH] != ' ' || lead[TERM_WIDTH + 1] != ' ' || lead[TERM_WIDTH + 2]) {
        fprintf(stream, "  %s\n", term);
        sprintf(lead, "  %*s", TERM_WIDTH, "");
    }
    paragraph_print(stream, lead, help, width);
    free(lead);
    free(term);
}

static void print_usage(FILE *stream, int width) {
    fputs("warpsight tells why a CUDA program is slow and what to change.\n\n", stream);
    print_entry(stream, xstrdup("warpsight [OPTIONS] ./app ARGS"), "profile a program", width);
    print_entry(stream, xstrdup("warpsight [OPTIONS] app.cu"), "build it first, with nvcc", width);
    print_entry(stream, xstrdup("warpsight [OPTIONS] -i FILE..."), "report on saved profiles",
                width);
    fputs("\nCommands (each has --help):\n", stream);
    const Command *command;
    for (unsigned i = 0; (command = command_at(i)); i++)
        print_entry(stream, xasprintf("warpsight %s", command->name), command->summary, width);
}

static void print_variables(FILE *stream, int width) {
    static const char *const variables[][2] = {
        {MODEL_VARIABLE, "the GPU that the software device imitates; warpsight info lists them"},
        {MODEL_COUNT_VARIABLE, "how many software devices there are"},
        {CUPTI_VARIABLE, "the libcupti.so to use, in place of the one that is found"},
        {DEBUG_VARIABLE, "what to log from inside the program: domains such as api,ops, or all"},
    };
    fputs("\nEnvironment:\n", stream);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        print_entry(stream, xstrdup(variables[i][0]), variables[i][1], width);
}

void options_print_help(bool nvprof, FILE *stream) {
    int width = console_prose_width(stream);
    if (nvprof)
        fputs("Usage: nvprof [options] [application] [application-arguments]\n", stream);
    else
        print_usage(stream, width);

    Option *table = option_table();
    char *others = xstrdup("");
    arreach(option, table) {
        if (option->section) fprintf(stream, "\n%s:\n", option->section);
        if (!option->help) {
            char *longer = xasprintf("%s%s--%s", others, *others ? " " : "", option->name);
            free(others);
            others = longer;
            continue;
        }
        const char letter[] = {option->letter ? '-' : '\0', option->letter, ',', ' ', '\0'};
        print_entry(stream,
                    xasprintf("%s--%s%s%s", letter, option->name, option->value ? " " : "",
                              option->value ? option->value : ""),
                    option->help, width);
    }
    print_variables(stream, width);
    fputs("\nAccepted from old nvprof scripts, with a warning where something is ignored:\n",
          stream);
    paragraph_print(stream, "  ", others, width);
    free(others);
    arrfree(table);
}
