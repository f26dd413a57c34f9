// Flushes CUPTI's buffers, one thread at a time.
#include "collector/flush.h"

#include <pthread.h>

#include "machine/cupti.h"

static pthread_mutex_t flushing = PTHREAD_MUTEX_INITIALIZER;

void flush_lock(void) { pthread_mutex_lock(&flushing); }

void flush_unlock(void) { pthread_mutex_unlock(&flushing); }

void flush_finished_buffers(void) {
    flush_lock();
    cupti.cuptiActivityFlushAll(0);
    flush_unlock();
}
