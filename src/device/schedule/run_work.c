// Does a piece of work, whatever its kind.
#include "device/schedule/run_work.h"

#include <string.h>
#include <sys/param.h>

#include "device/blas/run_blas.h"
#include "device/objects/transfer.h"
#include "device/platform.h"
#include "device/races/copy_checks.h"
#include "device/races/races.h"
#include "device/schedule/run_kernel.h"
#include "device/watch/defects.h"
#include "device/watch/paging.h"
#include "device/watch/residency.h"
#include "device/watch/write_log.h"
#include "soft/check.h"
#include "soft/services.h"

static uint8_t *bytes_to_transfer(const CopyEnd *end, struct cudaExtent extent,
                                  const WorkOrigin *origin) {
    if (end->memory == MEMORY_MANAGED || end->memory == MEMORY_MANAGED_STATIC)
        paging_before_transfer(soft_find(end->address));
    if (end->memory == MEMORY_PAGEABLE) return pointer_to(end->address);
    uint8_t *bytes = soft_host_pointer(end->address, transfer_span(end, extent));
    if (!soft_is_device_address(end->address)) return bytes ?: pointer_to(end->address);
    if (!bytes || (platform.checking && soft_find(end->address)->freed))
        defect_freed_transfer(end->address, origin->correlation);
    if (!bytes) origin->context->fault = FAILED(cudaErrorIllegalAddress);
    return bytes;
}

// A copy or a fill that is writing, without the lock.
typedef struct {
    SoftRange range;
    WriteMark begun;
} TransferWrite;

static TransferWrite begin_write_and_unlock(const CopyEnd *to, struct cudaExtent extent) {
    SoftRange range = {to->address, transfer_span(to, extent)};
    TransferWrite write = {range, write_log_begin(range, 0)};
    pthread_mutex_unlock(&device_lock);
    return write;
}

static void lock_and_end_write(TransferWrite write, const WorkOrigin *origin) {
    pthread_mutex_lock(&device_lock);
    write_log_end(write.begun, &write.range, soft_is_device_address(write.range.address) ? 1 : 0);
    residency_note_written(
        (MemoryRange){write.range.address, write.range.bytes, origin->context->device});
}

static void run_copy(const CopyWork *copy, const WorkOrigin *origin) {
    struct cudaExtent extent = copy->extent;
    uint8_t *to = bytes_to_transfer(&copy->to, extent, origin);
    const uint8_t *from =
        copy->staged ? copy->staged : bytes_to_transfer(&copy->from, extent, origin);
    if (!to || !from) return;
    TransferWrite write = begin_write_and_unlock(&copy->to, extent);
    UnwrittenBytes unwritten = {0};
    for (size_t row = 0; row < extent.height * extent.depth; row++) {
        size_t to_offset = transfer_row_offset(&copy->to, extent, row);
        size_t from_offset = transfer_row_offset(&copy->from, extent, row);
        memmove(to + to_offset, from + from_offset,
                MIN(transfer_row_room(&copy->to, extent, to_offset),
                    transfer_row_room(&copy->from, extent, from_offset)));
        if (!platform.checking) continue;
        copy_count_unwritten(copy, copy->from.address + from_offset, &unwritten);
        if (copy->from.memory == MEMORY_DEVICE)
            check_copied(copy->to.address + to_offset, copy->from.address + from_offset,
                         extent.width);
        else
            check_written(copy->to.address + to_offset, extent.width);
    }
    lock_and_end_write(write, origin);
    copy_note_unwritten(copy, origin->activity, unwritten);
}

static void fill_row(uint8_t *row, const FillWork *fill) {
    if (fill->element_bytes == 1)
        memset(row, (int)fill->value, fill->extent.width);
    else
        for (size_t x = 0; x < fill->extent.width; x += fill->element_bytes)
            memcpy(row + x, &fill->value, fill->element_bytes);
}

static void run_fill(const FillWork *fill, const WorkOrigin *origin) {
    struct cudaExtent extent = fill->extent;
    uint8_t *to = bytes_to_transfer(&fill->to, extent, origin);
    if (!to) return;
    TransferWrite write = begin_write_and_unlock(&fill->to, extent);
    for (size_t row = 0; row < extent.height * extent.depth; row++) {
        size_t offset = transfer_row_offset(&fill->to, extent, row);
        fill_row(to + offset, fill);
        if (platform.checking) check_written(fill->to.address + offset, extent.width);
    }
    lock_and_end_write(write, origin);
}

static Time run_host_work(const HostWork *host, const Context *context, Time start) {
    cudaError_t fault = status_code(context->fault);
    soft_output_flush();
    pthread_mutex_unlock(&device_lock);
    Time duration = host->invoke(host, fault, start);
    pthread_mutex_lock(&device_lock);
    return duration;
}

static void run_by_kind(const DeviceWork *work, const WorkOrigin *origin, Time start,
                        WorkOutcome *outcome) {
    switch (work->kind) {
    case WORK_KERNEL: outcome->kernel = kernel_run(&work->kernel, origin, start); break;
    case WORK_BLAS: outcome->traffic = blas_run(work->blas, origin); break;
    case WORK_COPY: run_copy(&work->copy, origin); break;
    case WORK_FILL: run_fill(&work->fill, origin); break;
    case WORK_HOST:
        outcome->host_function = run_host_work(&work->host, origin->context, start);
        break;
    case WORK_PREFETCH: paging_use_range(&work->range, origin); break;
    case WORK_FREE: allocation_free(work->allocation); break;
    case WORK_GRAPH_ALLOCATE:
    case WORK_GRAPH_FREE:
        graph_memory_reach(work->memory, work->kind == WORK_GRAPH_ALLOCATE);
        break;
    default: break;
    }
    outcome->completed = !origin->context->fault || work->kind == WORK_PREFETCH;
}

void work_run(const DeviceWork *work, const WorkOrigin *origin, Time start, WorkOutcome *outcome) {
    races_before_work(origin->activity);
    if (!origin->context->fault || work->kind == WORK_HOST)
        run_by_kind(work, origin, start, outcome);
    races_after_work(origin->activity);
}
