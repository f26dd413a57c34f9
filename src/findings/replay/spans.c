// A set of stretches of time: see spans.h.
#include "findings/replay/spans.h"

#include "base/vec.h"

void spans_add(Span **spans, Time start, Time end) {
    if (!is_known(start) || end <= start) return;
    if (arrlen(*spans) && start <= arrlast(*spans).end) {
        if (end > arrlast(*spans).end) arrlast(*spans).end = end;
        return;
    }
    Span span = {start, end, spans_length(*spans)};
    arrput(*spans, span);
}

static Time covered_before(const Span *spans, Time time) {
    size_t low = 0, high = arrlenu(spans);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (spans[middle].start < time)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0) return 0;
    const Span *last = &spans[low - 1];
    return last->before + ((time < last->end ? time : last->end) - last->start);
}

Time spans_within(const Span *spans, Time start, Time end) {
    return spans && start < end ? covered_before(spans, end) - covered_before(spans, start) : 0;
}

Time spans_length(const Span *spans) {
    return arrlen(spans) ? arrlast(spans).before + (arrlast(spans).end - arrlast(spans).start) : 0;
}
