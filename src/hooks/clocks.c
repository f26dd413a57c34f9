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

#define CLOCK(Result, name, parameters, arguments)       \
    INTERPOSED(name);                                    \
    EXPORT Result name parameters {                      \
        note_clock_reading(__builtin_return_address(0)); \
        return next_##name() arguments;                  \
    }                                                    \
    _Static_assert(1, "takes a semicolon")

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CLOCK(int, clock_gettime, (clockid_t id, struct timespec *now), (id, now));
CLOCK(int, gettimeofday, (struct timeval *restrict now, void *restrict zone), (now, zone));
CLOCK(int, timespec_get, (struct timespec * now, int base), (now, base));
CLOCK(int, getrusage, (__rusage_who_t who, struct rusage *usage), (who, usage));
CLOCK(clock_t, clock, (void), ());
CLOCK(clock_t, times, (struct tms * usage), (usage));
CLOCK(time_t, time, (time_t * now), (now));
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
