// Writes a request as the variables of record/settings.h.
#include "runner/launch/settings.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "record/settings.h"
#include "version.h"

static bool is_insisted_on(const RunRequest *request, Text name) {
    arreach(insisted, request->insisted_on) if (*insisted == name) return true;
    return false;
}

static void set_counter_plan(Environment *environment, const RunRequest *request,
                             const Profile *profile) {
    char *plan;
    size_t size;
    FILE *out = open_memstream(&plan, &size);
    arreach(asked, profile->requests) {
        const char *name = profile_string(profile, asked->name);
        const Metric *metric = metric_named(name, asked->is_event);
        fprintf(out, "%s%s\t%s\t%s\t%s\n", is_insisted_on(request, asked->name) ? "" : "?", name,
                profile_string(profile, asked->devices), profile_string(profile, asked->kernels),
                metric ? metric->formula : name);
    }
    fclose(out);
    environment_set(environment, SETTING_COUNTERS, "%s", plan);
    free(plan);
}

// Python runs the sitecustomize.py there as it starts.
void settings_offer_python_hooks(Environment *environment) {
    char *folder = file_installed_path(WARPSIGHT_PRIVATE_DIR "/python");
    environment_prepend(environment, "PYTHONPATH", folder);
    free(folder);
}

Environment settings_of_request(const RunRequest *request, const Profile *profile) {
    const struct {
        const char *name;
        bool on;
    } switches[] = {
        {SETTING_PAUSED, request->paused},
        {SETTING_NO_RUNTIME_CALLS, request->no_runtime_calls},
        {SETTING_NO_DRIVER_CALLS, request->no_driver_calls},
        {SETTING_NO_GPU_WORK, request->no_gpu_work},
        {SETTING_NO_MANAGED, request->no_managed},
        {SETTING_SERIAL_KERNELS, request->serial_kernels},
        {SETTING_REAL_CLOCK, request->real_clock},
        {SETTING_SENSORS, request->sensors},
        {SETTING_NO_REPLAY, request->replay == REPLAY_NOTHING},
        {SETTING_LATENCIES, request->latencies},
        {SETTING_CALL_SITES, request->call_sites},
        {SETTING_CAPTURE_ALL, request->deep},
        {SETTING_NO_HARDWARE_COUNTERS, request->counters == COUNTERS_REPLAY},
        {SETTING_CHECK, request->check},
        {SETTING_ESTIMATE_EACH, profile->requests != NULL},
    };
    Environment environment = {0};
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (switches[i].on) environment_set(&environment, switches[i].name, "1");
    if (request->only_child) environment_set(&environment, SETTING_ONLY_CHILD_OF, "%d", getpid());
    if (profile->launches_per_kernel)
        environment_set(&environment, SETTING_LAUNCHES_PER_KERNEL, "%u",
                        profile->launches_per_kernel);
    if (is_known(profile->schedule))
        environment_set(&environment, SETTING_SCHEDULE, "%lld", (long long)profile->schedule);
    if (request->replay == REPLAY_APPLICATION) environment_set(&environment, SETTING_PASS, "0");
    if (request->backend->replays_kernels && profile->requests)
        set_counter_plan(&environment, request, profile);
    bool needs_ptx = profile->requests && request->counters != COUNTERS_HARDWARE;
    if (request->backend->replays_kernels && (request->deep || needs_ptx)) {
        environment_set(&environment, SETTING_PYTHON_LINES_ONLY, "1");
        settings_offer_python_hooks(&environment);
    }
    if (request->annotate_mpi) {
        char *library = file_installed_path(WARPSIGHT_PRIVATE_DIR "/libwarpsight-mpi.so");
        environment_preload(&environment, library);
        free(library);
    }
    return environment;
}
