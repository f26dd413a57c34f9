// The buffers that CUPTI fills with activity records.
#pragma once

#include "machine/cupti.h"

CUptiResult buffers_register(void);

// Takes the finished records of the buffers that CUPTI still holds. It keeps a whole buffer back
// while one kernel in it is unfinished, so without this a busy program that is killed would lose
// far more than its last second.
void buffers_peek(void);

// How many have come back.
unsigned buffers_returned(void);
