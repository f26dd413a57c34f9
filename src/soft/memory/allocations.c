// The table of allocations, and the host memory behind them.
#include "soft/memory.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/vec.h"
#include "soft/memory/host_limits.h"
#include "soft/memory/table.h"
#include "soft/reach.h"

// Device addresses are handed out in rising order, so a stale pointer meets nothing new until the
// whole range has been used.
#define DEVICE_RANGE (UINT64_C(1) << 40)
#define LEAST_DEVICE_RANGE (UINT64_C(1) << 28)
enum { GAP_BYTES = 64 << 10, NEAR_BYTES = 16 << 20, HUGE_PAGE_BYTES = 2 << 20 };

static struct {
    pthread_rwlock_t lock;
    SoftAllocation **live;  // by address
    SoftAllocation **freed; // oldest first
    SoftAllocation **reserved;
    size_t released;  // how many of `freed` have lost their bytes
    unsigned readers; // running launches
    uint64_t serial, next_address;
    uint64_t device_bytes; // set before `device_start`
    _Atomic uint64_t device_start;
} table = {.lock = PTHREAD_RWLOCK_INITIALIZER};

static uint64_t whole_pages(uint64_t bytes) {
    return (bytes + SOFT_PAGE_BYTES - 1) / SOFT_PAGE_BYTES * SOFT_PAGE_BYTES;
}

static uint64_t reach_margin_of(const SoftAllocation *allocation) {
    return allocation->registered ? 0 : REACH_MARGIN;
}

static Reach reach_of(SoftAllocation *allocation) {
    uint64_t margin = reach_margin_of(allocation);
    return (Reach){.start = allocation->address - margin,
                   .bytes =
                       margin ? whole_pages(allocation->bytes) + 2 * margin : allocation->bytes,
                   .host = allocation->host - margin,
                   .allocation = allocation};
}

// How many live allocations can be reached at or below the address.
static size_t rank_of_address(uint64_t address) {
    size_t low = 0, high = arrlenu(table.live);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table.live[middle]->address - reach_margin_of(table.live[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool range_is_free(uint64_t start, uint64_t bytes) {
    size_t rank = rank_of_address(start + bytes - 1);
    if (!rank) return true;
    Reach below = reach_of(table.live[rank - 1]);
    return below.start + below.bytes <= start;
}

// A limit on the address space, or a sanitizer, may leave room only for a smaller one. The bytes
// behind the addresses need as many addresses again.
static bool reserve_device_range(void) {
    uint64_t left = host_address_bytes(&(HostFiles){.root = ""});
    for (uint64_t size = DEVICE_RANGE; size >= LEAST_DEVICE_RANGE; size /= 4) {
        if (size > left) continue;
        uint64_t bytes = size < left / 2 ? size : whole_pages(left / 2);
        void *range =
            mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (range == MAP_FAILED) continue;
        table.device_bytes = bytes;
        table.next_address = (uintptr_t)range;
        table.device_start = (uintptr_t)range;
        return true;
    }
    return false;
}

// A live allocation or a reservation that lies in the range, or NULL.
static SoftAllocation *obstacle_in(uint64_t start, uint64_t bytes) {
    arreach(reservation, table.reserved) {
        Reach reach = reach_of(*reservation);
        if (reach.start < start + bytes && start < reach.start + reach.bytes) return *reservation;
    }
    return range_is_free(start, bytes) ? NULL : table.live[rank_of_address(start + bytes - 1) - 1];
}

// The start of a free range of device addresses, or 0.
static uint64_t take_device_range(uint64_t bytes) {
    if (!table.device_start && !reserve_device_range()) return 0;
    // A 32-bit index that overflows lands less than this far before the allocation, and should meet
    // nothing.
    if (bytes > INT32_MAX) table.next_address += bytes;
    for (unsigned laps = 0; laps < 2;) {
        uint64_t start = table.next_address + GAP_BYTES;
        if (start + bytes > table.device_start + table.device_bytes) {
            table.next_address = table.device_start;
            laps++;
            continue;
        }
        SoftAllocation *obstacle = obstacle_in(start, bytes);
        if (!obstacle) {
            table.next_address = start + bytes;
            return start;
        }
        Reach taken = reach_of(obstacle);
        table.next_address = taken.start + taken.bytes;
    }
    return 0;
}

static SoftAllocation *insert_allocation(SoftAllocation allocation) {
    SoftAllocation *kept = memcpy(xmalloc(sizeof *kept), &allocation, sizeof allocation);
    kept->serial = ++table.serial;
    size_t rank = rank_of_address(kept->address);
    arrput(table.live, kept);
    memmove(table.live + rank + 1, table.live + rank,
            (arrlenu(table.live) - 1 - rank) * sizeof kept);
    return table.live[rank] = kept;
}

static bool is_managed(MemoryKind kind) {
    return kind == MEMORY_MANAGED || kind == MEMORY_MANAGED_STATIC;
}

// When the host reads managed memory, Linux maps the aligned 64 KiB round that address. Which of an
// allocation's pages those are must not depend on where it lies.
static uint64_t alignment_for(MemoryKind kind) {
    return is_managed(kind) ? REACH_MARGIN : SOFT_PAGE_BYTES;
}

uint64_t soft_mapped_bytes(MemoryKind kind, uint64_t bytes) {
    return bytes + -bytes % alignment_for(kind) + 2 * (uint64_t)REACH_MARGIN;
}

// After an aligned mapping there is no gap, so the two can count as one.
static uint8_t *map_aligned(uint64_t bytes, uint64_t alignment) {
    uint64_t spare = alignment - SOFT_PAGE_BYTES;
    uint8_t *room = mmap(NULL, bytes + spare, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED) return NULL;
    uint64_t before = -(uintptr_t)room % alignment;
    if (before) munmap(room, before);
    if (before < spare) munmap(room + before + bytes, spare - before);
    return room + before;
}

SoftAllocation *soft_allocate(MemoryKind kind, int device, uint64_t bytes) {
    if (bytes > DEVICE_RANGE / 2) return NULL;
    uint64_t mapped = soft_mapped_bytes(kind, bytes);
    uint8_t *host = map_aligned(mapped, alignment_for(kind));
    if (!host) return NULL;
    if (bytes >= 2 * HUGE_PAGE_BYTES) madvise(host, mapped, MADV_HUGEPAGE);
    bool managed = is_managed(kind);
    pthread_rwlock_wrlock(&table.lock);
    uint64_t start = managed || kind == MEMORY_PINNED ? (uintptr_t)host : take_device_range(mapped);
    SoftAllocation *allocation = NULL;
    if (start) {
        allocation = insert_allocation((SoftAllocation){
            .address = start + REACH_MARGIN,
            .bytes = bytes,
            .host = host + REACH_MARGIN,
            .kind = kind,
            .device = device,
            .touched_pages = managed ? xcalloc(bytes / SOFT_PAGE_BYTES + 1, 1) : NULL});
    }
    pthread_rwlock_unlock(&table.lock);
    if (!allocation) munmap(host, mapped);
    return allocation;
}

SoftAllocation *soft_register(void *host, uint64_t bytes, int device) {
    uint64_t address = (uintptr_t)host;
    return soft_is_device_address(address)
               ? NULL
               : soft_place(MEMORY_PINNED, device, address, host, bytes);
}

SoftAllocation *soft_place(MemoryKind kind, int device, uint64_t address, void *host,
                           uint64_t bytes) {
    if (!bytes || address + bytes < address) return NULL;
    pthread_rwlock_wrlock(&table.lock);
    SoftAllocation *allocation = NULL;
    if (range_is_free(address, bytes)) {
        allocation = insert_allocation((SoftAllocation){.address = address,
                                                        .bytes = bytes,
                                                        .host = host,
                                                        .kind = kind,
                                                        .device = device,
                                                        .registered = true});
    }
    pthread_rwlock_unlock(&table.lock);
    return allocation;
}

bool soft_map_again(SoftAllocation *allocation) {
    // With no old size, mremap maps the same pages again.
    uint8_t *again = mremap(allocation->host - REACH_MARGIN, 0,
                            soft_mapped_bytes(allocation->kind, allocation->bytes), MREMAP_MAYMOVE);
    if (again == MAP_FAILED) return false;
    pthread_rwlock_wrlock(&table.lock);
    allocation->host = again + REACH_MARGIN;
    pthread_rwlock_unlock(&table.lock);
    return true;
}

static void unmap_allocation(const SoftAllocation *allocation) {
    uint64_t bytes = soft_mapped_bytes(allocation->kind, allocation->bytes);
    uint8_t *programs_view = (uint8_t *)(uintptr_t)allocation->address;
    munmap(allocation->host - REACH_MARGIN, bytes);
    if (programs_view != allocation->host && !soft_is_device_address(allocation->address))
        munmap(programs_view - REACH_MARGIN, bytes);
}

// Running kernels keep host pointers, so freed bytes wait for the last of them.
static void release_freed_allocations(void) {
    if (table.readers) return;
    for (; table.released < arrlenu(table.freed); table.released++) {
        SoftAllocation *allocation = table.freed[table.released];
        if (!allocation->registered && !allocation->is_part) unmap_allocation(allocation);
        free(allocation->touched_pages);
        if (allocation->shadow) munmap(allocation->shadow, soft_shadow_bytes(allocation));
        allocation->touched_pages = allocation->shadow = NULL;
    }
    if (table.released < 2 * SOFT_FREED_KEPT) return;
    size_t forgotten = table.released - SOFT_FREED_KEPT;
    for (size_t i = 0; i < forgotten; i++) free(table.freed[i]);
    arrdeln(table.freed, 0, forgotten);
    table.released = SOFT_FREED_KEPT;
}

void soft_free(SoftAllocation *allocation) {
    pthread_rwlock_wrlock(&table.lock);
    if (!allocation->freed) {
        size_t index = rank_of_address(allocation->address) - 1;
        arrdel(table.live, index);
        allocation->freed = true;
        arrput(table.freed, allocation);
        release_freed_allocations();
    }
    pthread_rwlock_unlock(&table.lock);
}

SoftAllocation *soft_reserve(uint64_t bytes) {
    SoftAllocation *reservation = soft_allocate(MEMORY_DEVICE, 0, bytes);
    if (!reservation) return NULL;
    pthread_rwlock_wrlock(&table.lock);
    size_t index = rank_of_address(reservation->address) - 1;
    arrdel(table.live, index);
    arrput(table.reserved, reservation);
    pthread_rwlock_unlock(&table.lock);
    return reservation;
}

SoftAllocation *soft_open_part(const SoftAllocation *reservation, uint64_t address, uint64_t bytes,
                               int device) {
    pthread_rwlock_wrlock(&table.lock);
    SoftAllocation *part = insert_allocation(
        (SoftAllocation){.address = address,
                         .bytes = bytes,
                         .host = reservation->host + (address - reservation->address),
                         .kind = MEMORY_DEVICE,
                         .device = device,
                         .is_part = true});
    pthread_rwlock_unlock(&table.lock);
    return part;
}

void soft_unreserve(SoftAllocation *reservation) {
    pthread_rwlock_wrlock(&table.lock);
    for (ptrdiff_t i = arrlen(table.reserved) - 1; i >= 0; i--)
        if (table.reserved[i] == reservation) arrdelswap(table.reserved, i);
    pthread_rwlock_unlock(&table.lock);
    unmap_allocation(reservation);
    free(reservation);
}

void reach_begin(void) {
    pthread_rwlock_wrlock(&table.lock);
    table.readers++;
    pthread_rwlock_unlock(&table.lock);
}

void reach_end(void) {
    pthread_rwlock_wrlock(&table.lock);
    table.readers--;
    release_freed_allocations();
    pthread_rwlock_unlock(&table.lock);
}

Reach reach_find(uint64_t address) {
    pthread_rwlock_rdlock(&table.lock);
    size_t rank = rank_of_address(address);
    Reach reach = rank ? reach_of(table.live[rank - 1]) : (Reach){0};
    pthread_rwlock_unlock(&table.lock);
    return reach_holds(&reach, address, 1) ? reach : (Reach){0};
}

SoftAllocation *soft_find(uint64_t address) {
    SoftAllocation *found = reach_find(address).allocation;
    return found && (address - found->address < found->bytes || address == found->address) ? found
                                                                                           : NULL;
}

static uint64_t distance_to_allocation(const SoftAllocation *allocation, uint64_t address) {
    if (address < allocation->address) return allocation->address - address;
    uint64_t offset = address - allocation->address;
    return offset < allocation->bytes ? 0 : offset - allocation->bytes + 1;
}

static SoftAllocation *nearer_allocation(SoftAllocation *best, SoftAllocation *other,
                                         uint64_t address) {
    uint64_t limit = best ? distance_to_allocation(best, address) : NEAR_BYTES;
    return distance_to_allocation(other, address) < limit ? other : best;
}

SoftAllocation *soft_find_near(uint64_t address) {
    pthread_rwlock_rdlock(&table.lock);
    size_t rank = rank_of_address(address);
    SoftAllocation *best = NULL;
    for (size_t i = rank ? rank - 1 : 0; i <= rank && i < arrlenu(table.live); i++)
        best = nearer_allocation(best, table.live[i], address);
    for (size_t i = arrlenu(table.freed); i--;)
        best = nearer_allocation(best, table.freed[i], address);
    pthread_rwlock_unlock(&table.lock);
    return best;
}

void *soft_host_pointer(uint64_t address, uint64_t bytes) {
    const SoftAllocation *found = soft_find(address);
    if (!found || bytes > found->bytes - (address - found->address)) return NULL;
    return found->host + (address - found->address);
}

bool soft_is_device_address(uint64_t address) {
    uint64_t start = table.device_start;
    return start && address - start < table.device_bytes;
}

SoftAllocation **soft_allocations(void) {
    SoftAllocation **copy = NULL;
    pthread_rwlock_rdlock(&table.lock);
    arreach(allocation, table.live) arrput(copy, *allocation);
    pthread_rwlock_unlock(&table.lock);
    return copy;
}

void allocations_visit(void (*visit)(const SoftAllocation *allocation, void *context),
                       void *context) {
    pthread_rwlock_rdlock(&table.lock);
    arreach(allocation, table.live) visit(*allocation, context);
    pthread_rwlock_unlock(&table.lock);
}

uint64_t allocations_addresses_left(void) {
    pthread_rwlock_wrlock(&table.lock);
    uint64_t left = table.device_start || reserve_device_range() ? table.device_bytes : 0;
    arreach(allocation, table.live) {
        if (soft_is_device_address((*allocation)->address))
            left = bytes_left(left, reach_of(*allocation).bytes + GAP_BYTES);
    }
    pthread_rwlock_unlock(&table.lock);
    return left;
}
