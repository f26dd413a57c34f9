// The part of a JSON report that compares the ranks of a job.
#pragma once

#include "base/json.h"
#include "job/job.h"

// The members "ranks", "spread" and "kernel_spread" of a report's object.
void job_write_json(const Job *job, JsonWriter *json);
