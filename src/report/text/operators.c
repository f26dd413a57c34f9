// The table of a framework's operators. GPU work counts for the innermost one round its launch.
#include "base/memory.h"
#include "report/text/launched.h"

static bool is_operator(const Sheet *sheet, const Range *range) {
    return range->pid == sheet->pid && range->kind == RANGE_OPERATOR && is_known(DURATION(range));
}

// One thread, as its operators are gone through in order of time.
typedef struct {
    uint32_t key;
    const Range **open; // the innermost last
    size_t next;        // the first of its work that has no owner yet
} OperatorThread;

// Finds the owners of what a thread launched before a time.
static void assign_owners_before(OperatorThread *thread, Time time, const Launched *work,
                                 const Range **owners) {
    for (; thread->next < arrlenu(work); thread->next++) {
        const Call *call = work[thread->next].call;
        if (call->thread != thread->key || call->start >= time) break;
        while (arrlen(thread->open) && arrlast(thread->open)->end < call->end)
            (void)arrpop(thread->open);
        if (arrlen(thread->open)) owners[thread->next] = arrlast(thread->open);
    }
}

static void open_operator(OperatorThread *thread, const Range *range) {
    while (arrlen(thread->open) && arrlast(thread->open)->end < range->start)
        (void)arrpop(thread->open);
    // Of two that start in the same microsecond, either may come first.
    const Range *last = arrlen(thread->open) ? arrlast(thread->open) : NULL;
    bool encloses_last = last && last->start == range->start && last->end < range->end;
    if (encloses_last) arrlast(thread->open) = range;
    arrput(thread->open, encloses_last ? last : range);
}

// The innermost operator round each of `work`, or NULL. The caller frees the array.
static const Range **owners_of(const Sheet *sheet, const Launched *work) {
    const Range **owners = xcalloc(arrlenu(work), sizeof(const Range *));
    OperatorThread *threads = NULL;
    arreach(range, sheet->profile->ranges) {
        if (!is_operator(sheet, range)) continue;
        if (hmgeti(threads, range->thread) < 0)
            hmputs(threads,
                   ((OperatorThread){range->thread, NULL, launched_from(work, range->thread, 0)}));
        OperatorThread *thread = hmgetp(threads, range->thread);
        assign_owners_before(thread, range->start, work, owners);
        open_operator(thread, range);
    }
    for (ptrdiff_t i = 0; i < hmlen(threads); i++) {
        assign_owners_before(&threads[i], INT64_MAX, work, owners);
        arrfree(threads[i].open);
    }
    hmfree(threads);
    return owners;
}

static int most_gpu_time_first(const void *left, const void *right) {
    const Launcher *a = left, *b = right;
    return a->gpu_time != b->gpu_time ? COMPARE(b->gpu_time, a->gpu_time) : COMPARE(a->key, b->key);
}

void print_operators(const Sheet *sheet) {
    bool any = false;
    arreach(range, sheet->profile->ranges) any = any || is_operator(sheet, range);
    if (!any) return;
    Launched *work = launched_work(sheet);
    const Range **owners = owners_of(sheet, work);
    Launcher *operators = NULL;
    for (size_t i = 0; i < arrlenu(work); i++) {
        if (!owners[i]) continue;
        Launcher *launcher = launcher_named(&operators, owners[i]->name);
        launcher->launches++;
        launcher->gpu_time += (double)launched_time(&work[i]);
    }
    arreach(range, operators ? sheet->profile->ranges : NULL) {
        Launcher *launcher = is_operator(sheet, range) ? hmgetp_null(operators, range->name) : NULL;
        if (!launcher) continue;
        launcher->calls++;
        launcher->host_time += (double)DURATION(range);
    }
    launchers_print(sheet, "Operators, with the GPU work that each launched itself:", operators,
                    most_gpu_time_first);
    free(owners);
    arrfree(work);
}
