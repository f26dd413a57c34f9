// Weighs what allocations have been promised against what the host has.
#include "soft/memory/backing.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"
#include "record/settings.h"
#include "soft/memory/table.h"

// The reserve is for page tables, margins, the device's threads and the launcher's profile.
enum { LEAST_RESERVE = 64 << 20, RESERVED_SHARE = 16, BOOKKEEPING_BYTES = 1024 };
// A look at the host is good for this long, or until this share of the room it found is promised.
enum { LOOK_LASTS_NS = 100 * 1000 * 1000, ALLOWED_SHARE = 4 };

static struct {
    pthread_mutex_t lock;
    int callers_errno;
    HostFiles files;
    uint64_t first_available;
    int64_t looked_at;
    uint64_t room_then, promised_since;
} account = {.lock = PTHREAD_MUTEX_INITIALIZER};

// What would be available if `spared` of the bytes that the process holds were given back.
static HostAvailable available_with(uint64_t spared) {
    int64_t mib = setting_number(SETTING_HOST_MIB, 0);
    if (mib <= 0) {
        HostAvailable available = host_available_bytes(&account.files);
        return (HostAvailable){available.bytes + spared, available.limit};
    }
    uint64_t given = MIN((uint64_t)mib, HOST_UNLIMITED >> 20) << 20;
    uint64_t held = bytes_left(host_resident_bytes(&account.files), spared);
    return (HostAvailable){bytes_left(given, held), HOST_LIMIT_SETTING};
}

static void open_account(void) {
    pthread_mutex_lock(&account.lock);
    account.callers_errno = errno;
    if (!account.files.root) account.files = host_files_find("");
}

static void close_account(void) {
    errno = account.callers_errno;
    pthread_mutex_unlock(&account.lock);
}

static uint64_t reserve_out_of(uint64_t bytes) { return LEAST_RESERVE + bytes / RESERVED_SHARE; }

uint64_t backing_cost(uint64_t bytes) {
    return roundup(MIN(bytes, HOST_UNLIMITED), SOFT_PAGE_BYTES) + BOOKKEEPING_BYTES;
}

static uint64_t resident_bytes_of_range(const uint8_t *start, uint64_t bytes) {
    unsigned char pages[1 << 13];
    uint64_t page = (uint64_t)getpagesize(), resident = 0;
    for (uint64_t done = 0, step; done < bytes; done += step) {
        step = MIN(bytes - done, sizeof pages * page);
        if (mincore((void *)(start + done), step, pages)) break;
        for (uint64_t i = 0; i < howmany(step, page); i++) resident += pages[i] & 1;
    }
    return resident * page;
}

uint64_t backing_resident_bytes(const SoftAllocation *allocation) {
    int saved = errno;
    uint64_t bytes = resident_bytes_of_range(allocation->host, allocation->bytes);
    if (allocation->shadow)
        bytes += resident_bytes_of_range(allocation->shadow, soft_shadow_bytes(allocation));
    errno = saved;
    return bytes;
}

typedef struct {
    bool exact;
    uint64_t promised, resident;
} PromiseTotals;

static void add_promise_to_totals(const SoftAllocation *allocation, void *context) {
    PromiseTotals *totals = context;
    if (!allocation->accounted) return;
    totals->promised += allocation->promised;
    if (totals->exact) totals->resident += backing_resident_bytes(allocation);
}

// Unless `exact`, it takes all that is promised to be untouched, and so finds too little. The host
// is read last: a page that is touched meanwhile then counts twice, and not as free.
static Backing look_at_host(bool exact) {
    PromiseTotals totals = {.exact = exact};
    allocations_visit(add_promise_to_totals, &totals);
    HostAvailable available = available_with(totals.resident);
    if (!account.first_available) account.first_available = available.bytes;
    uint64_t capacity = bytes_left(available.bytes, reserve_out_of(available.bytes));
    Backing backing = {capacity, bytes_left(capacity, totals.promised), available.limit};
    account.looked_at = units_now_ns();
    account.room_then = backing.room;
    account.promised_since = 0;
    return backing;
}

static uint64_t room_by_last_look(void) {
    bool is_good = account.promised_since <= account.room_then / ALLOWED_SHARE &&
                   units_now_ns() - account.looked_at < LOOK_LASTS_NS;
    return is_good ? account.room_then - account.promised_since : 0;
}

bool backing_has_room(uint64_t bytes) {
    open_account();
    bool fits = bytes <= room_by_last_look() || bytes <= look_at_host(false).room ||
                bytes <= look_at_host(true).room;
    close_account();
    return fits;
}

Backing backing_measure(void) {
    open_account();
    Backing backing = look_at_host(true);
    close_account();
    return backing;
}

void backing_promise(SoftAllocation *allocation, uint64_t bytes) {
    pthread_mutex_lock(&account.lock);
    account.promised_since += bytes_left(bytes, allocation->promised);
    allocation->promised = bytes;
    allocation->accounted = true;
    pthread_mutex_unlock(&account.lock);
}

uint64_t backing_mappable_bytes(void) {
    open_account();
    uint64_t bytes = host_mappable_bytes(&account.files);
    if (bytes != HOST_UNLIMITED) {
        // This may reserve the device's addresses, which leaves fewer.
        uint64_t addresses = allocations_addresses_left();
        bytes = host_mappable_bytes(&account.files);
        bytes = MIN(addresses, bytes_left(bytes, reserve_out_of(bytes)));
    }
    close_account();
    return bytes;
}

uint64_t backing_bytes_until_exhausted(void) {
    open_account();
    uint64_t bytes =
        bytes_left(available_with(0).bytes, reserve_out_of(account.first_available) / 2);
    close_account();
    return bytes;
}
