// The records of kernels, copies and waits.
#include "device/watch/work_records.h"

#include "device/objects/transfer.h"
#include "device/platform.h"
#include "record/spool.h"

// The members that WORK_FIELDS gives a record.
#define WORK_RECORD(origin, span)                                                             \
    .start = (span).start, .end = (span).end, .device = (uint32_t)(origin)->context->device,  \
    .context = (origin)->context->id, .stream = (origin)->stream,                             \
    .correlation = (origin)->correlation, .graph = (origin)->graph, .child = (origin)->child, \
    .parent = (origin)->parent

static void record_kernel(const KernelWork *work, const WorkOrigin *origin, WorkSpan span) {
    const LibraryKernel *kernel = work->function->kernel;
    spool_put(&(Kernel){
        WORK_RECORD(origin, span), SHAPE_RECORD(work), .name = spool_text(kernel->name),
        .registers = kernel->registers_are_real ? kernel->needs.registers : UNKNOWN(int32_t),
        .static_shared = kernel->needs.static_shared, .dynamic_shared = (int32_t)work->shared_bytes,
        .local_bytes = kernel->local_bytes});
}

static void record_blas(const BlasWork *work, const WorkOrigin *origin, WorkSpan span) {
    spool_put(&(Kernel){WORK_RECORD(origin, span), .name = spool_text(work->name),
                        .registers = UNKNOWN(int32_t), .static_shared = UNKNOWN(int32_t),
                        .dynamic_shared = UNKNOWN(int32_t), .local_bytes = UNKNOWN(int32_t)});
}

static CopyKind copy_kind_of(const CopyWork *copy) {
    enum { HOST, DEVICE, ARRAY };
    static const CopyKind kinds[3][3] = {[HOST] = {COPY_HTOH, COPY_HTOD, COPY_HTOA},
                                         [DEVICE] = {COPY_DTOH, COPY_DTOD, COPY_DTOA},
                                         [ARRAY] = {COPY_ATOH, COPY_ATOD, COPY_ATOA}};
    MemoryKind from = copy->from.memory, to = copy->to.memory;
    if (from == MEMORY_DEVICE && to == MEMORY_DEVICE && copy->from.device != copy->to.device)
        return COPY_PTOP;
    return kinds[transfer_is_host(from) ? HOST : DEVICE + (from == MEMORY_ARRAY)]
                [transfer_is_host(to) ? HOST : DEVICE + (to == MEMORY_ARRAY)];
}

static void record_copy(const CopyWork *copy, const WorkOrigin *origin, WorkSpan span) {
    Copy record = {WORK_RECORD(origin, span),    .bytes = (int64_t)extent_bytes(copy->extent),
                   .kind = copy_kind_of(copy),   .from_memory = copy->from.memory,
                   .to_memory = copy->to.memory, .async = origin->async};
    if (record.kind == COPY_PTOP && copy->through_host) {
        Copy down = record;
        down.kind = COPY_DTOH, down.to_memory = MEMORY_PINNED, down.device = copy->from.device;
        spool_put(&down);
        record.kind = COPY_HTOD, record.from_memory = MEMORY_PINNED,
        record.device = copy->to.device;
    } else if (record.kind == COPY_PTOP) {
        record.from_device = (uint8_t)copy->from.device;
        record.to_device = (uint8_t)copy->to.device;
    }
    spool_put(&record);
    const CopyEnd *host = transfer_is_host(copy->from.memory) ? &copy->from : &copy->to;
    if (host->memory == MEMORY_PAGEABLE && record.kind != COPY_HTOH && !origin->announced)
        spool_put(&(HostBuffer){.address = host->address,
                                .bytes = (int64_t)transfer_span(host, copy->extent),
                                .correlation = origin->correlation});
}

static void record_fill(const FillWork *fill, const WorkOrigin *origin, WorkSpan span) {
    spool_put(&(Copy){WORK_RECORD(origin, span), .bytes = (int64_t)extent_bytes(fill->extent),
                      .kind = COPY_MEMSET, .to_memory = fill->to.memory, .async = origin->async});
}

void record_work(const DeviceWork *work, const WorkOrigin *origin, WorkSpan span) {
    if (!origin->recorded || !platform.records_work) return;
    if (origin->announced && !is_known(span.start)) return;
    if (work->kind == WORK_KERNEL) record_kernel(&work->kernel, origin, span);
    if (work->kind == WORK_BLAS) record_blas(work->blas, origin, span);
    if (work->kind == WORK_COPY) record_copy(&work->copy, origin, span);
    if (work->kind == WORK_FILL) record_fill(&work->fill, origin, span);
}

void record_sync(const DeviceCaller *caller, SyncKind kind, const Context *context, uint32_t stream,
                 uint32_t event) {
    if (platform_records(caller->is_trial) && platform.records_work)
        spool_put(&(Sync){.correlation = caller->correlation,
                          .kind = kind,
                          .context = context->id,
                          .stream = stream,
                          .event = event});
}
