// The doctor's checks of the toolkits, whether the driver and GPUs suit one, and its host compiler.
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/vec.h"
#include "cli/machine/doctor/doctor.h"

enum { OLDEST_GCC_TRIED = 8 };

static void check_rival_toolkits(Doctor *doctor) {
    const Toolkit *first = doctor->toolkits;
    const char *rivals = NULL;
    int previous = doctor->toolkit_version;
    arreach(other, doctor->toolkits) {
        if (other == first || other->is_fallback) continue;
        int version = toolkit_version(other->nvcc);
        // A script that runs another nvcc is no toolkit of its own.
        if (version == doctor->toolkit_version || version == previous) continue;
        previous = version;
        rivals = arena_printf(&doctor->arena, "%s; %s in %s, from %s", rivals ? rivals : "",
                              is_known(version) ? cuda_version_name(version).text : "a broken one",
                              other->root, other->origin);
    }
    if (!rivals) return;
    doctor_say(doctor, "toolkit", HEALTH_WARNING,
               "Several toolkits are on the path, and a build may mix them: %s in %s, from %s%s.",
               cuda_version_name(doctor->toolkit_version).text, first->root, first->origin, rivals);
    doctor_advise(doctor,
                  "Keep one: `export CUDA_HOME=%s`, and take the others out of PATH and "
                  "LD_LIBRARY_PATH.",
                  first->root);
}

static bool check_nvcc(Doctor *doctor) {
    const Toolkit *first = doctor->toolkits;
    if (!first) {
        doctor_say(doctor, "toolkit", HEALTH_WARNING,
                   "No nvcc was found, so programs can be profiled here but not built.");
        doctor_advise(doctor, "Install the CUDA toolkit, and put its bin folder on the PATH or set "
                              "CUDA_HOME.");
        return false;
    }
    if (!is_known(doctor->toolkit_version)) {
        doctor_say(doctor, "toolkit", HEALTH_PROBLEM, "%s does not run.", first->nvcc);
        doctor_advise(doctor, "Reinstall that toolkit, or name another in CUDA_HOME.");
        return false;
    }
    doctor_say(doctor, "toolkit", HEALTH_OK, "CUDA %s in %s, from %s.",
               cuda_version_name(doctor->toolkit_version).text, first->root, first->origin);
    check_rival_toolkits(doctor);
    return true;
}

static void check_versions(Doctor *doctor) {
    int driver = doctor->driver_version, runtime = doctor->toolkit_version;
    if (!is_known(driver)) return;
    VersionName has = cuda_version_name(driver), needs = cuda_version_name(runtime);
    if (driver >= runtime) {
        doctor_say(doctor, "versions", HEALTH_OK, "The driver is new enough for CUDA %s.",
                   needs.text);
    } else if (driver / 1000 < runtime / 1000) {
        doctor_say(doctor, "versions", HEALTH_PROBLEM,
                   "The driver (CUDA %s) is older than the runtime (CUDA %s): programs fail with "
                   "\"CUDA driver version is insufficient for CUDA runtime version\".",
                   has.text, needs.text);
        doctor_advise(doctor,
                      "Update the driver to one for CUDA %s, or build with a CUDA %d toolkit. "
                      "On a data-centre GPU, the cuda-compat package also works.",
                      needs.text, driver / 1000);
    } else {
        doctor_say(
            doctor, "versions", HEALTH_WARNING,
            "The driver (CUDA %s) is older than the runtime (CUDA %s): it runs that toolkit's "
            "SASS, but cannot compile its PTX.",
            has.text, needs.text);
        doctor_advise(doctor, "Build with the -gencode flags below, or update the driver.");
    }
}

static void check_targets(Doctor *doctor) {
    if (!doctor->gpus) return;
    Error unused;
    int status = 1;
    const char *argv[] = {doctor->toolkits->nvcc, "--list-gpu-code", NULL};
    char *list = process_output(argv, &status, &unused);
    const char *first = list && !status ? strstr(list, "sm_") : NULL;
    arreach(gpu, doctor->gpus) {
        char target[32];
        int number = gpu->major * 10 + gpu->minor;
        snprintf(target, sizeof target, "sm_%d\n", number);
        if (!first || strstr(list, target)) continue;
        bool dropped = number < strtol(first + strlen("sm_"), NULL, 10);
        doctor_say(doctor, "versions", dropped ? HEALTH_PROBLEM : HEALTH_WARNING,
                   "This nvcc cannot build for %s (sm_%d).", gpu->name, number);
        doctor_advise(doctor, dropped ? "Use an older toolkit, such as CUDA 12."
                                      : "Install a newer toolkit. Until then the driver compiles "
                                        "each program's PTX, if it has any.");
        break;
    }
    free(list);
}

// Compiles an empty CUDA file, with CUDA's headers. Returns nvcc's complaint, or NULL if it had
// none.
static char *try_compiling(const Doctor *doctor, const char *folder, const char *compiler) {
    char *object = xasprintf("%s/empty.o", folder);
    const char *argv[] = {
        doctor->toolkits->nvcc,     "-x",     "cu", "-c", "/dev/null", "-o", object,
        compiler ? "-ccbin" : NULL, compiler, NULL};
    Error error;
    int status = 1;
    char *output = process_output(argv, &status, &error);
    free(object);
    if (status) return output ? output : xstrdup(error.message);
    free(output);
    return NULL;
}

// The first error, or else the first line, without nvcc's advice to override its check.
static const char *gist_of_complaint(Doctor *doctor, const char *complaint) {
    const char *from = strstr(complaint, "#error");
    if (!from) from = strstr(complaint, "error");
    if (!from) from = complaint;
    char *line = arena_printf(&doctor->arena, "%.*s", (int)strcspn(from, "\n"), from);
    char *advice = strstr(line, " The nvcc flag");
    if (advice) *advice = '\0';
    return line;
}

static void advise_on_compiler(Doctor *doctor, const char *folder, const char *complaint) {
    const char *limit = strstr(complaint, "gcc versions later than ");
    long newest = limit ? strtol(limit + strlen("gcc versions later than "), NULL, 10) % 100 : 0;
    for (long version = newest; version >= OLDEST_GCC_TRIED; version--) {
        const char *name = arena_printf(&doctor->arena, "g++-%ld", version);
        char *path = file_find_program(name);
        char *refusal = path ? try_compiling(doctor, folder, path) : NULL;
        bool works = path && !refusal;
        free(path);
        free(refusal);
        if (!works) continue;
        doctor_advise(doctor,
                      "%s is installed and works: pass `-ccbin %s`, or "
                      "`export NVCC_CCBIN=%s`.",
                      name, name, name);
        return;
    }
    if (newest)
        doctor_advise(doctor, "Install g++-%ld and pass `-ccbin g++-%ld`, or use a newer toolkit.",
                      newest, newest);
    else
        doctor_advise(doctor,
                      "Install a g++ that CUDA %s supports, and name it with -ccbin or "
                      "NVCC_CCBIN if it is not the default.",
                      cuda_version_name(doctor->toolkit_version).text);
}

static void check_host_compiler(Doctor *doctor) {
    char *folder = arena_printf(&doctor->arena, "%s/warpsight-XXXXXX", file_temporary_folder());
    if (!mkdtemp(folder)) {
        doctor_say(doctor, "host-compiler", HEALTH_PROBLEM, "Cannot create %s: %m.", folder);
        doctor_advise(doctor,
                      "nvcc needs temporary files: set TMPDIR to a folder that you can write.");
        return;
    }
    char *complaint = try_compiling(doctor, folder, NULL);
    if (complaint) {
        doctor_say(doctor, "host-compiler", HEALTH_PROBLEM,
                   "nvcc cannot compile an empty file with its host compiler: %s",
                   gist_of_complaint(doctor, complaint));
        advise_on_compiler(doctor, folder, complaint);
    } else {
        doctor_say(doctor, "host-compiler", HEALTH_OK, "nvcc accepts its host compiler.");
    }
    free(complaint);
    file_remove_tree(folder);
}

void doctor_check_toolkit(Doctor *doctor) {
    if (!check_nvcc(doctor)) return;
    check_versions(doctor);
    check_targets(doctor);
    check_host_compiler(doctor);
}
