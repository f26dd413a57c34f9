// The array "stalls" of a kernel or a line.
#pragma once

#include "base/json.h"
#include "metrics/stalls.h"

// It frees the vector.
void json_put_stalls(JsonWriter *json, StallShare *stalls);
