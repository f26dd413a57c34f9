// A log of visits to sampled lines, which keeps fewer lines as it fills.
//
// It thins only when it has too many different visits, and a part never has more than the whole, so
// the whole ends the same however it was split.
#include "base/vec.h"
#include "soft/timing/samples.h"

enum { MOST_VISITS = 1 << 14, GREATEST_THINNING = 24 };

// The multiplier is 2^32 over the golden ratio, which spreads neighbours evenly.
static bool log_keeps(const VisitLog *log, const LineVisit *visit) {
    uint32_t spread = (visit->line / LINE_PERIOD + 1) * 0x9e3779b9U;
    return !((uint64_t)spread << log->thinning >> 32);
}

static int by_line_then_moment(const void *a, const void *b) {
    const LineVisit *x = a, *y = b;
    return COMPARE(pair_key(x->allocation, x->line), pair_key(y->allocation, y->line))
               ?: COMPARE(pair_key(x->wave, x->tick), pair_key(y->wave, y->tick));
}

static bool absorb_visit(LineVisit *kept, const LineVisit *other) {
    if (by_line_then_moment(kept, other)) return false;
    kept->read |= other->read;
    kept->written |= other->written;
    return true;
}

static void drop_needless_visits(VisitLog *log) {
    size_t kept = 0;
    arreach(visit, log->visits) {
        if (log_keeps(log, visit) && !(kept && absorb_visit(&log->visits[kept - 1], visit)))
            log->visits[kept++] = *visit;
    }
    arrsetlen(log->visits, kept);
}

void visit_log_compact(VisitLog *log) {
    if (!log->visits) return;
    arrsort(log->visits, by_line_then_moment);
    drop_needless_visits(log);
    while (arrlen(log->visits) > MOST_VISITS && log->thinning < GREATEST_THINNING) {
        log->thinning++;
        drop_needless_visits(log);
    }
}

void visit_log_add(VisitLog *log, LineVisit visit) {
    if (!log_keeps(log, &visit) ||
        (arrlen(log->visits) && absorb_visit(&arrlast(log->visits), &visit)))
        return;
    arrput(log->visits, visit);
    if (arrlen(log->visits) >= 2 * MOST_VISITS - 1) visit_log_compact(log);
}

void visit_log_merge(VisitLog *log, VisitLog *part) {
    if (part->thinning > log->thinning) log->thinning = part->thinning;
    arreach(visit, part->visits) visit_log_add(log, *visit);
    arrfree(part->visits);
}
