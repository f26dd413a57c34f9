// The API functions that allocate, free and share device, pinned and managed memory, and ask what a
// pointer is.
#include "device/calls/memory.h"

#include "cuda/common/api.h"
#include "device/calls/sharing.h"

enum { PITCH_ALIGNMENT = 512 };

// ---- Device and managed memory ----

static Status allocate_memory(void **pointer, size_t bytes, MemoryKind kind) {
    if (!pointer)
        return INVALID("pass the address of your pointer, as in cudaMalloc(&p, bytes).",
                       "the place for the result is a null pointer");
    SoftAllocation *allocation;
    Status status = memory_allocate(thread_caller(), thread_context(), kind, bytes, &allocation);
    *pointer = allocation ? pointer_to(allocation->address) : NULL;
    return status;
}

static Status allocate_managed(void **pointer, size_t bytes, unsigned flags) {
    if (flags != cudaMemAttachGlobal && flags != cudaMemAttachHost) return BAD_FLAGS(flags);
    return allocate_memory(pointer, bytes, MEMORY_MANAGED);
}

static Status allocate_rows(void **pointer, size_t *pitch, struct cudaExtent extent) {
    if (!pitch) return IS_NULL("the place for the pitch");
    size_t bytes;
    *pitch = extent.width + -extent.width % PITCH_ALIGNMENT;
    if (*pitch < extent.width || __builtin_mul_overflow(*pitch, extent.height, &bytes) ||
        __builtin_mul_overflow(bytes, extent.depth, &bytes))
        return FAIL(cudaErrorMemoryAllocation, NULL,
                    "%zu by %zu by %zu bytes are more than a size_t can count", extent.width,
                    extent.height, extent.depth);
    return allocate_memory(pointer, bytes, MEMORY_DEVICE);
}

static Status allocate_volume(struct cudaPitchedPtr *volume, struct cudaExtent extent) {
    TRY(PUT(volume, (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height}));
    return allocate_rows(&volume->ptr, &volume->pitch, extent);
}

static Status free_device_memory(void *pointer) {
    if (!pointer) return STATUS_OK;
    SoftAllocation *allocation = allocation_at(pointer);
    if (!allocation || allocation->kind == MEMORY_PINNED || provenance_of(allocation)->imported)
        return allocation_refuse_free(pointer);
    return memory_free(thread_caller(), allocation);
}

static Status get_memory_usage(size_t *free_bytes, size_t *total) {
    caller_spend(thread_caller(), host_costs()->memory_query_ns);
    if (free_bytes) *free_bytes = device_offered_bytes(thread_context()->device);
    if (total) *total = model_memory_bytes(platform.model);
    return STATUS_OK;
}

API(cudaMalloc, (void **pointer, size_t bytes), allocate_memory(pointer, bytes, MEMORY_DEVICE));
API(cudaMallocManaged, (void **pointer, size_t bytes, unsigned flags),
    allocate_managed(pointer, bytes, flags));
API(cudaMallocPitch, (void **pointer, size_t *pitch, size_t width, size_t height),
    allocate_rows(pointer, pitch, (struct cudaExtent){width, height, 1}));
API(cudaMalloc3D, (struct cudaPitchedPtr * volume, struct cudaExtent extent),
    allocate_volume(volume, extent));
BOTH_ON_OBJECT(cudaFree, cuMemFree_v2, (void *pointer),
               thread_check_any_context() ?: free_device_memory(pointer));
BOTH(cudaMemGetInfo, cuMemGetInfo_v2, (size_t * free_bytes, size_t *total),
     get_memory_usage(free_bytes, total));

// The driver refuses a size of 0.
#define SOME_BYTES(bytes) \
    ((bytes) ? STATUS_OK : PUT(pointer, NULL) ?: INVALID("allocate nothing for an empty array.", "the size is 0"))
DRIVER_API(cuMemAlloc_v2, (void **pointer, size_t bytes),
           SOME_BYTES(bytes) ?: allocate_memory(pointer, bytes, MEMORY_DEVICE));
DRIVER_API(cuMemAllocManaged, (void **pointer, size_t bytes, unsigned flags),
           SOME_BYTES(bytes) ?: allocate_managed(pointer, bytes, flags));
DRIVER_API(cuMemAllocPitch_v2,
           (void **pointer, size_t *pitch, size_t width, size_t height, unsigned element),
           element == 4 || element == 8 || element == 16
               ? SOME_BYTES(width && height)
                     ?: allocate_rows(pointer, pitch, (struct cudaExtent){width, height, 1})
               : INVALID(NULL, "an element has %u bytes, and not 4, 8 or 16", element));

BOTH(cudaIpcGetMemHandle, cuIpcGetMemHandle, (cudaIpcMemHandle_t * handle, void *pointer),
     sharing_export_memory(pointer, handle));
BOTH(cudaIpcOpenMemHandle, cuIpcOpenMemHandle_v2, (void **pointer, cudaIpcMemHandle_t handle),
     sharing_import_memory(thread_caller(), thread_context(), &handle, pointer));
BOTH(cudaIpcCloseMemHandle, cuIpcCloseMemHandle, (void *pointer),
     sharing_close_memory(thread_caller(), pointer));

// ---- Pinned memory, all of which is mapped into the devices at its own address ----

static Status allocate_pinned(void **pointer, size_t bytes, unsigned flags) {
    if (flags & ~(cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined))
        return BAD_FLAGS(flags);
    TRY(allocate_memory(pointer, bytes, MEMORY_PINNED));
    if (!bytes) return STATUS_OK;
    provenance_of(allocation_at(*pointer))->host_flags =
        flags & ~cudaHostAllocPortable; // all of it is
    if (flags & cudaHostAllocMapped) memory_note_mapped(allocation_at(*pointer));
    return STATUS_OK;
}

static SoftAllocation *pinned_around(const void *pointer) {
    SoftAllocation *allocation = soft_find(address_of(pointer));
    return allocation && allocation->kind == MEMORY_PINNED ? allocation : NULL;
}

static Status free_pinned(void *pointer, bool registered) {
    if (!pointer) return registered ? IS_NULL("the memory") : STATUS_OK;
    SoftAllocation *allocation = pinned_around(pointer);
    if (!allocation && registered)
        return FAIL(cudaErrorHostMemoryNotRegistered, NULL,
                    "the memory is not registered, or no longer");
    if (!allocation || allocation != allocation_at(pointer) || allocation->registered != registered)
        return allocation_refuse_free(pointer);
    return memory_free(thread_caller(), allocation);
}

static Status register_host(void *pointer, size_t bytes, unsigned flags) {
    if (!pointer) return IS_NULL("the memory");
    if (!bytes) return INVALID(NULL, "the size is 0");
    if (flags >= 2 * cudaHostRegisterReadOnly) return BAD_FLAGS(flags);
    TRY(memory_register(thread_caller(), thread_context(), pointer, bytes,
                        flags & cudaHostRegisterReadOnly));
    if (flags & cudaHostRegisterMapped) memory_note_mapped(allocation_at(pointer));
    return STATUS_OK;
}

static Status get_device_pointer(void **device, void *host) {
    const SoftAllocation *allocation = soft_find(address_of(host));
    if (!allocation || soft_is_device_address(allocation->address))
        return INVALID("allocate it with cudaHostAlloc, or call cudaHostRegister first.",
                       "the pointer is not to pinned memory");
    memory_note_mapped(allocation);
    return PUT(device, host);
}

BOTH(cudaMallocHost, cuMemAllocHost_v2, (void **pointer, size_t bytes),
     allocate_pinned(pointer, bytes, 0));
BOTH(cudaHostAlloc, cuMemHostAlloc, (void **pointer, size_t bytes, unsigned flags),
     allocate_pinned(pointer, bytes, flags));
BOTH_ON_OBJECT(cudaFreeHost, cuMemFreeHost, (void *pointer),
               thread_check_any_context() ?: free_pinned(pointer, false));
BOTH(cudaHostRegister, cuMemHostRegister_v2, (void *pointer, size_t bytes, unsigned flags),
     register_host(pointer, bytes, flags));
BOTH_ON_OBJECT(cudaHostUnregister, cuMemHostUnregister, (void *pointer),
               free_pinned(pointer, true));
BOTH(cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2,
     (void **device, void *host, unsigned flags),
     flags ? BAD_FLAGS(flags) : get_device_pointer(device, host));
BOTH(cudaHostGetFlags, cuMemHostGetFlags, (unsigned *flags, void *host),
     pinned_around(host)
         ? PUT(flags, provenance_of(pinned_around(host))->host_flags | cudaHostAllocMapped)
         : INVALID(NULL, "the pointer is not to pinned memory"));

DRIVER_SYNONYM(cuIpcOpenMemHandle, cuIpcOpenMemHandle_v2);
DRIVER_SYNONYM(cuMemHostRegister, cuMemHostRegister_v2);

// The struct is longer in CUDA 13, so this sets only the members.
static Status get_pointer_attributes(struct cudaPointerAttributes *is, const void *pointer) {
    if (!is) return IS_NULL("the place for the result");
    const SoftAllocation *allocation = soft_find(address_of(pointer));
    is->type = !allocation                                   ? cudaMemoryTypeUnregistered
               : allocation->kind == MEMORY_PINNED           ? cudaMemoryTypeHost
               : soft_is_device_address(address_of(pointer)) ? cudaMemoryTypeDevice
                                                             : cudaMemoryTypeManaged;
    is->device = allocation ? allocation->device : cudaInvalidDeviceId;
    is->devicePointer = allocation ? (void *)pointer : NULL;
    is->hostPointer = is->type == cudaMemoryTypeDevice ? NULL : (void *)pointer;
    return STATUS_OK;
}

API(cudaPointerGetAttributes, (struct cudaPointerAttributes * attributes, const void *pointer),
    get_pointer_attributes(attributes, pointer));
