// Where the examples that findings name are on this machine.
#pragma once

#include "findings/findings.h"

// Makes each finding's `example` a path that opens from the current folder, or NULL if the
// examples are not installed.
void example_paths_resolve(Findings *findings);
