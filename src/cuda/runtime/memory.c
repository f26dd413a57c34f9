// The API functions that allocate and free device, pinned and managed memory, and ask what a
// pointer is.
#include "cuda/entry/process.h"
#include "device/graph/capture.h"
#include "device/objects/allocation.h"
#include "device/watch/paging.h"

enum { PITCH_ALIGNMENT = 512 };

// ---- Device and managed memory ----

static cudaError_t allocate(void **pointer, size_t bytes, MemoryKind kind) {
    if (!pointer)
        return INVALID("pass the address of your pointer, as in cudaMalloc(&p, bytes).",
                       "the place for the result is a null pointer");
    TRY(capture_refuse_unsafe_call());
    *pointer = NULL;
    if (!bytes) return cudaSuccess;
    SoftAllocation *allocation = allocation_new(kind, context_current(), bytes);
    if (!allocation) return cudaErrorMemoryAllocation;
    if (kind == MEMORY_MANAGED) managed_adopt(allocation);
    return PUT(pointer, pointer_to(allocation->address));
}

static cudaError_t allocate_rows(void **pointer, size_t *pitch, struct cudaExtent extent) {
    if (!pitch) return IS_NULL("the place for the pitch");
    size_t bytes;
    *pitch = extent.width + -extent.width % PITCH_ALIGNMENT;
    if (*pitch < extent.width || __builtin_mul_overflow(*pitch, extent.height, &bytes) ||
        __builtin_mul_overflow(bytes, extent.depth, &bytes))
        return FAIL(cudaErrorMemoryAllocation, NULL,
                    "%zu by %zu by %zu bytes are more than a size_t can count", extent.width,
                    extent.height, extent.depth);
    return allocate(pointer, bytes, MEMORY_DEVICE);
}

static cudaError_t allocate_volume(struct cudaPitchedPtr *volume, struct cudaExtent extent) {
    TRY(PUT(volume, (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height}));
    return allocate_rows(&volume->ptr, &volume->pitch, extent);
}

static cudaError_t free_device(void *pointer) {
    if (!pointer) return cudaSuccess;
    SoftAllocation *allocation = allocation_at(pointer);
    if (!allocation || allocation->kind == MEMORY_PINNED || provenance_of(allocation)->imported)
        return allocation_refuse_free(pointer);
    return allocation_free_blocking(allocation);
}

static cudaError_t get_usage(size_t *free_bytes, size_t *total) {
    uint64_t capacity = model_memory_bytes(runtime.model);
    if (free_bytes) *free_bytes = capacity - context_current()->used_bytes;
    if (total) *total = capacity;
    return cudaSuccess;
}

API(cudaMalloc, (void **pointer, size_t bytes), allocate(pointer, bytes, MEMORY_DEVICE));
API(cudaMallocManaged, (void **pointer, size_t bytes, unsigned flags),
    flags == cudaMemAttachGlobal || flags == cudaMemAttachHost
        ? allocate(pointer, bytes, MEMORY_MANAGED)
        : BAD_FLAGS(flags));
API(cudaMallocPitch, (void **pointer, size_t *pitch, size_t width, size_t height),
    allocate_rows(pointer, pitch, (struct cudaExtent){width, height, 1}));
API(cudaMalloc3D, (struct cudaPitchedPtr * volume, struct cudaExtent extent),
    allocate_volume(volume, extent));
API(cudaFree, (void *pointer), free_device(pointer));
API(cudaMemGetInfo, (size_t * free_bytes, size_t *total), get_usage(free_bytes, total));

// ---- Pinned memory, all of which is mapped into the devices at its own address ----

static cudaError_t allocate_pinned(void **pointer, size_t bytes, unsigned flags) {
    if (flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined))
        return BAD_FLAGS(flags);
    TRY(allocate(pointer, bytes, MEMORY_PINNED));
    if (bytes) provenance_of(allocation_at(*pointer))->host_flags = flags;
    return cudaSuccess;
}

static SoftAllocation *pinned_around(const void *pointer) {
    SoftAllocation *allocation = soft_find(address_of(pointer));
    return allocation && allocation->kind == MEMORY_PINNED ? allocation : NULL;
}

static cudaError_t free_pinned(void *pointer, bool registered) {
    if (!pointer) return registered ? IS_NULL("the memory") : cudaSuccess;
    SoftAllocation *allocation = pinned_around(pointer);
    if (!allocation && registered)
        return FAIL(cudaErrorHostMemoryNotRegistered, NULL,
                    "the memory is not registered, or no longer");
    if (!allocation || allocation != allocation_at(pointer) || allocation->registered != registered)
        return allocation_refuse_free(pointer);
    return allocation_free_blocking(allocation);
}

static cudaError_t register_host(void *pointer, size_t bytes, unsigned flags) {
    const SoftAllocation *known = soft_find(address_of(pointer));
    if (!pointer) return IS_NULL("the memory");
    if (!bytes) return INVALID(NULL, "the size is 0");
    if (flags >= 2 * cudaHostRegisterReadOnly) return BAD_FLAGS(flags);
    if (known && !known->registered)
        return INVALID("register only the host's own memory, as from malloc.",
                       "the pointer is into %s", allocation_name(known).text);
    TRY(capture_refuse_unsafe_call());
    return allocation_register(pointer, bytes) ? cudaSuccess : cudaErrorHostMemoryAlreadyRegistered;
}

static cudaError_t get_device_pointer(void **device, void *host) {
    const SoftAllocation *allocation = soft_find(address_of(host));
    return allocation && allocation->host == pointer_to(allocation->address)
               ? PUT(device, host)
               : INVALID("allocate it with cudaHostAlloc, or call cudaHostRegister first.",
                         "the pointer is not to pinned memory");
}

API(cudaMallocHost, (void **pointer, size_t bytes), allocate_pinned(pointer, bytes, 0));
API(cudaHostAlloc, (void **pointer, size_t bytes, unsigned flags),
    allocate_pinned(pointer, bytes, flags));
API(cudaFreeHost, (void *pointer), free_pinned(pointer, false));
API(cudaHostRegister, (void *pointer, size_t bytes, unsigned flags),
    register_host(pointer, bytes, flags));
API(cudaHostUnregister, (void *pointer), free_pinned(pointer, true));
API(cudaHostGetDevicePointer, (void **device, void *host, unsigned flags),
    flags ? BAD_FLAGS(flags) : get_device_pointer(device, host));
API(cudaHostGetFlags, (unsigned *flags, void *host),
    pinned_around(host)
        ? PUT(flags, provenance_of(pinned_around(host))->host_flags | cudaHostAllocMapped)
        : INVALID(NULL, "the pointer is not to pinned memory"));

// The struct is longer in CUDA 13, so this sets only the members.
static cudaError_t get_pointer_attributes(struct cudaPointerAttributes *is, const void *pointer) {
    if (!is) return IS_NULL("the place for the result");
    const SoftAllocation *allocation = soft_find(address_of(pointer));
    is->type = !allocation                                   ? cudaMemoryTypeUnregistered
               : allocation->kind == MEMORY_PINNED           ? cudaMemoryTypeHost
               : soft_is_device_address(address_of(pointer)) ? cudaMemoryTypeDevice
                                                             : cudaMemoryTypeManaged;
    is->device = allocation ? allocation->device : cudaInvalidDeviceId;
    is->devicePointer = allocation ? (void *)pointer : NULL;
    is->hostPointer = is->type == cudaMemoryTypeDevice ? NULL : (void *)pointer;
    return cudaSuccess;
}

API(cudaPointerGetAttributes, (struct cudaPointerAttributes * attributes, const void *pointer),
    get_pointer_attributes(attributes, pointer));
