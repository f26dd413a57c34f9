// Gathers the result of `warpsight check` from a profile.
#include "report/check_result.h"

#include <string.h>

// Whether the program looked at none of them. With no line, only the reason tells calls apart.
static bool are_all_unchecked(const Profile *profile, const FailedCall *failed) {
    Text kind = profile_find_text(profile, "unchecked-error");
    int64_t unchecked = 0;
    arreach(defect, profile->defects) {
        if (defect->kind == kind && defect->file == failed->key.file &&
            defect->line == failed->key.line &&
            (defect->file || strstr(profile_string(profile, defect->text),
                                    profile_string(profile, failed->key.reason))))
            unchecked += defect->count;
    }
    return unchecked >= failed->count;
}

// A map, in the order of the failures.
static FailedCall *all_failed_calls(const Profile *profile) {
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
        if (!found) continue;
        FailedCall first = {{.call = found->name, .reason = failure->reason}, .fix = failure->fix};
        if (found->site) first.key.file = found->site->file, first.key.line = found->site->line;
        if (hmgeti(failed, first.key) < 0) hmputs(failed, first);
        hmgetp(failed, first.key)->count++;
    }
    hmfree(calls);
    return failed;
}

static void gather_noticed_failures(CheckResult *result) {
    FailedCall *all = all_failed_calls(result->profile), *others = NULL;
    for (ptrdiff_t i = 0; i < hmlen(all); i++) {
        const char *name = profile_string(result->profile, all[i].key.call);
        all[i].is_launch = strstr(name, "Launch") && !strstr(name, "HostFunc");
        if (!are_all_unchecked(result->profile, &all[i]))
            arrput(*(all[i].is_launch ? &result->failed : &others), all[i]);
    }
    arreach(other, others) arrput(result->failed, *other);
    arrfree(others);
    hmfree(all);
}

static void count_as_ignored(CheckResult *result, Text kind) {
    arreach(ignored, result->ignored) {
        if (ignored->kind == kind) return (void)ignored->reports++;
    }
    arrput(result->ignored, ((IgnoredKind){kind, 1}));
}

void check_result_gather(CheckResult *result, Profile *profile, DefectKindSet ignored) {
    result->profile = profile;
    arreach(total, profile->totals) {
        if (total->kind == TOTAL_KERNEL) result->launches += total->calls;
    }
    gather_noticed_failures(result);
    Defect *kept = NULL;
    arreach(defect, profile->defects) {
        if (defect_kinds_include(ignored, profile_string(profile, defect->kind)))
            count_as_ignored(result, defect->kind);
        else
            arrput(kept, *defect);
    }
    arrfree(profile->defects);
    profile->defects = kept;
}

void check_result_free(CheckResult *result) {
    arrfree(result->failed);
    arrfree(result->ignored);
}
