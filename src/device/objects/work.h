// What a stream or a graph's node does. A call describes its work once, and the work is then
// queued, captured or put in a graph.
#pragma once

#include "device/objects/blas_work.h"
#include "device/objects/graph_memory.h"
#include "device/objects/module.h"

typedef enum {

    WORK_NOTHING,
    WORK_KERNEL,
    WORK_BLAS,
    WORK_COPY,
    WORK_FILL,
    WORK_HOST,
    WORK_PREFETCH,
    WORK_ALLOCATE, // only under `check`: it marks the place of cudaMallocAsync in its stream
    WORK_FREE,
    WORK_GRAPH_ALLOCATE,
    WORK_GRAPH_FREE,
    // Only in graphs.
    WORK_EVENT_RECORD,
    WORK_EVENT_WAIT,
    WORK_GRAPH,
} WorkKind;

// Above every cudaLaunchAttributeID.
enum { ATTRIBUTE_IDS = 32 };

typedef struct {
    Function *function;
    dim3 grid, block, cluster;
    dim3 asked_cluster; // the launch's attribute, where `cluster` may be the kernel's own
    uint32_t shared_bytes;
    bool cooperative;
    uint32_t parameter_bytes;
    char *parameters;     // owned
    uint32_t script_call; // under `check`, the launch if a Python package made it; else 0
} KernelWork;

// One end of a copy: rows are `pitch` bytes apart, and slices `rows` rows.
typedef struct {
    uint64_t address;
    size_t pitch, rows;
    MemoryKind memory;
    int device;
    uint64_t excess; // so many of its last bytes lie beyond the host's block, and are left out
    // How cudaMemcpy3DParms named it, for a node to give back. `at.x` is in bytes.
    cudaArray_const_t array;
    struct cudaPos at;
} CopyEnd;

typedef struct {
    CopyEnd to, from;
    struct cudaExtent extent;      // its width in bytes
    enum cudaMemcpyKind direction; // as given
    void *staged;                  // owned: a copy of a pageable source, read in its place
    bool through_host;             // between devices that were not peers when it was queued
} CopyWork;

typedef struct {
    CopyEnd to;
    struct cudaExtent extent; // its width in bytes
    uint64_t value;
    uint32_t element_bytes;
} FillWork;

typedef void StreamCallback(cudaStream_t stream, cudaError_t status, void *data);

typedef struct HostWork {
    // Called without the lock, and even after a fault of the context, whose code it is given.
    // Returns how long it lasts on the clock, from `start`.
    Time (*invoke)(const struct HostWork *host, cudaError_t fault, Time start);
    // The rest is for `invoke`.
    cudaHostFn_t function;
    StreamCallback *callback;
    cudaStream_t stream;
    void *data;
    uint64_t value;
    uint8_t value_bytes, condition;
    struct Activity *activity; // once it is queued: as in its WorkOrigin
} HostWork;

typedef struct {
    WorkKind kind;
    uint32_t site; // of the call that put it in a graph: see site_of_call
    union {

        KernelWork kernel;
        BlasWork *blas; // owned
        CopyWork copy;
        FillWork fill;
        HostWork host;
        MemoryRange range;   // to prefetch
        GraphMemory *memory; // a reference
        SoftAllocation *allocation;
        cudaEvent_t event;
        cudaGraph_t graph; // owned
    };
} DeviceWork;

// Who asked for a piece of work and where it runs, for its records.
typedef struct {
    Context *context;
    uint32_t stream, correlation, graph;
    bool recorded, async, is_trial;
    bool announced;            // its records have been written once, with no times
    struct MovedPages *moved;  // gathers the managed memory that it moves
    struct Activity *activity; // for the search for races, or NULL
    uint32_t child, parent;    // see CHILD_FIELDS
    struct RunningGrid *grid;  // while a kernel of a brood runs
} WorkOrigin;

typedef struct {
    Time start, end;
} WorkSpan;
#define NO_SPAN ((WorkSpan){UNKNOWN(Time), UNKNOWN(Time)})

// The members that SHAPE_FIELDS gives a record.
#define SHAPE_RECORD(work)                                                        \
    .grid_x = (work)->grid.x, .grid_y = (work)->grid.y, .grid_z = (work)->grid.z, \
    .block_x = (work)->block.x, .block_y = (work)->block.y, .block_z = (work)->block.z

static inline uint64_t extent_bytes(struct cudaExtent extent) {
    return extent.width * extent.height * extent.depth;
}

static inline int kernel_block_size(const KernelWork *work) {
    return (int)(work->block.x * work->block.y * work->block.z);
}

// A function that is given a DeviceWork by value takes it over, even if it fails. These two are for
// any kind but WORK_GRAPH, for which graph/graph.h has its own.
DeviceWork work_duplicate(const DeviceWork *work);
void work_free(DeviceWork *work);

// Visits the allocations at the ends of a copy or a fill, or into which the arguments of a kernel
// or of cuBLAS seem to point, perhaps more than once.
void work_visit_named_memory(const DeviceWork *work,
                             void (*visit)(SoftAllocation *allocation, void *context),
                             void *context);

// What the program sees as a kernel.
static inline bool work_kind_computes(WorkKind kind) {
    return kind == WORK_KERNEL || kind == WORK_BLAS;
}

static inline bool work_is_on_graph_memory(const DeviceWork *work) {
    return work->kind == WORK_GRAPH_ALLOCATE || work->kind == WORK_GRAPH_FREE;
}
