// The devices of this process, and what each says of itself.
#include "device/platform.h"

#include <stdio.h>

#include "record/spool.h"

Platform platform;
pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;

bool device_wait_until(pthread_cond_t *condition, Time due) {
    struct timespec deadline = {due / 1000000000, due % 1000000000};
    return !pthread_cond_clockwait(condition, &device_lock, CLOCK_MONOTONIC, &deadline);
}

Status device_check(int device) {
    if (device >= 0 && device < platform.device_count) return STATUS_OK;
    return FAIL(cudaErrorInvalidDevice,
                "ask cudaGetDeviceCount. To simulate more devices, set " MODEL_COUNT_VARIABLE ".",
                "there is no device %d: the program sees %d, numbered from 0", device,
                platform.device_count);
}

int device_property(enum cudaDeviceAttr attribute) {
    switch (attribute) {
    case cudaDevAttrHostRegisterReadOnlySupported:
    case cudaDevAttrIpcEventSupport: return 1;
    case cudaDevAttrMemoryPoolSupportedHandleTypes: return cudaMemHandleTypePosixFileDescriptor;
    // The card has these, but the software device does not.
    case cudaDevAttrPageableMemoryAccess:

    case cudaDevAttrSparseCudaArraySupported:
    case cudaDevAttrDeferredMappingCudaArraySupported:
    case cudaDevAttrGPUDirectRDMASupported: return 0;
    default: return model_attribute(platform.model, (int)attribute);
    }
}

int device_attribute(int device, enum cudaDeviceAttr attribute) {
    if (attribute == cudaDevAttrPciBusId) return platform.cards[device] + 1;
    if (attribute == cudaDevAttrMultiGpuBoardGroupID) return device;
    return device_property(attribute);
}

DeviceIdentity device_identity(int device) {
    DeviceIdentity identity = {.uuid = "warpsight"};
    snprintf(identity.name, sizeof identity.name, "%s (software device)", platform.model->name);
    identity.uuid[sizeof identity.uuid - 1] = (char)platform.cards[device];
    return identity;
}

static void record_modelled_card(const GpuModel *model) {
    ModelledCard card = card_record(model);
    card.model = spool_text(model->id);
    card.name = spool_text(model->name);
    spool_put(&card);
    for (int i = 0; i < CARD_CONSTANTS; i++)
        spool_put(&(CardConstant){.value = model->constants[i],
                                  .name = spool_text(card_constant_name(i))});
}

void device_record(int device) {
    const GpuModel *model = platform.model;
    const Architecture *architecture = model_architecture(model);
    if (device == 0) record_modelled_card(model);
    spool_put(&(Device){.memory_bytes = model_memory_bytes(model),
                        .memory_bytes_per_second = model_memory_bytes_per_second(model),
                        .id = (uint32_t)device,
                        .name = spool_text(device_identity(device).name),
                        .major = model->major,
                        .minor = model->minor,
                        .sm_count = model->sm_count,
                        .clock_khz = model->clock_khz,
                        .l2_bytes = model->l2_kib * 1024,
                        .copy_engines = model->copy_engines,
                        .threads_per_sm = architecture->threads_per_sm,
                        .blocks_per_sm = architecture->blocks_per_sm,
                        .registers_per_sm = architecture->registers_per_sm,
                        .shared_bytes_per_sm = architecture->shared_per_sm,
                        .pcie_generation = model->pcie_generation,
                        .pcie_lanes = 16});
}
