// Counts on the source lines of the kernel that --deep has chosen, in one launch.
#pragma once

#include "machine/cupti.h"

// False if the launcher did not ask for it.
bool line_counts_wanted(void);
void line_counts_on_module(const CUpti_ModuleResourceData *module);
// For both callbacks of each call in KERNEL_LAUNCH_CALLS.
void line_counts_on_launch(CUpti_CallbackId id, const CUpti_CallbackData *call);
