// Virtual memory management: addresses and memory that the program gets apart, and joins itself.
//
// A piece of memory is an allocation at an address that the program never learns. Mapping it puts
// its pages behind reserved addresses too. Each run of neighbouring mappings that some device may
// use is one allocation more, so that kernels and copies can cross from one mapping to the next.
#pragma once

#include "device/objects/allocation.h"

enum { VIRTUAL_PAGE_BYTES = 2 << 20 };

typedef struct {
    SoftAllocation *allocation;
    unsigned holders, mappings; // it lasts as long as it has either
    bool is_exportable, is_compressible;
} PhysicalMemory;

typedef struct {
    uint64_t address, bytes;
    PhysicalMemory *memory;
    uint64_t readers, writers; // a bit for each device
} VirtualMapping;

// `wanted` gives the last two members.
Status physical_create(DeviceCaller *caller, int device, uint64_t bytes, PhysicalMemory wanted,
                       PhysicalMemory **memory);
// The file descriptors are the program's to close.
Status physical_export(const PhysicalMemory *memory, int *file);
Status physical_import(DeviceCaller *caller, int device, int file, PhysicalMemory **memory);
// Each of these counts one holder.
void physical_retain(PhysicalMemory *memory);
Status physical_release(DeviceCaller *caller, PhysicalMemory *memory);

Status virtual_reserve(uint64_t bytes, uint64_t alignment, uint64_t *address);
Status virtual_unreserve(uint64_t address, uint64_t bytes);
Status virtual_map(uint64_t address, uint64_t bytes, PhysicalMemory *memory);
// The ranges of these two are of whole mappings.
Status virtual_set_access(DeviceCaller *caller, uint64_t address, uint64_t bytes, int device,
                          enum cudaMemAccessFlags access);
Status virtual_unmap(DeviceCaller *caller, uint64_t address, uint64_t bytes);
// Or NULL. It is good until the next call that changes a mapping.
const VirtualMapping *virtual_mapping_at(uint64_t address);
