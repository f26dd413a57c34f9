// The counters in an nvprof database: metrics, events, and its source-level analysis.
#pragma once

#include "import/database.h"

void nvprof_read_counters(Database *database, Profile *profile, uint32_t pid);
