// Starts the threads that run the work of streams.
#include "device/schedule/worker_thread.h"

#include <pthread.h>
#include <signal.h>

bool worker_thread_start(void *(*serve)(void *unused)) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, serve, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) pthread_detach(thread);
    return started;
}
