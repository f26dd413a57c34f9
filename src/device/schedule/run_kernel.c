// Runs a queued kernel on the software device, and turns its fault into the card's error.
#include "device/schedule/run_kernel.h"

#include <string.h>

#include "base/text.h"
#include "base/vec.h"
#include "cuda/entry/process.h"
#include "cuda/entry/signals.h"
#include "device/objects/allocation.h"
#include "device/objects/function.h"
#include "device/watch/counting.h"
#include "device/watch/defects.h"
#include "device/watch/paging.h"
#include "record/spool.h"
#include "soft/check.h"

void kernel_record(const KernelWork *work, const Origin *origin) {
    const Function *function = work->function;
    spool_put(&(Kernel){
        WORK_RECORD(origin), SHAPE_RECORD(work), .name = spool_text(function->name),
        .registers = function->registers_are_real ? function->needs.registers : UNKNOWN,
        .static_shared = function->needs.static_shared,
        .dynamic_shared = (int32_t)work->shared_bytes, .local_bytes = function->local_bytes});
}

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
    [SOFT_STACK_OVERFLOW] = {cudaErrorIllegalAddress, "stack-overflow"},
    [SOFT_TRAP] = {cudaErrorLaunchFailure, "trap"},
    [SOFT_ASSERT] = {cudaErrorAssert, "assertion"},
    [SOFT_DEADLOCK] = {cudaErrorLaunchTimeout, "deadlock"},
    [SOFT_UNSUPPORTED] = {cudaErrorNotSupported, NULL},
    [SOFT_INTERRUPTED] = {cudaErrorLaunchFailure, "interrupted"},
};

static void report_unsupported(const Function *function, const SoftFault *fault) {
    enum { LONG_NAME = 200 };
    char *name = text_demangle(function->name);
    // A library's template arguments would bury the cause.
    if (strlen(name) > LONG_NAME) name[strcspn(name, "<")] = '\0';
    // The device runtime's launch functions end in system calls, whose names tell the user nothing.
    const char *what = strstr(fault->text, "cuda_syscall_cnp") || strstr(fault->text, "cudaCDP")
                           ? "it launches kernels or calls the runtime (dynamic parallelism)"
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

static void report_fault(const KernelWork *work, const SoftFault *fault) {
    if (!work->context->fault) work->context->fault = faults[fault->status].error;
    if (fault->status == SOFT_UNSUPPORTED) return report_unsupported(work->function, fault);
    const char *text =
        fault->status == SOFT_INTERRUPTED ? "the kernel was still running here" : fault->text;
    defect_in_kernel(faults[fault->status].defect, work->function->name, fault->place, 1,
                     "thread (%u,%u,%u) of block (%u,%u,%u): %s", fault->thread.x, fault->thread.y,
                     fault->thread.z, fault->block.x, fault->block.y, fault->block.z, text);
}

static void report_defects(const KernelWork *work, Checker *checker) {
    size_t count;
    const SoftDefect *defects = check_defects(checker, &count);
    for (size_t i = 0; i < count; i++)
        defect_in_kernel(defects[i].kind, work->function->name, defects[i].place, defects[i].count,
                         "%s", defects[i].text);
}

// The checker calls it while the kernel runs.
static void name_allocation(const SoftAllocation *allocation, char *text, size_t size) {
    pthread_mutex_lock(&runtime_lock);
    allocation_describe(allocation, text, size);
    pthread_mutex_unlock(&runtime_lock);
}

static SoftLaunch describe(const KernelWork *work) {
    const Context *context = work->context;
    int blocks =
        function_occupancy(work->function, kernel_block_size(work), work->shared_bytes).blocks;
    return (SoftLaunch){.kernel = work->function->on[context->device].kernel,
                        .grid = {work->grid.x, work->grid.y, work->grid.z},
                        .block = {work->block.x, work->block.y, work->block.z},
                        .cluster = {work->cluster.x, work->cluster.y, work->cluster.z},
                        .dynamic_shared_bytes = work->shared_bytes,
                        .parameters = work->parameters,
                        .device = context->device,
                        .sm_count = runtime.model->sm_count,
                        .resident_blocks = runtime.model->sm_count * (blocks ? blocks : 1),
                        .heap_bytes = context->limits[cudaLimitMallocHeapSize],
                        .peers = context->peers | context->pool_peers,
                        .cooperative = work->cooperative};
}

void kernel_run(const KernelWork *work, const Origin *origin) {
    // A graph may hold a kernel from before a reset.
    Function *function;
    cudaError_t error = function_load(work->function, work->context, &function);
    if (error) {
        work->context->fault = error;
        return;
    }
    SoftLaunch launch = describe(work);
    launch.counting = origin->recorded && !runtime.checking && counting_wants(work);
    Checker *checker = runtime.checking ? check_begin(name_allocation) : NULL;
    if (checker) launch.observer = check_observer(checker);
    managed_note_host_touches();

    SoftResult result;
    signals_before_kernel();
    pthread_mutex_unlock(&runtime_lock);
    bool completed = soft_launch(&launch, &result);
    pthread_mutex_lock(&runtime_lock);

    managed_note_kernel_touches(origin);
    if (checker) report_defects(work, checker), check_end(checker);
    if (!completed) report_fault(work, &result.fault);
    if (completed && launch.counting) counting_add(work, origin, &result);
    soft_result_free(&result);
    signals_after_kernel();
}
