// A comparison of two profiles, as JSON; docs/ci.md describes it.
#include "report/comparison.h"
#include "base/json.h"
#include "profile/source.h"

static const char *const keys[SECTIONS] = {"totals", "kernels", "copies", "api"};

static const char *change_status_of(bool before, bool after) {
    return !before ? "new" : !after ? "gone" : "kept";
}

static void write_side(JsonWriter *json, const char *key, const char *path, const Side *side) {
    json_begin_object(json, key);
    json_string(json, "file", path);
    json_string(json, "backend", profile_backend_name(side->profile));
    json_string(json, "times", source_name(profile_source(side->profile, NUMBERS_TIMES).source));
    json_bool(json, "partial", profile_is_partial(side->profile));
    json_end_object(json);
}

static void write_difference(JsonWriter *json, const ComparisonReport *report,
                             const Difference *difference) {
    json_begin_object(json, NULL);
    json_string(json, "name", difference->name);
    json_string(json, "status", change_status_of(difference->before, difference->after));
    json_begin_object(json, "figures");
    arreach(figure, difference->figures) {
        json_begin_object(json, figure->name);
        json_number(json, "before", figure->before);
        json_number(json, "after", figure->after);
        json_bool(json, "past_threshold", figure_exceeds(figure, report->thresholds));
        if (figure->incomparable) json_bool(json, "comparable", false);
        json_end_object(json);
    }
    json_end_object(json);
    json_end_object(json);
}

static void write_finding_pair(JsonWriter *json, const Comparison *comparison,
                               const FindingPair *pair) {
    const Finding *finding = pair->after ? pair->after : pair->before;
    const Profile *profile = (pair->after ? &comparison->after : &comparison->before)->profile;
    json_begin_object(json, NULL);
    json_string(json, "rule", finding->rule);
    json_string(json, "status", change_status_of(pair->before, pair->after));
    if (pair->incomparable) json_bool(json, "comparable", false);
    json_string(json, "title", finding->title);
    json_string(json, "kernel",
                finding->kernel ? profile_kernel_name(profile, finding->kernel) : NULL);
    json_string(json, "file", finding->file);
    json_amount(json, "line", unknown_if_0(finding->line));
    json_amount(json, "saving_before_ns", pair->before ? pair->before->saving : UNKNOWN(int64_t));
    json_amount(json, "saving_after_ns", pair->after ? pair->after->saving : UNKNOWN(int64_t));
    json_end_object(json);
}

void comparison_write_json(const ComparisonReport *report, FILE *stream) {
    const Comparison *comparison = report->comparison;
    JsonWriter *json = json_open(stream, JSON_INDENTED);
    json_begin_object(json, NULL);
    json_integer(json, "schema", 1);
    write_side(json, "before", report->before, &comparison->before);
    write_side(json, "after", report->after, &comparison->after);
    json_bool(json, "failed", report->failed);
    json_string(json, "incomplete", report->gap);
    const char *caveat = comparison->footing.caveat.message;
    json_string(json, "caveat", *caveat ? caveat : NULL);
    for (Section section = 0; section < SECTIONS; section++) {
        json_begin_array(json, keys[section]);
        arreach(difference, comparison->differences) {
            if (difference->section == section) write_difference(json, report, difference);
        }
        json_end_array(json);
    }
    json_begin_array(json, "findings");
    arreach(pair, comparison->findings) write_finding_pair(json, comparison, pair);
    json_end_array(json);
    json_end_object(json);
    json_close(json);
}
