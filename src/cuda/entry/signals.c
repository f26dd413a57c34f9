// Signals that end the program: says what it was doing, saves the records, and lets it end.
#include "cuda/entry/signals.h"

#include <signal.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/memory.h"
#include "cuda/entry/saving.h"
#include "cuda/entry/thread.h"
#include "device/platform.h"
#include "device/races/races.h"
#include "device/schedule/run_kernel.h"
#include "device/watch/defects.h"
#include "record/call_stack.h"
#include "record/spool.h"

static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE};
static const int requests[] = {SIGINT, SIGTERM};
static struct sigaction previous[NSIG];
static atomic_int requested;
static pid_t owner; // a forked child inherits the handlers, but not the device

// Another thread soon gives it up, but the handler may have interrupted its holder.
static bool lock_in_handler(void) {
    enum { TRIES = 50 };
    for (int i = 0; i < TRIES; i++, usleep(1000))
        if (pthread_mutex_trylock(&device_lock) == 0) return true;
    return false;
}

// Under `check` this allocates, and so would wait for ever if the signal came from within malloc.
static void gather_records_or_be_killed(bool has_crashed) {
    enum { PATIENCE_SECONDS = 10 };
    timer_t timer;
    struct sigevent fatal = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    bool is_timed = platform.checking && timer_create(CLOCK_MONOTONIC, &fatal, &timer) == 0;
    if (is_timed) {
        spool_flush();
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = PATIENCE_SECONDS}, NULL);
    }
    if (has_crashed) races_before_crash();
    saving_gather_last_records();
    if (is_timed) timer_delete(timer);
}

static void save_records_in_handler(bool has_crashed) {
    if (getpid() != owner) return;
    if (lock_in_handler()) {
        gather_records_or_be_killed(has_crashed);
        pthread_mutex_unlock(&device_lock);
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

static void report_host_fault(uint64_t address, bool is_write) {
    if (!defect_is_host_fault(address)) return;
    uint32_t correlation = thread_new_correlation();
    call_stack_record(correlation);
    defect_host_fault(address, is_write, (uint32_t)gettid(), correlation);
}

// On return the fault happens again, now under the earlier handler.
static void on_crash_signal(int number, siginfo_t *info, void *context) {
    sigaction(number, &previous[number], NULL);
    bool is_fault = info->si_code > 0;
    if (number == SIGSEGV && is_fault && getpid() == owner)
        report_host_fault(address_of(info->si_addr), was_write(context));
    save_records_in_handler(true);
    if (!is_fault) raise(number);
}

static void end_process_by(int number) {
    signal(number, SIG_DFL);
    kill(getpid(), number);
}

// Running kernels end the program themselves, once each has said where it was. Ctrl-C may well come
// twice, from the terminal and from the launcher.
static void on_stop_request(int number) {
    if (atomic_exchange(&requested, number)) return;
    if (getpid() == owner && soft_interrupt()) return;
    save_records_in_handler(false);
    end_process_by(number);
}

static void end_if_stop_was_requested(void) {
    if (!requested) return;
    kernels_await_running();
    saving_gather_last_records();
    spool_flush();
    end_process_by(requested);
}

// A program that ignores these goes on doing so, and one that handles them too unless it has ended.
static void handle_stop_requests(bool program_ended) {
    struct sigaction action = {.sa_handler = on_stop_request, .sa_flags = SA_RESTART}, now;
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (sigaction(requests[i], NULL, &now) == 0 &&
            (program_ended ? now.sa_handler != SIG_IGN : now.sa_handler == SIG_DFL))
            sigaction(requests[i], &action, NULL);
}

void signals_install(void) {
    owner = getpid();
    platform.after_kernel = end_if_stop_was_requested;
    struct sigaction action = {.sa_sigaction = on_crash_signal,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &action, &previous[crashes[i]]);
    handle_stop_requests(false);
}

// A signal is blocked while its handler runs, and the handler is still in place.
static bool is_in_programs_handler(void) {
    sigset_t blocked;
    struct sigaction now;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (sigismember(&blocked, requests[i]) && sigaction(requests[i], NULL, &now) == 0 &&
            now.sa_handler != on_stop_request && now.sa_handler != SIG_DFL &&
            now.sa_handler != SIG_IGN)
            return true;
    return false;
}

bool signals_before_exit(void) {
    if (!is_in_programs_handler()) return handle_stop_requests(true), false;
    soft_interrupt();
    kernels_await_running();
    return true;
}
