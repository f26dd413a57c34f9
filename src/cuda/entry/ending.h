// The ways in which a process ends, and what is saved at each.
#pragma once

// Called before main, so that our end comes after all of the program's own exit handlers.
void ending_watch_exit(void);

// For _exit, quick_exit and exec, in this process only: a forked child must ask again.
void ending_watch_shortcuts(void);
