// The GPUs that the software device can pose as: those of cards/, and any that a user's file gives.
#include "gpu/model.h"

#include <cuda.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/vec.h"
#include "gpu/card_file.h"
#include "gpu/derivation.h"

// It is also the one from which others are derived.
static const char DEFAULT_MODEL[] = "h100";

static const struct {
    const char *id, *text;
} built_in_files[] = {
#include "card_files.inc"
};
static GpuModel models[COUNT_OF(built_in_files)];
static pthread_once_t models_are_read = PTHREAD_ONCE_INIT;

// What all the models have in common, by attribute.
static const int common[] = {
    [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = ARCHITECTURE_THREADS_PER_BLOCK,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = 1024,
    [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT32_MAX,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = 65535,
    [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = 65535,
    [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = ARCHITECTURE_SHARED_PER_BLOCK,
    [CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY] = 65536,
    [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = ARCHITECTURE_WARP_SIZE,
    [CU_DEVICE_ATTRIBUTE_MAX_PITCH] = INT32_MAX,
    [CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT] = 512,
    [CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT] = 32,
    [CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT] = 512,
    [CU_DEVICE_ATTRIBUTE_GPU_OVERLAP] = 1,
    [CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY] = 1,
    [CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS] = 1,
    [CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = 1,
    [CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY] = 1,
    [CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS] = 1,
    [CU_DEVICE_ATTRIBUTE_COMPUTE_PREEMPTION_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM] = 1,
    [CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH] = 1,
    [CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS] = 1,
    [CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR] = 1,
    [CU_DEVICE_ATTRIBUTE_CAN_TEX2D_GATHER] = 1,
    [CU_DEVICE_ATTRIBUTE_NUMA_ID] = -1,
    [CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED] = 1,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH] = 131072,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH] = 1 << 28,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS] = 2048,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH] = 131072,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT] = 65536,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH] = 131072,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT] = 65000,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH] = 2097120,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_HEIGHT] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS] = 2048,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH] = 16384,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT] = 16384,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH] = 16384,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE] = 8192,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE] = 8192,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS] = 2046,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS] = 2048,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH] = 131072,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT] = 65536,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS] = 2048,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH] = 16384,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT] = 16384,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH] = 16384,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH] = 32768,
    [CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS] = 2046,
};

static const GpuModel *built_in_model(const char *id) {
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (strcasecmp(models[i].id, id) == 0) return &models[i];
    return NULL;
}

static int oldest_first(const void *left, const void *right) {
    const GpuModel *a = left, *b = right;
    int age = model_sm_number(a) - model_sm_number(b);
    return age ? age : COMPARE(a->memory_mib, b->memory_mib);
}

static void read_built_in_models(void) {
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        Error error;
        if (!card_file_parse(xstrdup(built_in_files[i].text), &models[i], &error)) {
            fprintf(stderr, "%s.card: %s\n", built_in_files[i].id, error.message);
            abort();
        }
        models[i].id = built_in_files[i].id;
    }
    qsort(models, COUNT_OF(models), sizeof *models, oldest_first);
    for (size_t i = 0; i < COUNT_OF(models); i++)
        derive_missing_constants(&models[i], built_in_model(DEFAULT_MODEL));
}

const GpuModel *model_at(unsigned index) {
    pthread_once(&models_are_read, read_built_in_models);
    return index < COUNT_OF(models) ? &models[index] : NULL;
}

void model_complete(GpuModel *model) {
    pthread_once(&models_are_read, read_built_in_models);
    derive_missing_constants(model, built_in_model(DEFAULT_MODEL));
}

static bool is_possible_card(const GpuModel *model, Error *error) {
    if (!model_architecture(model))
        return error_set(error, "this warpsight knows no compute_capability %d.%d", model->major,
                         model->minor);
    const GpuCosts *costs = &model->costs;
    return costs->l2_all_hit_bytes < costs->l2_no_hit_bytes ||
           error_set(error, "l2_all_hit_bytes (%g) must be less than l2_no_hit_bytes (%g)",
                     costs->l2_all_hit_bytes, costs->l2_no_hit_bytes);
}

static const GpuModel *model_of_file(const char *path, Error *error) {
    static GpuModel **kept;
    GpuModel model;
    if (!card_file_read(path, &model, error)) return NULL;
    model_complete(&model);
    if (!is_possible_card(&model, error) ||
        !((model.id = realpath(path, NULL)) || error_errno(error, "cannot find it"))) {
        free(model.text);
        return error_prefix(error, "%s", path), NULL;
    }
    arrput(kept, memcpy(xmalloc(sizeof model), &model, sizeof model));
    return arrlast(kept);
}

const GpuModel *model_find(const char *id, Error *error) {
    pthread_once(&models_are_read, read_built_in_models);
    const GpuModel *model = built_in_model(id && *id ? id : DEFAULT_MODEL);
    if (model || !id) return model;
    if (strpbrk(id, "./") || access(id, F_OK) == 0) return model_of_file(id, error);
    char ids[256] = "";
    for (size_t i = 0; i < COUNT_OF(models); i++)
        snprintf(ids + strlen(ids), sizeof ids - strlen(ids), "%s%s", i ? ", " : "", models[i].id);
    error_set(error, "the software device has no model '%.40s'; it has %s, and takes a card file",
              id, ids);
    return NULL;
}

void model_choose(const GpuModel *model) { setenv(MODEL_VARIABLE, model->id, true); }

bool model_from_environment(const GpuModel **model, int *count, Error *error) {
    if (!(*model = model_find(getenv(MODEL_VARIABLE), error)))
        return error_prefix(error, MODEL_VARIABLE);
    const char *text = getenv(MODEL_COUNT_VARIABLE);
    char *end = NULL;
    long number = text && *text ? strtol(text, &end, 10) : 1;
    *count = (int)number;
    return (number >= 1 && number <= MAX_DEVICES && !(end && *end)) ||
           error_set(error, MODEL_COUNT_VARIABLE " must be a number from 1 to %d, not '%.40s'",
                     MAX_DEVICES, text);
}

const Architecture *model_architecture(const GpuModel *model) {
    return architecture_find(model->major, model->minor);
}

int model_sm_number(const GpuModel *model) { return model->major * 10 + model->minor; }

uint64_t model_memory_bytes(const GpuModel *model) { return (uint64_t)model->memory_mib << 20; }

uint64_t model_memory_bytes_per_second(const GpuModel *model) {
    // Two transfers a clock.
    return 2 * 1000 * (uint64_t)model->memory_clock_khz * (model->memory_bus_bits / 8);
}

int model_attribute(const GpuModel *model, int attribute) {
    const Architecture *sm = model_architecture(model);
    bool persists = model->major >= 8;
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return model->major;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return model->minor;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return model->sm_count;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return model->clock_khz;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: return model->memory_clock_khz;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return model->memory_bus_bits;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return model->l2_kib << 10;
    case CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE: return persists * model->l2_kib * 640;
    case CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE: return persists << 27;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT: return model->copy_engines;
    case CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT: return model->major >= 9 ? 4 : 1;
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: return model->major >= 9;
    case CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED: return model->major >= 8;
    case CU_DEVICE_ATTRIBUTE_ECC_ENABLED: return model->ecc;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return sm->threads_per_sm;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return sm->blocks_per_sm;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: return sm->registers_per_sm;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK: return sm->registers_per_block;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return sm->shared_per_sm;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return sm->shared_per_block_optin;
    case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return sm->shared_reserved;
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO:
        return sm->fp32_lanes / sm->fp64_lanes;
    default: return (unsigned)attribute < COUNT_OF(common) ? common[attribute] : 0;
    }
}
