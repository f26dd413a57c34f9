// The page's timeline, as columns of small integers: a million slices take some 15 MB.
#include <string.h>

#include "report/html/html.h"
#include "report/tracks.h"

// A slice's record without what differs from one occurrence to the next. Slices that agree in it
// share one description.
typedef struct {
    uint64_t type;
    union {
        Kernel kernel;
        Copy copy;
        Managed managed;
        Call call;
        Range range;
        Overhead overhead;
    };
} Likeness;

#define TAKE(member, slice, varying)                                   \
    memcpy(&likeness.member, (slice)->record, sizeof likeness.member); \
    likeness.member.start = likeness.member.end = likeness.member.varying = 0

static Likeness likeness_of(const Slice *slice) {
    Likeness likeness;
    memset(&likeness, 0, sizeof likeness);
    likeness.type = slice->type;
    switch (slice->type) {
    case RECORD_KERNEL: TAKE(kernel, slice, correlation); break;
    case RECORD_COPY: TAKE(copy, slice, correlation); break;
    case RECORD_MANAGED: TAKE(managed, slice, address); break;
    case RECORD_CALL: TAKE(call, slice, correlation); break;
    case RECORD_RANGE: TAKE(range, slice, id); break;
    default: TAKE(overhead, slice, correlation);
    }
    return likeness;
}

static void write_description(const Profile *profile, const Slice *slice, JsonWriter *json) {
    json_begin_object(json, NULL);
    json_string(json, "name", slice_name(profile, slice));
    json_string(json, "category", slice_category(profile, slice));
    json_begin_object(json, "details");
    slice_write_details(profile, slice, json);
    json_end_object(json);
    json_end_object(json);
}

static void write_descriptions(const Report *report, const Tracks *tracks, JsonWriter *json) {
    struct {
        Likeness key;
    } *seen = NULL, entry;
    uint32_t *described_by = NULL;
    size_t count = arrlenu(tracks->slices);
    json_begin_array(json, "descriptions");
    for (size_t i = 0; i < count; i++) {
        if (i % 16384 == 0)
            progress_update(report->progress, "Writing the page", (double)i / count);
        entry.key = likeness_of(&tracks->slices[i]);
        ptrdiff_t index = hmgeti(seen, entry.key);
        if (index < 0) {
            index = hmlen(seen);
            hmputs(seen, entry);
            write_description(report->profile, &tracks->slices[i], json);
        }
        arrput(described_by, index);
    }
    json_end_array(json);
    json_begin_array(json, "description");
    arreach(index, described_by) json_integer(json, NULL, *index);
    json_end_array(json);
    arrfree(described_by);
    hmfree(seen);
}

// "rows" holds the number of slices at each depth.
static void write_track(const Profile *profile, Tracks *tracks, const Track *track,
                        JsonWriter *json) {
    json_begin_object(json, NULL);
    json_integer(json, "pid", track->pid);
    json_string(json, "process", tracks_process_name(tracks, profile, track->pid));
    json_string(json, "group", track->group);
    json_string(json, "name", track->name);
    json_bool(json, "device", track->kind >= TRACK_STREAM);
    json_integer(json, "layer", track->layer);
    json_begin_array(json, "rows");
    const Slice *row = tracks->slices + track->first, *end = row + track->count;
    for (const Slice *slice = row + 1; slice <= end; slice++) {
        if (slice < end && slice->depth == row->depth) continue;
        json_integer(json, NULL, slice - row);
        row = slice;
    }
    json_end_array(json);
    json_end_object(json);
}

// A start counts from the end of the slice before it in the columns, and a launch from the launch
// before it.
static void write_columns(const Tracks *tracks, JsonWriter *json) {
    Time end = tracks->start;
    json_begin_array(json, "gap");
    arreach(slice, tracks->slices) {
        json_integer(json, NULL, slice->start - end);
        end = slice->end;
    }
    json_end_array(json);
    json_begin_array(json, "duration");
    arreach(slice, tracks->slices) json_integer(json, NULL, slice->end - slice->start);
    json_end_array(json);
    int64_t launch = NO_SLICE;
    json_begin_array(json, "launch");
    arreach(slice, tracks->slices) {
        json_integer(json, NULL, slice->launch - launch);
        launch = slice->launch;
    }
    json_end_array(json);
}

Time html_write_timeline(const Report *report, JsonWriter *json) {
    Tracks tracks = tracks_of(report->profile);
    Time origin = tracks.start;
    json_begin_object(json, "timeline");
    json_integer(json, "span", tracks.end - tracks.start);
    json_integer(json, "left_out", (int64_t)tracks.left_out);
    json_begin_array(json, "tracks");
    arreach(track, tracks.list) write_track(report->profile, &tracks, track, json);
    json_end_array(json);
    write_descriptions(report, &tracks, json);
    write_columns(&tracks, json);
    json_end_object(json);
    tracks_free(&tracks);
    return origin;
}
