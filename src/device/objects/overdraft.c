// Watches the host's memory while any allocation is on credit.
#include "device/objects/overdraft.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/units.h"
#include "base/vec.h"
#include "device/notice.h"
#include "device/objects/context.h"
#include "device/platform.h"
#include "record/thread.h"
#include "soft/memory/backing.h"
#include "soft/soft.h"

// A core is given new pages of 4 KiB no faster than this.
enum { TOUCHED_BYTES_A_MICROSECOND = 8192, SHORTEST_PAUSE_US = 1000, LONGEST_PAUSE_US = 100000 };
// With less than this touched, it is not these allocations that have filled the host.
enum { HARMLESS_BYTES = 16 << 20 };

// A vector. Allocations are named by address and serial, since any may have been freed meanwhile.
static struct { uint64_t address, serial; } * on_credit;
static bool watching, overdrawn;

static void forget_freed_credit(void) {
    for (ptrdiff_t i = arrlen(on_credit) - 1; i >= 0; i--) {
        const SoftAllocation *allocation = soft_find(on_credit[i].address);
        if (!allocation || allocation->serial != on_credit[i].serial) arrdelswap(on_credit, i);
    }
}

static void fail_all_contexts(void) {
    arreach(context, contexts_all()) {
        if (!(*context)->fault) (*context)->fault = status_for_our_lack(cudaErrorMemoryAllocation);
    }
}

static void fail_devices_if_overdrawn(void) {
    uint64_t granted = 0, touched = 0;
    arreach(entry, on_credit) {
        const SoftAllocation *allocation = soft_find(entry->address);
        granted += allocation->bytes;
        touched += backing_resident_bytes(allocation);
    }
    if (touched < HARMLESS_BYTES) return;
    overdrawn = true;
    notice_once(NOTICE_ERROR,
                "The program allocated %s of device memory, more than this machine can back, and "
                "has now filled the %s that it can. Calls fail with cudaErrorMemoryAllocation. "
                "Size allocations by cudaMemGetInfo, or use a smaller input.",
                units_bytes((double)granted).text, units_bytes((double)touched).text);
    fail_all_contexts();
    soft_interrupt();
}

// A copy or a fill cannot be stopped, so its pages are taken away as it goes.
static void drop_pages_on_credit(void) {
    fail_all_contexts(); // again, in case of a reset
    arreach(entry, on_credit) {
        const SoftAllocation *allocation = soft_find(entry->address);
        madvise(allocation->host, allocation->bytes, MADV_DONTNEED);
        if (allocation->shadow)
            madvise(allocation->shadow, soft_shadow_bytes(allocation), MADV_DONTNEED);
    }
}

static void *watch_host_memory(void *unused) {
    uint64_t speed = TOUCHED_BYTES_A_MICROSECOND * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    for (bool going_on = true; going_on;) {
        uint64_t left = backing_bytes_until_exhausted();
        pthread_mutex_lock(&device_lock);
        forget_freed_credit();
        if (!left && overdrawn) drop_pages_on_credit();
        if (!left && !overdrawn) fail_devices_if_overdrawn();
        going_on = watching = arrlen(on_credit) > 0;
        // Where others have filled the host, each look costs a walk of the page tables.
        uint64_t pause = left || overdrawn ? left / speed : LONGEST_PAUSE_US / 10;
        pthread_mutex_unlock(&device_lock);
        usleep(MAX(SHORTEST_PAUSE_US, MIN(pause, LONGEST_PAUSE_US)));
    }
    return unused;
}

void overdraft_watch(SoftAllocation *allocation) {
    // Each scattered touch would take a huge page.
    madvise(allocation->host, allocation->bytes, MADV_NOHUGEPAGE);
    arreach(entry, on_credit) if (entry->serial == allocation->serial) return;
    arrput(on_credit, ((__typeof__(*on_credit)){allocation->address, allocation->serial}));
    pthread_t thread;
    if (watching || !thread_start_quiet(&thread, watch_host_memory)) return;
    pthread_detach(thread);
    watching = true;
}
