// See scripts.h.
#include "profile/scripts.h"

#include <string.h>

#include "base/memory.h"

Stack script_stack_of_site(const Profile *profile, const CallSite *site) {
    static const char *const folders[] = {[STACK_CUPY] = "-packages/cupy",
                                          [STACK_NUMBA] = "-packages/numba",
                                          [STACK_PYCUDA] = "-packages/pycuda/",
                                          [STACK_CUDA_CORE] = "-packages/cuda/core/",
                                          [STACK_TRITON] = "-packages/triton/"};
    for (Stack stack = STACK_CUPY; site && stack < COUNT_OF(folders); stack++)
        if (strstr(profile_string(profile, site->module), folders[stack])) return stack;
    return STACK_NONE;
}

static void add_to_launch_line(LaunchLine **lines, const CallSite *site, double weight) {
    arreach(line, *lines) {
        if (line->site->file == site->file && line->site->line == site->line)
            return (void)(line->percent += weight);
    }
    arrput(*lines, ((LaunchLine){site, weight}));
}

static int largest_launch_line_first(const void *left, const void *right) {
    const LaunchLine *a = left, *b = right;
    return COMPARE(b->percent, a->percent) ?: COMPARE(a->site, b->site);
}

KernelLaunchLines *script_launch_lines(const Profile *profile) {
    struct {
        uint64_t key;
        const CallSite *value;
    } *sites = NULL;
    arreach(site, profile->call_sites) {
        if (script_stack_of_site(profile, site))
            hmput(sites, pair_key(site->pid, site->correlation), site);
    }
    if (!sites) return NULL;
    // Sites are sampled ever more thinly, so a launch with one stands for those before it with
    // none.
    double *unplaced = xcalloc(profile_text_count(profile) + 1, sizeof *unplaced);
    KernelLaunchLines *all = NULL;
    arreach(kernel, profile->kernels) {
        unplaced[kernel->name] += is_known(kernel->start) && kernel->end > kernel->start
                                      ? (double)(kernel->end - kernel->start)
                                      : 1;
        const CallSite *site = hmget(sites, pair_key(kernel->pid, kernel->correlation));
        if (!site) continue;
        LaunchLine *lines = hmget(all, kernel->name);
        add_to_launch_line(&lines, site, unplaced[kernel->name]);
        hmput(all, kernel->name, lines);
        unplaced[kernel->name] = 0;
    }
    for (ptrdiff_t i = 0; i < hmlen(all); i++) {
        double whole = 0;
        arreach(line, all[i].value) whole += line->percent;
        arreach(line, all[i].value) line->percent *= 100 / whole;
        arrsort(all[i].value, largest_launch_line_first);
    }
    free(unplaced);
    hmfree(sites);
    return all;
}

const LaunchLine *script_lines_of_kernel(KernelLaunchLines *all, Text kernel) {
    return all ? hmget(all, kernel) : NULL;
}

void script_launch_lines_free(KernelLaunchLines *all) {
    for (ptrdiff_t i = 0; i < hmlen(all); i++) arrfree(all[i].value);
    hmfree(all);
}
