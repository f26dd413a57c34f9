// Writes the result of `warpsight check`.
#include "report/check_result.h"

#include <string.h>

#include "base/json.h"
#include "profile/source.h"
#include "report/text/page.h"

enum { MOST_SHOWN = 10 };

// One call's failures for one reason.
typedef struct {
    struct FailureKey {
        Text call, reason;
    } key;
    Text fix, file;
    uint32_t line;
} FailedCall;

CheckResult check_result_of(const Profile *profile, int exit_status, const char *gap) {
    CheckResult result = {profile, exit_status, .gap = gap};
    arreach(total, profile->totals) result.launches +=
        total->kind == TOTAL_KERNEL ? total->calls : 0;
    return result;
}

static bool is_a_defect(const Profile *profile, const CallFailure *failure) {
    arreach(defect, profile->defects) {
        if (strstr(profile_string(profile, defect->text), profile_string(profile, failure->reason)))
            return true;
    }
    return false;
}

// A map, in the order of the failures. The caller frees it.
static FailedCall *failed_calls(const Profile *profile) {
    struct {
        struct CallId {
            uint32_t pid, correlation;
        } key;
        Text name;
        const CallSite *site;
    } *calls = NULL, *found;
    arreach(call, profile->calls) {
        if (call->result)
            hmputs(calls, ((__typeof__(*calls)){{call->pid, call->correlation}, call->name, NULL}));
    }
    arreach(site, profile->call_sites) {
        if ((found = hmgetp_null(calls, ((struct CallId){site->pid, site->correlation}))))
            found->site = site;
    }
    FailedCall *failed = NULL;
    arreach(failure, profile->failures) {
        found = hmgetp_null(calls, ((struct CallId){failure->pid, failure->correlation}));
        if (!found || is_a_defect(profile, failure)) continue;
        FailedCall first = {{found->name, failure->reason}, .fix = failure->fix};
        if (found->site) first.file = found->site->file, first.line = found->site->line;
        if (hmgeti(failed, first.key) < 0) hmputs(failed, first);
    }
    hmfree(calls);
    return failed;
}

void check_print_failed_calls(const CheckResult *result, FILE *stream, int width) {
    const Profile *profile = result->profile;
    FailedCall *failed = failed_calls(profile);
    Page page = page_for_list(stream, width, 1);
    for (ptrdiff_t i = 0; i < hmlen(failed) && i < MOST_SHOWN; i++) {
        const FailedCall *call = &failed[i];
        const char *file = profile_string(profile, call->file);
        fprintf(stream, "%sNote: %s failed%s\n", i || profile->defects ? "" : "\n",
                profile_string(profile, call->key.call), page_place(&page, file, call->line));
        page_quote_source(&page, file, call->line);
        page_paragraph(&page, arena_printf(&page.arena, "The program saw the error. Its cause: %s.",
                                           profile_string(profile, call->key.reason)));
        if (call->fix)
            page_paragraph(
                &page, arena_printf(&page.arena, "Fix: %s", profile_string(profile, call->fix)));
        fputc('\n', stream);
    }
    if (hmlen(failed) > MOST_SHOWN)
        fprintf(stream, "And %td more failed calls, which --json lists.\n\n",
                hmlen(failed) - MOST_SHOWN);
    arena_free(&page.arena);
    hmfree(failed);
}

static void write_place(JsonWriter *json, const Profile *profile, Text file, uint32_t line) {
    json_string(json, "file", file ? profile_string(profile, file) : NULL);
    json_amount(json, "line", file ? (int64_t)line : UNKNOWN);
}

static void write_defect(JsonWriter *json, const Profile *profile, const Defect *defect) {
    json_begin_object(json, NULL);
    json_string(json, "kind", profile_string(profile, defect->kind));
    json_string(json, "kernel",
                defect->kernel ? profile_kernel_name(profile, defect->kernel) : NULL);
    write_place(json, profile, defect->file, defect->line);
    json_integer(json, "count", defect->count);
    json_string(json, "text", profile_string(profile, defect->text));
    json_end_object(json);
}

static void write_failed_calls(JsonWriter *json, const Profile *profile) {
    FailedCall *failed = failed_calls(profile);
    json_begin_array(json, "failed_calls");
    for (const FailedCall *call = failed; call && call < failed + hmlen(failed); call++) {
        json_begin_object(json, NULL);
        json_string(json, "call", profile_string(profile, call->key.call));
        write_place(json, profile, call->file, call->line);
        json_string(json, "reason", profile_string(profile, call->key.reason));
        json_string(json, "fix", call->fix ? profile_string(profile, call->fix) : NULL);
        json_end_object(json);
    }
    json_end_array(json);
    hmfree(failed);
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
    json_begin_array(json, "defects");
    arreach(defect, profile->defects) write_defect(json, profile, defect);
    json_end_array(json);
    write_failed_calls(json, profile);
    json_string(json, "not_looked_for", CHECK_NOT_LOOKED_FOR);
    json_end_object(json);
    json_close(json);
}
