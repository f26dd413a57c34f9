// The driver's start, and what only it tells of a device.
#include <stdio.h>
#include <string.h>

#include "cuda/common/api.h"

DRIVER_ENTRY_POINT(cuInit, CALL_NEEDS_NO_INIT, (unsigned flags),
                   flags ? BAD_FLAGS(flags) : (call_initialise_driver(), STATUS_OK));

static Status get_device_name(char *name, int size, int device) {
    TRY(device_check(device) ?: REQUIRE(name && size > 0));
    snprintf(name, (size_t)size, "%s", device_identity(device).name);
    return STATUS_OK;
}

static Status get_device_uuid(CUuuid *uuid, int device) {
    TRY(device_check(device) ?: NEEDS_PLACE(uuid));
    memcpy(uuid, device_identity(device).uuid, sizeof *uuid);
    return STATUS_OK;
}

DRIVER_QUERY_API(cuDeviceGet, (int *device, int ordinal),
                 device_check(ordinal) ?: PUT(device, ordinal));
DRIVER_QUERY_API(cuDeviceGetName, (char *name, int size, int device),
                 get_device_name(name, size, device));
DRIVER_QUERY_API(cuDeviceGetUuid_v2, (CUuuid * uuid, int device), get_device_uuid(uuid, device));
DRIVER_SYNONYM(cuDeviceGetUuid, cuDeviceGetUuid_v2);
// Only Windows has these.
DRIVER_QUERY_API(cuDeviceGetLuid, (void), FAILED(cudaErrorNotSupported));
DRIVER_QUERY_API(cuDeviceTotalMem_v2, (size_t * bytes, int device),
                 device_check(device) ?: PUT(bytes, model_memory_bytes(platform.model)));
DRIVER_QUERY_API(cuDeviceComputeCapability, (int *major, int *minor, int device),
    device_check(device) ?: PUT(major, platform.model->major) ?: PUT(minor, platform.model->minor));
DRIVER_QUERY_API(cuDeviceGetTexture1DLinearMaxWidth, (size_t *width, int format __attribute__((unused)), unsigned channels, int device),
    device_check(device) ?: REQUIRE(channels) ?: PUT(width, device_property(cudaDevAttrMaxTexture1DLinearWidth)));
