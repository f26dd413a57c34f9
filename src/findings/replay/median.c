// The median of some times.
#include "findings/replay/builder.h"

static int by_time(const void *a, const void *b) {
    return COMPARE(*(const Time *)a, *(const Time *)b);
}

Time median_time(Time *times, size_t count) {
    qsort(times, count, sizeof *times, by_time);
    return times[count / 2];
}
