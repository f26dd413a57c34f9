// `warpsight info`: the GPUs that CUDA sees, the driver and toolkit, and the software device's
// models.
#include "base/vec.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/machine/info/info.h"
#include "cli/machine/query.h"
#include "gpu/card_file.h"

extern const Command command_info;

static const char ABOUT[] =
    "Shows the driver and toolkit versions, the properties of each GPU that CUDA_VISIBLE_DEVICES\n"
    "leaves visible, and the models that the software device can pose as.\n";

typedef struct {
    const GpuModel *model;
    bool constants;
    Destination *json;
} InfoOptions;

static Fault keep_model(const GivenOption *given, Error *error) {
    const GpuModel **model = given->member;
    return (*model = model_find(given->value, error)) ? FAULT_NONE : FAULT_BAD_VALUE;
}

static const Option OPTIONS[] = {
    {"model", 0, "ID", keep_model, offsetof(InfoOptions, model),
     .help = "show only the properties of one model of the software device, or of a card file"},
    {"constants", 0, NULL, option_set_switch, offsetof(InfoOptions, constants),
     .help = "with --model, print it as a card file: each constant, and where it comes from"},
    QUERY_OPTIONS(offsetof(InfoOptions, json), "print JSON, with the properties of every model"),
};

static Fault conclude_info_options(void *settings, Error *error) {
    const InfoOptions *options = settings;
    if (!options->constants || (options->model && !options->json)) return FAULT_NONE;
    return error_set(error, "--constants needs --model, and has no JSON form"), FAULT_BAD_OPTION;
}

static GpuInfo describe_gpu(const Gpu *gpu, const NvmlGpu *managed) {
    GpuInfo info = {.gpu = *gpu,
                    .properties = properties_of_gpu(gpu),
                    .link = nvml_pcie_link(managed),
                    .smi_index = UNKNOWN(long),
                    .power_limit_milliwatts = UNKNOWN(long),
                    .persistence = UNKNOWN(long)};
    if (!managed) return info;
    info.smi_index = managed->index;
    info.power_limit_milliwatts = NVML_AMOUNT(nvmlDeviceGetEnforcedPowerLimit, managed->handle);
    info.persistence = NVML_AMOUNT(nvmlDeviceGetPersistenceMode, managed->handle);
    info.mig = nvml_mig_instances(managed->handle, &info.mig_instances);
    return info;
}

static void gather_machine_info(MachineInfo *info) {
    Gpu *gpus = NULL;
    NvmlGpu *managed = NULL;
    Error error;
    driver_open(&info->driver_cuda_version, &error);
    info->status = driver_gpus(&gpus, &info->why);
    info->gpus_present = nvml_gpus(&managed, &error) ? arrlen(managed) : UNKNOWN(long);
    if (NVML(nvmlSystemGetDriverVersion, info->driver_version, sizeof info->driver_version - 1))
        info->driver_version[0] = '\0';
    arreach(gpu, gpus) {
        arrput(info->gpus, describe_gpu(gpu, nvml_find(managed, gpu->uuid, gpu->bus_id)));
    }
    arrfree(gpus);
    arrfree(managed);
    info->toolkits = toolkit_list();
    info->toolkit_version = info->toolkits ? toolkit_version(info->toolkits->nvcc) : UNKNOWN(int);
    info->soft_model = model_find(getenv(MODEL_VARIABLE), &error);
    if (!info->soft_model) console_warning("%s: %s", MODEL_VARIABLE, error.message);
}

static void show_machine(bool json) {
    MachineInfo info = {0};
    gather_machine_info(&info);
    (json ? info_print_json : info_print_text)(&info);
    arreach(gpu, info.gpus) arrfree(gpu->mig_instances);
    arrfree(info.gpus);
    toolkit_list_free(info.toolkits);
}

static int show_info(const InfoOptions *options) {
    if (options->constants)
        card_file_write(options->model, stdout);
    else if (options->model && !options->json)
        info_print_model(options->model);
    else
        show_machine(options->json != NULL);
    return EXIT_SUCCESS;
}

static int run_info(int argc, char **argv) {
    InfoOptions options = {0};
    int status;
    if (command_read_options(&command_info, argc, argv, &options, &status) &&
        query_begin(options.json, false, &status))
        status = query_end(show_info(&options));
    arrfree(options.json);
    return status;
}

const Command command_info = {
    .syntax = {.command = "info", .options = OPTIONS, .conclude = conclude_info_options},
    .summary = "show the GPUs' properties, and the software device's models",
    .about = ABOUT,
    .run = run_info,
};
