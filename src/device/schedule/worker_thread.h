// Starts the threads that run the work of streams, and the destructors of user objects.
#pragma once

#include <stdbool.h>

// The thread is detached. It takes none of the program's signals, only those of its own faults.
bool worker_thread_start(void *(*serve)(void *unused));
