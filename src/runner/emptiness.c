// Says what is known about a run that shows no kernels.
#include "runner/emptiness.h"

#include <string.h>

#include "findings/evidence.h"
#include "profile/source.h"

static bool tried_a_launch(const Profile *profile) {
    arreach(total, profile->totals) {
        const char *name = profile_string(profile, total->name);
        if (total->kind == TOTAL_CALL && strstr(name, "Launch") && !strstr(name, "HostFunc"))
            return true;
    }
    return false;
}

static const char *why_no_process(const RunRequest *request, Error *why) {
    if (!request->backend->can_start(why))
        return error_prefix(why, "CUDA cannot start (see `warpsight doctor`)"), why->message;
    return request->only_child
               ? "The program was not seen to use CUDA itself. If a child of it does, add "
                 "--profile-child-processes."
               : "No process of the run was seen to use CUDA.";
}

// NULL if the program is known to have tried none.
static const char *why_no_kernels(const RunRequest *request, const Profile *profile) {
    if (profile_is_partial(profile)) return "Some may have run, since the profile is partial.";
    if (tried_a_launch(profile))
        return "The program tried a launch: check cudaGetLastError() after each, and its -gencode "
               "flags with `warpsight inspect`.";
    if (request->paused)
        return "With --profile-from-start off, only those after cudaProfilerStart() are.";
    bool traces_all_calls = !request->no_runtime_calls && !request->no_driver_calls;
    return traces_all_calls ? NULL : "The program launched none, or its launches failed.";
}

void emptiness_explain(const RunRequest *request, Profile *profile) {
    if (evidence_shown(profile) == SHOWS_KERNELS || profile->kernels ||
        profile_has_failed(profile) || request->no_gpu_work)
        return;
    Error text;
    const char *why =
        profile->processes ? why_no_kernels(request, profile) : why_no_process(request, &text);
    if (!why) return;
    profile_notice(profile, NOTICE_WARNING, "%s %s",
                   profile->processes ? "No kernels were recorded." : "No profile data collected.",
                   why);
}
