// What the text of an instruction says of how it uses memory.
#pragma once

#include "soft/code/observer.h"

// The USE_ bits of touch.h.
unsigned use_of_access(const SoftKernel *kernel, const Op *op, const ObservedAccess *access);
