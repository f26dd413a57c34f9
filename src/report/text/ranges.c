// The NVTX tables: for each range, the GPU work that was launched inside it.
#include <string.h>

#include "base/memory.h"
#include "profile/totals.h"
#include "report/text/launched.h"

// All ranges of one thread, domain and name.
typedef struct {
    struct {
        uint32_t thread;
        Text domain, name;
    } key;
    const char *domain, *name;
    const Range **ranges;
} RangeGroup;

static bool range_is_shown(const Sheet *sheet, const Range *range) {
    return range->pid == sheet->pid && range->kind == RANGE_NVTX && is_known(DURATION(range));
}

typedef struct {
    size_t first, end;
} WorkStretch;

// The work that was launched inside a range, from `*next` on. That is moved past it, so that work
// counts once where a range lies inside another of its name.
static WorkStretch take_work_inside(const Launched *work, const Range *range, size_t *next) {
    WorkStretch inside = {
        launched_from(work, range->thread, range->start),
        launched_from(work, range->thread, range->end + (range->end < INT64_MAX))};
    if (inside.first < *next) inside.first = *next;
    if (inside.end < inside.first) inside.end = inside.first;
    *next = inside.end;
    return inside;
}

typedef struct {
    Total *totals;
    TotalPlace *places;
} RangeTotals;

static void add_to_range_totals(RangeTotals *sum, RecordType type, const void *record) {
    Total total;
    if (!total_of_record(type, record, &total)) return;
    total.device = 0;
    totals_add(&sum->totals, &sum->places, &total);
}

static void print_range_group(const Sheet *sheet, const RangeGroup *group, const Launched *work) {
    enum { ITSELF, ON_GPU, ON_HOST, SUMS };
    RangeTotals sums[SUMS] = {0};
    size_t next = 0;
    arreach(place, group->ranges) {
        const Range *range = *place;
        add_to_range_totals(&sums[ITSELF], RECORD_CALL,
                            &(Call){.start = range->start, .end = range->end, .name = range->name});
        const Call *counted = NULL;
        WorkStretch inside = take_work_inside(work, range, &next);
        for (size_t i = inside.first; i < inside.end; i++) {
            const Call *call = work[i].call;
            if (sheet->style->gpu_summary && work[i].kernel)
                add_to_range_totals(&sums[ON_GPU], RECORD_KERNEL, work[i].kernel);
            if (sheet->style->gpu_summary && work[i].copy)
                add_to_range_totals(&sums[ON_GPU], RECORD_COPY, work[i].copy);
            if (sheet->style->api_summary && call != counted)
                add_to_range_totals(&sums[ON_HOST], RECORD_CALL, call);
            counted = call;
        }
    }
    for (int i = 0; i < SUMS; i++) totals_sort(sums[i].totals, &sums[i].places);
    const TotalGroup groups[] = {{"Range", sums[ITSELF].totals, !sheet->style->nvprof},
                                 {"GPU activities", sums[ON_GPU].totals, true},
                                 {"API calls", sums[ON_HOST].totals, false}};
    sheet_heading(sheet, "      Range \"%s\"", group->name);
    print_total_groups(sheet, groups, COUNT_OF(groups));
    if (sheet->style->gpu_summary && !sums[ON_GPU].totals)
        fputs("No kernels were profiled in this range.\n", sheet->stream);
    if (sheet->style->api_summary && !sums[ON_HOST].totals)
        fputs("No API activities were profiled in this range.\n", sheet->stream);
    fputc('\n', sheet->stream);
    for (int i = 0; i < SUMS; i++) {
        arrfree(sums[i].totals);
        hmfree(sums[i].places);
    }
}

static int by_thread_and_name(const void *left, const void *right) {
    const RangeGroup *a = left, *b = right;
    if (a->key.thread != b->key.thread) return COMPARE(a->key.thread, b->key.thread);
    if (!a->key.domain != !b->key.domain) return a->key.domain ? -1 : 1;
    return a->key.domain != b->key.domain ? strcmp(a->domain, b->domain) : strcmp(a->name, b->name);
}

static const char *or_unnamed(const char *name) { return name && *name ? name : "<unnamed>"; }

// A map, which is only read as an array from then on.
static RangeGroup *range_groups_of(const Sheet *sheet) {
    RangeGroup *groups = NULL;
    arreach(range, sheet->profile->ranges) {
        if (!range_is_shown(sheet, range)) continue;
        RangeGroup first = {{range->thread, range->domain, range->name},
                            .domain = or_unnamed(profile_string(sheet->profile, range->domain)),
                            .name = profile_string(sheet->profile, range->name)};
        if (hmgeti(groups, first.key) < 0) hmputs(groups, first);
        RangeGroup *group = hmgetp(groups, first.key);
        arrput(group->ranges, range);
    }
    return groups;
}

void print_ranges(const Sheet *sheet) {
    RangeGroup *groups = range_groups_of(sheet);
    size_t count = hmlenu(groups);
    if (!count) return;
    qsort(groups, count, sizeof *groups, by_thread_and_name);
    Launched *work = launched_work(sheet);
    fputc('\n', sheet->stream);
    sheet_heading(sheet, "NVTX result:");
    for (const RangeGroup *group = groups; group < groups + count; group++) {
        uint32_t thread = group->key.thread;
        bool new_thread = group == groups || thread != group[-1].key.thread;
        if (new_thread)
            sheet_heading(
                sheet, "  Thread \"%s\" (id = %u)",
                or_unnamed(profile_label(sheet->profile, sheet->pid, LABEL_THREAD, thread)),
                thread);
        if (new_thread || group->key.domain != group[-1].key.domain)
            sheet_heading(sheet, "    Domain \"%s\"", group->domain);
        print_range_group(sheet, group, work);
    }
    for (size_t i = 0; i < count; i++) arrfree(groups[i].ranges);
    hmfree(groups);
    arrfree(work);
}

static int most_host_time_first(const void *left, const void *right) {
    const Launcher *a = left, *b = right;
    return a->host_time != b->host_time ? COMPARE(b->host_time, a->host_time)
                                        : COMPARE(a->key, b->key);
}

void print_range_overview(const Sheet *sheet) {
    Launched *work = NULL;
    double *time_before = NULL; // each of `work`, on the GPU
    Launcher *ranges = NULL;
    struct {
        uint64_t key; // a thread and a name
        size_t value;
    } *nexts = NULL;
    arreach(range, sheet->profile->ranges) {
        if (!range_is_shown(sheet, range)) continue;
        if (!time_before) {
            work = launched_work(sheet);
            time_before = xcalloc(arrlenu(work) + 1, sizeof *time_before);
            for (size_t i = 0; i < arrlenu(work); i++)
                time_before[i + 1] = time_before[i] + (double)launched_time(&work[i]);
        }
        uint64_t key = pair_key(range->thread, range->name);
        size_t next = hmget(nexts, key);
        WorkStretch inside = take_work_inside(work, range, &next);
        hmput(nexts, key, next);
        Launcher *launcher = launcher_named(&ranges, range->name);
        launcher->calls++;
        launcher->host_time += (double)DURATION(range);
        launcher->launches += (int64_t)(inside.end - inside.first);
        launcher->gpu_time += time_before[inside.end] - time_before[inside.first];
    }
    launchers_print(sheet,
                    "NVTX result, with the GPU work that each range's thread launched:", ranges,
                    most_host_time_first);
    hmfree(nexts);
    free(time_before);
    arrfree(work);
}
