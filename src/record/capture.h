// Launches that were captured on a GPU, to be run on the software device. They lie one after
// another in a file that the launcher holds open and that has no name, so it goes when the launcher
// does.
//
// The file starts with a CaptureFile. A capture is a CapturedLaunch and then parts, each a
// CapturePart and its bytes, padded to 8.
#pragma once

#include <stddef.h>

#include "record/record.h"

// The most memory that is copied for one launch, and the most that the file holds.
#define CAPTURE_MOST_BYTES (UINT64_C(2) << 30)
#define CAPTURE_FILE_MOST_BYTES (UINT64_C(8) << 30)

// The commonest refusal.
#define CAPTURE_NO_PTX "it has no PTX"

typedef struct {
    uint64_t bytes; // of the captures that are whole
} CaptureFile;

typedef struct {
    uint64_t bytes; // with its parts
    Sample sample;  // with no `id` or `kernel`
    uint32_t dynamic_shared_bytes, cluster[3], is_cooperative;
} CapturedLaunch;

typedef enum {
    CAPTURED_SYMBOL,    // the kernel's, with its NUL
    CAPTURED_REFUSAL,   // a clause, with its NUL: why there is nothing to run
    CAPTURED_CODE,      // a cubin with PTX: see binary/cubin_ptx.h
    CAPTURED_ARGUMENTS, // laid out as the kernel has them
    CAPTURED_MEMORY,    // a CapturedMemory, and its bytes unless they cannot matter
    CAPTURED_VARIABLE,  // its symbol with a NUL, and then its bytes
    CAPTURED_TENSOR_MAP,
} CapturePartKind;

typedef struct {
    uint64_t kind, bytes;
} CapturePart;

typedef struct {
    uint64_t address, bytes;
    uint64_t is_hosts; // pinned memory, which a kernel reaches across the link
} CapturedMemory;

// The arguments of the cuTensorMapEncodeTiled that made the map at `offset` in the kernel's.
enum { CAPTURED_MOST_RANK = 5 };
typedef struct {
    uint64_t address, sizes[CAPTURED_MOST_RANK], strides[CAPTURED_MOST_RANK];
    uint32_t box[CAPTURED_MOST_RANK], steps[CAPTURED_MOST_RANK];
    uint32_t offset, type, rank, interleave, swizzle, promotion, fill;
} CapturedTensorMap;

static inline uint64_t capture_padded(uint64_t bytes) { return bytes + -bytes % 8; }

// In a file's bytes: the first capture if `previous` is NULL, else the next; NULL after the last.
const CapturedLaunch *capture_next(const void *file, size_t size, const CapturedLaunch *previous);
// The same for a capture's parts of one kind.
const CapturePart *capture_next_part(const CapturedLaunch *launch, CapturePartKind kind,
                                     const CapturePart *previous);

static inline const void *capture_part_data(const CapturePart *part) { return part + 1; }

// The text of a symbol or a refusal, or NULL if the capture has none.
const char *capture_text(const CapturedLaunch *launch, CapturePartKind kind);
