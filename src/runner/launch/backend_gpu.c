// The GPU as a back end: the driver loads the collector into the program.
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "machine/chip.h"
#include "machine/driver.h"
#include "record/formula.h"
#include "record/scope.h"
#include "runner/backend.h"
#include "version.h"

static char *native_target_flag(Error *error) {
    (void)error;
    return xstrdup("-arch=native");
}

static int sm_number_of_gpus(void) {
    Gpu *gpus = NULL;
    driver_gpus(&gpus, &(Error){0});
    bool alike = gpus && is_known(gpus->major) && is_known(gpus->minor);
    arreach(gpu, gpus) alike = alike && gpu->major == gpus->major && gpu->minor == gpus->minor;
    int number = alike ? 10 * gpus->major + gpus->minor : UNKNOWN(int);
    arrfree(gpus);
    return number;
}

// The driver is the judge of that, once the program runs.
static bool gpu_can_run(const char *path, const char *name, Error *error) {
    (void)path, (void)name, (void)error;
    return true;
}

static bool is_installed(const char *path, Error *error) {
    return access(path, R_OK) == 0 || error_errno(error, "this installation lacks %s", path);
}

static bool inject_collector(Environment *environment, const char *path, Profile *profile,
                             Error *error) {
    (void)path;
    static const char injection[] = "CUDA_INJECTION64_PATH";
    const char *other = getenv(injection);
    if (other && *other)
        profile_notice(profile, NOTICE_WARNING,
                       "%s names another profiler, and CUPTI takes one subscriber: that one is "
                       "left out of this run.",
                       injection);
    char *collector = file_installed_path(WARPSIGHT_PRIVATE_DIR "/libwarpsight-collector.so");
    char *hooks = file_installed_path(WARPSIGHT_PRIVATE_DIR "/libwarpsight-hooks.so");
    bool there = is_installed(collector, error) && is_installed(hooks, error);
    environment_preload(environment, hooks);
    // A program built with AddressSanitizer would refuse to come after the hooks.
    environment_prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    environment_set(environment, injection, "%s", collector);
    environment_set(environment, "NVTX_INJECTION64_PATH", "%s", collector);
    free(hooks);
    free(collector);
    return there;
}

static bool driver_finds_a_gpu(Error *why) {
    Gpu *gpus = NULL;
    GpuStatus status = driver_gpus(&gpus, why);
    arrfree(gpus);
    return status == GPU_USABLE;
}

static DeviceOffer offer_of_chip(const Gpu *gpu, Chip *chip, bool events) {
    DeviceOffer offer = {.id = gpu->ordinal};
    snprintf(offer.name, sizeof offer.name, "%s", gpu->name);
    size_t count;
    double unused;
    const Metric *table = metric_table(events, &count);
    for (const Metric *metric = table; metric < table + count; metric++)
        if (metric->formula && formula_evaluate(metric->formula, chip_look_up, chip, &unused))
            arrput(offer.metrics, metric);
    return offer;
}

static OffersStatus add_offer_of_gpu(const Gpu *gpu, bool events, DeviceOffer **offers,
                                     Error *error) {
    Chip chip;
    CUptiResult result = chip_open_device(&chip, (unsigned)gpu->ordinal, NULL);
    if (result)
        error_set(error,
                  "CUPTI cannot tell the counters of device %d (%s); see `warpsight doctor`.",
                  gpu->ordinal, cupti_result_name(result));
    else
        arrput(*offers, offer_of_chip(gpu, &chip, events));
    chip_close(&chip);
    return result ? OFFERS_FAILED : OFFERS_LISTED;
}

static OffersStatus list_gpu_offers(const char *devices, bool events, DeviceOffer **offers,
                                    Error *error) {
    Gpu *gpus = NULL;
    Scope scope;
    scope_parse(&scope, devices, "");
    bool ready = driver_library_open_for_profiling(error) &&
                 driver_gpus(&gpus, error) == GPU_USABLE && cupti_load(error);
    OffersStatus status = ready ? OFFERS_LISTED : OFFERS_NO_DEVICE;
    arreach(gpu, gpus) {
        if (status == OFFERS_LISTED &&
            scope_matches(&scope, &(Sample){.device = (uint32_t)gpu->ordinal}, "", "", 0))
            status = add_offer_of_gpu(gpu, events, offers, error);
    }
    scope_free(&scope);
    arrfree(gpus);
    return status;
}

const BackendOps gpu_backend = {
    .id = BACKEND_GPU,
    .replays_kernels = true,
    .builds_for_this_host = true,
    .target_flag = native_target_flag,
    .sm_number = sm_number_of_gpus,
    .can_run = gpu_can_run,
    .prepare = inject_collector,
    .can_start = driver_finds_a_gpu,
    .list_offers = list_gpu_offers,
};
