// The API functions that prefetch managed memory, advise on it, and ask what was advised.
#include "cuda/entry/process.h"
#include "device/objects/allocation.h"
#include "device/schedule/queue.h"
#include "device/watch/paging.h"

static int place_of(struct cudaMemLocation location) {
    if (location.type == cudaMemLocationTypeInvalid) return cudaInvalidDeviceId;
    return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

static bool is_place(int place) { return place == cudaCpuDeviceId || context_of(place); }

typedef struct {
    Advice *first; // NULL, with the failure explained, unless the range is all managed memory
    size_t count;
} Pages;

static Pages pages_at(const void *pointer, size_t bytes) {
    Pages pages = {0};
    pages.first =
        managed_advice((MemoryRange){.address = address_of(pointer), .bytes = bytes}, &pages.count);
    if (pages.first) return pages;
    const SoftAllocation *allocation = soft_find(address_of(pointer));
    if (allocation && allocation->touched_pages)
        explain_failure("make the size and the allocation agree; both are in bytes.",
                        "%s bytes from offset %s do not fit in %s", units_count(bytes).text,
                        units_count(address_of(pointer) - allocation->address).text,
                        allocation_name(allocation).text);
    else
        explain_failure("allocate it with cudaMallocManaged.",
                        "the pointer is not to managed memory");
    return pages;
}

static cudaError_t prefetch(const void *pointer, size_t bytes, int place, cudaStream_t stream) {
    if (!is_place(place)) return cudaErrorInvalidDevice;
    Pages pages = pages_at(pointer, bytes);
    if (!pages.first) return cudaErrorInvalidValue;
    if (!bytes) return INVALID(NULL, "the size is 0");
    for (size_t i = 0; i < pages.count; i++) pages.first[i].last_prefetch = (int8_t)place;
    Work work = {.kind = WORK_PREFETCH, .range = {address_of(pointer), bytes, place}};
    return stream_submit(stream, work, SUBMIT_ASYNC);
}

static void advise_page(Advice *advice, enum cudaMemoryAdvise what, int place) {
    switch (what) {
    case cudaMemAdviseSetReadMostly: advice->read_mostly = true; break;
    case cudaMemAdviseUnsetReadMostly: advice->read_mostly = false; break;
    case cudaMemAdviseSetPreferredLocation: advice->preferred = (int8_t)place; break;
    case cudaMemAdviseUnsetPreferredLocation: advice->preferred = cudaInvalidDeviceId; break;
    case cudaMemAdviseSetAccessedBy: advice->accessed_by |= 1U << (place + 1); break;
    case cudaMemAdviseUnsetAccessedBy: advice->accessed_by &= ~(1U << (place + 1)); break;
    }
}

static cudaError_t advise(const void *pointer, size_t bytes, enum cudaMemoryAdvise what,
                          int place) {
    Pages pages = pages_at(pointer, bytes);
    if (!pages.first) return cudaErrorInvalidValue;
    if (what < cudaMemAdviseSetReadMostly || what > cudaMemAdviseUnsetAccessedBy)
        return UNKNOWN_ENUM("a cudaMemoryAdvise", what);
    bool placed = what == cudaMemAdviseSetPreferredLocation || what >= cudaMemAdviseSetAccessedBy;
    if (placed && !is_place(place)) return cudaErrorInvalidDevice;
    for (size_t i = 0; i < pages.count; i++) advise_page(&pages.first[i], what, place);
    return cudaSuccess;
}

REVISED_STREAM_API(cudaMemPrefetchAsync, _v2,
                   (const void *pointer, size_t bytes, struct cudaMemLocation location,
                    unsigned flags, cudaStream_t stream),
                   flags ? BAD_FLAGS(flags) : prefetch(pointer, bytes, place_of(location), stream));
CUDA12_STREAM_API(cudaMemPrefetchAsync,
                  (const void *pointer, size_t bytes, int device, cudaStream_t stream),
                  prefetch(pointer, bytes, device, stream));
REVISED_API(cudaMemAdvise,
            (const void *pointer, size_t bytes, enum cudaMemoryAdvise what,
             struct cudaMemLocation location),
            advise(pointer, bytes, what, place_of(location)));
CUDA12_API(cudaMemAdvise,
           (const void *pointer, size_t bytes, enum cudaMemoryAdvise what, int device),
           advise(pointer, bytes, what, device));

// The host and the devices may use managed memory at once, so attaching it changes nothing.
static cudaError_t attach(cudaStream_t stream, const void *pointer, size_t bytes, unsigned flags) {
    const Queue *queue = queue_of(stream);
    if (!queue) return cudaErrorInvalidResourceHandle;
    bool valid = flags == cudaMemAttachGlobal || flags == cudaMemAttachHost ||
                 (flags == cudaMemAttachSingle && queue->kind != STREAM_DEFAULT);
    if (!valid) return INVALID(NULL, "the flags 0x%x are not valid for this stream", flags);
    if (!pages_at(pointer, bytes).first) return cudaErrorInvalidValue;
    return stream_submit(stream, (Work){.kind = WORK_NOTHING}, SUBMIT_ASYNC);
}

STREAM_API(cudaStreamAttachMemAsync,
           (cudaStream_t stream, void *pointer, size_t bytes, unsigned flags),
           attach(stream, pointer, bytes, flags));

static int location_type(int place) {
    return place == cudaInvalidDeviceId ? cudaMemLocationTypeInvalid
           : place == cudaCpuDeviceId   ? cudaMemLocationTypeHost
                                        : cudaMemLocationTypeDevice;
}

static cudaError_t list_users(int *places, size_t count, const Advice *advice) {
    size_t listed = 0;
    for (int place = cudaCpuDeviceId; place < runtime.device_count && listed < count; place++)
        if (advice->accessed_by >> (place + 1) & 1) places[listed++] = place;
    while (listed < count) places[listed++] = cudaInvalidDeviceId;
    return cudaSuccess;
}

// What holds for every one of the pages.
static Advice common_advice(Pages pages) {
    Advice all = *pages.first;
    for (const Advice *page = pages.first; page < pages.first + pages.count; page++) {
        all.read_mostly &= page->read_mostly;
        all.accessed_by &= page->accessed_by;
        if (all.preferred != page->preferred) all.preferred = cudaInvalidDeviceId;
        if (all.last_prefetch != page->last_prefetch) all.last_prefetch = cudaInvalidDeviceId;
    }
    return all;
}

static cudaError_t get_attribute(int *value, size_t size, enum cudaMemRangeAttribute attribute,
                                 Pages pages) {
    if (!pages.first) return cudaErrorInvalidValue;
    if (!value) return IS_NULL("the place for the result");
    if (!size || size % sizeof *value)
        return INVALID(NULL, "the result has room for %zu bytes; it needs a multiple of 4", size);
    const Advice *advice = (Advice[]){common_advice(pages)};
    switch (attribute) {
    case cudaMemRangeAttributeReadMostly: return PUT(value, advice->read_mostly);
    case cudaMemRangeAttributeAccessedBy: return list_users(value, size / sizeof *value, advice);
    case cudaMemRangeAttributePreferredLocation:
    case cudaMemRangeAttributePreferredLocationId: return PUT(value, (int)advice->preferred);
    case cudaMemRangeAttributePreferredLocationType:
        return PUT(value, location_type((int)advice->preferred));
    case cudaMemRangeAttributeLastPrefetchLocation:
    case cudaMemRangeAttributeLastPrefetchLocationId: return PUT(value, (int)advice->last_prefetch);
    case cudaMemRangeAttributeLastPrefetchLocationType:
        return PUT(value, location_type((int)advice->last_prefetch));
    default: return cudaErrorInvalidValue;
    }
}

static cudaError_t get_attributes(void **values, const size_t *sizes,
                                  const enum cudaMemRangeAttribute *attributes, size_t count,
                                  Pages pages) {
    if (!values || !sizes || !attributes) return cudaErrorInvalidValue;
    for (size_t i = 0; i < count; i++)
        TRY(get_attribute(values[i], sizes[i], attributes[i], pages));
    return cudaSuccess;
}

API(cudaMemRangeGetAttribute,
    (void *value, size_t size, enum cudaMemRangeAttribute attribute, const void *pointer,
     size_t bytes),
    get_attribute(value, size, attribute, pages_at(pointer, bytes)));
API(cudaMemRangeGetAttributes,
    (void **values, size_t *sizes, enum cudaMemRangeAttribute *attributes, size_t count,
     const void *pointer, size_t bytes),
    get_attributes(values, sizes, attributes, count, pages_at(pointer, bytes)));
