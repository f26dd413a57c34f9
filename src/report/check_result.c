// Gathers the result of `warpsight check` from a profile.
#include "report/check_result.h"

#include <string.h>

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

FailedCall *check_failed_calls(const Profile *profile) {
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
