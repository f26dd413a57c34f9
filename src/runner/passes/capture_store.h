// The launcher's side of record/capture.h: the file, which has no name and which only its user can
// open, and the captures in it.
#pragma once

#include "base/file.h"
#include "profile/profile.h"
#include "record/capture.h"

typedef struct {
    const CapturedLaunch *launch;
    size_t number; // in the file
    Text kernel;
    const char *refusal; // NULL if it can be run
} StoredCapture;

// It starts zeroed, and then has no captures.
typedef struct {
    char *path; // by which other processes open it
    int file;
    Bytes bytes;
    StoredCapture *captures; // a vector
} CaptureStore;

// A failure becomes a notice.
void capture_store_open(CaptureStore *store, Profile *profile);
// Lists the captures, once the program has ended.
void capture_store_read(CaptureStore *store, Profile *profile);
void capture_store_close(CaptureStore *store);
