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
    if (work_is_on_graph_memory(work)) graph_memory_keep(work->memory);
    return copy;
}

void work_free(DeviceWork *work) {
    if (work->kind == WORK_KERNEL) free(work->kernel.parameters);
    if (work->kind == WORK_COPY) free(work->copy.staged);
    if (work_is_on_graph_memory(work)) graph_memory_release(work->memory);
    work->kind = WORK_NOTHING;
}
