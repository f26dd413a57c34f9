// The result of `warpsight check`, as JSON; docs/check.md describes it.
#include "base/json.h"
#include "profile/source.h"
#include "report/check_result.h"

static void write_place(JsonWriter *json, const Profile *profile, Text file, uint32_t line) {
    json_string(json, "file", file ? profile_string(profile, file) : NULL);
    json_amount(json, "line", file ? (int64_t)line : UNKNOWN(int64_t));
}

static void write_defect(JsonWriter *json, const Profile *profile, const Defect *defect) {
    json_begin_object(json, NULL);
    json_string(json, "kind", profile_string(profile, defect->kind));
    json_string(json, "kernel",
                defect->kernel ? profile_kernel_name(profile, defect->kernel) : NULL);
    write_place(json, profile, defect->file, defect->line);
    json_integer(json, "count", defect->count);
    json_string(json, "text", profile_string(profile, defect->text));
    json_string(json, "fix", defect->fix ? profile_string(profile, defect->fix) : NULL);
    if (defect->other_file) {
        json_begin_object(json, "other");
        write_place(json, profile, defect->other_file, defect->other_line);
        json_end_object(json);
    } else {
        json_null(json, "other");
    }
    json_end_object(json);
}

static void write_defects_or_notes(JsonWriter *json, const Profile *profile, bool notes) {
    json_begin_array(json, notes ? "notes" : "defects");
    arreach(defect, profile->defects) {
        if ((defect->is_note != 0) == notes) write_defect(json, profile, defect);
    }
    json_end_array(json);
}

static void write_failed_calls(JsonWriter *json, const CheckResult *result) {
    const Profile *profile = result->profile;
    json_begin_array(json, "failed_calls");
    arreach(call, result->failed) {
        json_begin_object(json, NULL);
        json_string(json, "call", profile_string(profile, call->key.call));
        write_place(json, profile, call->key.file, call->key.line);
        json_integer(json, "count", call->count);
        json_string(json, "reason", profile_string(profile, call->key.reason));
        json_string(json, "fix", call->fix ? profile_string(profile, call->fix) : NULL);
        json_end_object(json);
    }
    json_end_array(json);
}

void check_write_json(const CheckResult *result, FILE *stream) {
    const Profile *profile = result->profile;
    JsonWriter *json = json_open(stream, JSON_INDENTED);
    json_begin_object(json, NULL);
    json_integer(json, "schema", 1);
    json_string(json, "backend", profile_backend_name(profile));
    json_bool(json, "partial", result->gap != NULL);
    json_string(json, "incomplete", result->gap);
    json_integer(json, "exit_status", result->exit_status);
    json_integer(json, "launches", result->launches);
    json_amount(json, "schedule", profile->schedule);
    write_defects_or_notes(json, profile, false);
    write_defects_or_notes(json, profile, true);
    write_failed_calls(json, result);
    json_begin_object(json, "ignored");
    arreach(ignored, result->ignored) {
        json_integer(json, profile_string(profile, ignored->kind), ignored->reports);
    }
    json_end_object(json);
    json_string(json, "not_looked_for", CHECK_NOT_LOOKED_FOR);
    json_end_object(json);
    json_close(json);
}
