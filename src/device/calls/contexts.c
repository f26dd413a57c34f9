// Calls about a whole context.
#include "device/calls/contexts.h"

#include "base/units.h"
#include "base/vec.h"
#include "device/graph/capture.h"
#include "device/platform.h"
#include "device/races/races.h"
#include "device/schedule/timeline.h"
#include "device/watch/defects.h"
#include "device/watch/paging.h"
#include "device/watch/work_records.h"
#include "soft/services.h"

Status context_start(Context *context) {
    queue_legacy(context);
    context->active = true;
    return context->sticky;
}

Status context_after_wait(DeviceCaller *caller, Context *context) {
    Status fault = context->sticky = context->fault;
    soft_output_flush();
    caller->waited = true;
    caller->polled = 0;
    // Whether the host's next touches are seen must not depend on how far other streams have come.
    if (paging_follows_any()) timeline_catch_up();
    if (tasks_are_all_done()) paging_host_goes_on(caller);
    return fault;
}

static Status drain_context(DeviceCaller *caller, Context *context) {
    queues_wait(caller, context);
    caller_spend(caller, host_costs()->idle_wait_ns);
    return context_after_wait(caller, context);
}

Status context_synchronize(DeviceCaller *caller, Context *context) {
    TRY(capture_refuse_context_wait(caller, context));
    record_sync(caller, SYNC_CONTEXT, context, 0, 0);
    return drain_context(caller, context);
}

static void forget_guarded_memory(const Context *context) {
    SoftAllocation **all = soft_allocations();
    arreach(entry, all) {
        if (provenance_of(*entry) && provenance_of(*entry)->context == context)
            races_forget_memory(*entry);
    }
    arrfree(all);
}

void context_reset(DeviceCaller *caller, Context *context) {
    drain_context(caller, context);
    if (platform.checking) defects_report_leaks(context);
    heap_reset(context->id);
    forget_guarded_memory(context);
    modules_unload(context);
    allocations_free_all(context);
    context_restore_defaults(context);
}

Status context_set_limit(DeviceCaller *caller, Context *context, enum cudaLimit limit,
                         size_t value) {
    enum { LARGEST_STACK = 512 << 10, STACK_UNIT = 16 };
    TRY(context_check_limit(limit));
    if (limit == cudaLimitStackSize && value > LARGEST_STACK)
        return INVALID(NULL, "the stack is to have %s bytes; the limit is %s",
                       units_count(value).text, units_count(LARGEST_STACK).text);
    if (limit == cudaLimitMallocHeapSize) {
        TRY(drain_context(caller, context));
        if (heap_is_open(context->id))
            return INVALID("set the limit before the first such launch.",
                           "the size of the heap is fixed, since a kernel has called malloc");
    }
    context->limits[limit] = limit == cudaLimitStackSize ? value + -value % STACK_UNIT : value;
    return STATUS_OK;
}
