// What a stream or a graph's node does. A call describes its work once, and the work is then
// queued, captured or put in a graph.
#pragma once

#include "device/objects/context.h"
#include "soft/memory.h"

typedef enum {
    WORK_INVALID, // the description was wrong: see `error`
    WORK_NOTHING,
    WORK_KERNEL,
    WORK_COPY,
    WORK_FILL,
    WORK_HOST,
    WORK_PREFETCH,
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
    struct CUkern_st *function;
    Context *context;
    dim3 grid, block, cluster;
    dim3 asked_cluster; // the launch's attribute, where `cluster` may be the kernel's own
    uint32_t shared_bytes;
    bool cooperative;
    uint32_t parameter_bytes;
    char *parameters; // owned
} KernelWork;

// One end of a copy: rows are `pitch` bytes apart, and slices `rows` rows.
typedef struct {
    uint64_t address;
    size_t pitch, rows;
    MemoryKind memory;
    int device;
    // How cudaMemcpy3DParms named it, for a node to give back. `at.x` is in bytes.
    cudaArray_const_t array;
    struct cudaPos at;
} CopyEnd;

typedef struct {
    CopyEnd to, from;
    struct cudaExtent extent;      // its width in bytes
    enum cudaMemcpyKind direction; // as given
    void *staged;                  // owned: a copy of a pageable source, read in its place
} CopyWork;

typedef struct {
    CopyEnd to;
    struct cudaExtent extent; // its width in bytes
    uint32_t value, element_bytes;
} FillWork;

typedef void StreamCallback(cudaStream_t stream, cudaError_t status, void *data);

// One of the two functions is set.
typedef struct {
    cudaHostFn_t function;
    StreamCallback *callback;
    cudaStream_t stream;
    void *data;
} HostWork;

typedef struct {
    uint64_t address, bytes;
    int device; // or cudaCpuDeviceId
} MemoryRange;

typedef struct {
    WorkKind kind;
    union {
        cudaError_t error;
        KernelWork kernel;
        CopyWork copy;
        FillWork fill;
        HostWork host;
        MemoryRange range;          // to prefetch
        struct GraphMemory *memory; // a reference
        SoftAllocation *allocation;
        cudaEvent_t event;
        cudaGraph_t graph; // owned
    };
} Work;

// Who asked for a piece of work and where it runs, for its records.
typedef struct {
    Context *context;
    uint32_t stream, correlation, graph;
    bool recorded, async;
} Origin;

// The members that WORK_FIELDS gives a record.
#define WORK_RECORD(origin)                                                                    \
    .start = TIME_UNKNOWN, .end = TIME_UNKNOWN, .device = (uint32_t)(origin)->context->device, \
    .context = (origin)->context->id, .stream = (origin)->stream,                              \
    .correlation = (origin)->correlation, .graph = (origin)->graph

static inline Work work_invalid(cudaError_t error) {
    return (Work){.kind = WORK_INVALID, .error = error};
}

// A function that is given a Work by value takes it over, even if it fails.
Work work_duplicate(const Work *work);
void work_free(Work *work);
// Frees the work, and returns its own error or else `error`.
cudaError_t work_refuse(Work work, cudaError_t error);

void work_record(const Work *work, const Origin *origin);
// Does the work. It gives up the lock meanwhile.
void work_run(const Work *work, const Origin *origin);
