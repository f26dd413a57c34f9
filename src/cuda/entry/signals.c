// Signals that end the program: says what it was doing, saves the records, and lets it end.
#include "cuda/entry/signals.h"

#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/memory.h"
#include "cuda/entry/ending.h"
#include "device/watch/defects.h"
#include "record/spool.h"

static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
static const int requests[] = {SIGINT, SIGTERM};

static struct sigaction previous[NSIG];
static atomic_int requested;
static unsigned kernels_running;
static pthread_cond_t kernels_ended = PTHREAD_COND_INITIALIZER;
static pid_t owner; // a forked child inherits the handlers, but not the device

static void save_records(void) {
    if (getpid() != owner) return;
    if (pthread_mutex_trylock(&runtime_lock) == 0) {
        ending_gather_records();
        defects_report_failures();
        pthread_mutex_unlock(&runtime_lock);
    }
    spool_flush();
}

static bool was_write(const ucontext_t *context) {
#ifdef __x86_64__
    enum { PAGE_FAULT_WRITE = 2 };
    return context->uc_mcontext.gregs[REG_ERR] & PAGE_FAULT_WRITE;
#else
    return (void)context, false;
#endif
}

// On return the fault happens again, now under the earlier handler.
static void on_crash(int number, siginfo_t *info, void *context) {
    sigaction(number, &previous[number], NULL);
    bool is_fault = info->si_code > 0;
    if (number == SIGSEGV && is_fault && getpid() == owner)
        defect_host_fault(address_of(info->si_addr), was_write(context));
    save_records();
    if (!is_fault) raise(number);
}

static void end_by(int number) {
    signal(number, SIG_DFL);
    kill(getpid(), number);
}

// Running kernels end the program themselves, once each has said where it was. Ctrl-C may well come
// twice, from the terminal and from the launcher.
static void on_request(int number) {
    if (atomic_exchange(&requested, number)) return;
    if (getpid() == owner && soft_interrupt()) return;
    save_records();
    end_by(number);
}

void signals_before_kernel(void) { kernels_running++; }

static void await_kernels(void) {
    while (kernels_running) pthread_cond_wait(&kernels_ended, &runtime_lock);
}

void signals_after_kernel(void) {
    if (!--kernels_running) pthread_cond_broadcast(&kernels_ended);
    if (!requested) return;
    await_kernels();
    ending_gather_records();
    defects_report_failures();
    spool_flush();
    end_by(requested);
}

// A program that ignores these goes on doing so, and one that handles them too unless it has ended.
static void take_requests(bool program_ended) {
    struct sigaction action = {.sa_handler = on_request, .sa_flags = SA_RESTART}, now;
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (sigaction(requests[i], NULL, &now) == 0 &&
            (program_ended ? now.sa_handler != SIG_IGN : now.sa_handler == SIG_DFL))
            sigaction(requests[i], &action, NULL);
}

void signals_install(void) {
    owner = getpid();
    struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &action, &previous[crashes[i]]);
    take_requests(false);
}

// A signal is blocked while its handler runs, and the handler is still in place.
static bool is_in_programs_handler(void) {
    sigset_t blocked;
    struct sigaction now;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (sigismember(&blocked, requests[i]) && sigaction(requests[i], NULL, &now) == 0 &&
            now.sa_handler != on_request && now.sa_handler != SIG_DFL && now.sa_handler != SIG_IGN)
            return true;
    return false;
}

bool signals_before_exit(void) {
    if (!is_in_programs_handler()) return take_requests(true), false;
    soft_interrupt();
    await_kernels();
    return true;
}
