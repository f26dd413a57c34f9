// The latest writes to device memory, and those under way.
#include "device/watch/write_log.h"

#include "base/units.h"
#include "base/vec.h"
#include "device/platform.h"

typedef struct {
    uint64_t number;
    SoftRange bounds;
    Time due;
} ActiveWriter;

static WriteMark now;
static SoftRange latest[WRITE_LOG_KEPT]; // a ring
static ActiveWriter *active;             // a vector; at most one for each thread
static pthread_cond_t writer_ended = PTHREAD_COND_INITIALIZER;

bool ranges_overlap(const SoftRange *ranges, SoftRange other) {
    size_t low = 0, high = arrlenu(ranges);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ranges[middle].address + ranges[middle].bytes <= other.address)
            low = middle + 1;
        else if (ranges[middle].address >= other.address + other.bytes)
            high = middle;
        else
            return true;
    }
    return false;
}

static bool launch_uses_range(const SoftResult *launch, SoftRange range) {
    return ranges_overlap(launch->read, range) || ranges_overlap(launch->written, range);
}

WriteMark write_log_now(void) { return now; }

WriteMark write_log_begin(SoftRange bounds, Time due) {
    WriteMark before = now;
    arrput(active, ((ActiveWriter){now.writers++, bounds, due}));
    return before;
}

void write_log_end(WriteMark begun, const SoftRange *written, size_t count) {
    for (size_t i = 0; i < count; i++) latest[now.ranges++ % WRITE_LOG_KEPT] = written[i];
    size_t index = 0;
    while (active[index].number != begun.writers) index++;
    arrdelswap(active, index);
    pthread_cond_broadcast(&writer_ended);
}

bool write_log_spares(const SoftResult *launch, WriteMark mark) {
    if (now.ranges - mark.ranges > WRITE_LOG_KEPT) return false;
    for (uint64_t i = mark.ranges; i < now.ranges; i++)
        if (launch_uses_range(launch, latest[i % WRITE_LOG_KEPT])) return false;
    return true;
}

EarlierWriters write_log_await_earlier(const SoftResult *launch, WriteMark mark) {
    Time due = INT64_MAX;
    arreach(writer, active) {
        if (writer->number < mark.writers && writer->due < due &&
            launch_uses_range(launch, writer->bounds))
            due = writer->due;
    }
    if (due == INT64_MAX) return WRITERS_NONE;
    if (due <= units_now_ns()) return WRITERS_OVERDUE;
    device_wait_until(&writer_ended, due);
    return WRITERS_AWAITED;
}
