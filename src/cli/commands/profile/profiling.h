// What the program does when its first word is no command.
#pragma once

#include <stdbool.h>

// Returns the exit status.
int profiling_run(int argc, char **argv, bool nvprof);
