// Appends one capture to the launcher's file (see record/capture.h), which all processes share.
#pragma once

#include "record/capture.h"

typedef struct {
    int file;
    uint64_t start, end, limit; // offsets
    bool has_failed;            // a write did, or would have passed the limit
} CaptureWriter;

// Locks the file. A capture may take half of the room that is left, so that small ones always fit.
bool capture_writer_open(CaptureWriter *writer);
// Its bytes follow, in any number of writes. False if they would not fit.
bool capture_begin_part(CaptureWriter *writer, CapturePartKind kind, uint64_t bytes);
void capture_write(CaptureWriter *writer, const void *data, size_t bytes);
void capture_put_part(CaptureWriter *writer, CapturePartKind kind, const void *data, size_t bytes);
// Drops the parts so far, and any failure.
void capture_start_over(CaptureWriter *writer);
// Only this makes the capture part of the file, unless it has failed.
void capture_writer_close(CaptureWriter *writer, CapturedLaunch launch);
