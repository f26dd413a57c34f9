// Stays with a running program.
#include "runner/launch/supervise.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/units.h"
#include "cli/console.h"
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
    const Launch *launch;
    Profile *profile;
    size_t processes_told, notices_told, samples_told;
    Progress *progress;
} News;

// Reading a GPU's counters can take a tenth of a second for each launch.
static void tell_samples(News *news) {
    const Profile *profile = news->profile;
    size_t count = arrlenu(profile->samples);
    if (profile_source(profile, NUMBERS_COUNTS).source != SOURCE_MEASURED ||
        count == news->samples_told)
        return;
    news->samples_told = count;
    char *line = xasprintf("Counted launch %zu: %s", count,
                           profile_kernel_short_name(profile, arrlast(profile->samples).kernel));
    progress_update(news->progress, line, UNKNOWN);
    free(line);
}

static void tell(News *news) {
    const Profile *profile = news->profile;
    for (; news->processes_told < arrlenu(profile->processes); news->processes_told++) {
        const Process *process = &profile->processes[news->processes_told];
        if (news->launch->announce)
            console_status(process->pid, "NVPROF is profiling process %u, command: %s",
                           process->pid, profile_string(profile, process->command));
    }
    for (; news->notices_told < arrlenu(profile->notices); news->notices_told++) {
        const Notice *notice = &profile->notices[news->notices_told];
        if (news->launch->show_notices && notice->level != NOTICE_NOTE)
            console_notice(profile, notice);
    }
}

typedef struct {
    News news;
    SpoolReader reader;
    Outcome outcome;
    pid_t child; // 0 once it has ended
    int64_t started, cuda_started;
    int64_t terminated; // when the first SIGTERM came, or 0
} Run;

static void keep_time_limit(Run *run, int64_t now) {
    double timeout = run->news.launch->timeout;
    if (!run->news.profile->processes) run->cuda_started = now;
    double over = (double)(now - run->cuda_started) - timeout * 1e9;
    if (!timeout || over < 0) return;
    if (!run->outcome.timed_out) {
        console_status(run->outcome.pid, "Execution timeout, stopping the application...");
        descendants_signal(SIGTERM, false);
    }
    run->outcome.timed_out = true;
    if (over > DESCENDANTS_GRACE_NS) descendants_signal(SIGKILL, false);
}

// A program that handles SIGTERM may be saving its work, and has all the time that it needs. One
// that ignores it, or gets another after the grace, is killed.
static void insist_on_termination(Run *run, int ending, int64_t now) {
    if (ending == SIGTERM && !run->terminated) run->terminated = now;
    if (run->terminated && now - run->terminated > DESCENDANTS_GRACE_NS &&
        (ending == SIGTERM || descendant_ignores_term(run->child)))
        descendants_signal(SIGKILL, false);
}

static void look(Run *run) {
    int64_t now = units_now_ns(), pause = SHORTEST_PAUSE + (now - run->started) / 32;
    keep_time_limit(run, now);
    int ending = held_signals_pass_on(pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE, run->child);
    if (ending) run->outcome.interrupt = ending;
    insist_on_termination(run, ending, now);
    spool_reader_poll(&run->reader);
    tell(&run->news);
    tell_samples(&run->news);
}

// Of the processes that are left, one that uses CUDA and one that does not; or 0. The latter is a
// daemon, with a session of its own, only if all are.
static void find_left(const Profile *profile, pid_t *recording, pid_t *other) {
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
static void wait_for_those_left(Run *run) {
    bool told = false;
    int64_t ended = units_now_ns(), last_recording = ended;
    for (pid_t recording, other; !outcome_was_stopped(&run->outcome); look(run)) {
        find_left(run->news.profile, &recording, &other);
        int64_t now = units_now_ns();
        if (recording) last_recording = now;
        if (!recording && (!other || now - last_recording > LINGER)) {
            if (other && getsid(other) == getsid(0)) run->outcome.left_running = (uint32_t)other;
            return;
        }
        if (told || !recording || now - ended < LINGER) continue;
        console_note("Waiting for process %d, which the program left running with CUDA.",
                     recording);
        told = true;
    }
}

// A process may end in good order when asked to, but it has not done all its work.
static void mark_as_cut_short(Profile *profile) {
    if (profile_is_partial(profile)) return;
    arreach(process, profile->processes) process->partial = true;
}

Outcome supervise(const Launch *launch, pid_t pid, const char *spool_folder, Profile *profile) {
    int64_t now = units_now_ns();
    Run run = {{.launch = launch, .profile = profile, .progress = console_progress()},
               {.profile = profile, .folder = spool_folder},
               {.pid = (uint32_t)pid},
               .child = pid,
               .started = now,
               .cuda_started = now};
    Outcome *outcome = &run.outcome;
    int status = 0;
    while (!descendants_reap(pid, &status)) look(&run);
    run.child = 0;
    // One signal may have reached both the program and us.
    if (!outcome->interrupt) outcome->interrupt = held_signals_pass_on(0, 0);
    if (WIFSIGNALED(status))
        outcome->signal = WTERMSIG(status);
    else
        outcome->code = WEXITSTATUS(status);
    if (!outcome->signal && !launch->only_child) wait_for_those_left(&run);
    bool cut_short = outcome->signal || outcome_was_stopped(outcome);
    if (cut_short) descendants_end(outcome->timed_out || outcome->interrupt == SIGTERM);
    console_progress_end();
    spool_reader_finish(&run.reader);
    tell(&run.news);
    if (cut_short) mark_as_cut_short(profile);
    return *outcome;
}
