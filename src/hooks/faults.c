// Stands in front of the calls that install handlers and block signals.
#include "hooks/faults.h"

#include <errno.h>
#include <pthread.h>
#include <ucontext.h>

#include "hooks/interpose.h"

static atomic_bool keeps_unblocked;
static bool (*_Atomic interceptor)(int number, siginfo_t *info, void *context);
// What the program believes to be installed, for SIGSEGV and SIGTRAP.
static struct sigaction programs_actions[2];

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
INTERPOSED(sigaction);
INTERPOSED(signal);
INTERPOSED(sigprocmask);
INTERPOSED(pthread_sigmask);

// NULL unless the signal is intercepted.
static struct sigaction *programs_action(int number) {
    return interceptor && (number == SIGSEGV || number == SIGTRAP)
               ? &programs_actions[number == SIGTRAP]
               : NULL;
}

// `room` holds the result.
static const sigset_t *without_faults(const sigset_t *signals, sigset_t *room) {
    if (!keeps_unblocked || !signals) return signals;
    *room = *signals;
    sigdelset(room, SIGSEGV);
    sigdelset(room, SIGTRAP);
    return room;
}

static void pass_to_program(int number, siginfo_t *info, ucontext_t *context) {
    struct sigaction *installed = programs_action(number), action = *installed;
    bool was_sent = info->si_code <= 0;
    if (action.sa_handler == SIG_IGN && was_sent) return;
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        // On return a fault happens again, but a trap does not.
        next_sigaction()(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        if (was_sent || number == SIGTRAP) raise(number);
        return;
    }
    if (action.sa_flags & SA_RESETHAND) *installed = (struct sigaction){.sa_handler = SIG_DFL};
    sigset_t blocked;
    sigorset(&blocked, &context->uc_sigmask, &action.sa_mask);
    // Its own signal stays blocked, so that a fault in the handler still ends the process.
    if (!(action.sa_flags & SA_NODEFER)) sigaddset(&blocked, number);
    next_pthread_sigmask()(SIG_SETMASK, &blocked, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
}

static void on_intercepted_signal(int number, siginfo_t *info, void *context) {
    int saved = errno;
    bool was_ours = interceptor(number, info, context);
    errno = saved;
    if (!was_ours) pass_to_program(number, info, context);
}

void faults_keep_unblocked(void) {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGTRAP);
    next_pthread_sigmask()(SIG_UNBLOCK, &faults, NULL);
    keeps_unblocked = true;
}

void faults_intercept(bool (*handler)(int number, siginfo_t *info, void *context)) {
    // The program's other handlers may touch guarded memory, and so must not interrupt this one.
    struct sigaction ours = {.sa_sigaction = on_intercepted_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&ours.sa_mask);
    next_sigaction()(SIGSEGV, NULL, &programs_actions[0]);
    next_sigaction()(SIGTRAP, NULL, &programs_actions[1]);
    interceptor = handler;
    // By this name it goes past ThreadSanitizer, which would object to all that the handler calls.
    __typeof__(sigaction) *install = find_next_symbol("__sigaction") ?: (void *)next_sigaction();
    install(SIGSEGV, &ours, NULL);
    install(SIGTRAP, &ours, NULL);
}

EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    struct sigaction *installed = programs_action(number), wanted;
    if (action) {
        sigset_t room;
        wanted = *action;
        wanted.sa_mask = *without_faults(&action->sa_mask, &room);
    }
    if (!installed) return next_sigaction()(number, action ? &wanted : NULL, before);
    if (before) *before = *installed;
    if (action) *installed = wanted;
    return 0;
}

EXPORT sighandler_t signal(int number, sighandler_t handler) {
    struct sigaction *installed = programs_action(number);
    if (!installed) return next_signal()(number, handler);
    sighandler_t before = installed->sa_handler;
    *installed = (struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART};
    return before;
}

EXPORT int sigprocmask(int how, const sigset_t *signals, sigset_t *before) {
    sigset_t room;
    return next_sigprocmask()(how, how == SIG_UNBLOCK ? signals : without_faults(signals, &room),
                              before);
}

EXPORT int pthread_sigmask(int how, const sigset_t *signals, sigset_t *before) {
    sigset_t room;
    return next_pthread_sigmask()(
        how, how == SIG_UNBLOCK ? signals : without_faults(signals, &room), before);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
