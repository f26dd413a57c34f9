// Says what is known about a run that shows no kernels.
#include "runner/emptiness.h"

#include <string.h>

#include "cli/console.h"
#include "findings/evidence.h"
#include "machine/driver.h"
#include "profile/source.h"

static bool tried_a_launch(const Profile *profile) {
    arreach(total, profile->totals) {
        const char *name = profile_string(profile, total->name);
        if (total->kind == TOTAL_CALL && strstr(name, "Launch") && !strstr(name, "HostFunc"))
            return true;
    }
    return false;
}

static bool traces_all_calls(const Options *options) {
    return !option_is(options->trace, "gpu") &&
           (!options->api_trace || option_is(options->api_trace, "all"));
}

static const char *why_no_process(const Options *options, const Profile *profile, Error *why) {
    Gpu *gpus = NULL;
    bool unusable =
        profile_has_trait(profile, TRAIT_STARTS_IN_DRIVER) && driver_gpus(&gpus, why) != GPU_USABLE;
    arrfree(gpus);
    if (unusable)
        return error_prefix(why, "CUDA cannot start (see `warpsight doctor`)"), why->message;
    return options->style.nvprof && !options->children
               ? "The program was not seen to use CUDA itself. If a child of it does, add "
                 "--profile-child-processes."
               : "No process of the run was seen to use CUDA.";
}

// NULL if the program is known to have tried none.
static const char *why_no_kernels(const Options *options, const Profile *profile) {
    if (profile_is_partial(profile)) return "Some may have run, since the profile is partial.";
    if (tried_a_launch(profile))
        return "The program tried a launch: check cudaGetLastError() after each, and its -gencode "
               "flags with `warpsight inspect`.";
    if (option_is(options->from_start, "off"))
        return "With --profile-from-start off, only those after cudaProfilerStart() are.";
    return traces_all_calls(options) ? NULL : "The program launched none, or its launches failed.";
}

void emptiness_explain(const Options *options, Profile *profile) {
    if (evidence_shown(profile) == SHOWS_KERNELS || profile->kernels ||
        profile_has_failed(profile) || option_is(options->trace, "api"))
        return;
    Error text;
    const char *why = profile->processes ? why_no_kernels(options, profile)
                                         : why_no_process(options, profile, &text);
    if (!why) return;
    profile_notice(profile, NOTICE_WARNING, "%s %s",
                   profile->processes ? "No kernels were recorded." : "No profile data collected.",
                   why);
    console_notice(profile, &arrlast(profile->notices));
}
