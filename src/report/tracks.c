// Lays a profile's timed records out as tracks.
#include "report/tracks.h"

#include <string.h>

enum { MOST_LAYERS = 128, MOST_DEPTH = 250 };
// Threads that never call CUDA, such as a profiler's own, share one track.
static const uint32_t OTHER_THREADS = UINT32_MAX;

typedef struct {
    uint32_t pid, owner; // the thread or device
    uint32_t stream;     // or the ManagedKind
    uint32_t kind;
} TrackPlace;

// All the slices of a thread or stream, before they are split into layers.
typedef struct {
    TrackPlace key;
    Slice *value;
} Pile;

typedef struct {
    uint64_t key; // process and correlation
    size_t value; // the index of a Call
} Correlation;

typedef struct {
    const Profile *profile;
    Pile *piles;
    Correlation *calls;
} PileBuilder;

static void add_slice(PileBuilder *builder, TrackPlace place, Slice slice) {
    if (!is_known(slice.start) || slice.end < slice.start) return;
    Pile *pile = hmgetp_null(builder->piles, place);
    if (!pile) {
        hmput(builder->piles, place, NULL);
        pile = hmgetp(builder->piles, place);
    }
    arrput(pile->value, slice);
}

#define SLICE(item) \
    ((Slice){(item)->start, (item)->end, item, .launch = NO_SLICE, .type = RECORD_TYPE_OF(item)})

// Until link_launches, `launch` is the index of a Call.
static void add_work_slice(PileBuilder *builder, TrackPlace place, Slice slice,
                           uint32_t correlation) {
    const Correlation *call = hmgetp_null(builder->calls, pair_key(place.pid, correlation));
    if (call) slice.launch = (int32_t)call->value;
    if (call && !is_known(slice.start))
        slice.start = slice.end = builder->profile->calls[call->value].end;
    add_slice(builder, place, slice);
}

static void add_host_slices(PileBuilder *builder) {
    const Profile *profile = builder->profile;
    arreach(call, profile->calls) {
        add_slice(builder, (TrackPlace){call->pid, call->thread, 0, TRACK_CALLS}, SLICE(call));
        // A driver call may share the correlation of the runtime call around it.
        uint64_t key = pair_key(call->pid, call->correlation);
        if (call->correlation && hmgeti(builder->calls, key) < 0)
            hmput(builder->calls, key, call - profile->calls);
    }
    arreach(range, profile->ranges) {
        Slice slice = SLICE(range);
        const Process *process = is_known(range->end) ? NULL : profile_process(profile, range->pid);
        if (process) slice.end = process->end > slice.start ? process->end : slice.start;
        add_slice(builder, (TrackPlace){range->pid, range->thread, 0, TRACK_RANGES}, slice);
    }
    arreach(overhead, profile->overheads) {
        TrackPlace calls = {overhead->pid, overhead->thread, 0, TRACK_CALLS};
        uint32_t thread = hmgeti(builder->piles, calls) >= 0 ? overhead->thread : OTHER_THREADS;
        add_slice(builder, (TrackPlace){overhead->pid, thread, 0, TRACK_OVERHEAD}, SLICE(overhead));
    }
}

static void add_device_slices(PileBuilder *builder) {
    arreach(kernel, builder->profile->kernels) {
        TrackPlace place = {kernel->pid, kernel->device, kernel->stream, TRACK_STREAM};
        add_work_slice(builder, place, SLICE(kernel), kernel->correlation);
    }
    arreach(copy, builder->profile->copies) {
        TrackPlace place = {copy->pid, copy->device, copy->stream, TRACK_STREAM};
        add_work_slice(builder, place, SLICE(copy), copy->correlation);
    }
    arreach(managed, builder->profile->managed) {
        TrackPlace place = {managed->pid, managed->device, managed->kind, TRACK_MANAGED};
        add_work_slice(builder, place, SLICE(managed), managed->correlation);
    }
}

static int compare_piles(const void *left, const void *right) {
    const TrackPlace *a = left, *b = right;
    if (a->pid != b->pid) return COMPARE(a->pid, b->pid);
    int side = COMPARE(a->kind >= TRACK_STREAM, b->kind >= TRACK_STREAM);
    if (side) return side;
    if (a->owner != b->owner) return COMPARE(a->owner, b->owner);
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : COMPARE(a->stream, b->stream);
}

// Before the layers are known, this puts each slice after those that enclose it.
static int compare_slices(const void *left, const void *right) {
    const Slice *a = left, *b = right;
    if (a->track != b->track) return COMPARE(a->track, b->track);
    if (a->depth != b->depth) return COMPARE(a->depth, b->depth);
    if (a->start != b->start) return COMPARE(a->start, b->start);
    return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(a->record, b->record);
}

// `open` holds the ends of a layer's open slices. False if the slice does not fit there.
static bool fit_in_layer(Time **open, Slice *slice, size_t most_depth) {
    while (arrlen(*open) && arrlast(*open) <= slice->start) arrsetlen(*open, arrlenu(*open) - 1);
    if (arrlenu(*open) >= most_depth || (arrlen(*open) && arrlast(*open) < slice->end))
        return false;
    slice->depth = arrlenu(*open);
    arrput(*open, slice->end);
    return true;
}

static const char *labelled_id(Arena *arena, const char *noun, uint32_t id, const char *label) {
    return label && *label ? arena_printf(arena, "%s %u: %s", noun, id, label)
                           : arena_printf(arena, "%s %u", noun, id);
}

static Track name_track(Arena *arena, const Profile *profile, const Pile *pile) {
    static const char *const host_names[] = {"Ranges", "CUDA calls", "Overhead"};
    TrackPlace place = pile->key;
    Track track = {.pid = place.pid, .kind = place.kind};
    if (place.kind < TRACK_STREAM) {
        track.group = labelled_id(arena, "Thread", place.owner,
                                  profile_label(profile, place.pid, LABEL_THREAD, place.owner));
        if (place.owner == OTHER_THREADS) track.group = "Other threads";
        track.name = host_names[place.kind];
        return track;
    }
    const Device *device = profile_device(profile, place.pid, place.owner);
    const char *label = profile_label(profile, place.pid, LABEL_DEVICE, place.owner);
    track.group = labelled_id(arena, "GPU", place.owner,
                              label || !device ? label : profile_string(profile, device->name));
    const Stream *stream = profile_stream(profile, place.pid, place.stream);
    label = profile_label(profile, place.pid, LABEL_STREAM, place.stream);
    if (!label && stream && stream->kind == STREAM_DEFAULT) label = "default";
    track.name = place.kind == TRACK_MANAGED ? slice_name(profile, pile->value)
                                             : labelled_id(arena, "Stream", place.stream, label);
    return track;
}

static void lay_out_pile(Tracks *tracks, const Profile *profile, Pile *pile) {
    Time *open[MOST_LAYERS] = {0};
    size_t first_track = arrlenu(tracks->list), first = arrlenu(tracks->slices);
    size_t most_depth = pile->key.kind < TRACK_STREAM ? MOST_DEPTH : 1;
    Track track = name_track(&tracks->arena, profile, pile);
    arrsort(pile->value, compare_slices);
    arreach(slice, pile->value) {
        for (track.layer = 0; track.layer < MOST_LAYERS; track.layer++)
            if (fit_in_layer(&open[track.layer], slice, most_depth)) break;
        if (track.layer == MOST_LAYERS) {
            tracks->left_out++;
            continue;
        }
        slice->track = first_track + track.layer;
        if (slice->track == arrlenu(tracks->list)) arrput(tracks->list, track);
        tracks->list[slice->track].count++;
        arrput(tracks->slices, *slice);
        if (slice->start < tracks->start) tracks->start = slice->start;
        if (slice->end > tracks->end) tracks->end = slice->end;
    }
    qsort(tracks->slices + first, arrlenu(tracks->slices) - first, sizeof(Slice), compare_slices);
    for (size_t i = first_track; i < arrlenu(tracks->list); first += tracks->list[i++].count)
        tracks->list[i].first = first;
    for (size_t layer = 0; layer < MOST_LAYERS; layer++) arrfree(open[layer]);
}

static void link_launches(Tracks *tracks, const Profile *profile) {
    int32_t *slice_of_call = NULL;
    for (size_t i = 0; i < arrlenu(profile->calls); i++) arrput(slice_of_call, NO_SLICE);
    arreach(slice, tracks->slices) {
        if (slice->type == RECORD_CALL)
            slice_of_call[(const Call *)slice->record - profile->calls] = slice - tracks->slices;
    }
    arreach(slice, tracks->slices) {
        if (slice->launch != NO_SLICE) slice->launch = slice_of_call[slice->launch];
    }
    arrfree(slice_of_call);
}

Tracks tracks_of(const Profile *profile) {
    PileBuilder builder = {.profile = profile};
    add_host_slices(&builder);
    add_device_slices(&builder);
    hmfree(builder.calls);

    Tracks tracks = {.start = builder.piles ? INT64_MAX : 0};
    if (builder.piles) qsort(builder.piles, hmlenu(builder.piles), sizeof(Pile), compare_piles);
    for (size_t i = 0; i < hmlenu(builder.piles); i++) {
        lay_out_pile(&tracks, profile, &builder.piles[i]);
        arrfree(builder.piles[i].value);
    }
    hmfree(builder.piles);
    link_launches(&tracks, profile);
    return tracks;
}

void tracks_free(Tracks *tracks) {
    arrfree(tracks->list);
    arrfree(tracks->slices);
    arena_free(&tracks->arena);
}

const char *tracks_process_name(Tracks *tracks, const Profile *profile, uint32_t pid) {
    const Process *process = profile_process(profile, pid);
    const char *id = process && is_known(process->rank)
                         ? arena_printf(&tracks->arena, "process %u, rank %d", pid, process->rank)
                         : arena_printf(&tracks->arena, "process %u", pid);
    if (!process || !process->command) return id;
    const char *command = profile_string(profile, process->command);
    const char *end = command + strcspn(command, " "),
               *slash = memrchr(command, '/', end - command);
    const char *program = slash ? slash + 1 : command;
    return arena_printf(&tracks->arena, "%.*s (%s)", (int)(end - program), program, id);
}
