// What the driver tells of a pointer.
#include <string.h>

#include "cuda/common/api.h"
#include "device/calls/virtual_memory.h"

// An attribute's value, and how many of its bytes the caller has room for.
typedef struct {
    uint64_t value;
    size_t bytes;
} PointerFact;

#define WIDE(value) ((PointerFact){(uint64_t)(value), sizeof(uint64_t)})
#define NARROW(value) ((PointerFact){(uint64_t)(value), sizeof(int)})

// Memory that CUDA does not know has a 0 for most.
static PointerFact pointer_fact(CUpointer_attribute attribute, const void *pointer,
                                const SoftAllocation *known) {
    const SoftAllocation *is = known ?: &(SoftAllocation){.device = CU_DEVICE_INVALID};
    const Provenance *from =
        provenance_of(is) ?: &(Provenance){.context = known ? context_primary(is->device) : NULL};
    bool on_device = known && soft_is_device_address(is->address),
         pinned = known && is->kind == MEMORY_PINNED, managed = known && !on_device && !pinned;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return WIDE(from->pool || is->is_part ? 0 : address_of(from->context));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return NARROW(!known ? 0 : pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return WIDE(known ? address_of(pointer) : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return WIDE(on_device ? 0 : address_of(pointer));
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID: return WIDE(is->serial);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return NARROW(managed);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS: return NARROW(managed || from->syncs_copies);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return NARROW(is->device);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        return NARROW(known && is->kind == MEMORY_DEVICE && !from->pool && !is->is_part);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    case CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR: return WIDE(is->address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    case CU_POINTER_ATTRIBUTE_MAPPING_SIZE: return WIDE(is->bytes);
    case CU_POINTER_ATTRIBUTE_MAPPED: return NARROW(known != NULL);
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES: return WIDE(0);
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE: return NARROW(0);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        return NARROW(known ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE : 0);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE: return WIDE(address_of(from->pool));
    default: return (PointerFact){0};
    }
}

static Status put_pointer_fact(void *place, CUpointer_attribute attribute, const void *pointer) {
    PointerFact fact = pointer_fact(attribute, pointer, soft_find(address_of(pointer)));
    if (!fact.bytes) return UNKNOWN_ENUM("an attribute of a pointer here", attribute);
    TRY(NEEDS_PLACE(place));
    bool is_range = attribute == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR ||
                    attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE;
    if (fact.value || !is_range) memcpy(place, &fact.value, fact.bytes);
    return STATUS_OK;
}

static Status check_known_pointer(const void *pointer) {
    return soft_find(address_of(pointer))
               ? STATUS_OK
               : INVALID(NULL, "the pointer is not to memory that CUDA allocated");
}

static Status get_pointer_attribute(void *place, CUpointer_attribute attribute,
                                    const void *pointer) {
    TRY(check_known_pointer(pointer));
    if (attribute == CU_POINTER_ATTRIBUTE_DEVICE_POINTER)
        TRY(status_recoded(thread_check_context(), cudaErrorDeviceUninitialized));
    if (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER &&
        soft_is_device_address(address_of(pointer)))
        return INVALID(NULL, "device memory has no host pointer");
    return put_pointer_fact(place, attribute, pointer);
}

static Status get_pointer_attribute_list(unsigned count, const CUpointer_attribute *attributes,
                                         void **places, const void *pointer) {
    TRY(REQUIRE(count && attributes && places));
    for (unsigned i = 0; i < count; i++) TRY(put_pointer_fact(places[i], attributes[i], pointer));
    return STATUS_OK;
}

static Status get_address_range(void **base, size_t *bytes, const void *pointer) {
    const SoftAllocation *allocation = soft_find(address_of(pointer));
    if (!allocation) return status_recoded(check_known_pointer(pointer), cudaErrorSymbolNotFound);
    const VirtualMapping *mapping = virtual_mapping_at(address_of(pointer));
    if (base) *base = pointer_to(mapping ? mapping->address : allocation->address);
    if (bytes) *bytes = mapping ? mapping->bytes : allocation->bytes;
    return STATUS_OK;
}

static Status set_pointer_attribute(const unsigned *value, CUpointer_attribute attribute,
                                    const void *pointer) {
    TRY(REQUIRE(value && attribute == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS)
            ?: check_known_pointer(pointer));
    Provenance *provenance = provenance_of(soft_find(address_of(pointer)));
    if (provenance) provenance->syncs_copies = *value;
    return STATUS_OK;
}

DRIVER_QUERY_API(cuPointerGetAttribute,
                 (void *place, CUpointer_attribute attribute, const void *pointer),
                 get_pointer_attribute(place, attribute, pointer));
DRIVER_QUERY_API(cuPointerGetAttributes,
                 (unsigned count, const CUpointer_attribute *attributes, void **places,
                  const void *pointer),
                 get_pointer_attribute_list(count, attributes, places, pointer));
DRIVER_QUERY_API(cuPointerSetAttribute,
                 (const void *value, CUpointer_attribute attribute, const void *pointer),
                 set_pointer_attribute(value, attribute, pointer));
DRIVER_API(cuMemGetAddressRange_v2, (void **base, size_t *bytes, const void *pointer),
           get_address_range(base, bytes, pointer));
