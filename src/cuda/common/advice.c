// The API functions that prefetch managed memory, advise on it, and ask what was advised.
#include "cuda/common/api.h"
#include "device/calls/memory.h"
#include "device/calls/streams.h"

static int place_of_location(struct cudaMemLocation location) {
    if (location.type == cudaMemLocationTypeInvalid) return cudaInvalidDeviceId;
    return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

static MemoryRange range_at(const void *pointer, size_t bytes, int place) {
    return (MemoryRange){address_of(pointer), bytes, place};
}

static Status prefetch_range(MemoryRange range, cudaStream_t stream) {
    return IN_STREAM(stream, memory_prefetch(thread_caller(), queue, range));
}

BOTH_REVISED_IN_STREAM(cudaMemPrefetchAsync, _v2, cuMemPrefetchAsync_v2,
                       (const void *pointer, size_t bytes, struct cudaMemLocation location,
                        unsigned flags, cudaStream_t stream),
                       flags ? BAD_FLAGS(flags) : REQUIRE(location.type) ?: prefetch_range(range_at(pointer, bytes, place_of_location(location)), stream));
BOTH_CUDA12_IN_STREAM(cudaMemPrefetchAsync, cuMemPrefetchAsync,
                      (const void *pointer, size_t bytes, int device, cudaStream_t stream),
                      prefetch_range(range_at(pointer, bytes, device), stream));
TWINS(REVISED_API, DRIVER_API, cudaMemAdvise, cuMemAdvise_v2,
      (const void *pointer, size_t bytes, enum cudaMemoryAdvise what,
       struct cudaMemLocation location),
      status_recoded(memory_advise(range_at(pointer, bytes, place_of_location(location)), what),
                     cudaErrorInvalidValue));
TWINS(CUDA12_API, DRIVER_API, cudaMemAdvise, cuMemAdvise,
      (const void *pointer, size_t bytes, enum cudaMemoryAdvise what, int device),
      memory_advise(range_at(pointer, bytes, device), what));

// The host and the devices may use managed memory at once, so attaching it changes nothing.
static Status attach_to_stream(cudaStream_t stream, const void *pointer, size_t bytes,
                               unsigned flags) {
    Queue *queue;
    TRY(thread_queue(stream, &queue));
    bool valid = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
                 (flags == cudaMemAttachSingle && queue->kind != STREAM_DEFAULT);
    if (!valid) return INVALID(NULL, "the flags 0x%x are not valid for this stream", flags);
    TRY(memory_common_advice(range_at(pointer, bytes, 0), &(PageAdvice){0}));
    if (bytes && bytes != soft_find(address_of(pointer))->bytes)
        return INVALID("pass 0.", "the length is not that of the whole allocation");
    return stream_submit(thread_caller(), queue, (DeviceWork){.kind = WORK_NOTHING}, SUBMIT_ASYNC);
}

BOTH_IN_STREAM(cudaStreamAttachMemAsync, cuStreamAttachMemAsync,
               (cudaStream_t stream, void *pointer, size_t bytes, unsigned flags),
               attach_to_stream(stream, pointer, bytes, flags));

static int location_type(int place) {
    return place == cudaInvalidDeviceId ? cudaMemLocationTypeInvalid
           : place == cudaCpuDeviceId   ? cudaMemLocationTypeHost
                                        : cudaMemLocationTypeDevice;
}

static Status list_accessors(int *places, size_t count, const PageAdvice *advice) {
    size_t listed = 0;
    for (int place = cudaCpuDeviceId; place < platform.device_count && listed < count; place++)
        if (advice->accessed_by >> (place + 1) & 1) places[listed++] = place;
    while (listed < count) places[listed++] = cudaInvalidDeviceId;
    return STATUS_OK;
}

static Status get_range_attribute(int *value, size_t size, enum cudaMemRangeAttribute attribute,
                                  MemoryRange range) {
    PageAdvice *advice = &(PageAdvice){0};
    TRY(memory_common_advice(range, advice));
    if (!value) return IS_NULL("the place for the result");
    if (!size || size % sizeof *value)
        return INVALID(NULL, "the result has room for %zu bytes; it needs a multiple of 4", size);
    if (size != sizeof *value && attribute != cudaMemRangeAttributeAccessedBy)
        return INVALID(NULL, "the result has room for %zu bytes; it needs exactly 4", size);
    switch (attribute) {
    case cudaMemRangeAttributeReadMostly: return PUT(value, advice->read_mostly);
    case cudaMemRangeAttributeAccessedBy:
        return list_accessors(value, size / sizeof *value, advice);
    case cudaMemRangeAttributePreferredLocation:
    case cudaMemRangeAttributePreferredLocationId: return PUT(value, (int)advice->preferred);
    case cudaMemRangeAttributePreferredLocationType:
        return PUT(value, location_type((int)advice->preferred));
    case cudaMemRangeAttributeLastPrefetchLocation:
    case cudaMemRangeAttributeLastPrefetchLocationId: return PUT(value, (int)advice->last_prefetch);
    case cudaMemRangeAttributeLastPrefetchLocationType:
        return PUT(value, location_type((int)advice->last_prefetch));
    default: return FAILED(cudaErrorInvalidValue);
    }
}

static Status get_range_attributes(void **values, const size_t *sizes,
                                   const enum cudaMemRangeAttribute *attributes, size_t count,
                                   MemoryRange range) {
    if (!values || !sizes || !attributes) return FAILED(cudaErrorInvalidValue);
    for (size_t i = 0; i < count; i++)
        TRY(get_range_attribute(values[i], sizes[i], attributes[i], range));
    return STATUS_OK;
}

BOTH(cudaMemRangeGetAttribute, cuMemRangeGetAttribute,
     (void *value, size_t size, enum cudaMemRangeAttribute attribute, const void *pointer,
      size_t bytes),
     get_range_attribute(value, size, attribute, range_at(pointer, bytes, 0)));
BOTH(cudaMemRangeGetAttributes, cuMemRangeGetAttributes,
     (void **values, size_t *sizes, enum cudaMemRangeAttribute *attributes, size_t count,
      const void *pointer, size_t bytes),
     get_range_attributes(values, sizes, attributes, count, range_at(pointer, bytes, 0)));
