// Copies and fills: checking one as the card would, recording it, and moving its bytes.
#pragma once

#include "device/objects/work.h"

static inline bool transfer_is_host(MemoryKind memory) {
    return memory == MEMORY_PAGEABLE || memory == MEMORY_PINNED;
}

// Only `address`, `pitch` and `rows` of the ends need be set.
Work transfer_copy_work(CopyEnd to, CopyEnd from, struct cudaExtent extent,
                        enum cudaMemcpyKind direction);
Work transfer_fill_work(CopyEnd to, struct cudaExtent extent, uint32_t value,
                        uint32_t element_bytes);

void transfer_record_copy(const CopyWork *copy, const Origin *origin);
void transfer_record_fill(const FillWork *fill, const Origin *origin);

// These give up the lock meanwhile. Memory that has been freed since is a defect, and a fault of
// the context.
void transfer_copy(const CopyWork *copy, const Origin *origin);
void transfer_fill(const FillWork *fill, const Origin *origin);
