// The memory that graphs allocate and free. It has its address from when its node is made, but
// takes room on the device only from a launch that allocates it until it is freed.
//
// Calls are judged by a state that changes as they are made; the bytes follow in the stream's
// order.
#pragma once

#include "device/graph/graph.h"

// Counted by reference: each Work has one, and being allocated is another.
typedef struct GraphMemory {
    SoftAllocation *allocation; // NULL once its device has been reset
    MemoryRange range;
    unsigned references;
    uint64_t owner, freed_in; // the ids of the graph that allocates it, and of one that frees it
    int lives;                // how often streams have allocated it, less how often they freed it
} GraphMemory;

Work graph_memory_allocation(Context *context, size_t bytes, void **pointer);
Work graph_memory_free(void *pointer);
GraphMemory *graph_memory_keep(GraphMemory *memory);
void graph_memory_release(GraphMemory *memory);

// For work that is about to become a node: fails if the graph may not free that memory.
cudaError_t graph_memory_admit(Graph *graph, const Work *work);
// Fails if the graph allocates or frees, which forbids that it `be_so`, as in "be cloned".
cudaError_t graph_memory_forbid(const Graph *graph, const char *be_so);

// Fails unless a launch can now do these nodes, a vector in the order that they will run.
cudaError_t graph_memory_check_launch(Node **nodes, bool frees_first);
// The work is about to be queued, by a launch or for cudaFreeAsync: the state changes.
void graph_memory_queue(const Work *work);
// Its stream has reached it.
void graph_memory_run(const Work *work);
bool graph_memory_is_allocated(const GraphMemory *memory);

// Its allocation is being freed for good, as at a reset.
void graph_memory_lose(GraphMemory *memory);
