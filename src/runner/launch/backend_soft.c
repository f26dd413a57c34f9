// The software device as a back end, which is preloaded. That also reaches a program that a
// script, env or mpirun starts; the library then judges that program itself.
#include <dlfcn.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "binary/program.h"
#include "binary/verdict.h"
#include "gpu/model.h"
#include "machine/toolkit.h"
#include "record/settings.h"
#include "runner/backend.h"
#include "runner/launch/absent_blas.h"
#include "runner/launch/settings.h"
#include "version.h"

#define RUNTIME WARPSIGHT_PRIVATE_DIR "/libwarpsight-soft.so"
#define RUNTIME_12 WARPSIGHT_PRIVATE_DIR "/libwarpsight-soft12.so"
#define DRIVER WARPSIGHT_PRIVATE_DIR "/driver/libcuda.so.1"

// The software device runs PTX up to this target.
enum { NEWEST_TARGET = 90 };

static char *model_target_flag(Error *error) {
    const GpuModel *model;
    int count;
    if (!model_from_environment(&model, &count, error)) return NULL;
    int target = model_sm_number(model);
    return xasprintf("-arch=sm_%d", target < NEWEST_TARGET ? target : NEWEST_TARGET);
}

static int sm_number_of_model(void) {
    const GpuModel *model;
    int count;
    return model_from_environment(&model, &count, &(Error){0}) ? model_sm_number(model)
                                                               : UNKNOWN(int);
}

// Only where all of the program's GPU code lacks it. With -rdc=true, the PTX is in a section of its
// own, so that is left to the runtime.
static bool has_ptx_for_its_kernels(const Elf *elf, const char *path, Error *error) {
    GpuCode code;
    ElfSection section;
    if (elf_find_section(elf, "__nv_relfatbin", &section) ||
        !gpu_code_read(&code, elf->bytes, error))
        return true;
    Target *sass = gpu_code_targets(&code, CODE_SASS), *ptx = gpu_code_targets(&code, CODE_PTX);
    // nvcc links an empty cubin into a program that only calls the runtime.
    bool kernels = false;
    if (sass && !ptx) verdict_has_kernels(&code, &kernels, error);
    bool runs = !kernels || error_set(error, "%s " PROGRAM_NO_PTX, path);
    arrfree(sass);
    arrfree(ptx);
    gpu_code_close(&code);
    return runs;
}

// False if it is no ELF file, as a script is not. Else the caller unmaps `elf->bytes`.
static bool open_executable(const char *path, Elf *elf) {
    Error ignored;
    Bytes bytes;
    if (!file_map(path, &bytes, &ignored)) return false;
    return elf_open(elf, bytes, &ignored) || (file_unmap(&bytes), false);
}

static bool software_device_can_run(const char *path, const char *name, Error *error) {
    Elf elf;
    if (!open_executable(path, &elf)) return true;
    bool runs = program_can_run(&elf, name, error) && has_ptx_for_its_kernels(&elf, name, error);
    file_unmap(&elf.bytes);
    return runs;
}

// If we were built with a sanitizer, so was the library. The sanitizer has to be loaded first, and
// to leave the program's crashes and forks alone.
static void prepare_sanitizers(Environment *environment) {
    Dl_info info;
    void *start = dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace");
    if (start && dladdr(start, &info)) {
        environment_preload(environment, info.dli_fname);
        environment_prepend(environment, "ASAN_OPTIONS", "detect_leaks=0:handle_segv=0");
        environment_prepend(environment, "TSAN_OPTIONS", "die_after_fork=0:handle_segv=0");
    } else {
        // A program built with AddressSanitizer would refuse to come after us.
        environment_prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    }
}

static bool preload_installed(Environment *environment, const char *name, bool takes_nvtx,
                              Error *error) {
    char *path = file_installed_path(name);
    bool installed = access(path, R_OK) == 0 ||
                     error_errno(error, "the software device is not installed: %s", path);
    environment_preload(environment, path);
    if (takes_nvtx) environment_set(environment, "NVTX_INJECTION64_PATH", "%s", path);
    free(path);
    return installed;
}

static bool host_memory_setting_is_valid(Error *error) {
    const char *text = getenv(SETTING_HOST_MIB);
    return !text || !*text || setting_number(SETTING_HOST_MIB, 0) > 0 ||
           error_set(error, SETTING_HOST_MIB " must be a number of MiB above 0, not '%.40s'", text);
}

static void offer_ptxas(Environment *environment) {
    char *nvcc = getenv(SETTING_PTXAS) ? NULL : toolkit_find_nvcc(&(Error){0});
    char *real = nvcc ? file_resolve(nvcc) : NULL;
    if (real) environment_set(environment, SETTING_PTXAS, "%s/ptxas", dirname(real));
    free(real);
    free(nvcc);
}

static bool preload_software_device(Environment *environment, const char *path, Profile *profile,
                                    Error *error) {
    (void)profile;
    const GpuModel *model;
    int count;
    // Each library goes ahead of those before it.
    if (!model_from_environment(&model, &count, error) || !host_memory_setting_is_valid(error) ||
        !software_device_can_run(path, path, error) ||
        !preload_installed(environment, DRIVER, false, error) ||
        !preload_installed(environment, RUNTIME_12, false, error) ||
        !preload_installed(environment, RUNTIME, true, error))
        return false;
    // A file's path is now absolute, since the program may change its directory.
    environment_set(environment, MODEL_VARIABLE, "%s", model->id);
    prepare_sanitizers(environment);
    offer_ptxas(environment);
    settings_offer_python_hooks(environment);
    absent_blas_supply(environment);
    return true;
}

// It needs no driver.
static bool software_device_can_start(Error *why) {
    (void)why;
    return true;
}

// Its devices are all alike, so one stands for them.
static OffersStatus list_model_offer(const char *devices, bool events, DeviceOffer **offers,
                                     Error *error) {
    (void)devices;
    const GpuModel *model = model_find(getenv(MODEL_VARIABLE), error);
    if (!model) return OFFERS_FAILED;
    DeviceOffer offer = {0};
    snprintf(offer.name, sizeof offer.name, "%s, software device", model->name);
    size_t count;
    const Metric *table = metric_table(events, &count);
    for (const Metric *metric = table; metric < table + count; metric++)
        if (metric_is_simulated(metric)) arrput(offer.metrics, metric);
    arrput(*offers, offer);
    return OFFERS_LISTED;
}

const BackendOps soft_backend = {
    .id = BACKEND_SOFT,
    .target_flag = model_target_flag,
    .sm_number = sm_number_of_model,
    .can_run = software_device_can_run,
    .prepare = preload_software_device,
    .can_start = software_device_can_start,
    .list_offers = list_model_offer,
};
