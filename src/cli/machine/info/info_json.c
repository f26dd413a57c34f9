// Prints the machine's GPUs, and the software device's models, as JSON.
#include "base/vec.h"
#include "cli/machine/info/info.h"
#include "cli/machine/query.h"

static void write_switch(JsonWriter *json, const char *key, long value) {
    if (!is_known(value))
        json_null(json, key);
    else
        json_bool(json, key, value);
}

static void write_version(JsonWriter *json, const char *key, int version) {
    json_string(json, key, is_known(version) ? cuda_version_name(version).text : NULL);
}

static void write_properties(JsonWriter *json, const Properties *properties) {
    const Architecture *sm = properties->architecture;
    json_string(json, "architecture", sm ? sm->name : NULL);
#define AMOUNT(field, attribute) json_amount(json, #field, properties->field);
#define SWITCH(field, attribute) write_switch(json, #field, properties->field);
    PROPERTY_AMOUNTS(AMOUNT)
    PROPERTY_SWITCHES(SWITCH)
    json_amount(json, "memory_bytes", properties->memory_bytes);
    json_amount(json, "memory_bytes_per_second", properties->memory_bytes_per_second);
    json_amount(json, "fp32_flops", properties->fp32_flops);
    json_amount(json, "fp64_flops", properties->fp64_flops);
}

static void write_mig(JsonWriter *json, const GpuInfo *info) {
    write_switch(json, "mig", info->mig == MIG_UNAVAILABLE ? UNKNOWN(long) : info->mig == MIG_ON);
    json_begin_array(json, "mig_instances");
    arreach(instance, info->mig_instances) {
        json_begin_object(json, NULL);
        query_json_text(json, "name", instance->name);
        query_json_text(json, "uuid", instance->uuid);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_gpu(JsonWriter *json, const GpuInfo *info) {
    json_begin_object(json, NULL);
    json_integer(json, "index", info->gpu.ordinal);
    json_amount(json, "smi_index", info->smi_index);
    query_json_text(json, "name", info->gpu.name);
    query_json_text(json, "uuid", info->gpu.uuid);
    query_json_text(json, "bus_id", info->gpu.bus_id);
    write_properties(json, &info->properties);
    json_amount(json, "pcie_generation", info->link.generation);
    json_amount(json, "pcie_lanes", info->link.lanes);
    json_amount(json, "pcie_max_generation", info->link.max_generation);
    json_amount(json, "pcie_max_lanes", info->link.max_lanes);
    json_amount(json, "pcie_bytes_per_second", info->link.bytes_per_second);
    json_amount(json, "power_limit_milliwatts", info->power_limit_milliwatts);
    json_string(json, "compute_mode", compute_mode_name(info->gpu.compute_mode));
    write_switch(json, "persistence", info->persistence);
    write_mig(json, info);
    json_end_object(json);
}

static void write_models(JsonWriter *json, const GpuModel *in_use) {
    json_begin_array(json, "models");
    const GpuModel *model;
    for (unsigned i = 0; (model = model_at(i)); i++) {
        Properties properties = properties_of_model(model);
        json_begin_object(json, NULL);
        json_string(json, "id", model->id);
        json_string(json, "name", model->name);
        json_bool(json, "in_use", model == in_use);
        write_properties(json, &properties);
        json_end_object(json);
    }
    json_end_array(json);
}

void info_print_json(const MachineInfo *info) {
    JsonWriter *json = query_json_begin(JSON_INDENTED);
    query_json_text(json, "driver_version", info->driver_version);
    write_version(json, "driver_cuda_version", info->driver_cuda_version);
    write_version(json, "toolkit_version", info->toolkit_version);
    query_json_text(json, "toolkit", info->toolkits ? info->toolkits->root : NULL);
    query_json_text(json, "no_gpu_reason", info->status == GPU_USABLE ? NULL : info->why.message);
    json_begin_array(json, "gpus");
    arreach(gpu, info->gpus) write_gpu(json, gpu);
    json_end_array(json);
    write_models(json, info->soft_model);
    query_json_end(json);
}
