// See for_scripts.h.
#include "findings/for_scripts.h"

#include "findings/stack_terms.h"

// That of the last call on the finding's line, whose arguments another may have made; or, with no
// line, of the script's last.
static Stack stack_of_host_finding(const Profile *profile, const Finding *finding) {
    Stack last = STACK_NONE;
    arreach(site, profile->call_sites) {
        Stack stack = script_stack_of_site(profile, site);
        bool is_there = !finding->file || (site->line == finding->line &&
                                           profile_string(profile, site->file) == finding->file);
        if (stack && is_there) last = stack;
    }
    return last;
}

void findings_adapt_to_script(Diagnosis *diagnosis) {
    const Profile *profile = diagnosis->profile;
    arreach(finding, diagnosis->findings->list) {
        const LaunchLine *launches =
            script_lines_of_kernel(diagnosis->launch_lines, finding->kernel);
        if (launches && (!finding->file || script_file_is_packages(finding->file))) {
            finding->file = profile_string(profile, launches->site->file);
            finding->line = launches->site->line;
        }
        Stack stack = launches ? script_stack_of_site(profile, launches->site)
                      : diagnosis->pytorch || finding->kernel
                          ? STACK_NONE
                          : stack_of_host_finding(profile, finding);
        finding->fix = stack_terms_apply(diagnosis->arena, stack, finding->rule, finding->fix);
        finding->evidence = stack_terms_apply(diagnosis->arena, stack, NULL, finding->evidence);
    }
}
