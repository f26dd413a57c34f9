// What a profile must hold before silence counts as a pass.
#include "findings/evidence.h"

#include <string.h>

#include "base/units.h"

bool evidence_is_whole(const Profile *profile, Error *why) {
    if (profile_has_error(profile))
        return error_set(why, "a part of the program could not be run or recorded");
    if (!profile->processes) return error_set(why, "no use of CUDA was recorded");
    arreach(process, profile->processes) {
        if (process->dropped > 0)
            return error_set(why, "%s of its records were lost",
                             units_count((uint64_t)process->dropped).text);
    }
    return !profile_is_partial(profile) || error_set(why, "the profile is partial");
}

// The runtime and the driver have the same numbers for the errors that end a context's kernels.
static bool is_kernel_fault(int32_t result) {
    enum { ILLEGAL_ADDRESS = 700, TIMEOUT = 702, ASSERT = 710, STACK = 714, LAUNCH_FAILED = 719 };
    return result == ILLEGAL_ADDRESS || result == TIMEOUT || result == ASSERT ||
           (result >= STACK && result <= LAUNCH_FAILED);
}

bool evidence_has_no_fault(const Profile *profile, Error *why) {
    arreach(defect, profile->defects) {
        if (defect->is_fatal)
            return error_set(why, "%.300s() did not run to its end (%.80s)",
                             profile_kernel_short_name(profile, defect->kernel),
                             profile_string(profile, defect->kind));
    }
    arreach(call, profile->calls) {
        if (is_kernel_fault(call->result))
            return error_set(why, "a kernel faulted (%s returned error %d)",
                             profile_string(profile, call->name), call->result);
    }
    return true;
}

bool evidence_covers_kernels(const Profile *profile, Error *why) {
    if (!evidence_is_whole(profile, why)) return false;
    arreach(defect, profile->defects) {
        if (!defect->is_note)
            return error_set(why, "the program has a bug (%s)",
                             profile_string(profile, defect->kind));
    }
    if (!evidence_has_no_fault(profile, why)) return false;
    arreach(call, profile->calls) {
        const char *name = profile_string(profile, call->name);
        if (call->result > 0 && strstr(name, "Launch"))
            return error_set(why, "a launch failed (%s returned error %d)", name, call->result);
    }
    return true;
}

Shown evidence_shown(const Profile *profile) {
    Shown shown = profile->samples || profile->metric_totals ? SHOWS_KERNELS : SHOWS_NOTHING;
    arreach(total, profile->totals) {
        Shown own = total->kind == TOTAL_KERNEL ? SHOWS_KERNELS
                    : total->kind == TOTAL_CALL ? SHOWS_CALLS
                                                : SHOWS_TRANSFERS;
        if (own > shown) shown = own;
    }
    // A graph's launch may be recorded whole, without its kernels.
    return profile->kernels && shown < SHOWS_TRANSFERS ? SHOWS_TRANSFERS : shown;
}
