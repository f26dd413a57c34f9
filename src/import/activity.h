// The columns that Nsight Systems and nvprof both take from CUPTI's activity records.
#pragma once

#include "import/database.h"

// Stands for a name whose string is in a lost part of the file.
#define LOST_NAME "(name lost)"

// Each has its ids and sizes; the caller adds the times, the process, and names or kinds.
Kernel activity_kernel(Row *row);
Copy activity_copy(Row *row);
Stream activity_stream(Row *row);
