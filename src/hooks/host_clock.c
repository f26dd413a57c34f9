// The host's side of the software device's clock.
//
// A stretch is what a thread does between two calls or readings. Its length is the CPU time that
// the thread got, since the simulation competes for the cores, unless the thread blocked.
#include "hooks/host_clock.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>

#include "hooks/interpose.h"

enum {
    SECOND = 1000 * 1000 * 1000,
    // An interrupt or a page fault often makes a stretch this long, and hardly ever the second.
    NOTICEABLE_NS = 50 * 1000,
    LONG_NS = 1000 * 1000,
    // A noticeable stretch is work when it has been so this often in a row, between the same calls.
    HABIT = 3,
    HABITS = 64,
    READING_NS = 25,
    CLOCK_IDS = CLOCK_TAI + 1,
};

typedef struct {
    int64_t cpu;
    long blocks;
} ThreadUsage;

typedef struct {
    unsigned epoch;
    int64_t now, busy;    // its own time, and its own CPU time
    int64_t since, slept; // by the real clock: when the stretch began, and its sleeps
    int64_t lead;         // see timers_lead; as it was when the stretch began
    ThreadUsage usage;    // at that time
    const void *site;
    bool timing;            // the stretch began with a reading
    bool serves_device;     // it runs host functions, for which the calls wait
    volatile bool occupied; // in a call or in this file, where a signal handler may find it
    uint8_t habits[HABITS];
} ThreadClock;

static _Thread_local ThreadClock self __attribute__((tls_model("initial-exec")));

static _Atomic enum { HIDDEN, APPEARING, SHOWN } state;
// Threads that have a time from an earlier one start again.
static atomic_uint epoch = 1;
// The furthest that any thread has come, and by the real clock when one last said so.
static _Atomic int64_t latest, latest_at;
static _Atomic int64_t exposed, shown_at;
static atomic_uint threads_in_calls;
// See host_clock_set_apart: how many calls are in force, and what such work has added to the
// timers.
static atomic_int set_apart;
static _Atomic int64_t timers_lead;
static int64_t bases[CLOCK_IDS]; // what each clock adds to this one

// The process's CPU time. While nothing is simulated it follows the real one, at `lead`.
static struct {
    _Atomic int64_t time, lead;
    atomic_bool follows_real, simulating;
} cpu;

INTERPOSED(clock_gettime);
INTERPOSED(getrusage);

static int64_t ns_of(struct timespec time) { return time.tv_sec * (int64_t)SECOND + time.tv_nsec; }

static int64_t real_ns(clockid_t id) {
    struct timespec now = {0};
    next_clock_gettime()(id, &now);
    return ns_of(now);
}

static int64_t raise_to(_Atomic int64_t *value, int64_t least) {
    int64_t was = *value;
    while (was < least && !atomic_compare_exchange_weak(value, &was, least)) continue;
    return MAX(was, least);
}

// ---- Stretches ----

static ThreadUsage usage_now(void) {
    struct rusage usage = {0};
    next_getrusage()(RUSAGE_THREAD, &usage);
    return (ThreadUsage){real_ns(CLOCK_THREAD_CPUTIME_ID), usage.ru_nvcsw};
}

static void begin_stretch(void) {
    self.usage = usage_now();
    self.since = real_ns(CLOCK_MONOTONIC);
    self.slept = 0;
}

static void work_for(int64_t ns) {
    self.now += ns;
    self.busy += ns;
    cpu.time += ns;
}

// Where a thread that wakes finds the others. Time in a call is the simulation's, and not theirs.
static int64_t time_of_process(int64_t real) {
    int64_t time = latest, at = latest_at;
    if (!time) return real;
    return MAX(time + (threads_in_calls ? 0 : MAX(real - at, 0)), exposed);
}

static bool is_habit(const void *site, bool noticeable) {
    uint64_t pair = (uintptr_t)site * 31 + (uintptr_t)self.site;
    uint8_t *streak = &self.habits[(pair * 0x9e3779b97f4a7c15 >> 32) % HABITS];
    *streak = noticeable ? (uint8_t)MIN(*streak + 1, HABIT) : 0;
    return *streak == HABIT;
}

static void end_measured_stretch(const void *site, bool is_timed, int64_t real) {
    ThreadUsage before = self.usage;
    int64_t slept = self.slept, length = real - self.since;
    begin_stretch();
    int64_t ran = MAX(MIN(self.usage.cpu - before.cpu, length - slept), 0);
    bool blocked = slept || self.usage.blocks != before.blocks;
    if (!is_habit(site, ran >= NOTICEABLE_NS) && !is_timed && !blocked && ran < LONG_NS) return;
    // It may have been waiting for the device, or for a thread in a call, if only by spinning.
    int64_t others = time_of_process(real);
    work_for(is_timed || self.serves_device ? ran : MIN(ran, MAX(others - self.now, 0)));
    self.now += slept;
    if (blocked)
        self.now = MAX(self.now, others);
    else if (ran >= LONG_NS)
        self.now = MAX(self.now, MAX(latest, exposed));
}

// The thread gives up what it has gained beyond `least`, and beyond other threads.
static void set_gain_apart(int64_t least) {
    int64_t now = MIN(self.now, MAX(least, MAX(latest, exposed)));
    if (self.timing) raise_to(&timers_lead, self.lead + self.now - now);
    self.now = now;
}

// Also begins the next. A short one takes no system call.
static void end_stretch(const void *site, bool is_timed) {
    int64_t real = real_ns(CLOCK_MONOTONIC), length = real - self.since;
    int64_t without_work = self.epoch == epoch ? self.now + self.slept : 0;
    if (self.epoch != epoch) {
        // It may have read the real clock before it slept.
        int64_t now = MAX(time_of_process(real), MIN(shown_at + self.slept, real));
        self = (ThreadClock){.epoch = epoch, .now = now, .lead = timers_lead, .occupied = true};
        begin_stretch();
        self.busy = self.usage.cpu;
    } else if (length >= NOTICEABLE_NS || self.slept) {
        end_measured_stretch(site, is_timed, real);
    } else {
        is_habit(site, false);
        if (is_timed) work_for(length);
        self.usage.cpu += length;
        self.since = real;
    }
    if (set_apart && latest) set_gain_apart(without_work);
    self.lead = timers_lead;
    self.site = site;
    self.timing = false;
}

static int64_t publish_own_time(void) {
    latest_at = self.since;
    return raise_to(&latest, self.now);
}

// False if this is a signal handler that has interrupted a call or a reading.
static bool occupy(void) {
    if (self.occupied) return false;
    self.occupied = true;
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

static void vacate(void) {
    atomic_signal_fence(memory_order_seq_cst);
    self.occupied = false;
}

// ---- Calls ----

int64_t host_clock_enter(const void *site) {
    if (!occupy()) return self.now;
    end_stretch(site, false);
    publish_own_time();
    threads_in_calls++;
    cpu.follows_real = false;
    return self.now;
}

void host_clock_leave(int64_t now, bool simulating) {
    if (!self.occupied) return;
    // As on a card, a thread spins while it waits.
    work_for(now - self.now);
    cpu.simulating = simulating;
    begin_stretch();
    publish_own_time();
    threads_in_calls--;
    vacate();
}

void host_clock_begin_timing(void) { self.timing = true; }

void host_clock_end_timing(void) {
    if (!occupy()) return;
    end_stretch(self.site, self.timing);
    vacate();
}

void host_clock_set_apart(bool apart) {
    if (latest) host_clock_catch_up(NULL);
    set_apart += apart ? 1 : -1;
}

void host_clock_resume_at(int64_t now) {
    if (!occupy()) return;
    self.epoch = epoch;
    self.now = now;
    self.site = NULL;
    self.serves_device = true;
    self.timing = false;
    begin_stretch();
    // A thread that this one wakes has been waiting for the simulation.
    publish_own_time();
    vacate();
}

int64_t host_clock_catch_up(const void *site) {
    if (!occupy()) return self.now;
    end_stretch(site, false);
    vacate();
    return self.now;
}

void host_clock_expose(int64_t time) { raise_to(&exposed, time); }

int64_t host_clock_before_sleep(void) { return real_ns(CLOCK_MONOTONIC); }

void host_clock_after_sleep(int64_t began) {
    if (state == HIDDEN && self.epoch != epoch) return;
    int64_t length = real_ns(CLOCK_MONOTONIC) - MAX(began, MAX(self.since, shown_at));
    if (length >= NOTICEABLE_NS) self.slept += length;
}

void host_clock_after_fork(void) {
    threads_in_calls = self.occupied;
    cpu.follows_real = cpu.simulating = false;
    self.usage = (ThreadUsage){.blocks = -1};
}

// ---- Readings ----

static bool is_cpu_clock(clockid_t id) {
    return id == CLOCK_PROCESS_CPUTIME_ID || id == CLOCK_THREAD_CPUTIME_ID;
}

static int64_t take_reading(void) {
    if (state == APPEARING) raise_to(&latest, real_ns(CLOCK_MONOTONIC));
    if (!occupy()) return latest + timers_lead;
    int64_t before = self.now;
    end_stretch(NULL, self.timing);
    if (self.now == before) work_for(READING_NS);
    self.now = MAX(self.now, exposed);
    int64_t now = self.now = publish_own_time();
    self.timing = true;
    vacate();
    return now + timers_lead;
}

static int64_t process_cpu_time(int64_t real) {
    if (state == APPEARING) return raise_to(&cpu.time, real);
    if (cpu.follows_real) return raise_to(&cpu.time, real + cpu.lead);
    int64_t time = cpu.time;
    cpu.lead = time - real;
    cpu.follows_real = !cpu.simulating && !threads_in_calls;
    return time;
}

static void replace_reading(clockid_t id, struct timespec *real) {
    if (state == HIDDEN || id < 0 || id >= CLOCK_IDS) return;
    int64_t time = take_reading() + bases[id];
    if (is_cpu_clock(id))
        time = id == CLOCK_THREAD_CPUTIME_ID ? self.busy : process_cpu_time(ns_of(*real));
    *real = (struct timespec){time / SECOND, time % SECOND};
}

// No reading may give less than one that another thread is taking from the real clock just now.
int64_t host_clock_show(void) {
    int saved = errno;
    for (clockid_t id = 0; id < CLOCK_IDS; id++) {
        int64_t before = real_ns(CLOCK_MONOTONIC);
        bases[id] = real_ns(id) - before;
    }
    errno = saved;
    bases[CLOCK_MONOTONIC] = bases[CLOCK_MONOTONIC_COARSE] = 0;
    bases[CLOCK_REALTIME_COARSE] = bases[CLOCK_REALTIME];
    clocks_replace_readings(replace_reading);
    state = APPEARING;
    raise_to(&cpu.time, real_ns(CLOCK_PROCESS_CPUTIME_ID));
    self.now = raise_to(&latest, real_ns(CLOCK_MONOTONIC));
    shown_at = self.now;
    self.busy = real_ns(CLOCK_THREAD_CPUTIME_ID);
    self.epoch = ++epoch;
    state = SHOWN;
    return self.now;
}

int64_t host_clock_lead(void) {
    return state == HIDDEN ? 0 : take_reading() - real_ns(CLOCK_MONOTONIC);
}
