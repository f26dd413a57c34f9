// Executable graphs. A launch queues the nodes in its stream, where they run one after another.
// On the clock each follows only its dependencies.
#include "device/graph/exec.h"

#include "base/memory.h"
#include "base/vec.h"
#include "device/handle.h"
#include "device/platform.h"
#include "device/races/copy_checks.h"
#include "device/schedule/event.h"

// The ids of those that allocate or free memory: a set.
static struct { uint32_t key; } * with_memory;

static GraphNode *find_clone_at_any_depth(const Graph *graph, const GraphNode *original) {
    GraphNode *found = graph_find_clone(graph, original);
    for (ptrdiff_t i = 0; !found && i < arrlen(graph->nodes); i++)
        if (graph->nodes[i]->work.kind == WORK_GRAPH)
            found = find_clone_at_any_depth(graph->nodes[i]->work.graph, original);
    return found;
}

Status graph_exec_node(const GraphExec *exec, const GraphNode *original, GraphNode **node) {
    TRY(handle_check(exec, HANDLE_GRAPH_EXEC));
    TRY(handle_check(original, HANDLE_NODE));
    if ((*node = find_clone_at_any_depth(exec->graph, original))) return STATUS_OK;
    return INVALID("pass a node of the graph that was instantiated.",
                   "the node was not in the graph when that was instantiated");
}

bool graph_has_cycle(const Graph *graph) {
    GraphNode **order = graph_order(graph);
    bool cycle = arrlen(order) != arrlen(graph->nodes);
    arrfree(order);
    return cycle;
}

Status graph_exec_new(Graph *graph, unsigned long long flags, GraphExec **exec) {
    static uint32_t last_id;

    TRY(handle_check(graph, HANDLE_GRAPH));
    if (flags >= 2 * cudaGraphInstantiateFlagUseNodePriority) return BAD_FLAGS(flags);
    if (graph_has_cycle(graph)) return INVALID(NULL, "the graph's edges form a cycle");
    if (hmgeti(with_memory, graph->instance) >= 0)
        TRY(graph_forbid_memory(graph, "have two executable graphs at once"));
    if (flags & cudaGraphInstantiateFlagDeviceLaunch)
        return status_unsupported("launching graphs from a kernel");
    *exec = handle_new(HANDLE_GRAPH_EXEC, sizeof **exec);
    **exec = (GraphExec){graph_clone(graph), ++last_id, flags, NULL};
    graph->instance = last_id;
    if (graph->has_memory) hmputs(with_memory, (__typeof__(*with_memory)){last_id});
    return STATUS_OK;
}

void graph_exec_free(GraphExec *exec) {
    handle_forget(exec);
    (void)hmdel(with_memory, exec->id);
    task_release(exec->last_launch);
    graph_free(exec->graph);
    free(exec);
}

// ---- Launching ----

// Appends the nodes that a launch runs, in order, with those of its children in their place.
static void flatten_graph(const Graph *graph, GraphNode ***nodes) {
    GraphNode **order = graph_order(graph);
    arreach(node, order) {
        if ((*node)->work.kind == WORK_GRAPH)
            flatten_graph((*node)->work.graph, nodes);
        else if (!(*node)->disabled)
            arrput(*nodes, *node);
    }
    arrfree(order);
}

typedef struct {
    GraphMemory *key;
    bool value;
} RehearsedMemory;

// Goes through the nodes with a copy of the state: `state` has what they have changed so far.
static Status rehearse_memory_nodes(GraphNode **nodes, bool frees_first, RehearsedMemory **state) {
    int64_t growth[MAX_DEVICES] = {0};
    arreach(node, nodes) {
        bool allocates = (*node)->work.kind == WORK_GRAPH_ALLOCATE;
        if (!allocates && (*node)->work.kind != WORK_GRAPH_FREE) continue;
        GraphMemory *memory = (*node)->work.memory;
        if (!memory->allocation)
            return INVALID(NULL, "the graph's memory was lost at cudaDeviceReset");
        bool was =
            hmgeti(*state, memory) >= 0 ? hmget(*state, memory) : graph_memory_is_allocated(memory);
        if (allocates && was && !frees_first)
            return INVALID("free it between launches, or instantiate with "
                           "cudaGraphInstantiateFlagAutoFreeOnLaunch.",
                           "%s is still allocated from an earlier launch",
                           allocation_name(memory->allocation).text);
        if (!allocates && !was)
            return INVALID("launch the graph that allocates it first.",
                           "the graph frees %s, which is not allocated now",
                           allocation_name(memory->allocation).text);
        hmput(*state, memory, allocates);
        int64_t *bytes = &growth[memory->range.device];
        *bytes += (allocates - was) * (int64_t)memory->range.bytes;
        if (*bytes > 0) TRY(device_check_room(memory->range.device, (uint64_t)*bytes));
    }
    return STATUS_OK;
}

static Status check_memory_nodes(GraphNode **nodes, bool frees_first) {
    RehearsedMemory *state = NULL;
    Status result = rehearse_memory_nodes(nodes, frees_first, &state);
    hmfree(state);
    return result;
}

typedef struct {
    DeviceCaller *caller;
    Queue *queue;
    uint32_t graph;
    unsigned last_branch;
} GraphLaunch;

static void queue_node(const GraphLaunch *launch, const GraphNode *node, unsigned branch) {
    DeviceCaller *caller = launch->caller;
    const DeviceWork *work = &node->work;
    if (work->kind == WORK_EVENT_RECORD || work->kind == WORK_EVENT_WAIT) {
        if (handle_is(work->event, HANDLE_EVENT))
            (work->kind == WORK_EVENT_RECORD ? event_mark : event_await)(caller, work->event,
                                                                         launch->queue);
        return;
    }
    if (work->kind == WORK_GRAPH_ALLOCATE) graph_memory_allocate(caller, work->memory);
    if (work->kind == WORK_GRAPH_FREE) graph_memory_free(caller, work->memory, IN_STREAM_ORDER);
    DeviceWork own = work_duplicate(work);
    if (platform.checking && own.kind == WORK_COPY) copy_check_ends(&own.copy, own.site);
    queue_add_node(caller, launch->queue, own, launch->graph, node->context, branch);
}

// Where a branch of a graph has come to.
typedef struct {
    Task *task; // a reference, or NULL
    unsigned branch;
    bool is_continued;
} BranchTip;

// The first node after a tip stays in its branch, and each other one begins a new branch.
static unsigned branch_for_node(GraphLaunch *launch, const GraphNode *node, BranchTip *tips,
                                BranchTip *entry) {
    BranchTip *open = arrlen(node->after) || entry->is_continued ? NULL : entry;
    Task **tasks = NULL;
    arreach(earlier, node->after) {
        BranchTip *tip = &tips[(*earlier)->index];
        arrput(tasks, tip->task);
        if (!tip->is_continued && (!open || tip->branch < open->branch)) open = tip;
    }
    queue_branch_from(launch->queue, tasks ?: &entry->task, tasks ? arrlenu(tasks) : 1);
    arrfree(tasks);
    if (!open) return ++launch->last_branch;
    open->is_continued = true;
    return open->branch;
}

// In the order of flatten_graph.
static void queue_graph(GraphLaunch *launch, const Graph *graph, unsigned first_branch) {
    Queue *queue = launch->queue;
    GraphNode **order = graph_order(graph);
    BranchTip entry = {task_keep(queue->last), first_branch, false};
    BranchTip *tips = xcalloc(arrlenu(order) + 1, sizeof *tips);
    Task **ends = NULL;
    arreach(next, order) {
        const GraphNode *node = *next;
        unsigned branch = branch_for_node(launch, node, tips, &entry);
        if (node->work.kind == WORK_GRAPH)
            queue_graph(launch, node->work.graph, branch);
        else if (!node->disabled)
            queue_node(launch, node, branch);
        tips[node->index] = (BranchTip){task_keep(queue->last), branch, false};
        if (!arrlen(node->before)) arrput(ends, queue->last);
    }
    if (ends) queue_branch_from(queue, ends, arrlenu(ends));
    shares_lend(graph->shares, queue->last);
    for (size_t i = 0; i < arrlenu(order); i++) task_release(tips[i].task);
    task_release(entry.task);
    free(tips);
    arrfree(ends);
    arrfree(order);
}

// For cudaGraphInstantiateFlagAutoFreeOnLaunch.
static void queue_frees_of_leftovers(const GraphLaunch *launch, GraphNode **nodes) {
    arreach(entry, nodes) {
        GraphNode freeing = **entry;
        if (freeing.work.kind != WORK_GRAPH_ALLOCATE ||
            !graph_memory_is_allocated(freeing.work.memory))
            continue;
        freeing.work.kind = WORK_GRAPH_FREE;
        queue_node(launch, &freeing, 0);
    }
}

// A launch follows the one before it, whatever their streams.
static Status queue_all_nodes(DeviceCaller *caller, GraphExec *exec, Queue *queue,
                              GraphNode **nodes) {
    bool frees_first = exec->flags & cudaGraphInstantiateFlagAutoFreeOnLaunch;
    TRY(check_memory_nodes(nodes, frees_first));
    caller_spend(caller, host_costs()->graph_call_ns);
    Task *before = exec->last_launch;
    if (before && before != queue->last)
        task_release(queue_add_mark(caller, queue, (DeviceWork){.kind = WORK_NOTHING}, before,
                                    (WorkDelays){0}));
    GraphLaunch launch = {caller, queue, exec->id, 0};
    if (frees_first) queue_frees_of_leftovers(&launch, nodes);
    queue_graph(&launch, exec->graph, 0);
    task_assign(&exec->last_launch, queue->last);
    return STATUS_OK;
}

Status graph_exec_launch(DeviceCaller *caller, GraphExec *exec, Queue *queue) {
    GraphNode **nodes = NULL;
    flatten_graph(exec->graph, &nodes);
    Status status = queue_all_nodes(caller, exec, queue, nodes);
    arrfree(nodes);
    return status;
}
