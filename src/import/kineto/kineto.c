// Makes records of a Kineto trace's events.
#include "import/kineto/kineto.h"

#include <string.h>

#include "base/text.h"
#include "import/translate.h"

static uint32_t event_number_or(const KinetoEvent *event, KinetoNumber which, uint32_t otherwise) {
    return (uint32_t)known_or(event->numbers[which], otherwise);
}

static uint32_t event_number(const KinetoEvent *event, KinetoNumber which) {
    return event_number_or(event, which, 0);
}

// A device's events are drawn with the device as their process, and the stream as their thread.
#define WORK_OF(records, event)                                                       \
    .start = (event)->start, .end = (event)->end, .pid = (records)->pid,              \
    .device = event_number_or(event, KINETO_DEVICE, event_number(event, KINETO_PID)), \
    .context = event_number(event, KINETO_CONTEXT),                                   \
    .stream = event_number_or(event, KINETO_STREAM, event_number(event, KINETO_TID)), \
    .correlation = event_number(event, KINETO_CORRELATION),                           \
    .graph = event_number(event, KINETO_GRAPH)

static void put_kineto_kernel(KinetoRecords *records, const KinetoEvent *event) {
    int32_t shared = (int32_t)event->numbers[KINETO_SHARED]; // static and dynamic together
    profile_put(records->profile,
                &(Kernel){WORK_OF(records, event), .name = event->name,
                          .grid_x = event_number(event, KINETO_GRID),
                          .grid_y = event_number(event, KINETO_GRID + 1),
                          .grid_z = event_number(event, KINETO_GRID + 2),
                          .block_x = event_number(event, KINETO_BLOCK),
                          .block_y = event_number(event, KINETO_BLOCK + 1),
                          .block_z = event_number(event, KINETO_BLOCK + 2),
                          .registers = (int32_t)event->numbers[KINETO_REGISTERS],
                          .static_shared = shared,
                          .dynamic_shared = is_known(shared) ? 0 : UNKNOWN(int32_t),
                          .local_bytes = UNKNOWN(int32_t)});
}

// The name is "Memcpy HtoD (Pageable -> Device)" or "Memset (Device)".
static void put_kineto_copy(KinetoRecords *records, const KinetoEvent *event) {
    const char *name = profile_string(records->profile, event->name);
    const char *first = strchr(name, '('), *second = strstr(name, "-> ");
    MemoryKind memory = first ? translate_memory_name(first + 1) : MEMORY_UNKNOWN;
    Copy copy = {WORK_OF(records, event),
                 .bytes = translate_bytes(event->numbers[KINETO_BYTES]),
                 .kind = COPY_MEMSET,
                 .to_memory = memory,
                 .from_device = (uint8_t)event_number(event, KINETO_FROM_DEVICE),
                 .to_device = (uint8_t)event_number(event, KINETO_TO_DEVICE)};
    if (event->category == KINETO_COPY) {
        copy.kind = translate_copy_name(name);
        copy.from_memory = memory;
        copy.to_memory = second ? translate_memory_name(second + 3) : MEMORY_UNKNOWN;
    }
    profile_put(records->profile, &copy);
}

static void put_kineto_sync(KinetoRecords *records, const KinetoEvent *event) {
    const char *name = profile_string(records->profile, event->name);
    Sync sync = {.pid = records->pid,
                 .correlation = event_number(event, KINETO_CORRELATION),
                 .context = event_number(event, KINETO_CONTEXT),
                 .stream =
                     text_starts_with(name, "Stream") ? event_number(event, KINETO_STREAM) : NO_ID,
                 .event = strstr(name, "Event") ? event_number(event, KINETO_EVENT) : NO_ID};
    translate_put_wait(records->profile, sync);

    // The recording of an event appears only in the waits for it.
    __typeof__(*records->recorded) call = {event->numbers[KINETO_EVENT_CALL]};
    if (call.key <= 0 || hmgeti(records->recorded, call.key) >= 0) return;
    hmputs(records->recorded, call);
    sync.kind = SYNC_EVENT_RECORD;
    sync.correlation = (uint32_t)call.key;
    sync.stream = event_number(event, KINETO_EVENT_STREAM);
    profile_put(records->profile, &sync);
}

static void put_kineto_range(KinetoRecords *records, const KinetoEvent *event, RangeKind kind) {
    Range range = {.start = event->start,
                   .end = event->end,
                   .pid = records->pid,
                   .thread = event_number(event, KINETO_TID),
                   .name = event->caller,
                   .kind = RANGE_FUNCTION};
    const Range *last = &records->last_caller;
    bool within_last = last->name == range.name && last->thread == range.thread &&
                       last->start <= range.start && range.end <= last->end;
    if (event->caller && !within_last) {
        records->last_caller = range;
        profile_put(records->profile, &range);
    }
    range.name = event->name;
    range.kind = kind;
    profile_put(records->profile, &range);
}

static void put_kineto_event(KinetoRecords *records, const KinetoEvent *event) {
    Profile *profile = records->profile;
    if (event->category < KINETO_SYNC ? !is_known(DURATION(event))
                                      : event->category > KINETO_SYNC && !is_known(event->start))
        return translate_drop(profile, records->pid);
    switch (event->category) {
    case KINETO_KERNEL: put_kineto_kernel(records, event); break;
    case KINETO_COPY:
    case KINETO_MEMSET: put_kineto_copy(records, event); break;
    case KINETO_RUNTIME:
    case KINETO_DRIVER:
        profile_put(profile,
                    &(Call){.start = event->start,
                            .end = event->end,
                            .pid = records->pid,
                            .thread = event_number(event, KINETO_TID),
                            .correlation = event_number(event, KINETO_CORRELATION),
                            .name = event->name,
                            .result = UNKNOWN(int32_t),
                            .api = event->category == KINETO_DRIVER ? API_DRIVER : API_RUNTIME});
        break;
    case KINETO_SYNC: put_kineto_sync(records, event); break;
    case KINETO_OPERATOR: put_kineto_range(records, event, RANGE_OPERATOR); break;
    case KINETO_ANNOTATION: put_kineto_range(records, event, RANGE_NVTX); break;
    case KINETO_PYTHON: put_kineto_range(records, event, RANGE_FUNCTION); break;
    case KINETO_OVERHEAD:
        profile_put(profile, &(Overhead){.start = event->start,
                                         .end = event->end,
                                         .pid = records->pid,
                                         .thread = event_number(event, KINETO_TID),
                                         .kind = translate_overhead_name(
                                             profile_string(profile, event->name))});
        break;
    case KINETO_OTHER:
    case KINETO_REPEAT: break;
    }
}

static void put_early_events(KinetoRecords *records) {
    arreach(event, records->early) put_kineto_event(records, event);
    arrfree(records->early);
}

void kineto_put(KinetoRecords *records, const KinetoEvent *event) {
    KinetoCategory category = event->category;
    // Annotations and Python functions sometimes carry another pid.
    bool tells_pid =
        category == KINETO_OPERATOR || category == KINETO_RUNTIME || category == KINETO_DRIVER;
    records->has_other_pids |= records->pid_known && category == KINETO_RUNTIME &&
                               event_number(event, KINETO_PID) != records->pid;
    if (!records->pid_known && tells_pid) {
        records->pid_known = true;
        records->pid = event_number(event, KINETO_PID);
        put_early_events(records);
    }
    if (records->pid_known)
        put_kineto_event(records, event);
    else
        arrput(records->early, *event);
}

void kineto_finish(KinetoRecords *records) {
    put_early_events(records);
    hmfree(records->recorded);
    if (records->has_other_pids)
        profile_notice(
            records->profile, NOTICE_WARNING,
            "The trace holds several processes, but does not say whose each kernel is, so "
            "they are read as one. Give each process's own trace: warpsight -i FOLDER.");
}
