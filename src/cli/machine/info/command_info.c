// `warpsight info`: the GPUs that CUDA sees, the driver and toolkit, and the software device's
// models.
#include "base/vec.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/machine/info/info.h"
#include "cli/machine/query.h"
#include "record/settings.h"

static const char HELP[] =
    "Usage: warpsight info [OPTIONS]\n"
    "\n"
    "Shows the driver and toolkit versions, the properties of each GPU that CUDA_VISIBLE_DEVICES\n"
    "leaves visible, and the models that the software device can pose as.\n"
    "\n"
    "Options:\n"
    "  --model ID   show only the properties of one model of the software device\n"
    "  --json       print JSON, with the properties of every model\n"
    "  -f           let --json FILE.json replace any file\n";

static GpuInfo describe(const Gpu *gpu, const NvmlGpu *managed) {
    GpuInfo info = {.gpu = *gpu,
                    .properties = properties_of_gpu(gpu),
                    .link = nvml_pcie_link(managed),
                    .smi_index = -1,
                    .power_limit_milliwatts = -1,
                    .persistence = -1};
    if (!managed) return info;
    info.smi_index = managed->index;
    info.power_limit_milliwatts = NVML_AMOUNT(nvmlDeviceGetEnforcedPowerLimit, managed->handle);
    info.persistence = NVML_AMOUNT(nvmlDeviceGetPersistenceMode, managed->handle);
    info.mig = nvml_mig_instances(managed->handle, &info.mig_instances);
    return info;
}

static void gather(MachineInfo *info) {
    Gpu *gpus = NULL;
    NvmlGpu *managed = NULL;
    Error error;
    driver_open(&info->driver_cuda_version, &error);
    info->status = driver_gpus(&gpus, &info->why);
    info->gpus_present = nvml_gpus(&managed, &error) ? arrlen(managed) : -1;
    if (NVML(nvmlSystemGetDriverVersion, info->driver_version, sizeof info->driver_version - 1))
        info->driver_version[0] = '\0';
    arreach(gpu, gpus) {
        arrput(info->gpus, describe(gpu, nvml_find(managed, gpu->uuid, gpu->bus_id)));
    }
    arrfree(gpus);
    arrfree(managed);
    info->toolkits = toolkit_list();
    if (info->toolkits) info->toolkit_version = toolkit_version(info->toolkits->nvcc);
    info->soft_model = model_find(getenv(MODEL_VARIABLE), &error);
    if (!info->soft_model) console_warning("%s: %s", MODEL_VARIABLE, error.message);
}

static void show_machine(bool json) {
    MachineInfo info = {0};
    gather(&info);
    (json ? info_print_json : info_print_text)(&info);
    arreach(gpu, info.gpus) arrfree(gpu->mig_instances);
    arrfree(info.gpus);
    toolkit_list_free(info.toolkits);
}

static int run(int argc, char **argv) {
    static const struct option options[] = {{"model", required_argument, NULL, 'm'}, {0}};
    Query query = {.argc = argc, .argv = argv, .options = options};
    const GpuModel *model = NULL;
    Error error;
    while (query_next_option(&query))
        if (!(model = model_find(optarg, &error))) query_reject(&query, "%s", error.message);
    int status = query_begin(&query);
    if (status) return status;
    if (model && !query.json)
        info_print_model(model);
    else
        show_machine(query.json);
    return query_end(EXIT_SUCCESS);
}

const Command command_info = {"info", "show the GPUs' properties, and the software device's models",
                              HELP, run};
