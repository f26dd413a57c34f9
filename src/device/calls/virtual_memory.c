// Reserves addresses, and maps pieces of memory at them.
#include "device/calls/virtual_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include "device/handle.h"
#include "device/platform.h"
#include "device/schedule/free_order.h"
#include "device/schedule/queue.h"

typedef struct {
    uint64_t address, bytes;
    SoftAllocation *room;     // holds them, with some more for alignment
    VirtualMapping *mappings; // a vector, by address
    SoftAllocation **runs;    // a vector
} AddressReservation;

static AddressReservation *reservations; // a vector

static Status check_whole_pages(uint64_t bytes) {
    if (bytes && bytes % VIRTUAL_PAGE_BYTES == 0) return STATUS_OK;
    return INVALID("round it up to a multiple of what cuMemGetAllocationGranularity gives.",
                   "the size is %s bytes, and memory is mapped in pages of 2 MiB",
                   units_count(bytes).text);
}

// ---- Pieces of memory ----

// Takes over the file, which is -1 if it could not be made.
static Status physical_from_file(DeviceCaller *caller, int device, uint64_t bytes, int file,
                                 PhysicalMemory wanted, PhysicalMemory **memory) {
    if (file < 0) return FAIL(cudaErrorOperatingSystem, "raise `ulimit -n`.", "no file is left");
    Status status = allocation_new(caller, context_primary(device), MEMORY_DEVICE, bytes, AT_ONCE,
                                   &wanted.allocation);
    if (status) return close(file), status;
    Provenance *provenance = provenance_of(wanted.allocation);
    provenance->is_virtual = true;
    status = ftruncate(file, (off_t)bytes) ? FAILED(cudaErrorMemoryAllocation) : STATUS_OK;
    if ((status = allocation_share(wanted.allocation, file) ?: status))
        return allocation_free(wanted.allocation), status;
    // A program may have more pieces than it can have files.
    if (!wanted.is_exportable) close(file), provenance->shared_file = -1;
    *memory = handle_new(HANDLE_PHYSICAL, sizeof **memory);
    **memory = wanted;
    (*memory)->holders = 1;
    return STATUS_OK;
}

Status physical_create(DeviceCaller *caller, int device, uint64_t bytes, PhysicalMemory wanted,
                       PhysicalMemory **memory) {
    TRY(check_whole_pages(bytes));
    caller_spend(caller, host_costs()->large_allocation_ns);
    return physical_from_file(caller, device, bytes, memfd_create("warpsight", MFD_CLOEXEC), wanted,
                              memory);
}

Status physical_export(const PhysicalMemory *memory, int *file) {
    TRY(handle_check(memory, HANDLE_PHYSICAL));
    if (!memory->is_exportable)
        return INVALID("set requestedHandleTypes for cuMemCreate.",
                       "the memory was not created to be exported");
    *file = fcntl(provenance_of(memory->allocation)->shared_file, F_DUPFD_CLOEXEC, 0);
    return *file < 0 ? FAILED(cudaErrorOperatingSystem) : STATUS_OK;
}

Status physical_import(DeviceCaller *caller, int device, int file, PhysicalMemory **memory) {
    struct stat is;
    // Only a memory file has seals.
    if (fcntl(file, F_GET_SEALS) < 0 || fstat(file, &is) || check_whole_pages(is.st_size))
        return INVALID(NULL, "the file descriptor is not of exported memory");
    TRY(physical_from_file(caller, device, is.st_size, fcntl(file, F_DUPFD_CLOEXEC, 0),
                           (PhysicalMemory){.is_exportable = true}, memory));
    provenance_of((*memory)->allocation)->imported = true;
    return STATUS_OK;
}

static void free_physical_if_unused(DeviceCaller *caller, PhysicalMemory *memory) {
    if (memory->holders || memory->mappings) return;
    allocation_release(caller, memory->allocation, AT_ONCE);
    allocation_free(memory->allocation);
    caller_spend(caller, host_costs()->large_free_ns);
    handle_forget(memory);
    free(memory);
}

void physical_retain(PhysicalMemory *memory) { memory->holders++; }

Status physical_release(DeviceCaller *caller, PhysicalMemory *memory) {
    TRY(handle_check(memory, HANDLE_PHYSICAL));
    if (!memory->holders) return INVALID("release it once.", "the memory has been released");
    memory->holders--;
    free_physical_if_unused(caller, memory);
    return STATUS_OK;
}

// ---- Addresses ----

static AddressReservation *reservation_holding(uint64_t address, uint64_t bytes) {
    arreach(each, reservations) {
        uint64_t offset = address - each->address;
        if (offset < each->bytes && bytes <= each->bytes - offset) return each;
    }
    return NULL;
}

Status virtual_reserve(uint64_t bytes, uint64_t alignment, uint64_t *address) {
    TRY(check_whole_pages(bytes));
    if (!powerof2(alignment)) return INVALID(NULL, "the alignment is not a power of 2");
    alignment = MAX(alignment, VIRTUAL_PAGE_BYTES);
    SoftAllocation *room = bytes + alignment > bytes ? soft_reserve(bytes + alignment) : NULL;
    if (!room)
        return FAIL(cudaErrorMemoryAllocation, "reserve less, or raise `ulimit -v`.",
                    "the software device has no %s of addresses left",
                    units_bytes((double)bytes).text);
    *address = roundup(room->address, alignment);
    arrput(reservations, ((AddressReservation){.address = *address, .bytes = bytes, .room = room}));
    return STATUS_OK;
}

Status virtual_unreserve(uint64_t address, uint64_t bytes) {
    queues_wait_everywhere(NULL);
    AddressReservation *reservation = reservation_holding(address, bytes);
    if (!reservation || reservation->bytes != bytes)
        return INVALID(NULL, "the range is not one that cuMemAddressReserve gave");
    if (arrlen(reservation->mappings))
        return INVALID("call cuMemUnmap first.", "some of the range is still mapped");
    soft_unreserve(reservation->room);
    arrfree(reservation->mappings);
    arrfree(reservation->runs);
    arrdelswap(reservations, reservation - reservations);
    return STATUS_OK;
}

// ---- Mappings ----

static uint8_t *host_bytes_at(const AddressReservation *reservation, uint64_t address) {
    return reservation->room->host + (address - reservation->room->address);
}

// The index of the first mapping that ends after the address.
static size_t first_mapping_from(const AddressReservation *reservation, uint64_t address) {
    size_t i = 0;
    while (i < arrlenu(reservation->mappings) &&
           reservation->mappings[i].address + reservation->mappings[i].bytes <= address)
        i++;
    return i;
}

static bool has_mapping_in(const AddressReservation *reservation, uint64_t address,
                           uint64_t bytes) {
    size_t i = first_mapping_from(reservation, address);
    return i < arrlenu(reservation->mappings) && reservation->mappings[i].address < address + bytes;
}

const VirtualMapping *virtual_mapping_at(uint64_t address) {
    const AddressReservation *reservation = reservation_holding(address, 1);
    return reservation && has_mapping_in(reservation, address, 1)
               ? &reservation->mappings[first_mapping_from(reservation, address)]
               : NULL;
}

Status virtual_map(uint64_t address, uint64_t bytes, PhysicalMemory *memory) {
    TRY(handle_check(memory, HANDLE_PHYSICAL) ?: check_whole_pages(bytes));
    AddressReservation *reservation = reservation_holding(address, bytes);
    if (!reservation || address % VIRTUAL_PAGE_BYTES)
        return INVALID(NULL, "the range is not whole pages of one from cuMemAddressReserve");
    if (bytes != memory->allocation->bytes)
        return FAIL(cudaErrorNotSupported, "map all of it.",
                    "the size is %s bytes, and the memory has %s", units_count(bytes).text,
                    units_count(memory->allocation->bytes).text);
    if (has_mapping_in(reservation, address, bytes))
        return INVALID("call cuMemUnmap first.", "some of the range is mapped already");
    // With no old size, mremap maps the same pages again.
    if (mremap(memory->allocation->host, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
               host_bytes_at(reservation, address)) == MAP_FAILED)
        return FAILED(cudaErrorMemoryAllocation);
    memory->mappings++;
    size_t i = first_mapping_from(reservation, address);
    VirtualMapping mapping = {.address = address, .bytes = bytes, .memory = memory};
    arrins(reservation->mappings, i, mapping);
    return STATUS_OK;
}

static void remake_runs(DeviceCaller *caller, AddressReservation *reservation) {
    arreach(run, reservation->runs) {
        provenance_of(*run)->freed_by = caller->correlation;
        free_order_forget(*run);
        allocation_free(*run);
    }
    arrfree(reservation->runs);
    const VirtualMapping *mappings = reservation->mappings;
    for (size_t first = 0, next; first < arrlenu(mappings); first = MAX(next, first + 1)) {
        uint64_t start = mappings[first].address, end = start;
        for (next = first;
             next < arrlenu(mappings) && mappings[next].readers && mappings[next].address == end;)
            end += mappings[next++].bytes;
        if (end == start) continue;
        Context *context = provenance_of(mappings[first].memory->allocation)->context;
        arrput(reservation->runs,
               allocation_open_part(caller, context, reservation->room, start, end - start));
        uint64_t readers = 0;
        for (size_t i = first; i < next; i++) readers |= mappings[i].readers;
        arreach(reader, contexts_all()) {
            if (readers >> (*reader)->device & 1)
                (*reader)->pool_peers |= UINT64_C(1) << context->device;
        }
    }
}

typedef struct {
    AddressReservation *reservation;
    size_t first, count;
} MappingSpan;

// Work may be using runs that are about to be remade, so this first waits for it.
static Status find_mappings_to_change(uint64_t address, uint64_t bytes, MappingSpan *span) {
    const AddressReservation *before = reservation_holding(address, bytes);
    if (before && before->runs) queues_wait_everywhere(NULL);
    AddressReservation *reservation = reservation_holding(address, bytes);
    if (!reservation) return INVALID(NULL, "the range is not in one from cuMemAddressReserve");
    *span = (MappingSpan){reservation, first_mapping_from(reservation, address), 0};
    uint64_t end = address;
    for (size_t i = span->first; i < arrlenu(reservation->mappings) && end < address + bytes &&
                                 reservation->mappings[i].address == end;
         i++, span->count++)
        end += reservation->mappings[i].bytes;
    return bytes && end == address + bytes
               ? STATUS_OK
               : INVALID(NULL, "the range is not that of one or more whole mappings");
}

Status virtual_set_access(DeviceCaller *caller, uint64_t address, uint64_t bytes, int device,
                          enum cudaMemAccessFlags access) {
    MappingSpan span;
    TRY(find_mappings_to_change(address, bytes, &span));
    uint64_t bit = UINT64_C(1) << device;
    for (size_t i = 0; i < span.count; i++) {
        VirtualMapping *mapping = &span.reservation->mappings[span.first + i];
        mapping->readers = (mapping->readers & ~bit) | (access ? bit : 0);
        mapping->writers =
            (mapping->writers & ~bit) | (access == cudaMemAccessFlagsProtReadWrite ? bit : 0);
    }
    remake_runs(caller, span.reservation);
    return STATUS_OK;
}

Status virtual_unmap(DeviceCaller *caller, uint64_t address, uint64_t bytes) {
    const AddressReservation *reservation = reservation_holding(address, bytes);
    if (reservation && bytes && !has_mapping_in(reservation, address, bytes)) return STATUS_OK;
    MappingSpan span;
    TRY(find_mappings_to_change(address, bytes, &span));
    // A kernel may stray a little from a neighbour, so the host keeps memory there.
    if (mmap(host_bytes_at(span.reservation, address), bytes, PROT_READ | PROT_WRITE,
             MAP_FIXED | MAP_NORESERVE | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        return FAILED(cudaErrorMemoryAllocation);
    for (size_t i = 0; i < span.count; i++) {
        PhysicalMemory *memory = span.reservation->mappings[span.first + i].memory;
        memory->mappings--;
        free_physical_if_unused(caller, memory);
    }
    arrdeln(span.reservation->mappings, span.first, span.count);
    remake_runs(caller, span.reservation);
    return STATUS_OK;
}
