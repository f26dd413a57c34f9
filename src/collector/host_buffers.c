// Reads the host's range from the parameters of the driver's copy calls, in which every copy of the
// runtime ends too. A call's variants (Async, _ptds, _ptsz) begin with the same parameters.
#include "collector/host_buffers.h"

#include "base/memory.h"
#include "collector/tracing.h"
#include "collector/watchers.h"
#include "record/spool.h"

// One end of a copy. The address of an array is 0.
typedef struct {
    uint64_t address, bytes;
} AddressedBytes;

// For memory that CUDA does not know, this call gives the type 0, where its singular form fails.
static bool is_pageable(AddressedBytes span) {
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    return span.address &&
           !driver.cuPointerGetAttributes(1, &asked, (void *[]){&type}, span.address) && !type;
}

// The parameters of a copy that has just succeeded, or NULL.
static const void *parameters_of_copy(const CUpti_CallbackData *call) {
    return call_has_succeeded(call) && tracing_is_running() ? call->functionParams : NULL;
}

// A copy within the host has no use for pinned memory.
static void put_host_end(const CUpti_CallbackData *call, AddressedBytes one, AddressedBytes other) {
    bool first = is_pageable(one);
    if (first == is_pageable(other)) return;
    AddressedBytes host = first ? one : other;
    if (host.bytes)
        spool_put(&(HostBuffer){.address = host.address,
                                .bytes = (int64_t)host.bytes,
                                .correlation = call->correlationId});
}

#define LINEAR_COPY(function, Parameters, one, other)                               \
    static void function(CUpti_CallbackId id, const CUpti_CallbackData *call) {     \
        (void)id;                                                                   \
        const Parameters *copy = parameters_of_copy(call);                          \
        if (copy)                                                                   \
            put_host_end(call, (AddressedBytes){(uintptr_t)(one), copy->ByteCount}, \
                         (AddressedBytes){(uintptr_t)(other), copy->ByteCount});    \
    }

LINEAR_COPY(on_copy, cuMemcpy_params, copy->src, copy->dst)
LINEAR_COPY(on_upload, cuMemcpyHtoD_v2_params, copy->srcHost, 0)
LINEAR_COPY(on_download, cuMemcpyDtoH_v2_params, copy->dstHost, 0)
LINEAR_COPY(on_array_upload, cuMemcpyHtoA_v2_params, copy->srcHost, 0)
LINEAR_COPY(on_array_download, cuMemcpyAtoH_v2_params, copy->dstHost, 0)

// From the first byte of a box to its last. `first_row` counts through the slices before it.
static AddressedBytes span_of_rows(uint64_t base, size_t pitch, size_t x, size_t first_row,
                                   size_t rows, size_t width) {
    if (!base || !rows || !width) return (AddressedBytes){0};
    return (AddressedBytes){base + first_row * pitch + x, (rows - 1) * pitch + width};
}

#define BASE_OF(copy, end)                                                             \
    ((copy)->end##MemoryType == CU_MEMORYTYPE_HOST      ? (uintptr_t)(copy)->end##Host \
     : (copy)->end##MemoryType == CU_MEMORYTYPE_UNIFIED ? (copy)->end##Device          \
                                                        : 0)
#define SPAN_OF(copy, end, first_row, rows)                                                      \
    span_of_rows(BASE_OF(copy, end), (copy)->end##Pitch, (copy)->end##XInBytes, first_row, rows, \
                 (copy)->WidthInBytes)
#define SPAN_2D(copy, end) SPAN_OF(copy, end, (copy)->end##Y, (copy)->Height)
#define SPAN_3D(copy, end)                                                   \
    SPAN_OF(copy, end, (copy)->end##Z *(copy)->end##Height + (copy)->end##Y, \
            ((copy)->Depth - 1) * (copy)->end##Height + (copy)->Height)

static void on_2d_copy(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    const cuMemcpy2D_v2_params *given = parameters_of_copy(call);
    if (given) put_host_end(call, SPAN_2D(given->pCopy, src), SPAN_2D(given->pCopy, dst));
}

static void on_3d_copy(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    const cuMemcpy3D_v2_params *given = parameters_of_copy(call);
    if (given && given->pCopy->Depth)
        put_host_end(call, SPAN_3D(given->pCopy, src), SPAN_3D(given->pCopy, dst));
}

static void on_batch_copy(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    // How the parameters of cuMemcpyBatchAsync begin, which CUPTI 12.6 lacks.
    const struct {
        CUdeviceptr *to, *from;
        size_t *bytes, count;
    } *batch = parameters_of_copy(call);
    for (size_t i = 0; batch && i < batch->count; i++)
        put_host_end(call, (AddressedBytes){batch->from[i], batch->bytes[i]},
                     (AddressedBytes){batch->to[i], batch->bytes[i]});
}

void host_buffers_start(void) {
    static Watcher watchers[] = {
        {.calls = "cuMemcpy$ cuMemcpy_ptds cuMemcpyAsync cuMemcpyWithAttributesAsync", on_copy},
        {.calls = "cuMemcpyHtoD_v2 cuMemcpyHtoDAsync_v2", on_upload},
        {.calls = "cuMemcpyDtoH_v2 cuMemcpyDtoHAsync_v2", on_download},
        {.calls = "cuMemcpyHtoA_v2 cuMemcpyHtoAAsync_v2", on_array_upload},
        {.calls = "cuMemcpyAtoH_v2 cuMemcpyAtoHAsync_v2", on_array_download},
        {.calls = "cuMemcpy2D_v2 cuMemcpy2DUnaligned_v2 cuMemcpy2DAsync_v2", on_2d_copy},
        {.calls = "cuMemcpy3D_v2 cuMemcpy3DAsync_v2", on_3d_copy},
        {.calls = "cuMemcpyBatchAsync", on_batch_copy},
    };
    for (size_t i = 0; i < COUNT_OF(watchers); i++) watcher_add(&watchers[i]);
}
