// Keeps a handler of ours in front of the program's for SIGSEGV and SIGTRAP, whatever the program
// installs or blocks.
#pragma once

#include <signal.h>
#include <stdbool.h>

// From now on no thread blocks the two, since the system would kill one that faulted.
void faults_keep_unblocked(void);
// From now on each goes to `handler` first, and to the program if that returns false.
void faults_intercept(bool (*handler)(int number, siginfo_t *info, void *context));
