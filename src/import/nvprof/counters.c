// The counters in an nvprof database: metrics, events, and its source-level analysis.
#include "import/nvprof/counters.h"

#include <math.h>

#include "base/memory.h"
#include "import/activity.h"
#include "import/nvprof/legacy_ids.h"
#include "import/translate.h"

typedef struct {
    Text file;
    uint32_t line;
} NvprofLine;

typedef struct {
    Text kernel;
    NvprofLine place;
    uint32_t count; // a Count
} NvprofLineKey;

typedef struct {
    Profile *profile;
    uint32_t pid, samples;
    Omissions gaps;
    int64_t unnamed; // values whose metric or event has no name here
    struct {
        uint32_t key; // a correlation
        Sample value; // with an `id` once it is in the profile
    } * launches;

    struct {
        uint32_t key;
        NvprofLine value;
    } * places;
    // Of the table of instructions that is being read.
    struct {
        NvprofLineKey key;
        double value;
    } * lines;
    struct {
        uint32_t key;
    } * analysed; // correlations
    struct {
        Text key;
        uint32_t value;
    } * analysed_launches;
} NvprofCounters;

static void take_launch(void *context, Row *row) {
    NvprofCounters *counters = context;
    Kernel kernel = activity_kernel(row);
    Sample sample = {
        counters->pid,  .device = kernel.device, kernel.context,
        kernel.stream,  kernel.correlation,      row_name(row, "name", counters->profile),
        kernel.grid_x,  kernel.grid_y,           kernel.grid_z,
        kernel.block_x, kernel.block_y,          kernel.block_z,
        SOURCE_MEASURED};
    if (sample.kernel) hmput(counters->launches, kernel.correlation, sample);
}

static Sample *launch_of(NvprofCounters *counters, Row *row) {
    ptrdiff_t at = hmgeti(counters->launches, row_number(row, "correlationId"));
    if (at < 0) omissions_add(&counters->gaps, "counts whose launch is missing");
    return at < 0 ? NULL : &counters->launches[at].value;
}

static void put_counter_value(NvprofCounters *counters, Row *row, const char *name, bool event,
                              double value) {
    Sample *sample = launch_of(counters, row);
    counters->unnamed += !name;
    if (!sample || !name) return;
    if (!isfinite(value)) return omissions_add(&counters->gaps, UNMEASURED_VALUES);
    if (!sample->id) {
        sample->id = ++counters->samples;
        profile_put(counters->profile, sample);
    }
    profile_put(counters->profile,
                &(Counter){value, counters->pid, sample->id,
                           translate_request(counters->profile, name, event), SOURCE_MEASURED});
}

static void take_metric(void *context, Row *row) {
    enum { FLAG_OVERFLOWED = 1, FLAG_INVALID = 2 };
    if (row_number(row, "flags") & (FLAG_OVERFLOWED | FLAG_INVALID))
        return omissions_add(&((NvprofCounters *)context)->gaps, UNMEASURED_VALUES);
    const Metric *metric = legacy_metric(row_number(row, "id"));
    union {
        uint64_t whole;
        double real;
    } value = {row_packed(row, "value", 0, metric && metric->unit == UNIT_LEVEL ? 4 : 8)};
    bool real = metric && (metric->unit == UNIT_RATIO || metric->unit == UNIT_PERCENT);
    put_counter_value(context, row, metric ? metric->name : NULL, false,
                      real ? value.real : (double)value.whole);
}

static void take_event(void *context, Row *row) {
    put_counter_value(context, row, legacy_event(row_number(row, "id")), true,
                      (double)row_integer(row, "value", 0));
}

static void take_source_locator(void *context, Row *row) {
    NvprofCounters *counters = context;
    NvprofLine place = {row_name(row, "fileName", counters->profile),
                        row_number(row, "lineNumber")};
    if (place.line) hmput(counters->places, row_number(row, "id"), place);
}

// Adds to a count of the line that has the row's instruction.
static void add_line_count(NvprofCounters *counters, Row *row, Count count, double value) {
    const Sample *launch = launch_of(counters, row);
    if (!launch || value < 0) return;
    if (hmgeti(counters->analysed, launch->correlation) < 0) {
        hmputs(counters->analysed, (__typeof__(*counters->analysed)){launch->correlation});
        uint32_t launches = hmget(counters->analysed_launches, launch->kernel) + 1;
        hmput(counters->analysed_launches, launch->kernel, launches);
    }
    NvprofLineKey key = {launch->kernel,
                         hmget(counters->places, row_number(row, "sourceLocatorId")), count};
    value += hmget(counters->lines, key);
    hmput(counters->lines, key, value);
}

static double column_amount(Row *row, const char *column) {
    return (double)row_integer(row, column, 0);
}

static bool row_is_load(Row *row) { return row_number(row, "flags") & 1 << 8; }

static void take_global_access(void *context, Row *row) {
    bool load = row_is_load(row);
    add_line_count(context, row, load ? COUNT_GLOBAL_LOAD_REQUESTS : COUNT_GLOBAL_STORE_REQUESTS,
                   column_amount(row, "executed"));
    add_line_count(context, row, load ? COUNT_GLOBAL_LOAD_SECTORS : COUNT_GLOBAL_STORE_SECTORS,
                   column_amount(row, "l2_transactions"));
    add_line_count(context, row,
                   load ? COUNT_GLOBAL_LOAD_IDEAL_SECTORS : COUNT_GLOBAL_STORE_IDEAL_SECTORS,
                   column_amount(row, "theoreticalL2Transactions"));
}

static void take_shared_access(void *context, Row *row) {
    bool load = row_is_load(row);
    double passes = column_amount(row, "sharedTransactions");
    add_line_count(context, row, load ? COUNT_SHARED_LOAD_REQUESTS : COUNT_SHARED_STORE_REQUESTS,
                   column_amount(row, "executed"));
    add_line_count(context, row,
                   load ? COUNT_SHARED_LOAD_WAVEFRONTS : COUNT_SHARED_STORE_WAVEFRONTS, passes);
    add_line_count(context, row, load ? COUNT_SHARED_LOAD_CONFLICTS : COUNT_SHARED_STORE_CONFLICTS,
                   passes - column_amount(row, "theoreticalSharedTransactions"));
}

static void take_branch(void *context, Row *row) {
    add_line_count(context, row, COUNT_BRANCHES, column_amount(row, "executed"));
    add_line_count(context, row, COUNT_DIVERGENT_BRANCHES, column_amount(row, "diverged"));
}

static void take_instruction(void *context, Row *row) {
    add_line_count(context, row, COUNT_INSTRUCTIONS, column_amount(row, "executed"));
    add_line_count(context, row, COUNT_THREAD_INSTRUCTIONS, column_amount(row, "threadsExecuted"));
}

// Reads a table, and adds the counts on lines that it gave, if any.
static void read_counter_table(Database *database, NvprofCounters *counters, const char *table,
                               RowHandler *take) {
    database_each(database, table, take, counters);
    for (ptrdiff_t i = 0; i < hmlen(counters->lines); i++) {
        NvprofLineKey key = counters->lines[i].key;
        profile_put(counters->profile,
                    &(LineCount){counters->lines[i].value, counters->pid, key.kernel,
                                 key.place.file, key.place.line,
                                 profile_text_of(counters->profile, count_name(key.count)),
                                 hmget(counters->analysed_launches, key.kernel), SOURCE_MEASURED});
    }
    hmfree(counters->lines);
    hmfree(counters->analysed);
    hmfree(counters->analysed_launches);
}

void nvprof_read_counters(Database *database, Profile *profile, uint32_t pid) {
    static const struct {
        const char *name;
        RowHandler *take;
    } tables[] = {
        {ACTIVITY "EVENT", take_event},
        {ACTIVITY "METRIC", take_metric},
        {ACTIVITY "GLOBAL_ACCESS", take_global_access},
        {ACTIVITY "SHARED_ACCESS", take_shared_access},
        {ACTIVITY "BRANCH", take_branch},
        {ACTIVITY "INSTRUCTION_EXECUTION", take_instruction},
    };
    bool any = false;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        any |= database_least(database, tables[i].name, "_id_", 0) != 0;
    if (!any) return;
    NvprofCounters counters = {profile, .pid = pid};
    database_each(database, ACTIVITY "KERNEL", take_launch, &counters);
    database_each(database, ACTIVITY "CONCURRENT_KERNEL", take_launch, &counters);
    database_each(database, ACTIVITY "SOURCE_LOCATOR", take_source_locator, &counters);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        read_counter_table(database, &counters, tables[i].name, tables[i].take);
    if (counters.unnamed)
        profile_notice(profile, NOTICE_WARNING,
                       "%lld values of metrics or events are left out, because their numbers are "
                       "not known here. Import nvprof's CSV log of them instead.",
                       (long long)counters.unnamed);
    omissions_tell_gaps(&counters.gaps, profile);
    hmfree(counters.launches);
    hmfree(counters.places);
}
