// Turns one of CUPTI's activity records into the spool's.
#pragma once

#include "machine/cupti.h"

void activity_record(const CUpti_Activity *record);
// For a record that CUPTI has not handed over yet: whether its times are there, and final.
bool activity_is_complete(const CUpti_Activity *record, int64_t now);

// Calls that this thread makes from now on are the profiler's, and are left out.
void activity_ignore_this_thread(void);
// What the driver compiled and loaded in that time was the profiler's, and is left out.
void activity_ignore_loading(int64_t start, int64_t end);
// How many kernels and copies have come without times, since this was last asked.
unsigned activity_take_untimed(void);
