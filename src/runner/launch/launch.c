// Starts the user's program with a back end in its environment.
#include "runner/launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "cli/console.h"
#include "record/settings.h"
#include "runner/launch/backend_soft.h"
#include "runner/launch/descendants.h"
#include "runner/launch/held_signals.h"
#include "runner/launch/supervise.h"
#include "runner/symbols/call_sites.h"
#include "runner/symbols/defects.h"
#include "version.h"

static bool has_name(const char *entry, const char *name) {
    size_t length = strcspn(name, "=");
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

void launch_set(Launch *launch, const char *name, const char *format, ...) {
    for (ptrdiff_t i = arrlen(launch->environment) - 1; i >= 0; i--) {
        if (!has_name(launch->environment[i], name)) continue;
        free(launch->environment[i]);
        arrdel(launch->environment, i);
    }
    if (!format) return;
    char *value;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&value, format, arguments) < 0) abort();
    va_end(arguments);
    arrput(launch->environment, xasprintf("%s=%s", name, value));
    free(value);
}

void launch_prepend(Launch *launch, const char *name, const char *first) {
    const char *rest = getenv(name);
    arreach(entry, launch->environment) {
        if (has_name(*entry, name)) rest = strchr(*entry, '=') + 1;
    }
    char *list = rest && *rest ? xasprintf("%s:%s", first, rest) : xstrdup(first);
    launch_set(launch, name, "%s", list);
    free(list);
}

void launch_preload(Launch *launch, const char *path) {
    // LD_PRELOAD cannot hold a space, but the search path can.
    if (!strchr(path, ' ')) return launch_prepend(launch, "LD_PRELOAD", path);
    char *folder = xasprintf("%.*s", (int)(basename(path) - path), path);
    launch_prepend(launch, "LD_LIBRARY_PATH", folder);
    launch_prepend(launch, "LD_PRELOAD", basename(path));
    free(folder);
}

Launch launch_copy(const Launch *launch) {
    Launch copy = *launch;
    copy.environment = NULL;
    arreach(entry, launch->environment) arrput(copy.environment, xstrdup(*entry));
    return copy;
}

void launch_free(Launch *launch) {
    arreach(entry, launch->environment) free(*entry);
    arrfree(launch->environment);
}

static bool is_installed(const char *path, Error *error) {
    return access(path, R_OK) == 0 || error_errno(error, "this installation lacks %s", path);
}

static bool gpu_backend_prepare(Launch *launch, Profile *profile, Error *error) {
    static const char injection[] = "CUDA_INJECTION64_PATH";
    const char *other = getenv(injection);
    if (other && *other)
        profile_notice(profile, NOTICE_WARNING,
                       "%s names another profiler, and CUPTI takes one subscriber: that one is "
                       "left out of this run.",
                       injection);
    char *collector = file_installed_path(WARPSIGHT_PRIVATE_DIR "/libwarpsight-collector.so");
    char *hooks = file_installed_path(WARPSIGHT_PRIVATE_DIR "/libwarpsight-hooks.so");
    bool there = is_installed(collector, error) && is_installed(hooks, error);
    launch_preload(launch, hooks);
    // A program built with AddressSanitizer would refuse to come after the hooks.
    launch_prepend(launch, "ASAN_OPTIONS", "verify_asan_link_order=0");
    launch_set(launch, injection, "%s", collector);
    launch_set(launch, "NVTX_INJECTION64_PATH", "%s", collector);
    free(hooks);
    free(collector);
    return there;
}

// A vector that ends with NULL, of strings that it does not own.
static char **whole_environment(const Launch *launch) {
    char **whole = NULL;
    arreach(entry, launch->environment) arrput(whole, *entry);
    for (char **inherited = environ; *inherited; inherited++) {
        bool replaced = false;
        arreach(entry, launch->environment) replaced |= has_name(*inherited, *entry);
        if (!replaced) arrput(whole, *inherited);
    }
    arrput(whole, NULL);
    return whole;
}

// Returns only if it fails.
static void become_program(const Launch *launch, const char *path, const sigset_t *mask,
                           char **environment) {
    if (launch->silent) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    } else if (launch->output_aside) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    sigprocmask(SIG_SETMASK, mask, NULL);
    execve(path, launch->argv, environment);
}

static bool spawn(const Launch *launch, const char *path, const sigset_t *mask, pid_t *pid,
                  Error *error) {
    int failure[2]; // carries the child's errno, or closes as the program starts
    if (pipe2(failure, O_CLOEXEC)) return error_errno(error, "cannot run %s", path);
    char **environment = whole_environment(launch);
    *pid = descendants_fork();
    if (*pid == 0) {
        become_program(launch, path, mask, environment);
        _exit(write(failure[1], &errno, sizeof errno) < 0);
    }
    int cause = *pid < 0 ? errno : 0;
    close(failure[1]);
    if (read(failure[0], &cause, sizeof cause) > 0) waitpid(*pid, NULL, 0);
    close(failure[0]);
    arrfree(environment);
    errno = cause;
    return !cause || error_errno(error, "cannot run %s", path);
}

// Absolute, because the program may change its directory. The caller frees the path.
static char *make_spool_folder(Error *error) {
    const char *parent = file_temporary_folder();
    char *pattern = xasprintf("%s/warpsight.XXXXXX", parent);
    char *folder = mkdtemp(pattern) ? realpath(pattern, NULL) : NULL;
    if (!folder) error_errno(error, "cannot record to %s (TMPDIR can name another folder)", parent);
    free(pattern);
    return folder;
}

static bool run_prepared(Launch *launch, const char *path, Profile *profile, Outcome *outcome,
                         Error *error) {
    Error no_folder;
    char *folder = make_spool_folder(&no_folder);
    if (folder)
        launch_set(launch, SETTING_SPOOL, "%s", folder);
    else
        profile_notice(profile, NOTICE_ERROR, "%s. The program runs on.", no_folder.message);
    sigset_t before;
    held_signals_begin(&before);
    pid_t pid = 0;
    bool started = spawn(launch, path, &before, &pid, error);
    if (started && launch->on_start) launch->on_start(launch->context);
    if (started) *outcome = supervise(launch, pid, folder ? folder : "", profile);
    if (folder) file_remove_tree(folder);
    held_signals_end(&before);
    free(folder);
    return started;
}

bool launch_run(const Launch *original, Profile *profile, Outcome *outcome, Error *error) {
    char *path = file_find_program(original->argv[0]);
    if (!path) return error_set(error, "cannot find the program %s", original->argv[0]);
    Launch launch = launch_copy(original);
    bool ran = (launch.backend == BACKEND_SOFT ? soft_backend_prepare(&launch, path, error)
                                               : gpu_backend_prepare(&launch, profile, error)) &&
               run_prepared(&launch, path, profile, outcome, error);
    launch_free(&launch);
    free(path);
    profile_finish(profile);
    if (ran) call_sites_resolve(profile);
    if (ran) defects_resolve(profile);
    return ran;
}

bool outcome_is_whole(const Outcome *outcome, Error *why) {
    int number = outcome->signal ? outcome->signal : outcome->interrupt;
    if (outcome->timed_out) return error_set(why, "it ran out of time");
    if (number) return error_set(why, "a signal ended it (%s)", strsignal(number));
    return !outcome->left_running ||
           error_set(why,
                     "it left process %u running, which may yet use CUDA: wait for that, or end it",
                     outcome->left_running);
}
