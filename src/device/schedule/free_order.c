// Keeps the uses of stream-ordered memory on their side of its free.
#include "device/schedule/free_order.h"

#include "base/vec.h"

static struct {
    uint64_t key; // an allocation's serial
    TaskFront value;
} * users;
static TaskFront frees;

static void order_use_of_allocation(SoftAllocation *allocation, void *task) {
    const Provenance *provenance = provenance_of(allocation);
    if (!provenance || (!provenance->pool && !provenance->graph_memory)) return;
    if (provenance->releasing) return task_run_after(task, task_front_end(&frees));
    if (hmgeti(users, allocation->serial) < 0) hmput(users, allocation->serial, (TaskFront){0});
    task_front_add(&hmgetp(users, allocation->serial)->value, task);
}

void free_order_forget(const SoftAllocation *allocation) {
    if (!users) return;
    task_release(hmget(users, allocation->serial).gate);
    (void)hmdel(users, allocation->serial);
}

void free_order_add(Task *task) {
    const DeviceWork *work = &task->work;
    const SoftAllocation *freed = work->kind == WORK_FREE         ? work->allocation
                                  : work->kind == WORK_GRAPH_FREE ? work->memory->allocation
                                                                  : NULL;
    if (!freed) return work_visit_named_memory(work, order_use_of_allocation, task);
    task_run_after(task, hmget(users, freed->serial).gate);
    free_order_forget(freed);
    task_front_add(&frees, task);
}
