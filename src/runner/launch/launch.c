// Starts the user's program with a back end in its environment.
#include "runner/launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "record/settings.h"
#include "runner/launch/descendants.h"
#include "runner/launch/held_signals.h"
#include "runner/launch/supervise.h"
#include "runner/symbols/call_sites.h"
#include "runner/symbols/defects.h"

#define PYTHON "python3"

ProgramRun launch_repeat_of(const ProgramRun *first) {
    ProgramRun repeat = *first;
    repeat.environment = environment_copy(&first->environment);
    repeat.is_repeat = true;
    return repeat;
}

// A vector that ends with NULL.
static const char **program_arguments(const ProgramRun *run) {
    const char **arguments = NULL;
    arreach(word, run->request->words) arrput(arguments, *word);
    arrput(arguments, NULL);
    arguments[0] = run->program;
    if (runner_is_plain_script(run->program)) arrins(arguments, 0, PYTHON);
    return arguments;
}

// Returns only if it fails.
static void become_program(const ProgramRun *run, const char *path, const sigset_t *mask,
                           const char **arguments, char **environment) {
    if (run->silent) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
    } else if (run->request->output_aside) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    sigprocmask(SIG_SETMASK, mask, NULL);
    execve(path, (char *const *)arguments, environment);
}

static bool spawn_program(const ProgramRun *run, const char *path, const sigset_t *mask, pid_t *pid,
                          Error *error) {
    int failure[2]; // carries the child's errno, or closes as the program starts
    if (pipe2(failure, O_CLOEXEC)) return error_errno(error, "cannot run %s", path);
    const char **arguments = program_arguments(run);
    char **environment = environment_with_inherited(&run->environment);
    *pid = descendants_fork();
    if (*pid == 0) {
        become_program(run, path, mask, arguments, environment);
        _exit(write(failure[1], &errno, sizeof errno) < 0);
    }
    int cause = *pid < 0 ? errno : 0;
    close(failure[1]);
    if (read(failure[0], &cause, sizeof cause) > 0) waitpid(*pid, NULL, 0);
    close(failure[0]);
    arrfree(environment);
    arrfree(arguments);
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

static bool record_program(ProgramRun *run, const char *path, Profile *profile, Outcome *outcome,
                           Error *error) {
    Error no_folder;
    char *folder = make_spool_folder(&no_folder);
    if (folder)
        environment_set(&run->environment, SETTING_SPOOL, "%s", folder);
    else
        profile_notice(profile, NOTICE_ERROR, "%s. The program runs on.", no_folder.message);
    LongLaunches launches = long_launches_begin(run->listener, folder);
    sigset_t before;
    held_signals_begin(&before);
    pid_t pid = 0;
    bool started = spawn_program(run, path, &before, &pid, error);
    const RunListener *listener = run->listener;
    if (started && !run->is_repeat && listener->on_start) listener->on_start(listener->context);
    if (started) *outcome = supervise_program(run, pid, folder ? folder : "", &launches, profile);
    long_launches_end(&launches);
    if (folder) file_remove_tree(folder);
    held_signals_end(&before);
    free(folder);
    return started;
}

bool launch_program(const ProgramRun *original, Profile *profile, Outcome *outcome, Error *error) {
    const char *name = runner_is_plain_script(original->program) ? PYTHON : original->program;
    char *path = file_find_program(name);
    if (!path) return error_set(error, "cannot find the program %s", name);
    ProgramRun run = *original;
    run.environment = environment_copy(&original->environment);
    bool ran = run.request->backend->prepare(&run.environment, path, profile, error) &&
               record_program(&run, path, profile, outcome, error);
    environment_free(&run.environment);
    free(path);
    profile_finish(profile);
    if (ran) call_sites_resolve(profile);
    if (ran) defects_resolve(profile);
    return ran;
}
