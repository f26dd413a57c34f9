// Clones each graph as it is instantiated, and repeats its updates.
#include "collector/kernels/graph_copies.h"

#include <pthread.h>
#include <string.h>

#include "base/text.h"
#include "base/vec.h"
#include "collector/watchers.h"

typedef struct {
    CUgraphExec key;
    CUgraph graph;
    bool was_launched;
} GraphCopy;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GraphCopy *copies;

// With no `graph`, it only drops the old copy.
static void replace_graph_copy(CUgraphExec exec, CUgraph graph) {
    GraphCopy copy = {.key = exec};
    if (hmgeti(copies, exec) >= 0) driver.cuGraphDestroy(hmgets(copies, exec).graph);
    (void)hmdel(copies, exec);
    if (graph && !driver.cuGraphClone(&copy.graph, graph)) hmputs(copies, copy);
}

static void repeat_kernel_update(const cuGraphExecKernelNodeSetParams_v2_params *update) {
    CUgraphExec exec = update->hGraphExec;
    GraphCopy *copy = hmgetp_null(copies, exec);
    CUgraphNode node;
    if (!copy) return;
    copy->was_launched = false;
    if (driver.cuGraphNodeFindInClone(&node, update->hNode, copy->graph) ||
        driver.cuGraphKernelNodeSetParams(node, update->nodeParams))
        replace_graph_copy(exec, NULL);
}

// Each has the executable graph or a place for it first, and then any graph.
static void on_graph_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    if (!call_has_succeeded(call) || text_starts_with(call->functionName, "cuGraphExecGet") ||
        !driver_can_list_graphs())
        return;
    void *const *words = call->functionParams;
    pthread_mutex_lock(&lock);
    if (text_starts_with(call->functionName, "cuGraphInstantiate"))
        replace_graph_copy(*(CUgraphExec *)words[0], words[1]);
    else if (id == CUPTI_DRIVER_TRACE_CBID_cuGraphExecKernelNodeSetParams_v2)
        repeat_kernel_update(call->functionParams);
    else
        replace_graph_copy(words[0], strstr(call->functionName, "ExecUpdate") ? words[1] : NULL);
    pthread_mutex_unlock(&lock);
}

static Watcher graph_calls = {.calls = "cuGraphInstantiate cuGraphExec cuGraphNodeSetEnabled",
                              on_graph_call};

void graph_copies_start(void) { watcher_add(&graph_calls); }

CUgraph graph_copy_of(CUgraphExec exec) {
    pthread_mutex_lock(&lock);
    const GraphCopy *copy = hmgetp_null(copies, exec);
    CUgraph graph = copy ? copy->graph : NULL;
    pthread_mutex_unlock(&lock);
    return graph;
}

bool graph_copy_was_launched(CUgraphExec exec) {
    pthread_mutex_lock(&lock);
    GraphCopy *copy = hmgetp_null(copies, exec);
    bool was_launched = copy && copy->was_launched;
    if (copy) copy->was_launched = true;
    pthread_mutex_unlock(&lock);
    return was_launched;
}
