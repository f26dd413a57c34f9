// Stands in front of the C library's clocks, on which std::chrono, omp_get_wtime and MPI_Wtime
// rest.
//
// Clocks are read in signal handlers and inside allocators, so a reading takes no lock: it leaves
// its call in a slot, for the back end to take.
#include <link.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>

#include "hooks/interpose.h"

enum { SLOTS = 4096, MOST_IGNORED = 8 };

static _Atomic uint32_t slots[SLOTS];
static atomic_uint filled;
// Of a model that never allocates.
static _Thread_local uint32_t last_call __attribute__((tls_model("initial-exec")));

static struct { uintptr_t start, bytes; } ignored[MOST_IGNORED];
static atomic_uint ignored_count;
static void (*_Atomic replace_reading)(clockid_t id, struct timespec *reading);

void clocks_follow_call(uint32_t correlation) { last_call = correlation; }

uint32_t clocks_take_timed_call(void) {
    for (size_t i = 0; filled && i < SLOTS; i++) {
        uint32_t correlation = slots[i] ? atomic_exchange(&slots[i], 0) : 0;
        if (!correlation) continue;
        filled--;
        return correlation;
    }
    return 0;
}

static int ignore_if_it_holds(struct dl_phdr_info *library, size_t size, void *address) {
    (void)size;
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD) continue;
        // Segments come in the order of their addresses.
        if (!end) start = library->dlpi_addr + segment->p_vaddr;
        end = library->dlpi_addr + segment->p_vaddr + segment->p_memsz;
    }
    if ((uintptr_t)address < start || (uintptr_t)address >= end) return false;
    ignored[ignored_count].start = start;
    ignored[ignored_count].bytes = end - start;
    ignored_count++;
    return true;
}

void clocks_ignore_library(const void *address) {
    if (ignored_count < MOST_IGNORED) dl_iterate_phdr(ignore_if_it_holds, (void *)address);
}

static void note_clock_reading(const void *caller) {
    uint32_t correlation = last_call;
    if (!correlation) return;
    for (unsigned i = 0; i < ignored_count; i++)
        if ((uintptr_t)caller - ignored[i].start < ignored[i].bytes) return;
    last_call = 0;
    filled++;
    for (size_t i = 0; i < SLOTS; i++)
        if (atomic_compare_exchange_strong(&slots[i], &(uint32_t){0}, correlation)) return;
    filled--;
}

void clocks_replace_readings(void (*replace)(clockid_t id, struct timespec *reading)) {
    replace_reading = replace;
}

// ---- What the program is given ----

static void replace_timespec(clockid_t id, struct timespec *now) {
    if (replace_reading) replace_reading(id, now);
}

static void replace_timeval(struct timeval *now) {
    if (!now || !replace_reading) return;
    struct timespec fine = {now->tv_sec, now->tv_usec * 1000};
    replace_reading(CLOCK_REALTIME, &fine);
    *now = (struct timeval){fine.tv_sec, fine.tv_nsec / 1000};
}

static void replace_ticks(clock_t *ticks) {
    enum { TICK_NS = 1000000000 / CLOCKS_PER_SEC };
    struct timespec fine = {*ticks / CLOCKS_PER_SEC, *ticks % CLOCKS_PER_SEC * TICK_NS};
    replace_timespec(CLOCK_PROCESS_CPUTIME_ID, &fine);
    *ticks = fine.tv_sec * CLOCKS_PER_SEC + fine.tv_nsec / TICK_NS;
}

static void replace_seconds(time_t *seconds, time_t *copy) {
    struct timespec fine = {*seconds, 0};
    replace_timespec(CLOCK_REALTIME, &fine);
    *seconds = fine.tv_sec;
    if (copy) *copy = *seconds;
}

// The statement at the end may change `result`, or what the call has written.
#define CLOCK(Result, name, parameters, arguments, ...)  \
    INTERPOSED(name);                                    \
    EXPORT Result name parameters {                      \
        note_clock_reading(__builtin_return_address(0)); \
        Result result = next_##name() arguments;         \
        __VA_ARGS__;                                     \
        return result;                                   \
    }                                                    \
    _Static_assert(1, "takes a semicolon")

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CLOCK(int, clock_gettime, (clockid_t id, struct timespec *now), (id, now),
      if (result == 0) replace_timespec(id, now));
CLOCK(int, gettimeofday, (struct timeval *restrict now, void *restrict zone), (now, zone),
      if (result == 0) replace_timeval(now));
CLOCK(int, timespec_get, (struct timespec * now, int base), (now, base),
      if (result == TIME_UTC) replace_timespec(CLOCK_REALTIME, now));
CLOCK(int, getrusage, (__rusage_who_t who, struct rusage *usage), (who, usage), );
CLOCK(clock_t, clock, (void), (), if (result >= 0) replace_ticks(&result));
CLOCK(clock_t, times, (struct tms * usage), (usage), );
CLOCK(time_t, time, (time_t * now), (now), if (result >= 0) replace_seconds(&result, now));
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
