// Stands in front of the ways to end a program that skip its exit handlers. The C library's own
// calls do not come here, so each member of the exec family needs a definition.
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "hooks/interpose.h"

static void (*on_leaving)(bool for_good);
static void (*on_staying)(void);
static _Atomic pid_t watcher;

static void announce_ending(bool for_good) {
    int saved = errno;
    if (watcher == getpid()) on_leaving(for_good);
    errno = saved;
}

static int after_failed_exec(int result) {
    int saved = errno;
    if (watcher == getpid()) on_staying();
    errno = saved;
    return result;
}

static void announce_quick_exit(void) { announce_ending(true); }

// Handlers run in reverse, so this one comes after the program's own, which may still use CUDA.
__attribute__((constructor)) static void watch_quick_exit(void) {
    at_quick_exit(announce_quick_exit);
}

void endings_watch(void (*leave)(bool for_good), void (*stay)(void)) {
    on_leaving = leave;
    on_staying = stay;
    watcher = getpid();
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
INTERPOSED(_exit);

EXPORT void _exit(int status) {
    announce_ending(true);
    next__exit()(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status) { _exit(status); }

#define EXEC(name, parameters, arguments)                  \
    INTERPOSED(name);                                      \
    EXPORT int name parameters {                           \
        announce_ending(false);                            \
        return after_failed_exec(next_##name() arguments); \
    }                                                      \
    _Static_assert(1, "takes a semicolon")

typedef char *const ExecWords[];

EXEC(execv, (const char *path, ExecWords words), (path, words));
EXEC(execvp, (const char *name, ExecWords words), (name, words));
EXEC(execve, (const char *path, ExecWords words, ExecWords variables), (path, words, variables));
EXEC(execvpe, (const char *name, ExecWords words, ExecWords variables), (name, words, variables));
EXEC(fexecve, (int file, ExecWords words, ExecWords variables), (file, words, variables));
#if __GLIBC_PREREQ(2, 34)
EXEC(execveat, (int folder, const char *path, ExecWords words, ExecWords variables, int flags),
     (folder, path, words, variables, flags));
#endif

// The words from `first` to a null pointer. With `has_variables`, the environment follows that.
static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                     bool has_variables) {
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *)) count++;
    va_end(counted);
    char *words[count];
    words[0] = (char *)first;
    for (size_t i = 1; i < count; i++) words[i] = va_arg(rest, char *);
    return exec(path, words, has_variables ? va_arg(rest, char **) : environ);
}

#define EXEC_LIST(name, exec, has_variables)                            \
    EXPORT int name(const char *path, const char *first, ...) {         \
        va_list rest;                                                   \
        va_start(rest, first);                                          \
        int result = exec_list(exec, path, first, rest, has_variables); \
        va_end(rest);                                                   \
        return result;                                                  \
    }                                                                   \
    _Static_assert(1, "takes a semicolon")

EXEC_LIST(execl, execve, false);
EXEC_LIST(execle, execve, true);
EXEC_LIST(execlp, execvpe, false);
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
