// Stands in front of the C library's sleeps and timeouts, for the software device's clock.
//
// A deadline comes from a clock that the kernel does not have, so it is moved on to the real one.
// A wait that runs its course must show on the clock in full, whatever other threads do meanwhile.
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <linux/futex.h>
#include <mqueue.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <unistd.h>

#include "hooks/host_clock.h"
#include "hooks/interpose.h"

typedef const struct timespec *Deadline;

// Set just before a wait of our own, whose deadline is real already.
static _Thread_local bool next_is_ours __attribute__((tls_model("initial-exec")));

// `room` holds the result. One that is invalid stays so, and 0, which disarms a timer, stays 0.
static Deadline real_deadline(Deadline deadline, struct timespec *room) {
    enum { SECOND = 1000 * 1000 * 1000 };
    bool is_ours = next_is_ours;
    next_is_ours = false;
    if (is_ours || !deadline || deadline->tv_sec < 0 || deadline->tv_sec > INT64_MAX / SECOND / 2 ||
        deadline->tv_nsec < 0 || deadline->tv_nsec >= SECOND ||
        !(deadline->tv_sec | deadline->tv_nsec))
        return deadline;
    int64_t real = deadline->tv_sec * SECOND + deadline->tv_nsec - host_clock_lead();
    *room = real > 0 ? (struct timespec){real / SECOND, real % SECOND} : (struct timespec){0, 1};
    return room;
}

// Gives the call's result, which `timed_out` knows as `result`.
#define AS_SLEEP(timed_out, call)                     \
    ({                                                \
        int64_t began = host_clock_before_sleep();    \
        __typeof__(call) result = call;               \
        if (timed_out) host_clock_after_sleep(began); \
        result;                                       \
    })

#define SLEEP(Result, name, timed_out, parameters, arguments)                              \
    INTERPOSED(name);                                                                      \
    EXPORT Result name parameters { return AS_SLEEP(timed_out, next_##name() arguments); } \
    _Static_assert(1, "takes a semicolon")

// One of its parameters is `deadline`.
#define UNTIL(Result, name, timed_out, parameters, arguments) \
    INTERPOSED(name);                                         \
    EXPORT Result name parameters {                           \
        struct timespec room;                                 \
        deadline = real_deadline(deadline, &room);            \
        return AS_SLEEP(timed_out, next_##name() arguments);  \
    }                                                         \
    _Static_assert(1, "takes a semicolon")

#define BY_RESULT (result == ETIMEDOUT)
#define BY_ERRNO (result < 0 && errno == ETIMEDOUT)

// clang-format off
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
SLEEP(unsigned, sleep, true, (unsigned seconds), (seconds));
SLEEP(int, usleep, true, (useconds_t length), (length));
SLEEP(int, nanosleep, true, (Deadline length, struct timespec *left), (length, left));
SLEEP(int, thrd_sleep, true, (Deadline length, struct timespec *left), (length, left));
SLEEP(int, poll, !result, (struct pollfd *files, nfds_t count, int length), (files, count, length));
SLEEP(int, ppoll, !result, (struct pollfd *files, nfds_t count, Deadline length, const sigset_t *mask), (files, count, length, mask));
SLEEP(int, select, !result, (int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *length), (count, in, out, odd, length));
SLEEP(int, pselect, !result, (int count, fd_set *in, fd_set *out, fd_set *odd, Deadline length, const sigset_t *mask), (count, in, out, odd, length, mask));
SLEEP(int, epoll_wait, !result, (int file, struct epoll_event *events, int count, int length), (file, events, count, length));
SLEEP(int, epoll_pwait, !result, (int file, struct epoll_event *events, int count, int length, const sigset_t *mask), (file, events, count, length, mask));
SLEEP(int, sigtimedwait, result < 0 && errno == EAGAIN, (const sigset_t *set, siginfo_t *info, Deadline length), (set, info, length));

UNTIL(int, pthread_cond_timedwait, BY_RESULT, (pthread_cond_t *condition, pthread_mutex_t *lock, Deadline deadline), (condition, lock, deadline));
UNTIL(int, pthread_cond_clockwait, BY_RESULT, (pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t id, Deadline deadline), (condition, lock, id, deadline));
UNTIL(int, pthread_mutex_timedlock, BY_RESULT, (pthread_mutex_t *lock, Deadline deadline), (lock, deadline));
UNTIL(int, pthread_mutex_clocklock, BY_RESULT, (pthread_mutex_t *lock, clockid_t id, Deadline deadline), (lock, id, deadline));
UNTIL(int, pthread_rwlock_timedrdlock, BY_RESULT, (pthread_rwlock_t *lock, Deadline deadline), (lock, deadline));
UNTIL(int, pthread_rwlock_timedwrlock, BY_RESULT, (pthread_rwlock_t *lock, Deadline deadline), (lock, deadline));
UNTIL(int, pthread_rwlock_clockrdlock, BY_RESULT, (pthread_rwlock_t *lock, clockid_t id, Deadline deadline), (lock, id, deadline));
UNTIL(int, pthread_rwlock_clockwrlock, BY_RESULT, (pthread_rwlock_t *lock, clockid_t id, Deadline deadline), (lock, id, deadline));
UNTIL(int, pthread_timedjoin_np, BY_RESULT, (pthread_t thread, void **value, Deadline deadline), (thread, value, deadline));
UNTIL(int, pthread_clockjoin_np, BY_RESULT, (pthread_t thread, void **value, clockid_t id, Deadline deadline), (thread, value, id, deadline));
UNTIL(int, sem_timedwait, BY_ERRNO, (sem_t *semaphore, Deadline deadline), (semaphore, deadline));
UNTIL(int, sem_clockwait, BY_ERRNO, (sem_t *semaphore, clockid_t id, Deadline deadline), (semaphore, id, deadline));
UNTIL(int, cnd_timedwait, result == thrd_timedout, (cnd_t *condition, mtx_t *lock, Deadline deadline), (condition, lock, deadline));
UNTIL(int, mtx_timedlock, result == thrd_timedout, (mtx_t *lock, Deadline deadline), (lock, deadline));
UNTIL(int, mq_timedsend, BY_ERRNO, (mqd_t queue, const char *bytes, size_t size, unsigned priority, Deadline deadline), (queue, bytes, size, priority, deadline));
UNTIL(ssize_t, mq_timedreceive, BY_ERRNO, (mqd_t queue, char *bytes, size_t size, unsigned *priority, Deadline deadline), (queue, bytes, size, priority, deadline));
// clang-format on

INTERPOSED(clock_nanosleep);

EXPORT int clock_nanosleep(clockid_t id, int flags, Deadline until, struct timespec *left) {
    struct timespec room;
    if (flags & TIMER_ABSTIME && id >= 0 && id != CLOCK_PROCESS_CPUTIME_ID)
        until = real_deadline(until, &room);
    return AS_SLEEP(true, next_clock_nanosleep()(id, flags, until, left));
}

#define TIMER(name, Timer)                                                    \
    INTERPOSED(name);                                                         \
    EXPORT int name(Timer timer, int flags, const struct itimerspec *setting, \
                    struct itimerspec *before) {                              \
        if (!setting || !(flags & TIMER_ABSTIME))                             \
            return next_##name()(timer, flags, setting, before);              \
        struct itimerspec real = *setting;                                    \
        real_deadline(&setting->it_value, &real.it_value);                    \
        return next_##name()(timer, flags, &real, before);                    \
    }                                                                         \
    _Static_assert(TFD_TIMER_ABSTIME == TIMER_ABSTIME, "one flag serves both")

TIMER(timer_settime, timer_t);
TIMER(timerfd_settime, int);

// The futures and semaphores of C++, and Rust's library, wait through this.
INTERPOSED(syscall);

EXPORT long syscall(long number, ...) {
    va_list rest;
    va_start(rest, number);
    long a = va_arg(rest, long), b = va_arg(rest, long), c = va_arg(rest, long);
    Deadline d = va_arg(rest, Deadline);
    long e = va_arg(rest, long), f = va_arg(rest, long);
    va_end(rest);
    int operation = (int)b & FUTEX_CMD_MASK;
    if (number != SYS_futex || !d || (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET))
        return next_syscall()(number, a, b, c, d, e, f);
    struct timespec room;
    if (operation == FUTEX_WAIT_BITSET) d = real_deadline(d, &room);
    return AS_SLEEP(BY_ERRNO, next_syscall()(number, a, b, c, d, e, f));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// ---- The linker sends the library's own calls here: see CMakeLists.txt ----

// They still go by way of a sanitizer, which has to see the lock change hands.
#define OWN(name, parameters, arguments)           \
    __typeof__(name) __real_##name, __wrap_##name; \
    int __wrap_##name parameters {                 \
        next_is_ours = true;                       \
        int result = __real_##name arguments;      \
        next_is_ours = false;                      \
        return result;                             \
    }                                              \
    _Static_assert(1, "takes a semicolon")

// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier)
OWN(pthread_cond_timedwait, (pthread_cond_t *condition, pthread_mutex_t *lock, Deadline deadline), (condition, lock, deadline));
OWN(pthread_cond_clockwait, (pthread_cond_t *condition, pthread_mutex_t *lock, clockid_t id, Deadline deadline), (condition, lock, id, deadline));
OWN(pthread_mutex_timedlock, (pthread_mutex_t *lock, Deadline deadline), (lock, deadline));
OWN(sem_clockwait, (sem_t *semaphore, clockid_t id, Deadline deadline), (semaphore, id, deadline));
// clang-format on

INTERPOSED(clock_gettime);
__typeof__(clock_gettime) __wrap_clock_gettime;
int __wrap_clock_gettime(clockid_t id, struct timespec *now) {
    return next_clock_gettime()(id, now);
}
// NOLINTEND(bugprone-reserved-identifier)
