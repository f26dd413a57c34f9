// What a device says of itself: attributes, cudaDeviceProp in the layouts of CUDA 12 and 13, and
// its place on the bus.
#include "cuda/runtime/properties.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cuda/entry/process.h"
#include "device/objects/context.h"
#include "record/spool.h"

// The first members of cudaDeviceProp, which are not attributes.
typedef struct {
    char name[256];
    char uuid[16], luid[8];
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

int property(enum cudaDeviceAttr attribute) {
    switch (attribute) {
    case cudaDevAttrHostRegisterReadOnlySupported:
    case cudaDevAttrIpcEventSupport: return 1;
    // The card has these, but the software device does not.
    case cudaDevAttrPageableMemoryAccess:
    case cudaDevAttrMemoryPoolSupportedHandleTypes:
    case cudaDevAttrSparseCudaArraySupported:
    case cudaDevAttrDeferredMappingCudaArraySupported:
    case cudaDevAttrGPUDirectRDMASupported: return 0;
    default: return model_attribute(runtime.model, (int)attribute);
    }
}

static int bus_of(int device) { return runtime.cards[device] + 1; }

static int attribute_of(int device, enum cudaDeviceAttr attribute) {
    if (attribute == cudaDevAttrPciBusId) return bus_of(device);
    if (attribute == cudaDevAttrMultiGpuBoardGroupID) return device;
    return property(attribute);
}

static PropertiesHead head_of(int device) {
    PropertiesHead head = {.uuid = "warpsight", .memory_bytes = model_memory_bytes(runtime.model)};
    snprintf(head.name, sizeof head.name, "%s (software device)", runtime.model->name);
    head.uuid[sizeof head.uuid - 1] = (char)runtime.cards[device];
    return head;
}

void properties_record(int device) {
    const GpuModel *model = runtime.model;
    const Architecture *architecture = model_architecture(model);
    PropertiesHead head = head_of(device);
    spool_put(&(Device){.memory_bytes = head.memory_bytes,
                        .memory_bytes_per_second = model_memory_bytes_per_second(model),
                        .id = (uint32_t)device,
                        .name = spool_text(head.name),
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

static cudaError_t get_properties(char *properties, int device, bool cuda12) {
    if (!properties) return IS_NULL("the place for the result");
    if (!context_of(device)) return cudaErrorInvalidDevice;
    PropertiesHead head = head_of(device);
    memset(properties, 0, cuda12 ? PROPERTIES_BYTES_12 : PROPERTIES_BYTES_13);
    memcpy(properties, &head, sizeof head);
    size_t offset = sizeof head;
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (members[i].old && !cuda12) continue;
        int64_t value = attribute_of(device, members[i].attribute);
        offset += -offset % members[i].bytes;
        memcpy(properties + offset, &value, members[i].bytes);
        offset += members[i].bytes;
    }
    return cudaSuccess;
}

static cudaError_t get_attribute(int *value, enum cudaDeviceAttr attribute, int device) {
    if (!context_of(device)) return cudaErrorInvalidDevice;
    if (attribute < 1 || (int)attribute > LAST_ATTRIBUTE)
        return UNKNOWN_ENUM("a cudaDeviceAttr", attribute);
    return PUT(value, attribute_of(device, attribute));
}

static cudaError_t get_bus_id(char *text, int size, int device) {
    if (!context_of(device)) return cudaErrorInvalidDevice;
    if (!text || size <= 0) return cudaErrorInvalidValue;
    int length = snprintf(text, (size_t)size, "0000:%02X:00.0", bus_of(device));
    return length < size ? cudaSuccess : cudaErrorInvalidValue;
}

// The text is [domain:]bus:device[.function].
static cudaError_t find_by_bus_id(int *found, const char *text) {
    const char *colon = text ? strchr(text, ':') : NULL;
    if (!colon) return cudaErrorInvalidValue;
    long bus = strtol(strchr(colon + 1, ':') ? colon + 1 : text, NULL, 16);
    for (int device = 0; device < runtime.device_count; device++)
        if (bus_of(device) == bus) return PUT(found, device);
    return cudaErrorInvalidDevice;
}

QUERY_API(cudaGetDeviceProperties, (struct cudaDeviceProp * properties, int device),
          get_properties((char *)properties, device, false));
ENTRY_POINT(cudaGetDeviceProperties_v2, cudaGetDeviceProperties, 0, (void *properties, int device),
            get_properties(properties, device, true));
QUERY_API(cudaDeviceGetAttribute, (int *value, enum cudaDeviceAttr attribute, int device),
          get_attribute(value, attribute, device));
QUERY_API(cudaDeviceGetPCIBusId, (char *text, int size, int device),
          get_bus_id(text, size, device));
QUERY_API(cudaDeviceGetByPCIBusId, (int *device, const char *text), find_by_bus_id(device, text));
QUERY_API(cudaDeviceGetTexture1DLinearMaxWidth,
          (size_t * width, const struct cudaChannelFormatDesc *format, int device),
          !context_of(device) ? cudaErrorInvalidDevice
          : !format           ? cudaErrorInvalidValue
                              : PUT(width, property(cudaDevAttrMaxTexture1DLinearWidth)));
