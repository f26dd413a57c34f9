// GPU work with the calls that started it.
#include "report/text/launched.h"

#include "base/memory.h"
#include "profile/source.h"

static uint32_t correlation_of(const Launched *item) {
    return item->kernel ? item->kernel->correlation : item->copy->correlation;
}

Time launched_time(const Launched *item) {
    return item->kernel ? DURATION(item->kernel) : DURATION(item->copy);
}

static int by_correlation(const void *left, const void *right) {
    return COMPARE(correlation_of(left), correlation_of(right));
}

static int by_thread_and_time(const void *left, const void *right) {
    const Call *a = ((const Launched *)left)->call, *b = ((const Launched *)right)->call;
    // Calls lie in order of time.
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a, b);
}

// A graph's work shares a correlation, and so do a runtime call and the driver's call inside it.
static void attach_call_to_work(Launched *work, const Call *call) {
    Launched key = {.kernel = &(Kernel){.correlation = call->correlation}};
    Launched *item = bsearch(&key, work, arrlenu(work), sizeof *work, by_correlation);
    if (!item || item->call) return;
    while (item > work && by_correlation(item - 1, &key) == 0) item--;
    while (item < work + arrlen(work) && by_correlation(item, &key) == 0) item++->call = call;
}

Launched *launched_work(const Sheet *sheet) {
    Launched *work = NULL;
    arreach(kernel, sheet->profile->kernels) {
        if (kernel->pid == sheet->pid) arrput(work, ((Launched){.kernel = kernel}));
    }
    arreach(copy, sheet->profile->copies) {
        if (copy->pid == sheet->pid) arrput(work, ((Launched){.copy = copy}));
    }
    if (!work) return NULL;
    arrsort(work, by_correlation);
    arreach(call, sheet->profile->calls) {
        if (call->pid == sheet->pid && call->correlation) attach_call_to_work(work, call);
    }
    size_t kept = 0;
    arreach(item, work) {
        if (item->call) work[kept++] = *item;
    }
    arrsetlen(work, kept);
    arrsort(work, by_thread_and_time);
    return work;
}

size_t launched_from(const Launched *work, uint32_t thread, Time time) {
    size_t low = 0, high = arrlenu(work);
    while (low < high) {
        size_t middle = (low + high) / 2;
        const Call *call = work[middle].call;
        if (call->thread != thread ? call->thread < thread : call->start < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Launcher *launcher_named(Launcher **launchers, Text name) {
    if (hmgeti(*launchers, name) < 0) hmputs(*launchers, (Launcher){.key = name});
    return hmgetp(*launchers, name);
}

typedef struct {
    const Sheet *sheet;
    const Launcher *launchers;
} LauncherRows;

static void put_launcher_rows(Table *table, const void *data) {
    const LauncherRows *rows = data;
    const Profile *profile = rows->sheet->profile;
    for (ptrdiff_t i = 0; i < hmlen(rows->launchers); i++) {
        if (table->style->brief && i == BRIEF_ROWS)
            return sheet_more_rows(table, hmlen(rows->launchers) - i);
        const Launcher *launcher = &rows->launchers[i];
        bool timed = launcher->launches && profile_gives(profile, NUMBERS_TIMES);
        cell_scaled(table, SCALE_TIME, timed ? launcher->gpu_time : UNKNOWN(double));
        cell_integer(table, launcher->launches);
        cell_scaled(table, SCALE_TIME, launcher->host_time);
        cell_integer(table, launcher->calls);
        cell_text(table, profile_string(profile, launcher->key));
    }
}

void launchers_print(const Sheet *sheet, const char *heading, Launcher *launchers,
                     int (*order)(const void *left, const void *right)) {
    if (!launchers) return;
    qsort(launchers, hmlenu(launchers), sizeof *launchers, order);
    Column columns[] = {{"GPU time", .width = 10, .optional = true},
                        {"Launches", .width = 10, .spare = 1},
                        {"Host time", .width = 10},
                        {"Calls", .width = 10},
                        {.title = "Name"}};
    fputc('\n', sheet->stream);
    sheet_heading(sheet, "%s", heading);
    table_print(&(Table)SHEET_TABLE(sheet, columns), put_launcher_rows,
                &(LauncherRows){sheet, launchers});
    hmfree(launchers);
}
