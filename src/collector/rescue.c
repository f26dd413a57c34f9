// A thread that waits to do what a signal handler may not, and the handler of fatal signals.
#include "collector/rescue.h"

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/memory.h"
#include "record/thread.h"

enum { LONGEST_WAIT_MS = 1000 };

static sem_t alarm_raised;
static void (*_Atomic next_job)(void);
static atomic_uint asked, done;
static pid_t owner; // a forked child has the handler, but not the thread
static void (*save_records)(void);

static void *run_rescue_jobs(void *unused) {
    for (;;) {
        if (sem_wait(&alarm_raised) != 0) continue;
        unsigned ticket = asked;
        next_job();
        done = ticket;
    }
    return unused;
}

bool rescue_run(void (*job)(void), int milliseconds) {
    if (getpid() != owner) return false;
    next_job = job;
    unsigned ticket = ++asked;
    sem_post(&alarm_raised);
    for (int waited = 0; done < ticket && waited < milliseconds; waited++) poll(NULL, 0, 1);
    return done >= ticket;
}

static void rescue_on_signal(int number) {
    // A later handler of the program's may call this one as the one that it replaced. What
    // happens next is then that handler's business.
    struct sigaction current;
    if (sigaction(number, NULL, &current) != 0 || current.sa_handler != rescue_on_signal) return;
    rescue_run(save_records, LONGEST_WAIT_MS);
    signal(number, SIG_DFL);
    raise(number);
}

void rescue_install(void (*save)(void)) {
    save_records = save;
    sem_init(&alarm_raised, 0, 0);
    if (!thread_start_quiet(&(pthread_t){0}, run_rescue_jobs)) return;
    owner = getpid();
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGILL,  SIGABRT,
                                SIGBUS, SIGFPE, SIGSEGV, SIGPIPE, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction current, ours = {.sa_handler = rescue_on_signal, .sa_flags = SA_ONSTACK};
        if (sigaction(fatal[i], NULL, &current) == 0 && current.sa_handler == SIG_DFL)
            sigaction(fatal[i], &ours, NULL);
    }
}
