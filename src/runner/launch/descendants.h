// The processes that a run has started, however deep, and even after their parents have gone.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Starts a run's first process, as fork() does. If we are killed, so is it. Children that are there
// already, such as a shell's `>(tee)`, are not the run's.
pid_t descendants_fork(void);

// A vector of those that live. The caller frees it.
pid_t *descendants_list(void);

// With `from_terminal`, only to those that the terminal's own signal did not reach.
void descendants_signal(int number, bool from_terminal);

bool descendant_ignores_term(pid_t pid);

// Collects those that have ended. True, with its wait status, if `child` is one.
bool descendants_reap(pid_t child, int *status);

// Asks them to end, and kills those that are left after DESCENDANTS_GRACE_NS. With `asked`, they
// have had their signal already.
void descendants_end(bool asked);

#define DESCENDANTS_GRACE_NS 3000000000LL
