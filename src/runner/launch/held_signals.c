// Holds signals while a child runs, and passes them on.
#include "runner/launch/held_signals.h"

#include <stdbool.h>

#include "base/memory.h"
#include "runner/launch/descendants.h"

static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGXCPU};

static sigset_t set_of_held_signals(void) {
    // SIGPIPE, because a closed log must not leave the run without its supervisor.
    static const int others[] = {SIGCHLD, SIGPIPE, SIGUSR1, SIGUSR2};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(endings); i++) sigaddset(&held, endings[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++) sigaddset(&held, others[i]);
    return held;
}

void held_signals_begin(sigset_t *before) {
    sigset_t held = set_of_held_signals();
    // An ignored SIGCHLD would take the child's status away.
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &held, before);
}

void held_signals_end(const sigset_t *before) {
    sigset_t held = set_of_held_signals();
    while (sigtimedwait(&held, NULL, &(struct timespec){0}) > 0) continue;
    sigprocmask(SIG_SETMASK, before, NULL);
}

// One that we were started ignoring, as under nohup, asks for nothing.
static bool asks_for_an_end(int number) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (endings[i] == number) return action.sa_handler != SIG_IGN;
    return false;
}

int held_signals_pass_on(int64_t nanoseconds, pid_t child) {
    sigset_t held = set_of_held_signals();
    siginfo_t info;
    int number = sigtimedwait(&held, &info, &(struct timespec){.tv_nsec = nanoseconds});
    if (number <= 0 || number == SIGCHLD || number == SIGPIPE) return 0;
    bool from_kernel = info.si_code == SI_KERNEL;
    // The child may signal its whole group, and we are in that.
    if (!from_kernel && child && info.si_pid == child) return 0;
    if (asks_for_an_end(number)) {
        descendants_signal(number, from_kernel && (number == SIGINT || number == SIGQUIT));
        return number;
    }
    if (child && !from_kernel) kill(child, number);
    return 0;
}
