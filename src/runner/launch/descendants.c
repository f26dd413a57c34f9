// Finds a run's processes in /proc. As their subreaper, we stay the ancestor of all of them.
#include "runner/launch/descendants.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "base/vec.h"

enum { PAUSE_MS = 10 };

typedef struct {
    pid_t key, parent;
    bool alive, ignores_term;
} Relative;

static pid_t *strangers;

static bool has_children(void) {
    siginfo_t info;
    return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// The line is "PID (NAME) STATE PARENT ...", with numbers from there on.
static bool read_relative(pid_t pid, Relative *relative) {
    enum { PARENT_FIELD = 4, THREADS_FIELD = 20, IGNORED_FIELD = 33 };
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "re");
    if (!file) return false;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    char *at = strrchr(text, ')');
    if (!at || strlen(at) < strlen(") S ")) return false;
    bool zombie = at[2] == 'Z';
    unsigned long long fields[IGNORED_FIELD + 1];
    at += strlen(") S");
    for (int field = PARENT_FIELD; field <= IGNORED_FIELD; field++)
        fields[field] = strtoull(at, &at, 10);
    *relative = (Relative){pid, (pid_t)fields[PARENT_FIELD], !zombie || fields[THREADS_FIELD] > 1,
                           fields[IGNORED_FIELD] >> (SIGTERM - 1) & 1};
    return true;
}

static bool is_of_the_run(Relative **all, const Relative *relative) {
    // The list is not of one moment, and so could hold a circle.
    for (ptrdiff_t steps = hmlen(*all); relative && steps; steps--) {
        arreach(stranger, strangers) if (*stranger == relative->key) return false;
        if (relative->parent == getpid()) return true;
        relative = hmgetp_null(*all, relative->parent);
    }
    return false;
}

pid_t *descendants_list(void) {
    DIR *folder = has_children() ? opendir("/proc") : NULL;
    if (!folder) return NULL;
    Relative *all = NULL, relative;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && read_relative(pid, &relative)) hmputs(all, relative);
    }
    closedir(folder);
    pid_t *found = NULL;
    for (ptrdiff_t i = 0; i < hmlen(all); i++)
        if (all[i].alive && is_of_the_run(&all, &all[i])) arrput(found, all[i].key);
    hmfree(all);
    return found;
}

pid_t descendants_fork(void) {
    arrfree(strangers);
    strangers = descendants_list();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t parent = getpid(), child = fork();
    if (child != 0) return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) raise(SIGKILL);
    return 0;
}

void descendants_signal(int number, bool from_terminal) {
    pid_t *pids = descendants_list();
    arreach(pid, pids) {
        if (!from_terminal || getpgid(*pid) != getpgrp()) kill(*pid, number);
    }
    arrfree(pids);
}

bool descendant_ignores_term(pid_t pid) {
    Relative relative;
    return read_relative(pid, &relative) && relative.ignores_term;
}

bool descendants_reap(pid_t child, int *status) {
    bool ended = false;
    int result;
    for (pid_t pid; (pid = waitpid(-1, &result, WNOHANG)) > 0;)
        if (pid == child) *status = result, ended = true;
    return ended;
}

void descendants_end(bool asked) {
    if (!asked) descendants_signal(SIGTERM, false);
    int64_t began = units_now_ns();
    // One that is stuck in the driver, or is another user's, cannot be killed.
    for (int64_t waited = 0; waited < 2 * DESCENDANTS_GRACE_NS; waited = units_now_ns() - began) {
        descendants_reap(0, NULL);
        pid_t *left = descendants_list();
        if (!left) return;
        arreach(pid, left) if (waited > DESCENDANTS_GRACE_NS) kill(*pid, SIGKILL);
        arrfree(left);
        poll(NULL, 0, PAUSE_MS);
    }
}
