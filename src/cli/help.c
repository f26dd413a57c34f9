// Lays out the lists in a --help.
#include "cli/help.h"

#include <string.h>

#include "base/memory.h"
#include "base/paragraph.h"
#include "cli/console.h"

enum { GAP = 2 };

void help_print_entry(const char *term, int term_width, const char *text) {
    bool fits = (int)strlen(term) + GAP <= term_width;
    if (!fits) printf("  %s\n", term);
    char *lead = xasprintf("  %-*s", term_width, fits ? term : "");
    paragraph_print(stdout, lead, text, console_prose_width(stdout));
    free(lead);
}

// "-l, --loop SECONDS". The caller frees it.
static char *term_of_option(const Option *option) {
    const char letter[] = {option->letter ? '-' : '\0', option->letter, ',', ' ', '\0'};
    return xasprintf("%s--%s%s%s", letter, option->name, option->value ? " " : "",
                     option->value ? option->value : "");
}

void help_print_options(const Option *options, int term_width) {
    for (const Option *option = options; option->name; option++) {
        if (option->section) printf("\n%s:\n", option->section);
        char *term = term_of_option(option);
        if (option->help) help_print_entry(term, term_width, option->help);
        free(term);
    }
}

int help_term_width(const Option *options) {
    size_t longest = 0;
    for (const Option *option = options; option->name; option++) {
        char *term = term_of_option(option);
        if (strlen(term) > longest) longest = strlen(term);
        free(term);
    }
    return (int)longest + GAP;
}
