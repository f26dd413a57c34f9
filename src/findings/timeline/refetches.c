// Counts the fetches of each page of managed memory: see refetches.h.
#include "findings/timeline/refetches.h"

#include "base/memory.h"
#include "findings/timeline/timeline.h"

// The driver moves at most this many pages at once.
enum { BLOCK_PAGES = 512 };

typedef struct {
    uint64_t block;
    uint64_t releases; // before it: an address that was freed may come back as other memory
    uint32_t pid, is_fault;
} FetchBlockKey;

typedef struct {
    FetchBlockKey key;
    uint8_t fetches[BLOCK_PAGES];
} FetchBlock;

// A moment in a process: a time or, with no times, a correlation.
typedef struct {
    uint32_t pid;
    int64_t when;
} Moment;

static int by_moment(const void *left, const void *right) {
    const Moment *a = left, *b = right;
    return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->when, b->when);
}

static Moment *managed_releases_of(const Profile *profile, bool timed) {
    Moment *releases = NULL;
    arreach(allocation, profile->allocations) {
        Moment moment = {allocation->pid, timed ? allocation->time : allocation->correlation};
        if (allocation->release && allocation->memory == MEMORY_MANAGED) arrput(releases, moment);
    }
    arrsort(releases, by_moment);
    return releases;
}

static size_t count_moments_before(const Moment *moments, Moment moment) {
    size_t low = 0, high = arrlenu(moments);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (by_moment(&moments[middle], &moment) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_fetch(const Managed *managed) {
    return managed->address && (moved_by_fault(managed) || managed->kind == MANAGED_GPU_FAULT);
}

static uint8_t *fetches_in(FetchBlock **blocks, FetchBlockKey key) {
    if (hmgeti(*blocks, key) < 0) hmputs(*blocks, (FetchBlock){.key = key});
    return hmgetp(*blocks, key)->fetches;
}

static void count_fetch(FetchBlock **blocks, FetchBlockKey key, const Managed *managed) {
    int64_t pages = key.is_fault ? 1 : earlier((managed->amount - 1) / PAGE_BYTES + 1, BLOCK_PAGES);
    for (size_t page = managed->address / PAGE_BYTES % BLOCK_PAGES; pages; page = 0, key.block++) {
        uint8_t *fetches = fetches_in(blocks, key);
        for (; pages && page < BLOCK_PAGES; pages--, page++)
            fetches[page] += fetches[page] < REFETCHES;
    }
}

static FetchBlockKey block_key_of(const Managed *managed, const Moment *releases, bool timed) {
    Moment moment = {managed->pid, timed ? managed->start : managed->correlation};
    return (FetchBlockKey){managed->address / PAGE_BYTES / BLOCK_PAGES,
                           count_moments_before(releases, moment), managed->pid,
                           managed->kind == MANAGED_GPU_FAULT};
}

bool *refetched_records(const Profile *profile) {
    bool *refetched = xcalloc(arrlenu(profile->managed) + 1, sizeof *refetched);
    bool timed = profile->managed && is_known(profile->managed->start);
    Moment *releases = managed_releases_of(profile, timed);
    FetchBlock *blocks = NULL;
    arreach(managed, profile->managed) {
        if (is_fetch(managed))
            count_fetch(&blocks, block_key_of(managed, releases, timed), managed);
    }
    arreach(managed, profile->managed) {
        if (!is_fetch(managed)) continue;
        const uint8_t *fetches = fetches_in(&blocks, block_key_of(managed, releases, timed));
        refetched[managed - profile->managed] =
            fetches[managed->address / PAGE_BYTES % BLOCK_PAGES] == REFETCHES;
    }
    hmfree(blocks);
    arrfree(releases);
    return refetched;
}
