// Sums a process's allocations: see allocated.h.
#include "findings/kernel/allocated.h"

#include <math.h>

#include "findings/replay/roles.h"

static int64_t pinning_calls(const Profile *profile, uint32_t pid) {
    int64_t calls = 0;
    arreach(total, profile->totals) {
        if (total->kind == TOTAL_CALL && total->pid == pid &&
            role_of(profile_string(profile, total->name)) == ROLE_PIN && total->calls > calls)
            calls = total->calls;
    }
    return calls;
}

double allocated_bytes(const Profile *profile, uint32_t pid, bool on_host) {
    struct {
        uint64_t key; // an address, which counts once however often it is given out
        double value;
    } *sizes = NULL;
    int64_t pinned = 0;
    double sum = 0;
    arreach(allocation, profile->allocations) {
        bool may_be_on_host = allocation->memory == MEMORY_PINNED ||
                              allocation->memory == MEMORY_MANAGED ||
                              allocation->memory == MEMORY_MANAGED_STATIC;
        if (allocation->pid != pid || allocation->release || (on_host && !may_be_on_host)) continue;
        pinned += allocation->memory == MEMORY_PINNED;
        double bytes = as_double(allocation->bytes), before = hmget(sizes, allocation->address);
        if (bytes <= before) continue;
        sum += bytes - before;
        hmput(sizes, allocation->address, bytes);
    }
    hmfree(sizes);
    return sum > 0 && pinned >= pinning_calls(profile, pid) ? sum : UNKNOWN(double);
}
