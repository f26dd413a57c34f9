// The copies, waits and launches that the collector makes inside a call of the program's. CUPTI
// gives them that call's correlation, and no profile is to show them. A graph's own work is never
// hidden.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum { OWN_NOTHING, OWN_COPIES_AND_WAITS, OWN_KERNELS_TOO } OwnWork;

// Before the work. It never takes back what was noted.
void own_work_note(uint32_t correlation, OwnWork work);
OwnWork own_work_in(uint32_t correlation);
