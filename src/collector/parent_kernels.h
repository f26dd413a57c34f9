// CUPTI gives no record of a kernel that another has launched, so the profile says which may have.
#pragma once

#include "binary/elf.h"

void parent_kernels_on_module(const Elf *cubin);
