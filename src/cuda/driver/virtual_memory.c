// The driver's functions for virtual memory management. A handle is the address of its memory.
#include "device/calls/virtual_memory.h"

#include "base/memory.h"
#include "cuda/common/api.h"

static Status check_device_location(const CUmemLocation *location) {
    if (location->type > CU_MEM_LOCATION_TYPE_DEVICE)
        return status_unsupported("virtual memory management for the host");
    return REQUIRE(location->type == CU_MEM_LOCATION_TYPE_DEVICE) ?: device_check(location->id);
}

static Status check_memory_properties(const CUmemAllocationProp *is) {
    TRY(REQUIRE(is && is->type == CU_MEM_ALLOCATION_TYPE_PINNED));
    if (is->requestedHandleTypes > CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
        return status_unsupported("sharing memory by other means than a file descriptor");
    return check_device_location(&is->location);
}

static Status create_physical(PhysicalMemory **memory, size_t bytes,
                              const CUmemAllocationProp *is) {
    TRY(NEEDS_PLACE(memory) ?: check_memory_properties(is));
    return physical_create(thread_caller(), is->location.id, bytes,
                           (PhysicalMemory){.is_exportable = is->requestedHandleTypes,
                                            .is_compressible = is->allocFlags.compressionType},
                           memory);
}

static CUmemAllocationProp properties_of_physical(const PhysicalMemory *memory) {
    return (CUmemAllocationProp){
        .type = CU_MEM_ALLOCATION_TYPE_PINNED,
        .requestedHandleTypes = memory->is_exportable ? CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
                                                      : CU_MEM_HANDLE_TYPE_NONE,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = memory->allocation->device},
        .allocFlags.compressionType = memory->is_compressible};
}

static Status find_mapping(uint64_t address, const VirtualMapping **mapping) {
    return (*mapping = virtual_mapping_at(address))
               ? STATUS_OK
               : INVALID(NULL, "cuMemMap has mapped nothing at the address");
}

static Status retain_mapped_memory(PhysicalMemory **memory, uint64_t address) {
    const VirtualMapping *mapping;
    TRY(find_mapping(address, &mapping) ?: PUT(memory, mapping->memory));
    physical_retain(*memory);
    return STATUS_OK;
}

static Status set_mapping_access(uint64_t address, size_t bytes, const CUmemAccessDesc *list,
                                 size_t count) {
    TRY(REQUIRE(list && count));
    for (const CUmemAccessDesc *each = list; each < list + count; each++) {
        TRY(status_recoded(check_device_location(&each->location), cudaErrorInvalidValue));
        TRY(REQUIRE(each->flags <= CU_MEM_ACCESS_FLAGS_PROT_READWRITE));
        TRY(virtual_set_access(thread_caller(), address, bytes, each->location.id,
                               (enum cudaMemAccessFlags)each->flags));
    }
    return STATUS_OK;
}

static Status get_mapping_access(unsigned long long *flags, const CUmemLocation *location,
                                 uint64_t address) {
    const VirtualMapping *mapping;
    TRY(REQUIRE(location) ?: check_device_location(location) ?: find_mapping(address, &mapping));
    return PUT(flags, mapping->writers >> location->id & 1   ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE
                      : mapping->readers >> location->id & 1 ? CU_MEM_ACCESS_FLAGS_PROT_READ
                                                             : CU_MEM_ACCESS_FLAGS_PROT_NONE);
}

#define NO_FLAGS (flags ? BAD_FLAGS(flags) : STATUS_OK)
#define IS_FILE REQUIRE(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)

DRIVER_QUERY_API(cuMemGetAllocationGranularity,
                 (size_t * bytes, const CUmemAllocationProp *is, unsigned option),
                 REQUIRE(is &&option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED)
                     ?: PUT(bytes, VIRTUAL_PAGE_BYTES));
DRIVER_QUERY_API(cuMemCreate,
                 (PhysicalMemory * *memory, size_t bytes, const CUmemAllocationProp *is,
                  uint64_t flags),
                 NO_FLAGS ?: create_physical(memory, bytes, is));
DRIVER_QUERY_API(cuMemRelease, (PhysicalMemory * memory),
                 physical_release(thread_caller(), memory));
DRIVER_QUERY_API(cuMemRetainAllocationHandle, (PhysicalMemory * *memory, uint64_t address),
                 retain_mapped_memory(memory, address));
DRIVER_QUERY_API(cuMemGetAllocationPropertiesFromHandle,
                 (CUmemAllocationProp * is, const PhysicalMemory *memory),
                 handle_check(memory, HANDLE_PHYSICAL) ?: PUT(is, properties_of_physical(memory)));
DRIVER_QUERY_API(cuMemExportToShareableHandle,
                 (int *file, const PhysicalMemory *memory, unsigned type, uint64_t flags),
                 NO_FLAGS ?: IS_FILE ?: NEEDS_PLACE(file) ?: physical_export(memory, file));
DRIVER_QUERY_API(cuMemImportFromShareableHandle,
                 (PhysicalMemory * *memory, intptr_t file, unsigned type),
                 IS_FILE ?: NEEDS_PLACE(memory)
                     ?: physical_import(thread_caller(), thread_context()->device, (int)file, memory));
// The address that the program would like is a hint.
DRIVER_QUERY_API(cuMemAddressReserve,
                 (uint64_t * address, size_t bytes, size_t alignment,
                  uint64_t hint __attribute__((unused)), uint64_t flags),
                 NO_FLAGS ?: NEEDS_PLACE(address) ?: virtual_reserve(bytes, alignment, address));
DRIVER_QUERY_API(cuMemAddressFree, (uint64_t address, size_t bytes),
                 virtual_unreserve(address, bytes));
DRIVER_QUERY_API(cuMemMap,
                 (uint64_t address, size_t bytes, size_t offset, PhysicalMemory *memory,
                  uint64_t flags),
                 offset ? FAIL(cudaErrorNotSupported, "map all of it.", "the offset is not 0")
                        : NO_FLAGS ?: virtual_map(address, bytes, memory));
DRIVER_QUERY_API(cuMemUnmap, (uint64_t address, size_t bytes),
                 virtual_unmap(thread_caller(), address, bytes));
DRIVER_QUERY_API(cuMemSetAccess,
                 (uint64_t address, size_t bytes, const CUmemAccessDesc *list, size_t count),
                 set_mapping_access(address, bytes, list, count));
DRIVER_QUERY_API(cuMemGetAccess,
                 (unsigned long long *flags, const CUmemLocation *location, uint64_t address),
                 get_mapping_access(flags, location, address));
