// The ways in which a process ends, and what is saved at each.
#pragma once

#include <stdbool.h>

// Called before main, so that our end comes after all of the program's own exit handlers.
void ending_watch_exit(void);
// For _exit, quick_exit and exec, in this process only: a forked child must ask again.
void ending_watch_shortcuts(void);

// These need the runtime's lock.

// Writes the records that the runtime is still gathering. It does not flush the spool.
void ending_gather_records(void);
// The program has waited for work, which should now outlast even a SIGKILL.
void ending_save_progress(void);
