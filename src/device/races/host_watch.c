// Judges the host's accesses to guarded pages, and decides how long to go on watching each page.
//
// A fault costs some microseconds, so a page is opened as soon as it is known that no work that is
// not retired uses it. On a page that holds bytes of both, accesses are let through one at a time,
// within a budget. Beyond that, only the first read and the first write of each page are seen.
#include "device/races/host_watch.h"

#include <sys/param.h>

#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include "device/platform.h"
#include "device/races/holds.h"
#include "device/races/judge.h"

// A step takes tens of microseconds in a virtual machine. The last is for one line on one page.
enum { FIRST_STEPS = 16384, STEPS_FOR_EACH_WORK = 1, STEPS_OF_A_LINE = 1100 };
// Since work was last queued: how many steps are taken before the kernels' touches are waited for,
// and how many racing ones in a row before their pages are opened.
enum { STEPS_IN_DOUBT = 64, RACING_STEPS = 40 };
enum { RECENT_READS = 4, READS_OF_A_POLL = 16, MOST_POLLED = 4096 };
// How far a vectorised search may have run past the end of its string.
enum { SCAN_LEAD_BYTES = 128 };
enum { PATIENCE_NS = 300 * 1000 * 1000 };

typedef struct {
    ByteRun bytes;
    uint64_t value;
    unsigned count;
} RecentRead;

static struct {
    uint64_t work_count;
    unsigned steps_in_doubt, racing_steps, next_read;
    RecentRead reads[RECENT_READS];
} since_work;
static uint64_t steps_taken;

SoftAllocation *host_watch_allocation_at(uint64_t address) {
    uint64_t page = address & -(uint64_t)SOFT_PAGE_BYTES;
    if (!guards_exist() || soft_is_device_address(address)) return NULL;
    return soft_find(address) ?: soft_find(page) ?: soft_find(page + SOFT_PAGE_BYTES - 1);
}

static ByteRun bytes_within(const SoftAllocation *allocation, ByteRun bytes) {
    return byte_run_within(bytes,
                           (ByteRun){allocation->address, allocation->address + allocation->bytes});
}

// ---- Judging ----

// The bytes of registered memory cannot be reached while they are closed, and give 0. A kernel may
// be writing the word.
__attribute__((no_sanitize("thread"))) static uint64_t
value_of_word(const SoftAllocation *allocation, ByteRun word) {
    uint64_t value = 0;
    for (uint64_t at = word.start; !allocation->registered && at < word.end; at++)
        value = value << 8 | ((const volatile uint8_t *)allocation->host)[at - allocation->address];
    return value;
}

// Whether the host reads the word again and again, or has read it on both sides of a change. It is
// then taken for a flag for as long as its allocation lives.
static bool is_polled(const SoftAllocation *allocation, HostAccess access) {
    static struct {
        uint64_t key, value; // an address, and its allocation's serial
    } * polled;
    uint64_t address = access.bytes.start;
    if (access.bytes.end - address > sizeof(uint64_t)) return false;
    if (hmget(polled, address) == allocation->serial) return !(access.use & USE_WRITES);
    RecentRead *read = since_work.reads;
    while (read < since_work.reads + RECENT_READS && read->bytes.start != address) read++;
    bool is_known = read < since_work.reads + RECENT_READS;
    if (access.use & USE_WRITES) {
        if (is_known) *read = (RecentRead){0};
        return false;
    }
    uint64_t value = value_of_word(allocation, access.bytes);
    if (access.is_in_spin) return true;
    if (!is_known) {
        since_work.reads[since_work.next_read++ % RECENT_READS] =
            (RecentRead){access.bytes, value, 1};
        return false;
    }
    if (++read->count < READS_OF_A_POLL && read->value == value) return false;
    if (hmlen(polled) >= MOST_POLLED) hmfree(polled);
    hmput(polled, address, allocation->serial);
    return true;
}

static Activity *enlist_host_activity(SoftAllocation *allocation, HostAccess access) {
    Activity *activity = activity_of_host(access.function);
    activity->is_main_thread = access.is_main_thread;
    activity->is_scan = access.is_scan;
    ByteRun *runs = NULL;
    arrput(runs, access.bytes);
    judge_enlist(activity);
    judge_add_touch(activity, (MemoryTouch){.allocation = allocation,
                                            .use = access.use,
                                            .bytes = byte_set_of_runs(runs)});
    return activity;
}

// Returns its site, or 0 if none of the bytes are the allocation's.
static uint32_t judge_host_access(SoftAllocation *allocation, HostAccess access, bool may_poll) {
    if (access.is_scan) access.bytes.start -= SCAN_LEAD_BYTES;
    access.bytes = bytes_within(allocation, access.bytes);
    if (access.bytes.start >= access.bytes.end) return 0;
    Activity *activity = enlist_host_activity(allocation, access);
    uint32_t site = activity->site = site_of_call();
    activity->polls = may_poll && is_polled(allocation, access);
    if (activity->polls) holds_release_up_to(activities_now());
    judge_take_touches(activity);
    activity_release(activity);
    return site;
}

// The host may do anything to these bytes from now on, and so give or take any signal.
static void judge_unseen_accesses(SoftAllocation *allocation, ByteRun bytes) {
    bytes = bytes_within(allocation, bytes);
    if (bytes.start >= bytes.end) return;
    Activity *activity =
        enlist_host_activity(allocation, (HostAccess){.bytes = bytes, .use = USE_WRITES});
    activity->is_unseen = true;
    judge_take_touches(activity);
    activity_release(activity);
}

// ---- What work uses, once the judge has caught up ----

static bool spares_bytes(const PastTouch *past, void *bytes) {
    return !byte_sets_meet(past->touch.bytes, bytes, &(uint64_t){0});
}

static bool is_free_to_use(const Guard *guard, ByteRun bytes, bool writes, Activity *function) {
    RaceRegion *region = region_of(guard->allocation);
    Activity *viewer = activity_of_host(function);
    ByteSet set = byte_set_of_range(bytes.start, bytes.end);
    bool is_free = true;
    for (unsigned mode = 0; is_free && mode < USE_MODES; mode++)
        if (writes || mode & USE_WRITES)
            is_free = history_visit_unordered(region, mode, bytes, viewer, spares_bytes, &set);
    activity_release(viewer);
    region_release(region);
    return is_free;
}

static ByteRun window_around(uint64_t address, uint64_t bytes) {
    return (ByteRun){address & -bytes, (address & -bytes) + bytes};
}

static void open_pages(Guard *guard, ByteRun pages, bool for_writing) {
    if (!guard_open_pages(guard, pages, for_writing))
        judge_unseen_accesses(guard->allocation, guard->pages);
}

static bool open_free_window(Guard *guard, uint64_t address, HostAccess access) {
    static const uint64_t sizes[] = {1 << 30, 4 << 20, 256 << 10, 32 << 10, SOFT_PAGE_BYTES};
    bool writes = access.use & USE_WRITES;
    if (!is_free_to_use(guard, window_around(address, SOFT_PAGE_BYTES), writes, access.function))
        return false;
    const uint64_t *size = sizes;
    while (!is_free_to_use(guard, window_around(address, *size), writes, access.function)) size++;
    ByteRun window = window_around(address, *size);
    open_pages(guard, window, writes || is_free_to_use(guard, window, true, access.function));
    return true;
}

// A kernel may itself be waiting for the host. One that has outlasted the patience is not waited
// for again.
static void wait_for_touches(void) {
    static Time patience = PATIENCE_NS;
    static uint64_t stuck;
    if (judge_awaited()->number == stuck) return;
    holds_release_up_to(activities_now());
    if (judge_catch_up(units_now_ns() + patience)) return;
    stuck = judge_awaited()->number;
    patience /= 2;
}

// ---- Faults ----

static bool has_steps_left(void) {
    return steps_taken < FIRST_STEPS + STEPS_FOR_EACH_WORK * activities_of_work();
}

// Counts one more, unless the line has had its share on this page.
static bool take_step_of_line(uint32_t site, uint64_t page) {
    static struct {
        uint64_t key;
        unsigned value;
    } * steps;
    uint64_t key = pair_key(site, (uint32_t)(page / SOFT_PAGE_BYTES));
    unsigned taken = hmget(steps, key);
    if (taken < STEPS_OF_A_LINE) hmput(steps, key, taken + 1);
    return taken < STEPS_OF_A_LINE;
}

static bool is_worth_a_step(const Guard *guard, HostAccess access) {
    if (access.is_bulk || !has_steps_left()) return false;
    if (judge_awaited()) return since_work.steps_in_doubt++ < STEPS_IN_DOUBT;
    bool races = !is_free_to_use(guard, access.bytes, access.use & USE_WRITES, access.function);
    since_work.racing_steps = races ? since_work.racing_steps + 1 : 0;
    return since_work.racing_steps <= RACING_STEPS;
}

HostFaultOutcome host_watch_fault(uint64_t address, HostAccess access) {
    if (since_work.work_count != activities_of_work())
        since_work = (__typeof__(since_work)){.work_count = activities_of_work()};
    // A later kernel may be waiting for the host function itself.
    if (judge_awaited() && !access.function &&
        (since_work.steps_in_doubt >= STEPS_IN_DOUBT || !has_steps_left()))
        wait_for_touches();
    Guard *guard = guard_of(host_watch_allocation_at(address));
    if (!guard || address < guard->pages.start || address >= guard->pages.end)
        return HOST_FAULT_IS_FOREIGN;
    ByteRun page = window_around(address, SOFT_PAGE_BYTES);
    // Another thread may have opened it since the fault.
    if (!guard_is_on_watch(guard) || address < guard->closed.start || address >= guard->closed.end)
        return guard_open_briefly(page.start) ? HOST_FAULT_IS_OVER : HOST_FAULT_IS_FOREIGN;
    if (!judge_awaited() && open_free_window(guard, address, access)) return HOST_FAULT_IS_OVER;
    uint32_t site = judge_host_access(guard->allocation, access, true);
    if (is_worth_a_step(guard, access) && take_step_of_line(site, page.start) &&
        guard_open_briefly(page.start))
        return steps_taken++, HOST_FAULT_NEEDS_STEP;
    judge_unseen_accesses(guard->allocation, page);
    open_pages(guard, page, access.use & USE_WRITES);
    return HOST_FAULT_IS_OVER;
}

void host_watch_stepped(uint64_t address) {
    Guard *guard = guard_of(host_watch_allocation_at(address));
    if (!guard) return;
    guard_close_again(guard, window_around(address, SOFT_PAGE_BYTES).start);
    // If the word changed during the step, a poll has ended with that one read.
    for (const RecentRead *read = since_work.reads; read < since_work.reads + RECENT_READS; read++)
        if (read->bytes.start == address &&
            read->value != value_of_word(guard->allocation, read->bytes))
            judge_host_access(guard->allocation,
                              (HostAccess){.bytes = read->bytes, .is_in_spin = true}, true);
}

// ---- System calls ----

Guard *host_watch_lend(const SoftAllocation *allocation) {
    Guard *guard = guard_of(allocation);
    if (guard) guard_lend(guard);
    return guard;
}

void host_watch_take_back(Guard *guard, HostAccess access) {
    if (guard->allocation && guard->users) {
        judge_host_access(guard->allocation, access, false);
        judge_unseen_accesses(guard->allocation, guard->pages);
    }
    guard_take_back(guard);
}
