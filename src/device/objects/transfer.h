// Checks a copy or a fill, of up to three dimensions, as the card would.
#pragma once

#include "device/objects/array.h"
#include "device/objects/work.h"

static inline bool extent_is_empty(struct cudaExtent extent) {
    return !extent.width || !extent.height || !extent.depth;
}

static inline bool transfer_is_host(MemoryKind memory) {
    return memory == MEMORY_PAGEABLE || memory == MEMORY_PINNED;
}

static inline CopyEnd transfer_rows_at(const void *pointer, size_t pitch, size_t rows) {
    return (CopyEnd){.address = address_of(pointer), .pitch = pitch, .rows = rows};
}

// The offset of the nth of all rows.
static inline size_t transfer_row_offset(const CopyEnd *end, struct cudaExtent extent, size_t row) {
    return (row / extent.height * end->rows + row % extent.height) * end->pitch;
}

// The end of a copy of `extent` from `at` on, whose width and x are in bytes.
Status transfer_end_in_array(const Array *array, struct cudaPos at, struct cudaExtent extent,
                             CopyEnd *end);
// From the first byte to the last. UINT64_MAX if that overflows.
uint64_t transfer_span(const CopyEnd *end, struct cudaExtent extent);

// How many of a row's bytes, from that offset, lie before the end's `excess`.
size_t transfer_row_room(const CopyEnd *end, struct cudaExtent extent, size_t offset);

// Only `address`, `pitch` and `rows` of the ends need be set.
Status transfer_describe_copy(CopyEnd to, CopyEnd from, struct cudaExtent extent,
                              enum cudaMemcpyKind direction, DeviceWork *work);
Status transfer_describe_fill(CopyEnd to, struct cudaExtent extent, uint64_t value,
                              uint32_t element_bytes, DeviceWork *work);
