// The device's own threads. They start at first need, and take none of the program's signals.
#include "soft/run/pool.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t offered, finished;
    unsigned threads, wanted, working;
    void (*work)(void *); // NULL while the pool is free
    void *argument;
} CorePool;

#define EMPTY_POOL                                                              \
    {                                                                           \
        .lock = PTHREAD_MUTEX_INITIALIZER, .offered = PTHREAD_COND_INITIALIZER, \
        .finished = PTHREAD_COND_INITIALIZER                                    \
    }
static CorePool pool = EMPTY_POOL;

unsigned pool_cores(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

static void *serve_pool_offers(void *unused) {
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (!pool.wanted) pthread_cond_wait(&pool.offered, &pool.lock);
        pool.wanted--;
        pool.working++;
        pthread_mutex_unlock(&pool.lock);
        pool.work(pool.argument);
        pthread_mutex_lock(&pool.lock);
        if (!--pool.working) pthread_cond_signal(&pool.finished);
    }
    return unused;
}

static void forget_pool_threads(void) { pool = (CorePool)EMPTY_POOL; }
static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_pool_threads); }

// If the system refuses a thread, the launch makes do with fewer.
static void start_pool_threads(unsigned count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    sigset_t all, programs;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &programs);
    for (pthread_t thread;
         pool.threads < count && pthread_create(&thread, NULL, serve_pool_offers, NULL) == 0;
         pool.threads++)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &programs, NULL);
}

bool pool_offer(void (*work)(void *), void *argument, unsigned helpers) {
    pthread_mutex_lock(&pool.lock);
    bool free = !pool.work;
    if (free) {
        if (pool.threads < helpers) start_pool_threads(helpers);
        pool.work = work;
        pool.argument = argument;
        pool.wanted = helpers;
        pthread_cond_broadcast(&pool.offered);
    }
    pthread_mutex_unlock(&pool.lock);
    return free;
}

void pool_withdraw(void) {
    pthread_mutex_lock(&pool.lock);
    pool.wanted = 0;
    while (pool.working) pthread_cond_wait(&pool.finished, &pool.lock);
    pool.work = NULL;
    pthread_mutex_unlock(&pool.lock);
}
