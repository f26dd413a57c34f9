// The buffers that CUPTI fills with activity records.
#include "collector/buffers.h"

#include <errno.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "base/debug.h"
#include "collector/activity.h"
#include "record/spool.h"

enum { BUFFER_BYTES = 1 << 20, RECORD_ALIGNMENT = 8 };

typedef struct ActivityBuffer {
    LIST_ENTRY(ActivityBuffer) link;
    // Records before this offset were there at the last peek, and so are whole by now.
    size_t settled;
    // A bit for each place where a record may start: whether a peek has taken it.
    uint8_t taken[BUFFER_BYTES / RECORD_ALIGNMENT / 8];
    alignas(RECORD_ALIGNMENT) uint8_t bytes[BUFFER_BYTES];
} ActivityBuffer;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, ActivityBuffer) lent = LIST_HEAD_INITIALIZER(lent);
static atomic_uint returned;

static void CUPTIAPI lend_buffer(uint8_t **bytes, size_t *size, size_t *most_records) {
    int saved = errno;
    ActivityBuffer *buffer = calloc(1, sizeof *buffer);
    *bytes = buffer ? buffer->bytes : NULL;
    *size = buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
    debug_log(DEBUG_COLLECTOR, "lent buffer %p of %zu bytes", (void *)*bytes, *size);
    pthread_mutex_lock(&lock);
    if (buffer) LIST_INSERT_HEAD(&lent, buffer, link);
    pthread_mutex_unlock(&lock);
    errno = saved;
}

// The zeroes after the last record end the walk too.
static bool peek_next_record(ActivityBuffer *buffer, CUpti_Activity **record) {
    return ((CUpti_Activity *)buffer->bytes)->kind &&
           cupti.cuptiActivityGetNextRecord(buffer->bytes, BUFFER_BYTES, record) == CUPTI_SUCCESS &&
           (*record)->kind;
}

static void take_record_once(ActivityBuffer *buffer, const CUpti_Activity *record) {
    size_t place = (size_t)((const uint8_t *)record - buffer->bytes) / RECORD_ALIGNMENT;
    uint8_t bit = (uint8_t)(1 << place % 8);
    if (!(buffer->taken[place / 8] & bit)) activity_record(record);
    buffer->taken[place / 8] |= bit;
}

static void CUPTIAPI take_buffer_back(CUcontext context, uint32_t stream, uint8_t *bytes,
                                      size_t size, size_t used) {
    (void)size;
    size_t dropped = 0;
    cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    spool_count_dropped(dropped);
    debug_log(DEBUG_COLLECTOR, "took back buffer %p with %zu bytes used; %zu records dropped",
              (void *)bytes, used, dropped);
    returned++;
    if (!bytes) return;
    ActivityBuffer *buffer = (ActivityBuffer *)(bytes - offsetof(ActivityBuffer, bytes));
    pthread_mutex_lock(&lock);
    LIST_REMOVE(buffer, link);
    pthread_mutex_unlock(&lock);
    CUptiResult result = used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
    for (CUpti_Activity *record = NULL;
         !result && !(result = cupti.cuptiActivityGetNextRecord(bytes, used, &record));)
        take_record_once(buffer, record);
    // At least the record that CUPTI could not read is lost.
    if (result != CUPTI_ERROR_MAX_LIMIT_REACHED) spool_count_dropped(1);
    free(buffer);
}

CUptiResult buffers_register(void) {
    uint8_t zeroed = true;
    size_t size = sizeof zeroed;
    cupti.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &zeroed);
    return cupti.cuptiActivityRegisterCallbacks(lend_buffer, take_buffer_back);
}

void buffers_peek(void) {
    int64_t now = cupti_now();
    pthread_mutex_lock(&lock);
    ActivityBuffer *buffer;
    LIST_FOREACH(buffer, &lent, link) {
        size_t settled = buffer->settled;
        for (CUpti_Activity *record = NULL; peek_next_record(buffer, &record);) {
            size_t offset = (size_t)((uint8_t *)record - buffer->bytes);
            if (offset < settled && activity_is_complete(record, now))
                take_record_once(buffer, record);
            buffer->settled = offset + 1;
        }
    }
    pthread_mutex_unlock(&lock);
}

unsigned buffers_returned(void) { return returned; }
