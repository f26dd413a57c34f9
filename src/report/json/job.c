// The members of a JSON report that compare the ranks of a job; docs/ranks.md describes them.
#include "report/json/job.h"

static void write_spread_members(JsonWriter *json, const Spread *spread) {
    json_amount(json, "min", spread->min);
    json_amount(json, "median", spread->median);
    json_amount(json, "max", spread->max);
    json_amount(json, "min_rank", spread->min_rank);
    json_amount(json, "max_rank", spread->max_rank);
    json_integer(json, "ranks", (int64_t)spread->ranks);
}

static void write_rank(JsonWriter *json, const Rank *rank) {
    json_begin_object(json, NULL);
    json_integer(json, "rank", rank->number);
    json_string(json, "file", rank->file);
    json_string(json, "host", rank->host);
    json_integer(json, "pid", rank->pid);
    json_bool(json, "partial", rank->partial);
    json_bool(json, "straggler", rank->straggler);
    for (Measure measure = 0; measure < MEASURES; measure++)
        json_amount(json, measure_names[measure].key, rank->measures[measure]);
    json_end_object(json);
}

void job_write_json(const Job *job, JsonWriter *json) {
    json_begin_array(json, "ranks");
    arreach(rank, job->ranks) write_rank(json, rank);
    json_end_array(json);

    json_begin_object(json, "spread");
    for (Measure measure = 0; measure < MEASURES; measure++) {
        json_begin_object(json, measure_names[measure].key);
        write_spread_members(json, &job->spreads[measure]);
        json_end_object(json);
    }
    json_end_object(json);

    json_begin_array(json, "kernel_spread");
    arreach(kernel, job->kernels) {
        json_begin_object(json, NULL);
        json_string(json, "name", profile_kernel_name(job->profile, kernel->kernel));
        json_string(json, "measure", measure_names[job->load].key);
        write_spread_members(json, &kernel->load);
        json_end_object(json);
    }
    json_end_array(json);
}
