// The table of commands, from the files that are there.
#include "cli/commands.h"

#define ENTRY(name) extern const Command name;
#include "command_list.inc"
#undef ENTRY

const Command *command_at(unsigned index) {
#define ENTRY(name) &name,
    static const Command *const commands[] = {
#include "command_list.inc" // NOLINT(readability-duplicate-include)
        NULL};
    return index < sizeof commands / sizeof *commands ? commands[index] : NULL;
}
