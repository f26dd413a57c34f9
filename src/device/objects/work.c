// Copying and freeing a piece of work.
#include "device/objects/work.h"

#include <string.h>

#include "base/memory.h"

DeviceWork work_duplicate(const DeviceWork *work) {
    DeviceWork copy = *work;
    if (work->kind == WORK_KERNEL) {
        size_t bytes = work->kernel.parameter_bytes;
        copy.kernel.parameters = memcpy(xmalloc(bytes + 1), work->kernel.parameters, bytes);
    }
    if (work->kind == WORK_BLAS)
        copy.blas = memcpy(xmalloc(sizeof *work->blas), work->blas, sizeof *work->blas);
    if (work_is_on_graph_memory(work)) graph_memory_keep(work->memory);
    return copy;
}

void work_free(DeviceWork *work) {
    if (work->kind == WORK_KERNEL) free(work->kernel.parameters);
    if (work->kind == WORK_BLAS) free(work->blas);
    if (work->kind == WORK_COPY) free(work->copy.staged);
    if (work_is_on_graph_memory(work)) graph_memory_release(work->memory);
    work->kind = WORK_NOTHING;
}

void work_visit_named_memory(const DeviceWork *work,
                             void (*visit)(SoftAllocation *allocation, void *context),
                             void *context) {
    uint64_t ends[BLAS_OPERANDS] = {0};
    const char *words = (const char *)ends;
    size_t bytes = sizeof ends;
    if (work->kind == WORK_KERNEL)
        words = work->kernel.parameters, bytes = work->kernel.parameter_bytes;
    if (work->kind == WORK_COPY) ends[0] = work->copy.to.address, ends[1] = work->copy.from.address;
    if (work->kind == WORK_FILL) ends[0] = work->fill.to.address;
    for (int i = 0; work->kind == WORK_BLAS && i < BLAS_OPERANDS; i++)
        ends[i] = work->blas->operands[i].address;
    uint64_t word;
    for (size_t at = 0; at + sizeof word <= bytes; at += sizeof word) {
        memcpy(&word, words + at, sizeof word);
        SoftAllocation *allocation = word ? soft_find(word) : NULL;
        if (allocation) visit(allocation, context);
    }
}
