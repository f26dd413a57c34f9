// nvprof's SQLite databases (.nvvp, .nvprof). Each holds one process.
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "import/activity.h"
#include "import/nvprof/counters.h"
#include "import/reader.h"
#include "import/translate.h"

static const char *const runtime_calls[] = {
#include "runtime_call_names.inc"
};
static const char *const driver_calls[] = {
#include "driver_call_names.inc"
};

// CUpti_ActivityObjectKind. An object's id is the pid and thread, or the device, context and
// stream.
enum { OBJECT_PROCESS = 1, OBJECT_THREAD, OBJECT_DEVICE, OBJECT_CONTEXT, OBJECT_STREAM };
enum { COPY_FLAG_ASYNC = 1, MARKER_INSTANT = 1, MARKER_START = 2, MARKER_END = 4 };
enum { MANAGED_FLAG_ON_CPU = 1 };

typedef struct {
    Profile *profile;
    uint32_t pid;
    Omissions lost;
    Api api; // of the table that is being read
    struct {
        uint32_t key;
        Device value;
    } * devices;
} Nvprof;

static uint32_t object_part(Row *row, size_t index) {
    return (uint32_t)row_packed(row, "objectId", 4 * index, 4);
}

// String 0 is "-- null --".
static Text name_in_column(Nvprof *nvprof, Row *row, const char *column) {
    return row_number(row, column) ? row_name(row, column, nvprof->profile) : 0;
}

#define SET_PROCESS_AND_TIMES(record, nvprof, row) \
    ((record)->pid = (nvprof)->pid, set_times(&(record)->start, &(record)->end, row))

// nvprof leaves at 0 the times of work that had not ended when the buffer was flushed.
static void set_times(Time *start, Time *end, Row *row) {
    Time from = row_integer(row, "start", 0);
    translate_times(start, end, from ? from : UNKNOWN(Time), row_integer(row, "end", 0));
}

static void take_nvprof_process(void *context, Row *row) {
    Nvprof *nvprof = context;
    if (row_number(row, "objectKind") != OBJECT_PROCESS) return;
    if (!nvprof->pid) nvprof->pid = object_part(row, 0);
    Process process = translate_process(nvprof->profile, nvprof->pid);
    process.command = name_in_column(nvprof, row, "name");
    profile_put(nvprof->profile, &process);
}

static void take_label(void *context, Row *row) {
    Nvprof *nvprof = context;
    Label label = {
        .pid = nvprof->pid, .id = object_part(row, 1), .name = name_in_column(nvprof, row, "name")};
    switch (row_number(row, "objectKind")) {
    case OBJECT_THREAD: label.kind = LABEL_THREAD; break;
    case OBJECT_CONTEXT: label.kind = LABEL_CONTEXT; break;
    case OBJECT_DEVICE: label.kind = LABEL_DEVICE, label.id = object_part(row, 0); break;
    case OBJECT_STREAM: label.kind = LABEL_STREAM, label.id = object_part(row, 2); break;
    default: return;
    }
    profile_put(nvprof->profile, &label);
}

static void take_nvprof_call(void *context, Row *row) {
    Nvprof *nvprof = context;
    bool driver = nvprof->api == API_DRIVER;
    uint32_t id = row_number(row, "cbid");
    const char *name = driver ? (id < COUNT_OF(driver_calls) ? driver_calls[id] : NULL)
                              : (id < COUNT_OF(runtime_calls) ? runtime_calls[id] : NULL);
    char numbered[40];
    if (!name)
        snprintf(numbered, sizeof numbered, "(%s call %u)", driver ? "driver" : "runtime", id);
    if (!name) name = numbered;
    if (!nvprof->pid) nvprof->pid = row_number(row, "processId");
    Call call = {.thread = row_number(row, "threadId"),
                 .correlation = row_number(row, "correlationId"),
                 .name = translate_call_name(nvprof->profile, name, strlen(name)),
                 .result = (int32_t)row_integer(row, "returnValue", UNKNOWN(int64_t)),
                 .api = nvprof->api};
    SET_PROCESS_AND_TIMES(&call, nvprof, row);
    PUT_TIMED(nvprof->profile, &call);
}

static void take_nvprof_kernel(void *context, Row *row) {
    Nvprof *nvprof = context;
    Kernel kernel = activity_kernel(row);
    SET_PROCESS_AND_TIMES(&kernel, nvprof, row);
    kernel.name = name_in_column(nvprof, row, "name");
    if (!kernel.name) kernel.name = profile_text_of(nvprof->profile, LOST_NAME);
    PUT_TIMED(nvprof->profile, &kernel);
}

static MemoryKind nvprof_memory_kind(Row *row, const char *column) {
    uint32_t kind = row_number(row, column);
    return kind < MEMORY_KINDS ? kind : MEMORY_UNKNOWN;
}

static void take_nvprof_copy(void *context, Row *row) {
    Nvprof *nvprof = context;
    Copy copy = activity_copy(row);
    SET_PROCESS_AND_TIMES(&copy, nvprof, row);
    copy.from_memory = nvprof_memory_kind(row, "srcKind");
    copy.to_memory = nvprof_memory_kind(row, "dstKind");
    copy.async = row_number(row, "flags") & COPY_FLAG_ASYNC;
    PUT_TIMED(nvprof->profile, &copy);
}

static void take_nvprof_memset(void *context, Row *row) {
    Nvprof *nvprof = context;
    Copy fill = activity_copy(row);
    SET_PROCESS_AND_TIMES(&fill, nvprof, row);
    fill.kind = COPY_MEMSET;
    fill.to_memory = nvprof_memory_kind(row, "memoryKind");
    fill.async = row_number(row, "flags") & COPY_FLAG_ASYNC;
    PUT_TIMED(nvprof->profile, &fill);
}

// A row says which processors took part: the host by a flag, and each GPU by a bit.
static void put_thrashing(Profile *profile, Row *row, Managed thrash) {
    for (uint32_t gpus = row_number(row, "srcId"); gpus; gpus &= gpus - 1) {
        thrash.device = (uint32_t)__builtin_ctz(gpus);
        PUT_TIMED(profile, &thrash);
    }
    if (row_number(row, "srcId") && !(row_number(row, "flags") & MANAGED_FLAG_ON_CPU)) return;
    thrash.kind = MANAGED_CPU_THRASHING;
    thrash.device = 0;
    thrash.amount = 1;
    PUT_TIMED(profile, &thrash);
}

static void place_managed(Managed *event, Row *row) {
    enum { DEVICE_LIMIT = 256 }; // the host has some number beyond it
    uint32_t from = row_number(row, "srcId"), to = row_number(row, "dstId");
    if (event->kind == MANAGED_THROTTLING && row_number(row, "flags") & MANAGED_FLAG_ON_CPU)
        event->kind = MANAGED_CPU_THROTTLING;
    if (event->kind == MANAGED_REMOTE_MAP && to >= DEVICE_LIMIT)
        event->kind = MANAGED_REMOTE_MAP_FROM;
    switch (event->kind) {
    case MANAGED_CPU_FAULT:
    case MANAGED_CPU_THROTTLING: event->device = 0; break;
    case MANAGED_HTOD:
    case MANAGED_DTOD:
    case MANAGED_REMOTE_MAP: event->device = to; break;
    default: event->device = from;
    }
}

static void take_managed(void *context, Row *row) {
    Nvprof *nvprof = context;
    uint32_t kind = row_number(row, "counterKind");
    if (!kind || kind > MANAGED_DTOD)
        return omissions_add(&nvprof->lost, "managed events of unknown kinds");
    bool migration = kind == MANAGED_HTOD || kind == MANAGED_DTOH || kind == MANAGED_DTOD;
    // A CPU fault's value is the address of the instruction.
    bool valued = kind != MANAGED_CPU_FAULT && kind != MANAGED_THROTTLING;
    Managed managed = {
        .address = (uint64_t)row_integer(row, "address", 0),
        .amount = valued ? translate_bytes(row_integer(row, "value", UNKNOWN(int64_t))) : 1,
        .kind = kind,
        .cause = migration ? translate_migration_cause(row_number(row, "flags")) : CAUSE_UNKNOWN};
    SET_PROCESS_AND_TIMES(&managed, nvprof, row);
    if (!is_known(managed.end) && !migration) managed.end = managed.start; // an instant
    if (kind == MANAGED_THRASHING) return put_thrashing(nvprof->profile, row, managed);
    place_managed(&managed, row);
    PUT_TIMED(nvprof->profile, &managed);
}

static Sync nvprof_sync_of(Nvprof *nvprof, Row *row, const char *event_column) {
    return (Sync){nvprof->pid,
                  row_number(row, "correlationId"),
                  SYNC_EVENT_RECORD,
                  row_number(row, "contextId"),
                  row_number(row, "streamId"),
                  row_number(row, event_column)};
}

static void take_nvprof_wait(void *context, Row *row) {
    translate_put_wait(((Nvprof *)context)->profile, nvprof_sync_of(context, row, "cudaEventId"));
}

static void take_event_record(void *context, Row *row) {
    Sync record = nvprof_sync_of(context, row, "eventId");
    profile_put(((Nvprof *)context)->profile, &record);
}

static void take_nvprof_stream(void *context, Row *row) {
    Nvprof *nvprof = context;
    Stream stream = activity_stream(row);
    stream.pid = nvprof->pid;
    profile_put(nvprof->profile, &stream);
}

static void take_context(void *context, Row *row) {
    Nvprof *nvprof = context;
    profile_put(nvprof->profile,
                &(Stream){nvprof->pid, row_number(row, "contextId"),
                          row_number(row, "nullStreamId"), .kind = STREAM_DEFAULT});
}

static void take_marker(void *context, Row *row) {
    Nvprof *nvprof = context;
    uint32_t flags = row_number(row, "flags");
    Time time = row_integer(row, "timestamp", UNKNOWN(Time));
    if (time <= 0 || time >= TIME_LIMIT) return translate_drop(nvprof->profile, nvprof->pid);
    Range range = {
        .start = UNKNOWN(Time), .end = time, .pid = nvprof->pid, .id = row_number(row, "id")};
    if (!(flags & MARKER_END)) {
        range.start = time;
        range.thread = object_part(row, 1);
        range.name = name_in_column(nvprof, row, "name");
        range.domain = name_in_column(nvprof, row, "domain");
        if (flags & MARKER_START)
            range.end = UNKNOWN(Time);
        else
            range.kind = RANGE_MARK, range.id = 0;
    }
    profile_put(nvprof->profile, &range);
}

static void take_overhead(void *context, Row *row) {
    enum {
        COMPILER = 1,
        MODULE_LOADING = 4 << 16,
        FUNCTION_LOADING = 5 << 16,
        QUEUE_FULL = 6 << 16
    };
    Nvprof *nvprof = context;
    uint32_t kind = row_number(row, "overheadKind");
    Overhead overhead = {
        .thread = row_number(row, "objectKind") == OBJECT_THREAD ? object_part(row, 1) : 0,
        .kind = kind == COMPILER                                     ? OVERHEAD_JIT
                : kind == QUEUE_FULL                                 ? OVERHEAD_QUEUE_FULL
                : kind == MODULE_LOADING || kind == FUNCTION_LOADING ? OVERHEAD_MODULE_LOAD
                                                                     : OVERHEAD_PROFILER};
    SET_PROCESS_AND_TIMES(&overhead, nvprof, row);
    if (DURATION(&overhead) > 0) profile_put(nvprof->profile, &overhead);
}

// A row spans the life of an allocation.
static void take_nvprof_allocation(void *context, Row *row) {
    Nvprof *nvprof = context;
    Time end;
    Allocation allocation = {.address = (uint64_t)row_integer(row, "address", 0),
                             .bytes = translate_bytes(row_integer(row, "bytes", UNKNOWN(int64_t))),
                             .pid = nvprof->pid,
                             .device = row_number(row, "deviceId"),
                             .memory = nvprof_memory_kind(row, "memoryKind")};
    set_times(&allocation.time, &end, row);
    profile_put(nvprof->profile, &allocation);
    allocation.time = end;
    allocation.release = true;
    if (end >= 0) profile_put(nvprof->profile, &allocation);
}

static void take_sensors(void *context, Row *row) {
    // By CUpti_ActivityEnvironmentKind: the first number of `data`.
    static const SensorKind kinds[] = {SENSOR_SM_MHZ, SENSOR_CELSIUS, SENSOR_MILLIWATTS,
                                       SENSOR_FAN};
    Nvprof *nvprof = context;
    uint32_t kind = row_number(row, "environmentKind") - 1;
    if (kind >= COUNT_OF(kinds)) return;
    Time end;
    Sensor sensor = {.pid = nvprof->pid,
                     row_number(row, "deviceId"),
                     kinds[kind],
                     (uint32_t)row_packed(row, "data", 0, 4)};
    translate_times(&sensor.time, &end, row_integer(row, "timestamp", UNKNOWN(Time)), 0);
    profile_put(nvprof->profile, &sensor);
    if (sensor.kind != SENSOR_SM_MHZ) return;
    sensor.kind = SENSOR_MEMORY_MHZ;
    sensor.value = (uint32_t)row_packed(row, "data", 4, 4);
    profile_put(nvprof->profile, &sensor);
}

static void take_device(void *context, Row *row) {
    Nvprof *nvprof = context;
    Device device = {
        .memory_bytes = (uint64_t)row_integer(row, "globalMemorySize", 0),
        .memory_bytes_per_second = (uint64_t)row_integer(row, "globalMemoryBandwidth", 0) * 1000,
        .pid = nvprof->pid,
        .id = row_number(row, "id"),
        .name = name_in_column(nvprof, row, "name"),
        .major = row_number(row, "computeCapabilityMajor"),
        .minor = row_number(row, "computeCapabilityMinor"),
        .sm_count = row_number(row, "numMultiprocessors"),
        .clock_khz = row_number(row, "coreClockRate"),
        .l2_bytes = row_number(row, "l2CacheSize"),
        .copy_engines = row_number(row, "numMemcpyEngines"),
        .threads_per_sm = row_number(row, "maxWarpsPerMultiprocessor") * 32,
        .blocks_per_sm = row_number(row, "maxBlocksPerMultiprocessor"),
        .registers_per_sm = row_number(row, "maxRegistersPerMultiprocessor"),
        .shared_bytes_per_sm = row_number(row, "maxSharedMemoryPerMultiprocessor"),
    };
    hmput(nvprof->devices, device.id, device);
}

static void take_pcie_link(void *context, Row *row) {
    enum { LINK_OF_GPU = 0 };
    Nvprof *nvprof = context;
    ptrdiff_t at = hmgeti(nvprof->devices, (uint32_t)row_packed(row, "id", 0, 4));
    if (at < 0 || row_number(row, "type") != LINK_OF_GPU) return;
    nvprof->devices[at].value.pcie_generation = row_number(row, "pcieGeneration");
    nvprof->devices[at].value.pcie_lanes = row_number(row, "linkWidth");
}

// Those in use come first.
static void put_devices(Nvprof *nvprof) {
    DeviceUse *uses = translate_devices_in_use(nvprof->profile);
    arreach(use, uses) {
        ptrdiff_t at = hmgeti(nvprof->devices, use->device);
        if (at >= 0) profile_put(nvprof->profile, &nvprof->devices[at].value);
    }
    arrfree(uses);
    for (ptrdiff_t i = 0; i < hmlen(nvprof->devices); i++)
        profile_put(nvprof->profile, &nvprof->devices[i].value);
}

static void read_calls(Database *database, Nvprof *nvprof) {
    nvprof->api = API_RUNTIME;
    database_each(database, ACTIVITY "RUNTIME", take_nvprof_call, nvprof);
    nvprof->api = API_DRIVER;
    database_each(database, ACTIVITY "DRIVER", take_nvprof_call, nvprof);
}

static void read_nvprof_database(Database *database, Profile *profile) {
    static const struct {
        const char *name;
        RowHandler *take;
    } tables[] = {
        {ACTIVITY "NAME", take_nvprof_process},
        {ACTIVITY "NAME", take_label},
        {ACTIVITY "CONCURRENT_KERNEL", take_nvprof_kernel},
        {ACTIVITY "KERNEL", take_nvprof_kernel},
        {ACTIVITY "CDP_KERNEL", take_nvprof_kernel},
        {ACTIVITY "MEMCPY", take_nvprof_copy},
        {ACTIVITY "MEMCPY2", take_nvprof_copy},
        {ACTIVITY "MEMSET", take_nvprof_memset},
        {ACTIVITY "UNIFIED_MEMORY_COUNTER", take_managed},
        {ACTIVITY "SYNCHRONIZATION", take_nvprof_wait},
        {ACTIVITY "CUDA_EVENT", take_event_record},
        {ACTIVITY "STREAM", take_nvprof_stream},
        {ACTIVITY "CONTEXT", take_context},
        {ACTIVITY "MARKER", take_marker},
        {ACTIVITY "OVERHEAD", take_overhead},
        {ACTIVITY "MEMORY", take_nvprof_allocation},
        {ACTIVITY "ENVIRONMENT", take_sensors},
        {ACTIVITY "DEVICE", take_device},
        {ACTIVITY "PCIE", take_pcie_link},
    };
    Nvprof nvprof = {.profile = profile};
    database_load_strings(database, "StringTable", "_id_");
    read_calls(database, &nvprof); // first, because they give the pid
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        database_each(database, tables[i].name, tables[i].take, &nvprof);
    Process process = translate_process(profile, nvprof.pid); // even one that did nothing
    profile_put(profile, &process);
    omissions_tell_lost(&nvprof.lost, profile);
    put_devices(&nvprof);
    hmfree(nvprof.devices);
    nvprof_read_counters(database, profile, nvprof.pid);
}

static bool is_nvprof_database(Database *database) { return database_has(database, "StringTable"); }

const Reader reader_nvprof = {"nvprof", .matches_database = is_nvprof_database,
                              .read_database = read_nvprof_database};
