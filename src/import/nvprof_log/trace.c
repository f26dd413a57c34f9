// The records that the rows of nvprof's --print-gpu-trace and --print-api-trace make.
#include <string.h>

#include "base/text.h"
#include "import/nvprof_log/run.h"
#include "import/nvprof_log/values.h"
#include "import/translate.h"

// What all rows have.
typedef struct {
    LogRun *run;
    LogTable *table;
    const char *name;
    Time start, end;
    uint32_t correlation;
} LogTraceRow;

#define WORK_OF(row)                                                       \
    .start = (row)->start, .end = (row)->end, .pid = (row)->run->pid,      \
    .device = device_in_column(row, COLUMN_DEVICE, COLUMN_CONTEXT),        \
    .context = log_id_in_column((row)->run, (row)->table, COLUMN_CONTEXT), \
    .stream = log_id_in_column((row)->run, (row)->table, COLUMN_STREAM),   \
    .correlation = (row)->correlation

static uint32_t device_in_column(const LogTraceRow *row, ColumnKind device, ColumnKind context) {
    const char *name = table_cell(row->table, device);
    return *name ? log_device_named(row->run, name, strlen(name),
                                    log_id_in_column(row->run, row->table, context))
                 : 0;
}

// From "(64 64 1)" in text, or from three columns in CSV.
static void read_shape(LogTable *table, ColumnKind whole, ColumnKind first, uint32_t shape[3]) {
    const char *at = table_cell(table, whole);
    for (int i = 0; i < 3; i++) {
        char *end = (char *)at;
        int64_t size = *at ? strtoll(at + 1, &end, 10) : cell_count(table, first + i);
        shape[i] = (uint32_t)known_or(size, 0);
        at = end;
    }
}

static void put_logged_kernel(LogTraceRow *row) {
    LogTable *table = row->table;
    uint32_t grid[3], block[3];
    read_shape(table, COLUMN_GRID, COLUMN_GRID_X, grid);
    read_shape(table, COLUMN_BLOCK, COLUMN_BLOCK_X, block);
    int64_t registers = cell_count(table, COLUMN_REGISTERS);
    int64_t static_shared = cell_bytes(table, COLUMN_STATIC_SHARED);
    int64_t dynamic_shared = cell_bytes(table, COLUMN_DYNAMIC_SHARED);
    if (table->fault) return;
    size_t length = log_name_length(row->name, strlen(row->name), &row->correlation);
    Kernel kernel = {WORK_OF(row),
                     .name = profile_text(row->run->profile, row->name, length),
                     grid[0],
                     grid[1],
                     grid[2],
                     block[0],
                     block[1],
                     block[2],
                     (int32_t)registers,
                     (int32_t)static_shared,
                     (int32_t)dynamic_shared,
                     .local_bytes = UNKNOWN(int32_t)};
    log_put_sample(row->run, table,
                   (Sample){.device = kernel.device,
                            kernel.context,
                            kernel.stream,
                            kernel.correlation,
                            kernel.name,
                            grid[0],
                            grid[1],
                            grid[2],
                            block[0],
                            block[1],
                            block[2]});
    if (table->fault) return;
    profile_put(row->run->profile, &kernel);
    row->run->traced[TOTAL_KERNEL] = true;
}

static void put_logged_copy(const LogTraceRow *row) {
    LogTable *table = row->table;
    int64_t bytes = cell_bytes(table, COLUMN_SIZE);
    if (table->fault) return;
    Copy copy = {WORK_OF(row), .bytes = bytes, .kind = translate_copy_name(row->name),
                 .from_memory = translate_memory_name(table_cell(table, COLUMN_FROM_MEMORY)),
                 .to_memory = translate_memory_name(table_cell(table, COLUMN_TO_MEMORY))};
    if (copy.kind == COPY_MEMSET && !copy.to_memory) { // nvprof shows its memory as the source
        copy.to_memory = copy.from_memory;
        copy.from_memory = MEMORY_UNKNOWN;
    }
    if (copy.kind == COPY_PTOP && table->separator) { // text cuts off the devices' numbers
        copy.from_device = (uint8_t)device_in_column(row, COLUMN_FROM_DEVICE, COLUMN_CONTEXT);
        copy.to_device = (uint8_t)device_in_column(row, COLUMN_TO_DEVICE, COLUMN_CONTEXT);
    }
    profile_put(row->run->profile, &copy);
    row->run->traced[TOTAL_COPY] = true;
}

// A thrash's Device lists all that took part: "CPU, Tesla V100 (0)". The host gets a count.
static void put_logged_managed(const LogTraceRow *row) {
    LogTable *table = row->table;
    const char *device = table_cell(table, COLUMN_DEVICE);
    Managed managed = {row->start,
                       known_or(row->end, row->start),
                       strtoull(table_cell(table, COLUMN_ADDRESS), NULL, 16),
                       .amount = 1,
                       row->run->pid,
                       .kind = log_managed_kind(row->name)};
    Managed on_host = managed;
    if (!managed.kind) return cell_reject(table, COLUMN_NAME, "a kind of unified-memory event");
    if (managed.kind == MANAGED_GPU_FAULT)
        managed.amount = cell_count(table, COLUMN_MANAGED);
    else if (managed.kind != MANAGED_CPU_FAULT && managed.kind != MANAGED_THROTTLING)
        managed.amount = cell_bytes(table, COLUMN_MANAGED);
    if (table->fault) return;
    if (text_starts_with(device, "CPU") &&
        (managed.kind == MANAGED_THRASHING || managed.kind == MANAGED_THROTTLING)) {
        on_host.kind =
            managed.kind == MANAGED_THRASHING ? MANAGED_CPU_THRASHING : MANAGED_CPU_THROTTLING;
        profile_put(row->run->profile, &on_host);
        row->run->traced_managed[on_host.kind] = true;
        device += strlen("CPU");
        if (!*(device += strspn(device, ", "))) return;
    }
    // These rows have no context, by which text's devices are told apart.
    if (table->separator && *device)
        managed.device = log_device_named(row->run, device, strcspn(device, ","), 0);
    profile_put(row->run->profile, &managed);
    row->run->traced_managed[managed.kind] = true;
}

// "[Range start] step (Domain: <unnamed>)", "[Range end] ..." or "[Marker] ...".
static void put_logged_marker(const LogTraceRow *row) {
    static const char domain_sign[] = " (Domain: ";
    LogRun *run = row->run;
    const char *name = strstr(row->name, "] ") + 2, *domain = strstr(name, domain_sign);
    Range range = {row->start, row->start, run->pid, .kind = RANGE_MARK};
    range.name = profile_text(run->profile, name, domain ? (size_t)(domain - name) : strlen(name));
    if (domain && !text_starts_with(domain += strlen(domain_sign), "<unnamed>"))
        range.domain = profile_text(run->profile, domain, strcspn(domain, ")"));
    if (text_starts_with(row->name, "[Range")) {
        Text key = range.name;
        uint32_t *open = hmget(run->open_ranges, key);
        if (text_starts_with(row->name, "[Range start]")) {
            range.kind = RANGE_NVTX;
            range.end = UNKNOWN(Time);
            arrput(open, range.id = ++run->next_id);
        } else if (arrlen(open)) {
            range = (Range){UNKNOWN(Time), row->start, run->pid, .id = arrpop(open)};
        } else {
            return omissions_add(&run->omissions->unused, "ends of ranges that have no start");
        }
        hmput(run->open_ranges, key, open);
    }
    profile_put(run->profile, &range);
}

// In text, a launch is followed by its kernel: "cudaLaunchKernel (saxpy(int, float*) [3])".
static void put_logged_call(LogTraceRow *row) {
    size_t length = strcspn(row->name, " ");
    if (row->name[length]) log_name_length(row->name, strlen(row->name) - 1, &row->correlation);
    profile_put(row->run->profile,
                &(Call){row->start, row->end, row->run->pid, .correlation = row->correlation,
                        .name = translate_call_name(row->run->profile, row->name, length),
                        .result = UNKNOWN(int32_t),
                        .api = text_starts_with(row->name, "cuda") ? API_RUNTIME : API_DRIVER});
    row->run->traced[TOTAL_CALL] = true;
}

void log_read_trace_row(LogRun *run, LogTable *table) {
    LogTraceRow row = {run, table, table_cell(table, COLUMN_NAME),
                       .start = cell_time(table, COLUMN_START)};
    Time duration = cell_time(table, COLUMN_DURATION);
    int64_t correlation = cell_count(table, COLUMN_CORRELATION);
    row.end = is_known(duration) ? row.start + duration : UNKNOWN(Time);
    row.correlation = (uint32_t)known_or(correlation, 0);
    bool managed = text_starts_with(row.name, "[Unified Memory");
    bool marker = text_starts_with(row.name, "[Range start] ") ||
                  text_starts_with(row.name, "[Range end] ") ||
                  text_starts_with(row.name, "[Marker] ");
    cell_require(table, COLUMN_START);
    cell_require(table, COLUMN_NAME);
    bool copy = text_starts_with(row.name, "[CUDA mem");
    bool kernel = *table_cell(table, COLUMN_GRID) || *table_cell(table, COLUMN_GRID_X);
    if (copy || kernel || *row.name != '[') cell_require(table, COLUMN_DURATION);
    if (table->fault) return;
    if (managed)
        put_logged_managed(&row);
    else if (marker)
        put_logged_marker(&row);
    else if (copy)
        put_logged_copy(&row);
    else if (kernel)
        put_logged_kernel(&row);
    else if (*row.name != '[')
        put_logged_call(&row);
    else if (!is_known(duration)) // such as a sensor's reading
        omissions_add(&run->omissions->unused, "rows of a trace that take no time");
    else
        cell_reject(table, COLUMN_NAME, "a kernel, copy or call");
}
