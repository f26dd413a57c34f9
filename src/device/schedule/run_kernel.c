// Runs a kernel on the software device, and turns its fault into the card's error.
#include "device/schedule/run_kernel.h"

#include <stdlib.h>
#include <string.h>

#include "base/debug.h"
#include "base/text.h"
#include "base/units.h"
#include "device/notice.h"
#include "device/objects/function.h"
#include "device/platform.h"
#include "device/races/judge.h"
#include "device/races/races.h"
#include "device/schedule/children/running_grid.h"
#include "device/schedule/turns.h"
#include "device/watch/counting.h"
#include "device/watch/defects.h"
#include "device/watch/paging.h"
#include "device/watch/repeats.h"
#include "record/launch_board.h"
#include "record/spool.h"
#include "soft/check.h"

static unsigned kernels_running;
static pthread_cond_t kernels_ended = PTHREAD_COND_INITIALIZER;

// A GPU would hang at a deadlock; with a watchdog, it would time out.
static const struct {
    cudaError_t error;
    const char *defect;
} faults[] = {
    [SOFT_ILLEGAL_ADDRESS] = {cudaErrorIllegalAddress, "out-of-bounds"},
    [SOFT_MISALIGNED_ADDRESS] = {cudaErrorMisalignedAddress, "misaligned"},
    [SOFT_INVALID_ADDRESS_SPACE] = {cudaErrorInvalidAddressSpace, "wrong-address-space"},
    [SOFT_INVALID_PC] = {cudaErrorInvalidPc, "bad-call"},
    [SOFT_ILLEGAL_INSTRUCTION] = {cudaErrorIllegalInstruction, "illegal-instruction"},
    [SOFT_ABSENT_BLOCK] = {cudaErrorLaunchFailure, "out-of-bounds"},
    [SOFT_STACK_OVERFLOW] = {cudaErrorIllegalAddress, "stack-overflow"},
    [SOFT_TRAP] = {cudaErrorLaunchFailure, "trap"},
    [SOFT_ASSERT] = {cudaErrorAssert, "assertion"},
    [SOFT_DEADLOCK] = {cudaErrorLaunchTimeout, "deadlock"},
    [SOFT_UNSUPPORTED] = {cudaErrorNotSupported, NULL},
    [SOFT_INTERRUPTED] = {cudaErrorLaunchFailure, "interrupted"},
};

static void report_unsupported_kernel(const Function *function, const SoftFault *fault) {
    enum { LONG_NAME = 200 };
    char *name = text_demangle(function->kernel->name);
    // A library's template arguments would bury the cause.
    if (strlen(name) > LONG_NAME) name[strcspn(name, "<")] = '\0';
    // The old device runtime's functions end in system calls, whose names tell the user nothing.
    const char *what = strstr(fault->text, "call to cnp") || strstr(fault->text, "cuda_syscall_cnp")
                           ? "it calls the device runtime of CUDA 11 (CDP1)"
                           : fault->text;
    if (fault->place.file)
        notice_once(NOTICE_ERROR,
                    "%s cannot run on the software device: %s (%s:%u). Run it on a GPU.", name,
                    what, fault->place.file, fault->place.line);
    else
        notice_once(NOTICE_ERROR, "%s cannot run on the software device: %s. Run it on a GPU.",
                    name, what);
    free(name);
}

// What comes of following it has its cause in the parent, and that has been reported.
static bool has_private_pointer(const WorkOrigin *origin) {
    return origin->grid && origin->grid->member->has_private_pointer;
}

static void report_kernel_fault(const KernelWork *work, const WorkOrigin *origin,
                                const SoftFault *fault) {
    Context *context = work->function->context;
    if (fault->status == SOFT_ILLEGAL_ADDRESS && has_private_pointer(origin)) {
        context->fault = context->fault ?: FAILED(cudaErrorInvalidAddressSpace);
        return;
    }
    if (!context->fault) context->fault = FAILED(faults[fault->status].error);
    if (fault->status == SOFT_UNSUPPORTED) return report_unsupported_kernel(work->function, fault);
    const char *text =
        fault->status == SOFT_INTERRUPTED ? "the kernel was still running here" : fault->text;
    defect_in_kernel(faults[fault->status].defect, work->function->kernel->name, fault->place,
                     work->script_call, "thread (%u,%u,%u) of block (%u,%u,%u): %s",
                     fault->thread.x, fault->thread.y, fault->thread.z, fault->block.x,
                     fault->block.y, fault->block.z, text);
}

// Returns whether there were any.
static bool report_kernel_defects(const KernelWork *work, const WorkOrigin *origin,
                                  Checker *checker) {
    size_t count;
    const SoftDefect *defects = check_defects(checker, &count);
    for (size_t i = 0; i < count; i++) {
        if (has_private_pointer(origin) && strcmp(defects[i].kind, "out-of-bounds") == 0) continue;
        Defect defect = defect_of_checker(work->function->kernel->name, &defects[i]);
        defect.correlation = work->script_call;
        bool is_doubtful = strcmp(defects[i].kind, "uninitialized") == 0;
        if (is_doubtful && origin->grid)
            child_races_doubt(origin->grid->member->brood->races, defect);
        else if (is_doubtful && origin->activity)
            judge_doubt(origin->activity, defect);
        else
            spool_put(&defect), spool_flush();
    }
    return count;
}

// The checker calls it while the kernel runs.
static void name_allocation_for_checker(const SoftAllocation *allocation, char *text, size_t size) {
    pthread_mutex_lock(&device_lock);
    allocation_describe(allocation, text, size);
    pthread_mutex_unlock(&device_lock);
}

static SoftLaunch soft_launch_of(const KernelWork *work, Time start) {
    const Context *context = work->function->context;
    int blocks =
        function_occupancy(work->function, kernel_block_size(work), work->shared_bytes).blocks;
    int preferred =
        function_preferred_occupancy(work->function, kernel_block_size(work), work->shared_bytes)
            .blocks;
    return (SoftLaunch){.kernel = work->function->code,
                        .grid = {work->grid.x, work->grid.y, work->grid.z},
                        .block = {work->block.x, work->block.y, work->block.z},
                        .cluster = {work->cluster.x, work->cluster.y, work->cluster.z},
                        .dynamic_shared_bytes = work->shared_bytes,
                        .parameters = work->parameters,
                        .device = context->device,
                        .context = context->id,
                        .sm_count = platform.model->sm_count,
                        .capability = (unsigned)model_sm_number(platform.model),
                        .resident_blocks = platform.model->sm_count * (blocks ? blocks : 1),
                        .blocks_per_sm = preferred ? preferred : 1,
                        .start = start,
                        .clock_hz = card_costs()->clock_hz,
                        .counting = true,
                        .heap_bytes = context->limits[cudaLimitMallocHeapSize],
                        .peers = context->peers | context->pool_peers,
                        .most_blocks = platform.replayed_blocks,
                        .cooperative = work->cooperative,
                        .lockstep = platform.warp_by_warp ? LOCKSTEP_NEVER : LOCKSTEP_IF_IT_PAYS};
}

static bool launch_without_lock(SoftLaunch *launch, SoftResult *result) {
    Time start = debug_on(DEBUG_LAUNCH) ? units_now_ns() : 0;
    pthread_mutex_unlock(&device_lock);
    uint64_t blocks = (uint64_t)launch->grid.x * launch->grid.y * launch->grid.z;
    BoardSlot *slot = board_post_launch(launch->kernel->name, blocks, units_now_ns());
    launch->blocks_ended = slot ? &slot->blocks_ended : NULL;
    bool completed = soft_launch(launch, result);
    board_end_launch(slot);
    pthread_mutex_lock(&device_lock);
    debug_log(DEBUG_LAUNCH, "%s<<<(%u,%u,%u), (%u,%u,%u), %u>>>%s took %.3f ms: %s",
              launch->kernel->name, launch->grid.x, launch->grid.y, launch->grid.z, launch->block.x,
              launch->block.y, launch->block.z, launch->dynamic_shared_bytes,
              launch->observer ? ", checked," : "", (double)(units_now_ns() - start) / 1e6,
              completed ? "done" : result->fault.text);
    return completed;
}

static KernelCost *record_result(const KernelWork *work, const WorkOrigin *origin, bool sampled,
                                 const SoftResult *result) {
    return kernel_cost_new(work, origin, result, sampled ? counting_add(work, origin, result) : 0);
}

static void pass_touches_on(const WorkOrigin *origin, const MemoryTouch *touches) {
    if (origin->grid)
        offspring_take_touches(origin->grid->member, touches);
    else
        races_take_touches(origin->activity, touches);
}

static KernelCost *run_launch(const KernelWork *work, const WorkOrigin *origin, SoftLaunch launch,
                              bool sampled) {
    TouchLog *log = origin->grid ? running_grid_begin_touches(origin->grid, launch.kernel)
                                 : races_begin_touches(origin->activity, launch.kernel);
    Checker *checker =
        platform.checking ? check_begin(&launch, name_allocation_for_checker, log) : NULL;
    if (checker) launch.observer = check_observer(checker);

    SoftResult result;
    RunStart start = repeats_before_run(work->function, &launch);
    kernels_running++;
    bool completed = launch_without_lock(&launch, &result);
    MemoryTouch *touches = log ? touches_end(log) : NULL;
    paging_after_kernel(origin, &result, kernels_running > 1);
    bool had_defects = checker && report_kernel_defects(work, origin, checker);
    if (checker) check_end(checker);
    pass_touches_on(origin, touches);
    if (origin->grid) running_grid_amend_result(origin->grid, &result);
    if (!completed) report_kernel_fault(work, origin, &result.fault);
    KernelCost *cost = record_result(work, origin, sampled && completed, &result);
    repeats_after_run(start, work->function, &launch, &result, touches, had_defects);
    if (!--kernels_running) pthread_cond_broadcast(&kernels_ended);
    return cost;
}

// NULL if the launch has to run.
static KernelCost *skip_repeated_launch(const KernelWork *work, const WorkOrigin *origin,
                                        const SoftLaunch *launch, bool sampled) {
    const MemoryTouch *touches;
    const SoftResult *result = repeats_recall(work->function, launch, &touches);
    if (!result) return NULL;
    pass_touches_on(origin, touches);
    debug_log(DEBUG_LAUNCH, "%s<<<(%u,%u,%u), (%u,%u,%u), %u>>> is a repeat: skipped",
              launch->kernel->name, launch->grid.x, launch->grid.y, launch->grid.z, launch->block.x,
              launch->block.y, launch->block.z, launch->dynamic_shared_bytes);
    return record_result(work, origin, sampled, result);
}

KernelCost *kernel_run(const KernelWork *work, const WorkOrigin *origin, Time start) {
    // A graph may hold a kernel from before a reset.
    Function *function = work->function;
    Status refusal = function_load(function->kernel, function->context, &function);
    if (refusal) {
        function->context->fault = refusal;
        return NULL;
    }
    SoftLaunch launch = soft_launch_of(work, start);
    if (origin->grid) running_grid_serve(origin->grid, &launch);
    if (platform.schedule) turns_seed_launch(&launch, origin->stream);
    bool sampled = origin->recorded && !platform.checking && counting_wants(work);
    paging_before_kernel();
    KernelCost *cost = skip_repeated_launch(work, origin, &launch, sampled)
                           ?: run_launch(work, origin, launch, sampled);
    if (platform.after_kernel) platform.after_kernel();
    return cost;
}

void kernels_await_running(void) {
    while (kernels_running) pthread_cond_wait(&kernels_ended, &device_lock);
}
