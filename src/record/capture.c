// Walks a file of captures, never past its end.
#include "record/capture.h"

#include <string.h>

const CapturedLaunch *capture_next(const void *file, size_t size, const CapturedLaunch *previous) {
    const CaptureFile *header = file;
    if (size < sizeof *header || header->bytes > size - sizeof *header) return NULL;
    const char *first = (const char *)(header + 1);
    const char *at = previous ? (const char *)previous + previous->bytes : first;
    uint64_t left = header->bytes - (uint64_t)(at - first);
    const CapturedLaunch *launch = (const void *)at;
    return left >= sizeof *launch && launch->bytes >= sizeof *launch && launch->bytes <= left &&
                   launch->bytes == capture_padded(launch->bytes)
               ? launch
               : NULL;
}

static const CapturePart *part_after(const CapturePart *part) {
    return (const void *)((const char *)(part + 1) + capture_padded(part->bytes));
}

const CapturePart *capture_next_part(const CapturedLaunch *launch, CapturePartKind kind,
                                     const CapturePart *previous) {
    const CapturePart *part = previous ? part_after(previous) : (const void *)(launch + 1);
    for (;; part = part_after(part)) {
        uint64_t left = launch->bytes - (uint64_t)((const char *)part - (const char *)launch);
        if (left < sizeof *part || part->bytes > left - sizeof *part) return NULL;
        if (part->kind == kind) return part;
    }
}

const char *capture_text(const CapturedLaunch *launch, CapturePartKind kind) {
    const CapturePart *part = capture_next_part(launch, kind, NULL);
    return part && memchr(capture_part_data(part), 0, part->bytes) ? capture_part_data(part) : NULL;
}
