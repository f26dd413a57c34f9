// The table of commands.
#pragma once

#include "cli/command.h"

// The commands in order of name, and then NULL.
const Command *command_at(unsigned index);
