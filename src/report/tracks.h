// A profile's timed records, laid out as the tracks of a timeline.
#pragma once

#include "base/json.h"
#include "profile/profile.h"

// In the order in which they are shown: a thread's tracks, then a device's.
typedef enum { TRACK_RANGES, TRACK_CALLS, TRACK_OVERHEAD, TRACK_STREAM, TRACK_MANAGED } TrackKind;

enum { NO_SLICE = -1 };

// Work whose times are not known is an instant at the call that started it.
typedef struct {
    Time start, end;
    const void *record; // a Range, Call, Overhead, Kernel, Copy or Managed
    uint32_t track;
    int32_t launch; // the slice of the call that started this work, or NO_SLICE
    uint8_t type;   // the RecordType
    uint8_t depth;  // the number of slices of its track that enclose it
} Slice;

// On a host track, two slices either nest or are apart; on a device track they are apart. Those
// that would break this go to a further `layer` of the same thread or stream.
typedef struct {
    uint32_t pid;
    TrackKind kind;
    uint32_t layer;
    size_t first, count; // of its slices, which are in order of depth and then of start
    const char *group;   // "Thread 4242", "GPU 0: NVIDIA H100"
    const char *name;    // "CUDA calls", "Stream 7"
} Track;

typedef struct {
    Track *list;
    Slice *slices;
    Time start, end;
    size_t left_out; // slices beyond the limits on layers and depth
    Arena arena;
} Tracks;

Tracks tracks_of(const Profile *profile);
void tracks_free(Tracks *tracks);

// "train.py (process 77, rank 2)"
const char *tracks_process_name(Tracks *tracks, const Profile *profile, uint32_t pid);

// "kernel", "copy", "memset", "managed", "call", "wait", "range", "operator" or "overhead".
const char *slice_category(const Profile *profile, const Slice *slice);
// Short: a kernel's name has no parameters.
const char *slice_name(const Profile *profile, const Slice *slice);
// Writes what else is known of it, but for its times and ids, as members of an open object.
void slice_write_details(const Profile *profile, const Slice *slice, JsonWriter *json);
