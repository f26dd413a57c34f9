// What a device says of itself: attributes, cudaDeviceProp in the layouts of CUDA 12 and 13, and
// its place on the bus.
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cuda/common/api.h"

// The first members of cudaDeviceProp, which are not attributes.
typedef struct {
    DeviceIdentity identity;
    char luid[8];
    unsigned luid_node_mask;
    size_t memory_bytes;
} PropertiesHead;

enum { PROPERTIES_BYTES_12 = 1032, PROPERTIES_BYTES_13 = 1008, LAST_ATTRIBUTE = 160 };

// The members after those, in order. CUDA 13 dropped the OLD ones; all that follow are zero.
// clang-format off
#define INT(name) {cudaDevAttr##name, 4, false}
#define SIZE(name) {cudaDevAttr##name, 8, false}
#define OLD(name) {cudaDevAttr##name, 4, true}

static const struct {
    uint8_t attribute, bytes;
    bool old;
} members[] = {
    SIZE(MaxSharedMemoryPerBlock), INT(MaxRegistersPerBlock), INT(WarpSize), SIZE(MaxPitch),
    INT(MaxThreadsPerBlock), INT(MaxBlockDimX), INT(MaxBlockDimY), INT(MaxBlockDimZ),
    INT(MaxGridDimX), INT(MaxGridDimY), INT(MaxGridDimZ), OLD(ClockRate), SIZE(TotalConstantMemory),
    INT(ComputeCapabilityMajor), INT(ComputeCapabilityMinor), SIZE(TextureAlignment),
    SIZE(TexturePitchAlignment), OLD(GpuOverlap), INT(MultiProcessorCount), OLD(KernelExecTimeout),
    INT(Integrated), INT(CanMapHostMemory), OLD(ComputeMode), INT(MaxTexture1DWidth),
    INT(MaxTexture1DMipmappedWidth), OLD(MaxTexture1DLinearWidth), INT(MaxTexture2DWidth),
    INT(MaxTexture2DHeight), INT(MaxTexture2DMipmappedWidth), INT(MaxTexture2DMipmappedHeight),
    INT(MaxTexture2DLinearWidth), INT(MaxTexture2DLinearHeight), INT(MaxTexture2DLinearPitch),
    INT(MaxTexture2DGatherWidth), INT(MaxTexture2DGatherHeight), INT(MaxTexture3DWidth),
    INT(MaxTexture3DHeight), INT(MaxTexture3DDepth), INT(MaxTexture3DWidthAlt),
    INT(MaxTexture3DHeightAlt), INT(MaxTexture3DDepthAlt), INT(MaxTextureCubemapWidth),
    INT(MaxTexture1DLayeredWidth), INT(MaxTexture1DLayeredLayers), INT(MaxTexture2DLayeredWidth),
    INT(MaxTexture2DLayeredHeight), INT(MaxTexture2DLayeredLayers),
    INT(MaxTextureCubemapLayeredWidth), INT(MaxTextureCubemapLayeredLayers), INT(MaxSurface1DWidth),
    INT(MaxSurface2DWidth), INT(MaxSurface2DHeight), INT(MaxSurface3DWidth),
    INT(MaxSurface3DHeight), INT(MaxSurface3DDepth), INT(MaxSurface1DLayeredWidth),
    INT(MaxSurface1DLayeredLayers), INT(MaxSurface2DLayeredWidth), INT(MaxSurface2DLayeredHeight),
    INT(MaxSurface2DLayeredLayers), INT(MaxSurfaceCubemapWidth), INT(MaxSurfaceCubemapLayeredWidth),
    INT(MaxSurfaceCubemapLayeredLayers), SIZE(SurfaceAlignment), INT(ConcurrentKernels),
    INT(EccEnabled), INT(PciBusId), INT(PciDeviceId), INT(PciDomainId), INT(TccDriver),
    INT(AsyncEngineCount), INT(UnifiedAddressing), OLD(MemoryClockRate), INT(GlobalMemoryBusWidth),
    INT(L2CacheSize), INT(MaxPersistingL2CacheSize), INT(MaxThreadsPerMultiProcessor),
    INT(StreamPrioritiesSupported), INT(GlobalL1CacheSupported), INT(LocalL1CacheSupported),
    SIZE(MaxSharedMemoryPerMultiprocessor), INT(MaxRegistersPerMultiprocessor), INT(ManagedMemory),
    INT(IsMultiGpuBoard), INT(MultiGpuBoardGroupID), INT(HostNativeAtomicSupported),
    OLD(SingleToDoublePrecisionPerfRatio), INT(PageableMemoryAccess), INT(ConcurrentManagedAccess),
    INT(ComputePreemptionSupported), INT(CanUseHostPointerForRegisteredMem), INT(CooperativeLaunch),
    {0, 4, true}, SIZE(MaxSharedMemoryPerBlockOptin), INT(PageableMemoryAccessUsesHostPageTables),
    INT(DirectManagedMemAccessFromHost), INT(MaxBlocksPerMultiprocessor),
    INT(MaxAccessPolicyWindowSize), SIZE(ReservedSharedMemoryPerBlock), INT(HostRegisterSupported),
    INT(SparseCudaArraySupported), INT(HostRegisterReadOnlySupported),
    INT(TimelineSemaphoreInteropSupported), INT(MemoryPoolsSupported), INT(GPUDirectRDMASupported),
    INT(GPUDirectRDMAFlushWritesOptions), INT(GPUDirectRDMAWritesOrdering),
    INT(MemoryPoolSupportedHandleTypes), INT(DeferredMappingCudaArraySupported),
    INT(IpcEventSupport), INT(ClusterLaunch),
};
// clang-format on

static int bus_of_device(int device) { return device_attribute(device, cudaDevAttrPciBusId); }

// The driver keeps the other attributes, but asks the card for its clocks each time.
static int64_t query_attribute(int device, int attribute) {
    if (attribute == cudaDevAttrClockRate || attribute == cudaDevAttrMemoryClockRate)
        caller_spend(thread_caller(), host_costs()->clock_query_ns);
    return device_attribute(device, attribute);
}

static Status get_device_properties(char *properties, int device, bool cuda12) {
    if (!properties) return IS_NULL("the place for the result");
    TRY(device_check(device));
    PropertiesHead head = {device_identity(device),
                           .memory_bytes = model_memory_bytes(platform.model)};
    memset(properties, 0, cuda12 ? PROPERTIES_BYTES_12 : PROPERTIES_BYTES_13);
    memcpy(properties, &head, sizeof head);
    size_t offset = sizeof head;
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (members[i].old && !cuda12) continue;
        int64_t value = query_attribute(device, members[i].attribute);
        offset += -offset % members[i].bytes;
        memcpy(properties + offset, &value, members[i].bytes);
        offset += members[i].bytes;
    }
    return STATUS_OK;
}

static Status get_device_attribute(int *value, enum cudaDeviceAttr attribute, int device) {
    TRY(device_check(device));
    if (attribute < 1 || (int)attribute > LAST_ATTRIBUTE)
        return UNKNOWN_ENUM("a cudaDeviceAttr", attribute);
    return PUT(value, (int)query_attribute(device, attribute));
}

static Status get_bus_id(char *text, int size, int device) {
    TRY(device_check(device));
    if (!text || size <= 0) return FAILED(cudaErrorInvalidValue);
    int length = snprintf(text, (size_t)size, "0000:%02X:00.0", bus_of_device(device));
    return length < size ? STATUS_OK : FAILED(cudaErrorInvalidValue);
}

// The text is [domain:]bus:device[.function].
static Status find_by_bus_id(int *found, const char *text) {
    const char *colon = text ? strchr(text, ':') : NULL;
    if (!colon) return FAILED(cudaErrorInvalidValue);
    long bus = strtol(strchr(colon + 1, ':') ? colon + 1 : text, NULL, 16);
    for (int device = 0; device < platform.device_count; device++)
        if (bus_of_device(device) == bus) return PUT(found, device);
    return FAILED(cudaErrorInvalidDevice);
}

QUERY_API(cudaGetDeviceProperties, (struct cudaDeviceProp * properties, int device),
          get_device_properties((char *)properties, device, false));
ENTRY_POINT(cudaGetDeviceProperties_v2, cudaGetDeviceProperties, 0, (void *properties, int device),
            get_device_properties(properties, device, true));
BOTH_QUERY(cudaDeviceGetAttribute, cuDeviceGetAttribute,
           (int *value, enum cudaDeviceAttr attribute, int device),
           get_device_attribute(value, attribute, device));
BOTH_QUERY(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, (char *text, int size, int device),
           get_bus_id(text, size, device));
BOTH_QUERY(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId, (int *device, const char *text),
           find_by_bus_id(device, text));
QUERY_API(cudaDeviceGetTexture1DLinearMaxWidth,
          (size_t * width, const struct cudaChannelFormatDesc *format, int device),
          device_check(device) ?: REQUIRE(format) ?: PUT(width, device_property(cudaDevAttrMaxTexture1DLinearWidth)));
