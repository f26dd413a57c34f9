// Runs the program again for the counters that its first run had no room for.
#include "runner/passes/application_replay.h"

#include <string.h>

#include "record/settings.h"

static bool counters_remain(const Profile *run) {
    arreach(notice, run->notices) {
        if (notice->level == NOTICE_REPLAY) return true;
    }
    return false;
}

static bool is_same_launch(const Profile *first, const Profile *later, size_t index) {
    const Sample *a = &first->samples[index], *b = &later->samples[index];
    size_t shape_bytes = offsetof(Sample, source) - offsetof(Sample, grid_x);
    return strcmp(profile_string(first, a->kernel), profile_string(later, b->kernel)) == 0 &&
           memcmp(&a->grid_x, &b->grid_x, shape_bytes) == 0;
}

// False, with nothing added, unless both runs are of one process and made the same launches.
static bool add_counters_of_pass(Profile *first, const Profile *later) {
    size_t count = arrlenu(first->samples);
    if (arrlen(first->processes) != 1 || arrlen(later->processes) != 1 ||
        arrlenu(later->samples) != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!is_same_launch(first, later, i)) return false;
    // Each run numbers its samples in the same way.
    arreach(counter, later->counters) {
        Counter copy = *counter;
        copy.pid = first->processes->pid;
        copy.name = profile_text_of(first, profile_string(later, counter->name));
        profile_put(first, &copy);
    }
    return true;
}

void application_replay(const ProgramRun *first, Profile *profile) {
    ProgramRun run = launch_repeat_of(first);
    bool more = counters_remain(profile);
    for (int pass = 1; more; pass++) {
        environment_set(&run.environment, SETTING_PASS, "%d", pass);
        Profile *later = profile_new(run.request->backend->id);
        Outcome outcome;
        Error error;
        error_set(&error, "it must be one process, and launch the same kernels each time");
        bool added =
            launch_program(&run, later, &outcome, &error) && add_counters_of_pass(profile, later);
        if (!added)
            profile_notice(profile, NOTICE_WARNING,
                           "Run %d of the application does not match the first (%s), so some "
                           "metrics are missing. Use --replay-mode kernel.",
                           pass + 1, error.message);
        more = added && counters_remain(later);
        profile_free(later);
    }
    environment_free(&run.environment);
}
