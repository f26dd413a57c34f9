// Copying, recording and running a piece of work, whatever its kind.
#include "device/objects/work.h"

#include <string.h>

#include "base/memory.h"
#include "device/objects/allocation.h"
#include "device/objects/graph_memory.h"
#include "device/objects/transfer.h"
#include "device/schedule/run_kernel.h"
#include "device/watch/paging.h"
#include "soft/services.h"

static bool is_on_graph_memory(const Work *work) {
    return work->kind == WORK_GRAPH_ALLOCATE || work->kind == WORK_GRAPH_FREE;
}

Work work_duplicate(const Work *work) {
    Work copy = *work;
    if (work->kind == WORK_KERNEL) {
        size_t bytes = work->kernel.parameter_bytes;
        copy.kernel.parameters = memcpy(xmalloc(bytes + 1), work->kernel.parameters, bytes);
    }
    if (work->kind == WORK_GRAPH) copy.graph = graph_clone(work->graph);
    if (is_on_graph_memory(work)) graph_memory_keep(work->memory);
    return copy;
}

void work_free(Work *work) {
    if (work->kind == WORK_KERNEL) free(work->kernel.parameters);
    if (work->kind == WORK_COPY) free(work->copy.staged);
    if (work->kind == WORK_GRAPH) graph_free(work->graph);
    if (is_on_graph_memory(work)) graph_memory_release(work->memory);
    work->kind = WORK_NOTHING;
}

cudaError_t work_refuse(Work work, cudaError_t error) {
    if (work.kind == WORK_INVALID) return work.error;
    work_free(&work);
    return error;
}

void work_record(const Work *work, const Origin *origin) {
    if (work->kind == WORK_KERNEL) kernel_record(&work->kernel, origin);
    if (work->kind == WORK_COPY) transfer_record_copy(&work->copy, origin);
    if (work->kind == WORK_FILL) transfer_record_fill(&work->fill, origin);
}

static void call_host(const HostWork *host, Context *context) {
    cudaError_t status = context->fault;
    device_output_flush();
    pthread_mutex_unlock(&runtime_lock);
    this_thread.in_callback = true;
    if (host->callback)
        host->callback(host->stream, status, host->data);
    else if (!status)
        host->function(host->data);
    this_thread.in_callback = false;
    pthread_mutex_lock(&runtime_lock);
}

void work_run(const Work *work, const Origin *origin) {
    if (origin->context->fault && work->kind != WORK_HOST) return;
    switch (work->kind) {
    case WORK_KERNEL: kernel_run(&work->kernel, origin); break;
    case WORK_COPY: transfer_copy(&work->copy, origin); break;
    case WORK_FILL: transfer_fill(&work->fill, origin); break;
    case WORK_HOST: call_host(&work->host, origin->context); break;
    case WORK_PREFETCH: managed_prefetch(&work->range, origin); break;
    case WORK_FREE: allocation_free(work->allocation); break;
    case WORK_GRAPH_ALLOCATE:
    case WORK_GRAPH_FREE: graph_memory_run(work); break;
    default: break;
    }
}
