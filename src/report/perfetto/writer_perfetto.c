// --perfetto: the timeline in the Trace Event format, which Perfetto and chrome://tracing open.
#include "profile/source.h"
#include "report/report.h"
#include "report/tracks.h"

typedef struct {
    const Profile *profile;
    Tracks tracks;
    JsonWriter *json;
} PerfettoTrace;

// Perfetto reserves process 0 for the system's idle task.
static int64_t trace_pid(uint32_t pid) { return pid ? pid : INT32_MAX; }

static void write_time(const PerfettoTrace *trace, const char *key, Time nanoseconds) {
    json_number(trace->json, key, (double)nanoseconds / 1000);
}

static void begin_trace_event(const PerfettoTrace *trace, const char *phase, const char *name,
                              uint32_t pid) {
    json_begin_object(trace->json, NULL);
    json_string(trace->json, "ph", phase);
    json_string(trace->json, "name", name);
    json_integer(trace->json, "pid", trace_pid(pid));
}

// Each track is a thread, numbered above Linux's process ids so that none is taken for a main
// thread.
static void begin_on_track(const PerfettoTrace *trace, const char *phase, const char *name,
                           size_t track) {
    begin_trace_event(trace, phase, name, trace->tracks.list[track].pid);
    json_integer(trace->json, "tid", 10000000 + (int64_t)track);
}

static void begin_at_slice(const PerfettoTrace *trace, const char *phase, const char *name,
                           const char *category, const Slice *slice) {
    begin_on_track(trace, phase, name, slice->track);
    json_string(trace->json, "cat", category);
    write_time(trace, "ts", slice->start - trace->tracks.start);
}

static void end_with_text(const PerfettoTrace *trace, const char *key, const char *text) {
    json_begin_object(trace->json, "args");
    json_string(trace->json, key, text);
    json_end_object(trace->json);
    json_end_object(trace->json);
}

static void write_track_names(PerfettoTrace *trace) {
    arreach(track, trace->tracks.list) {
        if (track == trace->tracks.list || track->pid != track[-1].pid) {
            begin_trace_event(trace, "M", "process_name", track->pid);
            end_with_text(trace, "name",
                          tracks_process_name(&trace->tracks, trace->profile, track->pid));
        }
        begin_on_track(trace, "M", "thread_name", track - trace->tracks.list);
        end_with_text(trace, "name",
                      arena_printf(&trace->tracks.arena, "%s / %s", track->group, track->name));
    }
}

static void write_flow(const PerfettoTrace *trace, const Slice *work) {
    begin_at_slice(trace, "s", "launch", "launch", &trace->tracks.slices[work->launch]);
    json_integer(trace->json, "id", work - trace->tracks.slices);
    json_end_object(trace->json);
    begin_at_slice(trace, "f", "launch", "launch", work);
    json_integer(trace->json, "id", work - trace->tracks.slices);
    json_string(trace->json, "bp", "e"); // it ends at the slice that is there, not at the next
    json_end_object(trace->json);
}

static void write_slice(const PerfettoTrace *trace, const Slice *slice) {
    const Profile *profile = trace->profile;
    begin_at_slice(trace, "X", slice_name(profile, slice), slice_category(profile, slice), slice);
    write_time(trace, "dur", slice->end - slice->start);
    json_begin_object(trace->json, "args");
    slice_write_details(profile, slice, trace->json);
    json_end_object(trace->json);
    json_end_object(trace->json);
    // Perfetto cannot end a flow before its start, as two clocks that disagree would have it.
    if (slice->launch != NO_SLICE && trace->tracks.slices[slice->launch].start <= slice->start)
        write_flow(trace, slice);
}

static void write_sensors(PerfettoTrace *trace) {
    static const char *const names[SENSOR_KINDS] = {"SM MHz", "memory MHz", "Celsius", "milliwatts",
                                                    "fan percent"};
    arreach(sensor, trace->profile->sensors) {
        if (sensor->kind >= SENSOR_KINDS || sensor->time < trace->tracks.start) continue;
        char name[32];
        snprintf(name, sizeof name, "GPU %u", sensor->device);
        begin_trace_event(trace, "C", name, sensor->pid);
        write_time(trace, "ts", sensor->time - trace->tracks.start);
        json_begin_object(trace->json, "args");
        json_integer(trace->json, names[sensor->kind], sensor->value);
        json_end_object(trace->json);
        json_end_object(trace->json);
    }
}

static void write_findings(const PerfettoTrace *trace, const Findings *findings) {
    arreach(finding, findings->list) {
        if (finding->start < trace->tracks.start) continue;
        begin_trace_event(trace, "i", finding->title, finding->pid);
        json_string(trace->json, "cat", "finding");
        json_string(trace->json, "s", "p"); // it belongs to the process, not to a thread
        write_time(trace, "ts", finding->start - trace->tracks.start);
        json_begin_object(trace->json, "args");
        json_string(trace->json, "evidence", finding->evidence);
        json_string(trace->json, "fix", finding->fix);
        json_end_object(trace->json);
        json_end_object(trace->json);
    }
}

static void write_perfetto_trace(const Report *report, FILE *stream) {
    PerfettoTrace trace = {report->profile, tracks_of(report->profile),
                           json_open(stream, JSON_COMPACT)};
    json_begin_object(trace.json, NULL);
    json_begin_array(trace.json, "traceEvents");
    write_track_names(&trace);
    size_t count = arrlenu(trace.tracks.slices);
    for (size_t i = 0; i < count; i++) {
        if (i % 16384 == 0)
            progress_update(report->progress, "Writing the trace", (double)i / count);
        write_slice(&trace, &trace.tracks.slices[i]);
    }
    write_sensors(&trace);
    write_findings(&trace, report->findings);
    json_end_array(trace.json);
    json_string(trace.json, "displayTimeUnit", "ns");
    json_begin_object(trace.json, "otherData");
    json_string(trace.json, "times",
                source_name(profile_source(trace.profile, NUMBERS_TIMES).source));
    json_integer(trace.json, "events_left_out", (int64_t)trace.tracks.left_out);
    json_end_object(trace.json);
    json_end_object(trace.json);
    json_close(trace.json);
    tracks_free(&trace.tracks);
}

const Writer writer_perfetto = {.name = "perfetto",
                                .help = "the timeline, for ui.perfetto.dev",
                                .write = write_perfetto_trace,
                                .needs_events = true};
