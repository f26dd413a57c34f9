// Lets a program that wants cuBLAS start on a machine that has none.
#pragma once

#include "runner/launch/environment.h"

// Ends the program's library path with the software device's stand-ins, for each version of cuBLAS
// that the machine lacks.
void absent_blas_supply(Environment *environment);
