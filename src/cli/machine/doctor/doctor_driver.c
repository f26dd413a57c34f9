// The doctor's checks of the driver, the devices that it shows, and their modes.
#include <string.h>
#include <unistd.h>

#include "base/vec.h"
#include "cli/machine/doctor/doctor.h"
#include "machine/system.h"
#include "machine/topology.h"

typedef struct {
    int count;
    SystemText driver; // the kernel's driver of the last that has one: "nvidia", "nouveau"...
} BusSurvey;

static BusSurvey survey_bus(void) {
    BusSurvey survey = {0};
    char **devices = system_list("/sys/bus/pci/devices/*");
    arreach(device, devices) {
        if (!topology_is_gpu(*device)) continue;
        survey.count++;
        SystemText driver = system_resolve("/sys/bus/pci/devices/%s/driver", *device);
        if (*driver.text) strcpy(survey.driver.text, basename(driver.text));
    }
    system_list_free(devices);
    return survey;
}

// Why the library or its GPU may be missing, from the surroundings.
static void advise_on_absence(Doctor *doctor) {
    BusSurvey bus = survey_bus();
    bool module_loaded = system_access(F_OK, "/proc/driver/nvidia/version");
    if (system_is_wsl())
        doctor_advise(doctor,
                      "Under WSL 2, install NVIDIA's driver in Windows, never in Linux, and "
                      "keep /usr/lib/wsl/lib on the library path.");
    else if (system_is_container() && (module_loaded || bus.count))
        doctor_advise(doctor,
                      "The host has a GPU, but this container was not given it. Install the "
                      "NVIDIA Container Toolkit there, and use `docker run --gpus all`, with "
                      "compute among any NVIDIA_DRIVER_CAPABILITIES.");
    else if (strcmp(bus.driver.text, "nouveau") == 0)
        doctor_advise(doctor, "The nouveau driver holds the GPU, and has no CUDA. Install NVIDIA's "
                              "driver, blacklist nouveau and reboot.");
    else if (strcmp(bus.driver.text, "vfio-pci") == 0)
        doctor_advise(doctor, "vfio-pci holds the GPU for a virtual machine. Work inside that, or "
                              "bind the GPU to the nvidia driver.");
    else if (module_loaded && doctor->status == GPU_NO_DRIVER)
        doctor_advise(doctor, "The kernel module is loaded, but not its library: install the "
                              "package that has libcuda.so.1, in the same version.");
    else if (module_loaded)
        doctor_advise(doctor,
                      "Look for NVRM lines in `dmesg`, and run `nvidia-smi` once as root to "
                      "create /dev/nvidia*. In a batch job, ask the scheduler for a GPU.");
    else if (bus.count && doctor->status == GPU_NO_DRIVER)
        doctor_advise(doctor, "An NVIDIA GPU is on the PCI bus: install your distribution's NVIDIA "
                              "driver package and reboot.");
    else if (bus.count)
        doctor_advise(doctor,
                      "The kernel module is not loaded: run `sudo modprobe nvidia`. If that "
                      "fails, rebuild it for this kernel, and sign it for Secure Boot.");
    else
        doctor_advise(doctor,
                      "No NVIDIA GPU is on the PCI bus. On a machine that has one, install "
                      "NVIDIA's driver%s. Here, `warpsight ./app` uses the software device.",
                      system_is_container() ? " and start containers with `--gpus all`" : "");
}

static void check_driver_library(Doctor *doctor) {
    const char *why = doctor->why.message;
    char version[80] = "";
    switch (doctor->status) {
    case GPU_NO_DRIVER:
        doctor_say(doctor, "driver", HEALTH_PROBLEM,
                   "There is no driver: libcuda.so.1 is not found.");
        advise_on_absence(doctor);
        break;
    case GPU_STUB_DRIVER:
        doctor_say(doctor, "driver", HEALTH_PROBLEM, "There is no driver: %s.", why);
        doctor_advise(doctor, "Take the toolkit's stubs folder out of LD_LIBRARY_PATH and "
                              "/etc/ld.so.conf.d: it is for linking only.");
        break;
    case GPU_DRIVER_MISMATCH:
        doctor_say(doctor, "driver", HEALTH_PROBLEM, "The library %s.", why);
        doctor_advise(doctor, "Reboot, if the driver was just upgraded. Otherwise take any "
                              "cuda/compat folder off the library path, or reinstall the driver.");
        break;
    case GPU_DRIVER_FAILED:
        doctor_say(doctor, "driver", HEALTH_PROBLEM, "CUDA fails, because %s.", why);
        doctor_advise(doctor,
                      "Run `sudo modprobe nvidia-uvm`, and look for NVRM lines in `dmesg`. A "
                      "machine with NVSwitches must be running nvidia-fabricmanager.");
        break;
    default:
        if (NVML(nvmlSystemGetDriverVersion, version, sizeof version - 1)) version[0] = '\0';
        doctor_say(doctor, "driver", HEALTH_OK, "Driver %s%sruns CUDA up to %s.", version,
                   *version ? " " : "", cuda_version_name(doctor->driver_version).text);
    }
}

// Returns whether any GPU is in MIG mode with no instance.
static bool check_mig(Doctor *doctor) {
    bool found = false;
    arreach(gpu, doctor->managed) {
        NvmlGpu *instances = NULL;
        if (nvml_mig_instances(gpu->handle, &instances) == MIG_ON && !instances) {
            doctor_say(doctor, "devices", doctor->gpus ? HEALTH_WARNING : HEALTH_PROBLEM,
                       "GPU %d is in MIG mode with no instance, so CUDA cannot use it.",
                       gpu->index);
            doctor_advise(doctor,
                          "Create one with `nvidia-smi mig -cgi PROFILE -C`, or turn MIG off "
                          "with `nvidia-smi -i %d -mig 0`.",
                          gpu->index);
            found = true;
        }
        arrfree(instances);
    }
    return found;
}

// CUDA ignores the list from its first invalid entry on.
static void check_visible_devices(Doctor *doctor, const char *visible) {
    ptrdiff_t seen = arrlen(doctor->gpus), present = arrlen(doctor->managed), listed = 1;
    for (const char *c = visible; *c; c++) listed += *c == ',' && c[1];
    if (listed > seen) {
        doctor_say(doctor, "devices", HEALTH_WARNING,
                   "CUDA_VISIBLE_DEVICES=\"%s\" lists %td GPUs, but CUDA takes only the first %td.",
                   visible, listed, seen);
        doctor_advise(doctor, "Mend entry %td: `nvidia-smi -L` lists the valid ones.", seen + 1);
    } else if (present > seen) {
        doctor_say(doctor, "devices", HEALTH_WARNING,
                   "CUDA_VISIBLE_DEVICES=\"%s\" hides %td of the %td GPUs.", visible,
                   present - seen, present);
        doctor_advise(doctor, "If that is not meant, run `unset CUDA_VISIBLE_DEVICES`.");
    }
}

static void check_devices(Doctor *doctor) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    bool hides_all = visible && (!*visible || *visible == '-');
    bool explained = check_mig(doctor);
    if (doctor->gpus) {
        doctor_say(doctor, "devices", HEALTH_OK, "CUDA sees %td GPU%s %s (sm_%d%d).",
                   arrlen(doctor->gpus), arrlen(doctor->gpus) == 1 ? ":" : "s; the first is",
                   doctor->gpus->name, doctor->gpus->major, doctor->gpus->minor);
        if (visible) check_visible_devices(doctor, visible);
    } else if (hides_all || (doctor->status == GPU_HIDDEN && !explained)) {
        doctor_say(doctor, "devices", HEALTH_PROBLEM,
                   "CUDA_VISIBLE_DEVICES=\"%s\" hides every GPU.", visible);
        doctor_advise(doctor, "Run `unset CUDA_VISIBLE_DEVICES`, or set it to a number that "
                              "`nvidia-smi -L` lists.");
    } else if (doctor->status == GPU_NO_PERMISSION) {
        doctor_say(doctor, "devices", HEALTH_PROBLEM, "CUDA sees no GPU: %s.", doctor->why.message);
        doctor_advise(doctor,
                      "Join the group that owns it, which is often video, and log in again.");
    } else if (doctor->status == GPU_NO_DEVICE && !explained) {
        doctor_say(doctor, "devices", HEALTH_PROBLEM, "The driver finds no GPU.");
        advise_on_absence(doctor);
    }
    arreach(gpu, doctor->managed) {
        if (gpu->handle) continue;
        doctor_say(doctor, "devices", HEALTH_PROBLEM, "GPU %d does not answer.", gpu->index);
        doctor_advise(doctor, "Look for Xid lines in `dmesg`. If it fell off the bus, reboot.");
    }
}

static void check_compute_modes(Doctor *doctor) {
    bool all_default = doctor->gpus != NULL;
    arreach(gpu, doctor->gpus) {
        int mode = gpu->compute_mode;
        if (mode != COMPUTE_PROHIBITED && mode != COMPUTE_EXCLUSIVE) continue;
        all_default = false;
        doctor_say(doctor, "compute-mode",
                   mode == COMPUTE_PROHIBITED ? HEALTH_PROBLEM : HEALTH_WARNING,
                   "GPU %d is in %s mode: %s.", gpu->ordinal, compute_mode_name(mode),
                   compute_mode_meaning(mode));
        doctor_advise(doctor, "%s with `sudo nvidia-smi -i %s -c DEFAULT`.",
                      mode == COMPUTE_PROHIBITED
                          ? "Allow it"
                          : "Wait for the process that `warpsight watch` shows, or share it",
                      gpu->bus_id);
    }
    if (all_default)
        doctor_say(doctor, "compute-mode", HEALTH_OK, "Default: %s.",
                   compute_mode_meaning(COMPUTE_DEFAULT));
}

void doctor_check_driver(Doctor *doctor) {
    check_driver_library(doctor);
    check_devices(doctor);
    check_compute_modes(doctor);
}
