// Stays with a running program.
#include "runner/launch/supervise.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "profile/source.h"
#include "profile/spool_reader.h"
#include "runner/launch/descendants.h"
#include "runner/launch/held_signals.h"

#define MILLISECOND 1000000LL
// Looks come quickly at first, so that nvprof's first line comes before the program's own.
#define SHORTEST_PAUSE MILLISECOND
#define LONGEST_PAUSE (50 * MILLISECOND)
// For a process that the program left behind to end, or to start CUDA.
#define LINGER (2000 * MILLISECOND)

typedef struct {
    const ProgramRun *run;
    Profile *profile;
    size_t processes_told, notices_told, samples_told;
    Progress *progress;
} ToldSoFar;

// Reading a GPU's counters can take a tenth of a second for each launch.
static void tell_launches_counted(ToldSoFar *news) {
    const Profile *profile = news->profile;
    size_t count = arrlenu(profile->samples);
    if (profile_source(profile, NUMBERS_COUNTS).source != SOURCE_MEASURED ||
        count == news->samples_told)
        return;
    news->samples_told = count;
    char *line = xasprintf("Counted launch %zu: %s", count,
                           profile_kernel_short_name(profile, arrlast(profile->samples).kernel));
    progress_update(news->progress, line, UNKNOWN(double));
    free(line);
}

static void tell_processes_and_notices(ToldSoFar *news) {
    const Profile *profile = news->profile;
    const ProgramRun *run = news->run;
    for (; !run->is_repeat && news->processes_told < arrlenu(profile->processes);
         news->processes_told++) {
        const Process *process = &profile->processes[news->processes_told];
        run->listener->on_news(NEWS_PROCESS, process->pid,
                               profile_string(profile, process->command));
    }
    if (!run->silent) listener_tell_notices(run->listener, profile, &news->notices_told);
}

typedef struct {
    ToldSoFar news;
    SpoolReader reader;
    Outcome outcome;
    LongLaunches *launches;
    pid_t child; // 0 once it has ended
    int64_t started, cuda_started;
    int64_t terminated; // when the first SIGTERM came, or 0
} Supervision;

static void keep_time_limit(Supervision *watch, int64_t now) {
    double timeout = watch->news.run->request->timeout;
    if (!watch->news.profile->processes) watch->cuda_started = now;
    double over = (double)(now - watch->cuda_started) - timeout * 1e9;
    if (!timeout || over < 0) return;
    if (!watch->outcome.timed_out) {
        listener_tell(watch->news.run->listener, NEWS_TIMEOUT, watch->outcome.pid,
                      "Execution timeout, stopping the application...");
        descendants_signal(SIGTERM, false);
    }
    watch->outcome.timed_out = true;
    if (over > DESCENDANTS_GRACE_NS) descendants_signal(SIGKILL, false);
}

// A program that handles SIGTERM may be saving its work, and has all the time that it needs. One
// that ignores it, or gets another after the grace, is killed.
static void insist_on_termination(Supervision *watch, int ending, int64_t now) {
    if (ending == SIGTERM && !watch->terminated) watch->terminated = now;
    if (watch->terminated && now - watch->terminated > DESCENDANTS_GRACE_NS &&
        (ending == SIGTERM || descendant_ignores_term(watch->child)))
        descendants_signal(SIGKILL, false);
}

static void watch_for_a_moment(Supervision *watch) {
    int64_t now = units_now_ns(), pause = SHORTEST_PAUSE + (now - watch->started) / 32;
    keep_time_limit(watch, now);
    int ending = held_signals_pass_on(pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE, watch->child);
    if (ending) watch->outcome.interrupt = ending;
    insist_on_termination(watch, ending, now);
    spool_reader_poll(&watch->reader);
    tell_processes_and_notices(&watch->news);
    tell_launches_counted(&watch->news);
    long_launches_tell(watch->launches, watch->news.profile);
}

// Of the processes that are left, one that uses CUDA and one that does not; or 0. The latter is a
// daemon, with a session of its own, only if all are.
static void find_processes_left(const Profile *profile, pid_t *recording, pid_t *other) {
    descendants_reap(0, NULL);
    pid_t *left = descendants_list();
    *recording = *other = 0;
    arreach(pid, left) {
        if (profile_process(profile, (uint32_t)*pid))
            *recording = *pid;
        else if (!*other || getsid(*pid) == getsid(0))
            *other = *pid;
    }
    arrfree(left);
}

// Work that the program started in the background is part of the run.
static void wait_for_processes_left(Supervision *watch) {
    bool told = false;
    int64_t ended = units_now_ns(), last_recording = ended;
    for (pid_t recording, other; !outcome_was_stopped(&watch->outcome); watch_for_a_moment(watch)) {
        find_processes_left(watch->news.profile, &recording, &other);
        int64_t now = units_now_ns();
        if (recording) last_recording = now;
        if (!recording && (!other || now - last_recording > LINGER)) {
            if (other && getsid(other) == getsid(0)) watch->outcome.left_running = (uint32_t)other;
            return;
        }
        if (told || !recording || now - ended < LINGER) continue;
        listener_tell(watch->news.run->listener, NEWS_STEP, 0,
                      "Waiting for process %d, which the program left running with CUDA.",
                      recording);
        told = true;
    }
}

// A process may end in good order when asked to, but it has not done all its work.
static void mark_as_cut_short(Profile *profile) {
    if (profile_is_partial(profile)) return;
    arreach(process, profile->processes) process->partial = true;
}

Outcome supervise_program(const ProgramRun *run, pid_t pid, const char *spool_folder,
                          LongLaunches *launches, Profile *profile) {
    int64_t now = units_now_ns();
    Supervision watch = {
        {.run = run, .profile = profile, .progress = run->listener->begin_progress()},
        {.profile = profile, .folder = spool_folder},
        {.pid = (uint32_t)pid},
        .launches = launches,
        .child = pid,
        .started = now,
        .cuda_started = now};
    Outcome *outcome = &watch.outcome;
    int status = 0;
    while (!descendants_reap(pid, &status)) watch_for_a_moment(&watch);
    watch.child = 0;
    // One signal may have reached both the program and us.
    if (!outcome->interrupt) outcome->interrupt = held_signals_pass_on(0, 0);
    if (WIFSIGNALED(status))
        outcome->signal = WTERMSIG(status);
    else
        outcome->code = WEXITSTATUS(status);
    if (!outcome->signal && !run->request->only_child) wait_for_processes_left(&watch);
    bool cut_short = outcome->signal || outcome_was_stopped(outcome);
    if (cut_short) descendants_end(outcome->timed_out || outcome->interrupt == SIGTERM);
    run->listener->end_progress();
    spool_reader_finish(&watch.reader);
    tell_processes_and_notices(&watch.news);
    if (cut_short) mark_as_cut_short(profile);
    return *outcome;
}
