// Nsight Systems' SQLite exports: the devices and their work.
#include "base/memory.h"
#include "import/activity.h"
#include "import/nsys/nsys.h"
#include "import/reader.h"
#include "import/translate.h"

static Time find_time_shift(Database *database) {
    static const char *const tables[] = {ACTIVITY "KERNEL", ACTIVITY "MEMCPY", ACTIVITY "MEMSET",
                                         ACTIVITY "GRAPH_TRACE", ACTIVITY "RUNTIME"};
    Time earliest = 0;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        Time least = database_least(database, tables[i], "start", 0);
        if (least < earliest && least > -DURATION_LIMIT) earliest = least;
    }
    return -earliest;
}

static MemoryKind nsys_memory_kind(Row *row, const char *column) {
    uint64_t kind =
        (uint64_t)row_integer(row, column, UNKNOWN(int64_t)) + 1; // one less than CUPTI's
    return kind < MEMORY_KINDS ? (MemoryKind)kind : MEMORY_UNKNOWN;
}

static void put_nsys_kernel(Nsys *nsys, Row *row, Text name) {
    Kernel kernel = activity_kernel(row);
    NSYS_SET_TIMES(&kernel, nsys, row);
    kernel.pid = nsys_pid(row, "globalPid");
    kernel.name = name;
    PUT_TIMED(nsys->profile, &kernel);
}

static void take_nsys_kernel(void *context, Row *row) {
    Profile *profile = ((Nsys *)context)->profile;
    Text name = row_name(row, "demangledName", profile);
    if (!name) name = row_name(row, "mangledName", profile);
    if (!name) name = row_name(row, "shortName", profile);
    put_nsys_kernel(context, row, name ? name : profile_text_of(profile, LOST_NAME));
}

static void take_graph(void *context, Row *row) { put_nsys_kernel(context, row, 0); }

static void put_nsys_managed(Nsys *nsys, Row *row, Managed managed) {
    Time start = nsys_time(nsys, row, "start");
    SET_TIMES(&managed, start,
              managed.kind == MANAGED_CPU_FAULT ? start : nsys_time(nsys, row, "end"));
    managed.pid = nsys_pid(row, "globalPid");
    managed.device = row_number(row, "deviceId");
    PUT_TIMED(nsys->profile, &managed);
}

static void take_nsys_copy(void *context, Row *row) {
    enum { FIRST_MIGRATION = 11 };
    static const ManagedKind migrations[] = {MANAGED_HTOD, MANAGED_DTOH, MANAGED_DTOD};
    Nsys *nsys = context;
    Copy copy = activity_copy(row);
    uint32_t migration = row_number(row, "copyKind") - FIRST_MIGRATION;
    if (migration < COUNT_OF(migrations)) {
        put_nsys_managed(
            nsys, row,
            (Managed){.address = (uint64_t)row_integer(row, "virtualAddress", 0),
                      .amount = copy.bytes,
                      .kind = migrations[migration],
                      .cause = translate_migration_cause(row_number(row, "migrationCause"))});
        return;
    }
    NSYS_SET_TIMES(&copy, nsys, row);
    copy.pid = nsys_pid(row, "globalPid");
    copy.from_memory = nsys_memory_kind(row, "srcKind");
    copy.to_memory = nsys_memory_kind(row, "dstKind");
    PUT_TIMED(nsys->profile, &copy);
}

static void take_nsys_memset(void *context, Row *row) {
    Nsys *nsys = context;
    Copy fill = activity_copy(row);
    NSYS_SET_TIMES(&fill, nsys, row);
    fill.pid = nsys_pid(row, "globalPid");
    fill.kind = COPY_MEMSET;
    fill.to_memory = nsys_memory_kind(row, "memKind");
    PUT_TIMED(nsys->profile, &fill);
}

static void take_cpu_fault(void *context, Row *row) {
    put_nsys_managed(context, row,
                     (Managed){.address = (uint64_t)row_integer(row, "address", 0),
                               .amount = 1,
                               .kind = MANAGED_CPU_FAULT});
}

static void take_gpu_fault(void *context, Row *row) {
    put_nsys_managed(context, row,
                     (Managed){.address = (uint64_t)row_integer(row, "address", 0),
                               .amount = (uint32_t)row_integer(row, "numberOfPageFaults", 1),
                               .kind = MANAGED_GPU_FAULT});
}

static Sync nsys_sync_of(Row *row) {
    return (Sync){.pid = nsys_pid(row, "globalPid"),
                  .correlation = row_number(row, "correlationId"),
                  .kind = SYNC_EVENT_RECORD,
                  .context = row_number(row, "contextId"),
                  .stream = (uint32_t)row_integer(row, "streamId", NO_ID),
                  .event = (uint32_t)row_integer(row, "eventId", NO_ID)};
}

static void take_nsys_wait(void *context, Row *row) {
    translate_put_wait(((Nsys *)context)->profile, nsys_sync_of(row));
}

static void take_nsys_event(void *context, Row *row) {
    Sync record = nsys_sync_of(row);
    profile_put(((Nsys *)context)->profile, &record);
}

static void take_nsys_allocation(void *context, Row *row) {
    Nsys *nsys = context;
    profile_put(nsys->profile,
                &(Allocation){.time = nsys_time(nsys, row, "start"),
                              .address = (uint64_t)row_integer(row, "address", 0),
                              .bytes = translate_bytes(row_integer(row, "bytes", UNKNOWN(int64_t))),
                              .pid = nsys_pid(row, "globalPid"),
                              .device = row_number(row, "deviceId"),
                              .correlation = row_number(row, "correlationId"),
                              .memory = nsys_memory_kind(row, "memKind"),
                              .release = row_number(row, "memoryOperationType") == 1,
                              .async = row_integer(row, "localMemoryPoolAddress", 0) != 0});
}

static void take_nsys_stream(void *context, Row *row) {
    Stream stream = activity_stream(row);
    stream.pid = row_number(row, "processId");
    profile_put(((Nsys *)context)->profile, &stream);
}

// A row of either table that names a context's default stream.
static void take_default_stream(void *context, Row *row) {
    uint32_t id = (uint32_t)row_integer(row, "nullStreamId", row_number(row, "streamId"));
    profile_put(((Nsys *)context)->profile, &(Stream){.pid = row_number(row, "processId"),
                                                      .context = row_number(row, "contextId"),
                                                      .id = id,
                                                      .kind = STREAM_DEFAULT});
}

// The machine's cards, and which of them each process's device numbers stand for.
typedef struct {
    Profile *profile;
    struct {
        uint32_t key;
        Device value;
    } * cards;
    struct {
        DeviceUse key; // a `pid` of 0 stands for any process
        uint32_t value;
    } * numbers;
} NsysCards;

static void take_card(void *context, Row *row) {
    NsysCards *machine = context;
    const char *name = row_text(row, "name");
    uint32_t id = row_number(row, "id");
    Device card = {
        .memory_bytes = (uint64_t)row_integer(row, "totalMemory", 0),
        .memory_bytes_per_second = (uint64_t)row_integer(row, "memoryBandwidth", 0),
        .name = profile_text_of(machine->profile, name ? name : ""),
        .major = row_number(row, "computeMajor"),
        .minor = row_number(row, "computeMinor"),
        .sm_count = row_number(row, "smCount"),
        .clock_khz = (uint32_t)(row_integer(row, "clockRate", 0) / 1000),
        .l2_bytes = row_number(row, "l2CacheSize"),
        .copy_engines = row_number(row, "asyncEngines"),
        .threads_per_sm = row_number(row, "maxWarpsPerSm") * 32,
        .blocks_per_sm = row_number(row, "maxBlocksPerSm"),
        .registers_per_sm = row_number(row, "maxRegistersPerSm"),
        .shared_bytes_per_sm = row_number(row, "maxShmemPerSm"),
    };
    hmput(machine->cards, id, card);
    DeviceUse number = {0, (uint32_t)row_integer(row, "cuDevice", id)};
    hmput(machine->numbers, number, id);
}

static void take_card_number(void *context, Row *row) {
    NsysCards *machine = context;
    DeviceUse number = {row_number(row, "pid"), row_number(row, "cudaId")};
    hmput(machine->numbers, number, row_number(row, "gpuId"));
}

static void read_devices(Nsys *nsys) {
    NsysCards machine = {.profile = nsys->profile};
    database_each(nsys->database, "TARGET_INFO_GPU", take_card, &machine);
    database_each(nsys->database, "TARGET_INFO_CUDA_DEVICE", take_card_number, &machine);
    DeviceUse *uses = translate_devices_in_use(nsys->profile);
    arreach(use, uses) {
        DeviceUse any = {0, use->device};
        ptrdiff_t number = hmgeti(machine.numbers, *use);
        if (number < 0) number = hmgeti(machine.numbers, any);
        if (number < 0 || use->device == NO_ID) continue;
        Device device = hmget(machine.cards, machine.numbers[number].value);
        device.pid = use->pid;
        device.id = use->device;
        profile_put(nsys->profile, &device);
    }
    arrfree(uses);
    hmfree(machine.cards);
    hmfree(machine.numbers);
}

static bool is_nsys_export(Database *database) { return database_has(database, "StringIds"); }

static void read_nsys_export(Database *database, Profile *profile) {
    static const struct {
        const char *name;
        RowHandler *take;
    } tables[] = {
        {ACTIVITY "KERNEL", take_nsys_kernel},
        {ACTIVITY "GRAPH_TRACE", take_graph},
        {ACTIVITY "MEMCPY", take_nsys_copy},
        {ACTIVITY "MEMSET", take_nsys_memset},
        {ACTIVITY "SYNCHRONIZATION", take_nsys_wait},
        {ACTIVITY "CUDA_EVENT", take_nsys_event},
        {"CUDA_UM_CPU_PAGE_FAULT_EVENTS", take_cpu_fault},
        {"CUDA_UM_GPU_PAGE_FAULT_EVENTS", take_gpu_fault},
        {"CUDA_GPU_MEMORY_USAGE_EVENTS", take_nsys_allocation},
        {"TARGET_INFO_CUDA_STREAM", take_nsys_stream},
        {"TARGET_INFO_CUDA_NULL_STREAM", take_default_stream},
        {"TARGET_INFO_CUDA_CONTEXT_INFO", take_default_stream},
    };
    Nsys nsys = {database, profile, find_time_shift(database)};
    database_load_strings(database, "StringIds", "id");
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        database_each(database, tables[i].name, tables[i].take, &nsys);
    nsys_read_host(&nsys);
    read_devices(&nsys);
    if (!arrlen(profile->totals) && !database_damage(database))
        profile_notice(profile, NOTICE_WARNING,
                       "The export holds no CUDA activity. Record with `nsys profile --trace "
                       "cuda,nvtx`, with a release of nsys that is as new as the driver.");
}

const Reader reader_nsys = {"Nsight Systems", .matches_database = is_nsys_export,
                            .read_database = read_nsys_export};
