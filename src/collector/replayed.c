// Joins the two halves of a replayed launch's Kernel record.
#include "collector/replayed.h"

#include <pthread.h>

#include "base/vec.h"
#include "record/spool.h"

typedef struct {
    uint32_t key; // the correlation
    Kernel kernel;
    Time start, end;
    bool has_kernel, has_time;
} Halves;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Halves *waiting;

void replayed_expect(uint32_t correlation) {
    Halves none = {.key = correlation};
    pthread_mutex_lock(&lock);
    hmputs(waiting, none);
    pthread_mutex_unlock(&lock);
}

static void put_replayed_if_whole(Halves *halves) {
    if (!halves->has_kernel || !halves->has_time) return;
    halves->kernel.start = halves->start;
    halves->kernel.end = halves->end;
    spool_put(&halves->kernel);
    uint32_t correlation = halves->key;
    (void)hmdel(waiting, correlation);
}

bool replayed_take_kernel(const Kernel *kernel) {
    pthread_mutex_lock(&lock);
    Halves *halves = hmgetp_null(waiting, kernel->correlation);
    bool expected = halves != NULL;
    if (expected) {
        halves->kernel = *kernel;
        halves->has_kernel = true;
        put_replayed_if_whole(halves);
    }
    pthread_mutex_unlock(&lock);
    return expected;
}

void replayed_take_time(uint32_t correlation, Time end, Time duration) {
    pthread_mutex_lock(&lock);
    Halves *halves = hmgetp_null(waiting, correlation);
    if (halves) {
        halves->start = is_known(duration) ? end - duration : UNKNOWN(Time);
        halves->end = is_known(duration) ? end : UNKNOWN(Time);
        halves->has_time = true;
        put_replayed_if_whole(halves);
    }
    pthread_mutex_unlock(&lock);
}
