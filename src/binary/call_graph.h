// Which functions of a linked cubin call which.
#pragma once

#include "binary/elf.h"

// What a kernel calls to launch another.
#define CALL_GRAPH_LAUNCH "__cudaCDP2LaunchDevice"

// A vector of the symbols of the kernels that can reach a function whose name starts so. They point
// into the file.
const char **call_graph_kernels_calling(const Elf *cubin, const char *callee);
