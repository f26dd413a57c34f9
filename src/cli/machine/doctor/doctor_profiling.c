// The doctor's checks of CUPTI, and of the permission to read the GPU's counters.
#include <dlfcn.h>
#include <linux/capability.h>
#include <string.h>

#include "base/vec.h"
#include "cli/machine/doctor/doctor.h"
#include "machine/cupti.h"
#include "machine/system.h"

#define SOFT_REMEDY \
    "Until then, --deep and --metrics count captured launches on the software device."

static void check_cupti(Doctor *doctor) {
    Error error;
    if (driver_library_open_for_profiling(&error) && cupti_load(&error)) {
        doctor_say(doctor, "tracing", HEALTH_OK, "CUPTI, which traces programs, is found.");
        return;
    }
    doctor_say(doctor, "tracing", HEALTH_PROBLEM, "Programs cannot be traced on the GPU.");
    doctor_advise(doctor, "%s", error.message);
}

// In a user namespace, as in a rootless container, a capability does not count with the driver.
static bool is_administrator(void) {
    SystemText held = system_field(system_read("/proc/self/status").text, "CapEff");
    SystemText users = system_read("/proc/self/uid_map");
    bool in_namespace = *users.text && !strstr(users.text, "4294967295");
    return !in_namespace &&
           strtoull(held.text, NULL, 16) & (1ULL << CAP_SYS_ADMIN | 1ULL << CAP_PERFMON);
}

static void report_counters_denied(Doctor *doctor) {
    static const char HOST_SETTING[] =
        "put `options nvidia NVreg_RestrictProfilingToAdminUsers=0` in "
        "/etc/modprobe.d/nvidia-profiling.conf, rebuild the initramfs and reboot";
    bool contained = system_is_container();
    doctor_say(doctor, "counters", HEALTH_WARNING,
               "The driver keeps its counters for administrators%s, so reading them fails with "
               "ERR_NVGPUCTRPERM. Timelines work.",
               contained ? " and this container lacks CAP_SYS_ADMIN" : "");
    doctor_advise(doctor, "%s %s. " SOFT_REMEDY,
                  contained ? "Start the container with `--cap-add=SYS_ADMIN`, or on the host"
                            : "Run warpsight with sudo, or",
                  HOST_SETTING);
}

typedef struct {
    const char *cause, *remedy;
} Obstacle;

static bool level_bars_profiling(CUpti_Profiler_Support_Level level) {
    return level == CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED ||
           level == CUPTI_PROFILER_CONFIGURATION_DISABLED;
}

static Obstacle profiling_obstacle_in(const CUpti_Profiler_DeviceSupported_Params *support) {
    if (level_bars_profiling(support->architecture))
        return (Obstacle){"this CUPTI does not support its architecture",
                          "Use a toolkit that does; before Volta, only NVIDIA's nvprof can count"};
    if (level_bars_profiling(support->vGpu))
        return (Obstacle){"it is a vGPU with profiling off",
                          "Ask the host's administrator to enable profiling for it"};
    if (level_bars_profiling(support->sli))
        return (Obstacle){"it is part of an SLI group", "Turn SLI off"};
    if (level_bars_profiling(support->confidentialCompute))
        return (Obstacle){"it is in confidential computing mode", "Use its devtools mode"};
    if (level_bars_profiling(support->wsl))
        return (Obstacle){"this WSL does not support profiling", "Update Windows and its driver"};
    return (Obstacle){"CUPTI does not support it", "Use another GPU"};
}

// Asks CUPTI, which takes no context and so disturbs no GPU. Returns whether it has no objection.
static bool check_profiler_support(Doctor *doctor) {
    if (!cupti.library || !doctor->gpus) return true;
    CUptiResult result = cupti_start_profiler();
    if (result) {
        doctor_say(
            doctor, "counters", HEALTH_WARNING,
            "CUPTI's profiler does not start (%s), so no counter can be read. Timelines work.",
            cupti_result_name(result));
        doctor_advise(doctor, "Keep libnvperf_host.so and libnvperf_target.so beside libcupti.so, "
                              "from a toolkit that suits the driver, and run outside any sandbox "
                              "such as gVisor. " SOFT_REMEDY);
        return false;
    }
    __typeof__(cuptiProfilerDeviceSupported) *ask =
        dlsym(cupti.library, "cuptiProfilerDeviceSupported");
    arreach(gpu, doctor->gpus) {
        CUPTI_PARAMETERS(CUpti_Profiler_DeviceSupported_Params, support, .cuDevice = gpu->ordinal,
                         .api = CUPTI_PROFILER_RANGE_PROFILING);
        if (!ask || ask(&support) != CUPTI_SUCCESS || !level_bars_profiling(support.isSupported))
            continue;
        Obstacle obstacle = profiling_obstacle_in(&support);
        doctor_say(doctor, "counters", HEALTH_WARNING, "GPU %d's counters cannot be read: %s.",
                   gpu->ordinal, obstacle.cause);
        doctor_advise(doctor, "%s. " SOFT_REMEDY, obstacle.remedy);
        return false;
    }
    return true;
}

static void check_counters(Doctor *doctor) {
    SystemText restricted =
        system_field(system_read("/proc/driver/nvidia/params").text, "RmProfilingAdminOnly");
    bool for_all = strcmp(restricted.text, "0") == 0;
    if (*restricted.text && !for_all && !system_is_wsl() && !is_administrator()) {
        report_counters_denied(doctor);
        return;
    }
    if (!check_profiler_support(doctor)) return;
    if (system_is_wsl()) {
        doctor_say(
            doctor, "counters", HEALTH_WARNING,
            "Under WSL, Windows decides who may read the counters, and by default denies them.");
        doctor_advise(doctor,
                      "In the NVIDIA Control Panel, enable Desktop > Developer Settings, and "
                      "under Manage GPU Performance Counters allow access to all users.");
    } else if (for_all) {
        doctor_say(doctor, "counters", HEALTH_OK, "The driver lets every user read the counters.");
    } else if (!*restricted.text) {
        doctor_say(doctor, "counters", HEALTH_UNKNOWN,
                   "/proc/driver/nvidia/params does not say who may read the counters.");
        doctor_advise(doctor, "Try `warpsight --metrics achieved_occupancy ./app`.");
    } else {
        doctor_say(doctor, "counters", HEALTH_OK,
                   "The driver keeps its counters for administrators, and this process is one.");
    }
}

void doctor_check_profiling(Doctor *doctor) {
    if (!is_known(doctor->driver_version)) return;
    check_cupti(doctor);
    check_counters(doctor);
}
