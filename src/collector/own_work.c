// Remembers the calls that hold work of the collector's.
#include "collector/own_work.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/vec.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool any; // spares a plain trace the lock
static struct {
    uint32_t key;
    OwnWork value;
} * calls;

void own_work_note(uint32_t correlation, OwnWork work) {
    pthread_mutex_lock(&lock);
    if (work > hmget(calls, correlation)) hmput(calls, correlation, work);
    any = true;
    pthread_mutex_unlock(&lock);
}

OwnWork own_work_in(uint32_t correlation) {
    if (!any) return OWN_NOTHING;
    pthread_mutex_lock(&lock);
    OwnWork work = hmget(calls, correlation);
    pthread_mutex_unlock(&lock);
    return work;
}
