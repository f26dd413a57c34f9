// Turns work into activities: which bytes it touches, and which pages it closes to the host.
#include "device/races/races.h"

#include "base/units.h"
#include "base/vec.h"
#include "device/lasting_text.h"
#include "device/objects/transfer.h"
#include "device/platform.h"
#include "device/races/guards.h"
#include "device/races/holds.h"
#include "device/races/judge.h"
#include "device/races/talks.h"
#include "device/watch/shared_pages.h"

// What another process does to shared memory, and how it orders that, is unknown.
static bool is_followed(const SoftAllocation *allocation) {
    return allocation && !(provenance_of(allocation) && provenance_of(allocation)->is_shared);
}

// Takes over the touch's reference to its bytes.
static void foresee_touch(Activity *activity, MemoryTouch touch) {
    guard_close_for(activity, touch.allocation, touch.bytes->bounds);
    judge_add_touch(activity, touch);
}

static void add_touch_of_rows(MemoryTouch **touches, const CopyEnd *end, struct cudaExtent extent,
                              unsigned use) {
    SoftAllocation *allocation = end->memory == MEMORY_PAGEABLE ? NULL : soft_find(end->address);
    // As in a kernel's touches, its heap is left out.
    if (!is_followed(allocation) || (allocation->kind == MEMORY_DEVICE && allocation->name)) return;
    ByteRun *runs = NULL;
    for (size_t row = 0; row < extent.height * extent.depth; row++) {
        uint64_t start = end->address + transfer_row_offset(end, extent, row);
        if (runs && arrlast(runs).end == start)
            arrlast(runs).end += extent.width;
        else
            arrput(runs, ((ByteRun){start, start + extent.width}));
    }
    if (runs)
        arrput(
            *touches,
            ((MemoryTouch){.allocation = allocation, .use = use, .bytes = byte_set_of_runs(runs)}));
}

MemoryTouch *races_touches_of_transfer(const DeviceWork *work, SoftPlace place) {
    MemoryTouch *touches = NULL;
    if (work->kind == WORK_COPY) {
        add_touch_of_rows(&touches, &work->copy.from, work->copy.extent, 0);
        add_touch_of_rows(&touches, &work->copy.to, work->copy.extent, USE_WRITES);
    } else if (work->kind == WORK_FILL) {
        add_touch_of_rows(&touches, &work->fill.to, work->fill.extent, USE_WRITES);
    }
    arreach(touch, touches) touch->place = place;
    return touches;
}

static void touch_whole_allocation(Activity *activity, SoftAllocation *allocation) {
    if (!is_followed(allocation)) return;
    ByteRun *runs = NULL;
    arrput(runs, ((ByteRun){allocation->address, allocation->address + allocation->bytes}));
    foresee_touch(activity, (MemoryTouch){.allocation = allocation,
                                          .use = USE_WRITES,
                                          .bytes = byte_set_of_runs(runs)});
}

static void close_whole_allocation(SoftAllocation *allocation, void *kernel) {
    guard_close_for(kernel, allocation,
                    (ByteRun){allocation->address, allocation->address + allocation->bytes});
}

// False if the work is none.
static bool kind_of_activity(WorkKind work, ActivityKind *kind) {
    switch (work) {
    case WORK_KERNEL:
    case WORK_BLAS: return *kind = ACTIVITY_KERNEL, true;
    case WORK_COPY: return *kind = ACTIVITY_COPY, true;
    case WORK_FILL: return *kind = ACTIVITY_FILL, true;
    case WORK_HOST: return *kind = ACTIVITY_FUNCTION, true;
    case WORK_ALLOCATE:
    case WORK_GRAPH_ALLOCATE: return *kind = ACTIVITY_ALLOCATION, true;
    case WORK_FREE:
    case WORK_GRAPH_FREE: return *kind = ACTIVITY_FREE, true;
    default: return false;
    }
}

static void add_foreseen_touches(Activity *activity, const DeviceWork *work) {
    if (work->kind == WORK_COPY || work->kind == WORK_FILL) {
        MemoryTouch *touches = races_touches_of_transfer(work, (SoftPlace){0});
        arreach(touch, touches) foresee_touch(activity, *touch);
        arrfree(touches);
    } else if (work->kind == WORK_HOST) {
        // A program that relies on host functions may never wait, and talks must not pile up.
        judge_settle();
        // It may block until the host lets it go on.
        talks_note_from_host(activity);
    } else {
        touch_whole_allocation(activity, work_is_on_graph_memory(work) ? work->memory->allocation
                                                                       : work->allocation);
    }
}

Activity *races_add_work(const DeviceCaller *caller, const DeviceWork *work, StreamLabel stream,
                         bool is_node, OrderClock **clock, uint32_t *chain) {
    ActivityKind kind;
    if (!kind_of_activity(work->kind, &kind)) return NULL;
    Activity *activity = activity_of_work(kind, clock, chain);
    activity->name = work->kind == WORK_BLAS   ? lasting_text(work->blas->name)
                     : kind == ACTIVITY_KERNEL ? lasting_text(work->kernel.function->kernel->name)
                                               : caller->name;
    activity->stream = stream;
    activity->site = work->site ?: site_of_call();
    if (is_node)
        activity->graph_launch = caller->correlation, activity->graph_site = site_of_call();
    judge_enlist(activity);
    if (kind != ACTIVITY_KERNEL) {
        add_foreseen_touches(activity, work);
        judge_take_touches(activity);
    } else if (guards_exist()) {
        work_visit_named_memory(work, close_whole_allocation, activity);
        guards_close_for_any_kernel(activity);
    }
    return activity;
}

// ---- Running ----

static void lend_registered_memory(Activity *activity, Guard *guard) {
    if (!guard || !guard->allocation || !guard->allocation->registered) return;
    arreach(borrowed, activity->borrowed) if (*borrowed == guard) return;
    guard_lend(guard);
    arrput(activity->borrowed, guard);
}

void races_before_work(Activity *activity) {
    if (!activity) return;
    if (activity->guards || activity->kind == ACTIVITY_FUNCTION)
        holds_await_release(activity->number);
    // From now on the function may tell any thread that what it follows is over.
    if (activity->kind == ACTIVITY_FUNCTION) activities_retire(activity->before, guards_open_after);
    if (activity->kind == ACTIVITY_KERNEL) return;
    arreach(guard, activity->guards) lend_registered_memory(activity, *guard);
}

void races_after_work(Activity *activity) {
    if (!activity) return;
    activity_end(activity);
    arreach(guard, activity->borrowed) guard_take_back(*guard);
    arrfree(activity->borrowed);
    // What was opened for the function may be closed to the rest of the host.
    if (activity->kind == ACTIVITY_FUNCTION) guards_close_holes();
    if (!activity->touches_are_known) judge_take_touches(activity);
}

void races_before_use(Activity *kernel, const SoftAllocation *allocation) {
    if (kernel) lend_registered_memory(kernel, guard_of(allocation));
}

// On a thread that is running the kernel.
static void lend_before_kernel_use(void *kernel, SoftAllocation *allocation) {
    pthread_mutex_lock(&device_lock);
    races_before_use(kernel, allocation);
    pthread_mutex_unlock(&device_lock);
}

TouchLog *races_begin_touches(Activity *kernel, const SoftKernel *code) {
    return kernel ? touches_begin(code, lend_before_kernel_use, kernel) : NULL;
}

// The host's side of a talk goes unseen in memory that was open to it.
static void assume_talks_with_host(Activity *kernel, const MemoryTouch *touch) {
    if (soft_is_device_address(touch->allocation->address) ||
        guard_is_closed_for(kernel, touch->allocation))
        return;
    if (touch->use & USE_SIGNALS) talks_note_to_host(kernel);
    if (touch->use & USE_LISTENS) talks_note_from_host(kernel);
}

void races_take_touches(Activity *kernel, const MemoryTouch *touches) {
    if (!kernel || kernel->touches_are_known) return;
    arreach(touch, touches) {
        if (!is_followed(touch->allocation)) continue;
        assume_talks_with_host(kernel, touch);
        byte_set_keep(touch->bytes);
        judge_add_touch(kernel, *touch);
    }
}

// ---- The host ----

void races_expect_wait(const OrderClock *clock) { holds_release_up_to(order_clock_latest(clock)); }

void races_expect_wait_for_all(void) { holds_release_up_to(activities_now()); }

void races_after_wait(OrderClock *clock) {
    if (!clock) return;
    activities_retire(clock, guards_open_after);
    judge_settle();
}

void races_before_crash(void) {
    enum { GRACE_NS = 2000 * 1000 * 1000 };
    races_expect_wait_for_all();
    judge_catch_up(units_now_ns() + GRACE_NS);
}

void races_watch_memory(SoftAllocation *allocation) {
    if (!platform.watches_host) return;
    HostBlock block;
    guard_add(allocation,
              allocation->registered && platform.find_host_block &&
                  platform.find_host_block(allocation->address, allocation->bytes, &block) &&
                  block.owns_its_pages && block.address == allocation->address);
}

void races_forget_memory(const SoftAllocation *allocation) {
    if (!guard_of(allocation)) return;
    guard_remove(allocation);
    if (!allocation->registered) shared_pages_give_up(allocation);
}
