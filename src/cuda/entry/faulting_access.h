// What an instruction that has faulted was about to read or write. Only for x86-64.
#pragma once

#include <ucontext.h>

#include "device/races/host_watch.h"

// Sets all but what tells of the thread. Where the extent is in doubt, it gives less.
HostAccess faulting_access(const ucontext_t *context, uint64_t address);
