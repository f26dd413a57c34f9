// managed-faults: managed memory moves one page fault at a time. Pages that are fetched once could
// come by a prefetch, at the link's rate. For those that fault again and again, that is no cure.
#include "base/memory.h"
#include "findings/replay/spans.h"
#include "findings/timeline/refetches.h"
#include "findings/timeline/timeline.h"

enum {
    // With no times, less than this is not worth a prefetch.
    WORTH_PREFETCHING_BYTES = 1 << 20,
    // Migrations that faults cause are smaller than this on average; a prefetch's are larger.
    BULK_BYTES = 1 << 20,
    // A group of faults causes a migration or more. So many for each are not fetching anything.
    GROUPS_PER_MIGRATION = 4,
    // Between two migrations this close, the driver is serving the next faults.
    SERVICE_NS = 500000,
    // Bytes a nanosecond that faults bring, where `warpsight bench` has not measured it.
    USUAL_FAULT_RATE = 7,
};

typedef enum { ONCE, AGAIN, PATTERNS } FaultPattern;

// The faults of one pattern.
typedef struct {
    double bytes, migrations, groups, time, launches;
    double migrating;         // the migrations' own time
    double returned, evicted; // bytes that left the GPU
    const Step *worst;        // the launch that suffered most, or NULL
    double worst_share;
    bool in_several; // kernels
    Change *changes;
} Faults;

static double prefetch_rate(const Diagnosis *diagnosis) {
    double measured = diagnosis->calibration->managed_prefetch;
    return is_known(measured) ? measured / 1e9 : link_rates(diagnosis).upload;
}

// How long faults usually take to bring what came, for when they were not recorded.
static double usual_stall(const Diagnosis *diagnosis, const Faults *faults) {
    double measured = diagnosis->calibration->managed_fault / 1e9;
    return fmax(faults->migrating, faults->bytes / known_or(measured, USUAL_FAULT_RATE));
}

static bool faults_fetch_nothing(const Faults *faults) {
    return faults->groups > GROUPS_PER_MIGRATION * faults->migrations;
}

// With no addresses to go by: whether faults that are spread over many launches are those of the
// same pages.
static bool looks_repeated(const Faults *faults) {
    return faults_fetch_nothing(faults) || faults->returned >= faults->bytes / 2;
}

// ---- Words ----

static const char *count_in_words(Arena *arena, double count, const char *one, const char *many) {
    return arena_printf(arena, "%s %s", units_count((uint64_t)as_time(count)).text,
                        count == 1 ? one : many);
}

static const char *faults_evidence(Diagnosis *diagnosis, const Faults *faults,
                                   FaultPattern pattern) {
    Arena *arena = diagnosis->arena;
    const char *who = faults->launches > 0
                          ? count_in_words(arena, faults->launches, "launch", "launches")
                          : "Kernels";
    const char *what =
        faults_fetch_nothing(faults)
            ? arena_printf(arena, "took %s for only %s, of %s in all",
                           count_in_words(arena, faults->groups, "fault group", "fault groups"),
                           count_in_words(arena, faults->migrations, "transfer", "transfers"),
                           units_bytes(faults->bytes).text)
            : arena_printf(arena, "fetched %s by page faults", units_bytes(faults->bytes).text);
    const char *stall = faults->time > 0 ? arena_printf(arena, ", and stalled for about %s",
                                                        units_time(faults->time).text)
                                         : "";
    const char *more = "";
    if (pattern == AGAIN && faults_fetch_nothing(faults))
        more = " Fetching the data once cannot account for that.";
    else if (pattern == AGAIN && faults->returned > 0)
        more =
            arena_printf(arena, " %s went back to the host.", units_bytes(faults->returned).text);
    else if (pattern == ONCE && faults->time > 0)
        more = arena_printf(arena, " A prefetch moves %s.",
                            units_rate(1e9 * prefetch_rate(diagnosis)).text);
    return arena_printf(arena, "%s %s%s.%s", who, what, stall, more);
}

static const char *fix_for_faults(const Faults *faults, FaultPattern pattern) {
    if (pattern == ONCE)
        return "call cudaMemPrefetchAsync() before the launch, on just the range that it uses; a "
               "timer should include that call. If a kernel reads a small, scattered part of an "
               "array, faults are cheaper: leave it.";
    if (faults->evicted > faults->returned / 2)
        return "the data does not fit in the GPU's memory, so a prefetch is no cure. Cut it into "
               "pieces that fit, and finish all work on one piece before the next.";
    if (faults_fetch_nothing(faults))
        return "a prefetch is no cure. Do not mark data that is written with "
               "cudaMemAdviseSetReadMostly, and let one processor alone use each page: give each "
               "its own allocation.";
    return "a prefetch is no cure, as the pages would still cross in every round. Keep the data "
           "on one GPU, and do the host's step in a kernel. Put what the host must touch in a "
           "buffer of its own, and copy only that.";
}

static Finding faults_finding(Diagnosis *diagnosis, const Faults *faults, FaultPattern pattern) {
    Arena *arena = diagnosis->arena;
    Text kernel = faults->worst ? step_kernel(diagnosis->model, faults->worst)->name : 0;
    const char *where = kernel ? arena_printf(arena, "%s()%s",
                                              profile_kernel_short_name(diagnosis->profile, kernel),
                                              faults->in_several ? " and other kernels" : "")
                               : "kernels";
    return (Finding){.title = arena_printf(arena, "%s in %s",
                                           pattern == ONCE
                                               ? "Page faults on managed memory"
                                               : "The same managed pages fault again and again",
                                           where),
                     .evidence = faults_evidence(diagnosis, faults, pattern),
                     .fix = fix_for_faults(faults, pattern),
                     .kernel = kernel,
                     .cost = as_time(faults->time),
                     .waste = fmax(faults->bytes / PAGE_BYTES, faults->groups)};
}

// ---- Timelines ----

static void add_managed_record(Faults *faults, const Managed *managed) {
    double amount = (double)known_or(managed->amount, 0);
    faults->groups += managed->kind == MANAGED_GPU_FAULT;
    faults->migrations += moved_by_fault(managed);
    faults->bytes += moved_by_fault(managed) ? amount : 0;
    faults->migrating += moved_by_fault(managed) ? (double)known_or(DURATION(managed), 0) : 0;
    faults->returned += managed->kind == MANAGED_DTOH ? amount : 0;
    faults->evicted += managed->cause == CAUSE_EVICTION ? amount : 0;
}

static void add_faulting_launch(Faults *faults, const Model *model, const Step *step,
                                double share) {
    faults->launches++;
    faults->in_several |=
        faults->worst && step_kernel(model, faults->worst)->name != step_kernel(model, step)->name;
    if (faults->worst && share <= faults->worst_share) return;
    faults->worst = step;
    faults->worst_share = share;
}

// Sums the records into `faults`, and returns each one's pattern, which the caller frees.
static bool *sort_into_patterns(const Profile *profile, Faults *faults) {
    Faults all = {0};
    bool addressed = false;
    arreach(managed, profile->managed) {
        add_managed_record(&all, managed);
        addressed |= managed->address != 0;
    }
    bool guess = !addressed && arrlen(profile->kernels) >= HABIT && looks_repeated(&all);
    bool *again = refetched_records(profile);
    arreach(managed, profile->managed) {
        bool *is_again = &again[managed - profile->managed];
        // The faults of one fetch may name a page several times.
        if (managed->kind == MANAGED_GPU_FAULT) *is_again &= faults_fetch_nothing(&all);
        *is_again |= guess;
        add_managed_record(&faults[*is_again], managed);
    }
    faults[AGAIN].returned = all.returned;
    faults[AGAIN].evicted = all.evicted;
    if (!faults_fetch_nothing(&all)) faults[ONCE].groups = faults[AGAIN].groups = 0;
    return again;
}

// The software device names the launch that touched each page.
static void propose_untimed_faults(Diagnosis *diagnosis, Faults *faults, const bool *again) {
    const Model *model = diagnosis->model;
    const Managed *records = diagnosis->profile->managed;
    struct {
        uint64_t key; // the launch's call
        double bytes[PATTERNS];
    } *launches = NULL, launch;
    arreach(managed, records) {
        if (!moved_by_fault(managed)) continue;
        uint64_t call = pair_key(managed->pid, managed->correlation);
        launch = hmgets(launches, call);
        launch.key = call;
        launch.bytes[again[managed - records]] += (double)managed->amount;
        hmputs(launches, launch);
    }
    model_each(model, step) {
        const Kernel *kernel = step_kernel(model, step);
        if (!kernel) continue;
        uint64_t call = pair_key(kernel->pid, kernel->correlation);
        launch = hmgets(launches, call);
        for (FaultPattern pattern = ONCE; pattern < PATTERNS; pattern++)
            if (launch.bytes[pattern] > 0)
                add_faulting_launch(&faults[pattern], model, step, launch.bytes[pattern]);
    }
    hmfree(launches);
    for (FaultPattern pattern = ONCE; pattern < PATTERNS; pattern++) {
        const Faults *own = &faults[pattern];
        if (own->bytes < WORTH_PREFETCHING_BYTES && !(pattern == AGAIN && own->launches >= HABIT))
            continue;
        Finding finding = faults_finding(diagnosis, own, pattern);
        rule_propose_estimate(diagnosis, &finding, UNKNOWN(Time),
                              own->worst ? step_call(model, own->worst) : NULL);
    }
}

// When one GPU's kernels were held up.
typedef struct {
    uint64_t key; // the process and the device
    Span *stalls;
    Span *records[PATTERNS]; // the migrations, and the faults if those fetch nothing
} Stalls;

// Some drivers report migrations but no faults, or only the first few. A migration is the lesser
// part of a stall, so faults that take less time than their migrations are not all there.
static bool has_all_faults(const Profile *profile, const Faults *faults) {
    return sum_of_totals(profile, TOTAL_MANAGED, MANAGED_GPU_FAULT).time >
           (faults[ONCE].migrating + faults[AGAIN].migrating) / 2;
}

// Without the faults, a stall lasts from one migration to the next.
static Stalls *stalls_of(const Profile *profile, const Faults *faults, const bool *again,
                         bool has_faults) {
    Stalls *devices = NULL;
    arreach(managed, profile->managed) {
        bool is_fault = managed->kind == MANAGED_GPU_FAULT;
        if (!is_fault && !moved_by_fault(managed)) continue;
        uint64_t key = pair_key(managed->pid, managed->device);
        Stalls device = hmgets(devices, key);
        device.key = key;
        Time start = managed->start, latest = device.stalls ? arrlast(device.stalls).end : 0;
        if (!has_faults && device.stalls && start > latest && start - latest < SERVICE_NS)
            start = latest;
        spans_add(&device.stalls, start, managed->end);
        if (!is_fault || faults[AGAIN].groups > 0)
            spans_add(&device.records[again[managed - profile->managed]], managed->start,
                      managed->end);
        hmputs(devices, device);
    }
    return devices;
}

static void charge_launches(const Model *model, Stalls *devices, Faults *faults) {
    model_each(model, step) {
        const Kernel *kernel = step_kernel(model, step);
        if (!kernel) continue;
        uint64_t key = pair_key(kernel->pid, kernel->device);
        Stalls device = hmgets(devices, key);
        // The step's duration is already without the profiler's part.
        Time stalled = spans_within(device.stalls, kernel->start, kernel->end) -
                       (DURATION(kernel) - step->duration);
        if (stalled <= 0) continue;
        Faults *own = &faults[spans_within(device.records[AGAIN], kernel->start, kernel->end) >
                              spans_within(device.records[ONCE], kernel->start, kernel->end)];
        add_faulting_launch(own, model, step, (double)stalled);
        own->time += (double)stalled;
        change_shorten(&own->changes, model, step, (double)(step->duration - stalled), 0);
    }
}

// The time between two migrations may also be the kernel's own work.
static void limit_stalls(Faults *faults, double most) {
    if (faults->time <= most) return;
    arreach(change, faults->changes) change->duration =
        1 - (1 - change->duration) * (float)(most / faults->time);
    faults->time = most;
}

static void propose_timed_faults(Diagnosis *diagnosis, Faults *faults, const bool *again) {
    const Profile *profile = diagnosis->profile;
    bool has_faults = has_all_faults(profile, faults);
    Stalls *devices = stalls_of(profile, faults, again, has_faults);
    if (devices) charge_launches(diagnosis->model, devices, faults);
    for (ptrdiff_t i = 0; i < hmlen(devices); i++) {
        arrfree(devices[i].stalls);
        for (FaultPattern pattern = ONCE; pattern < PATTERNS; pattern++)
            arrfree(devices[i].records[pattern]);
    }
    hmfree(devices);
    Time prefetches = as_time(faults[ONCE].bytes / prefetch_rate(diagnosis) +
                              faults[ONCE].launches * USUAL_PREFETCH_NS);
    // Only the program's author knows what it takes to keep the pages in one place.
    const Outlay outlays[PATTERNS] = {{prefetches, prefetches}, {0, TIME_LIMIT}};
    for (FaultPattern pattern = ONCE; pattern < PATTERNS; pattern++) {
        if (!has_faults) limit_stalls(&faults[pattern], usual_stall(diagnosis, &faults[pattern]));
        Finding finding = faults_finding(diagnosis, &faults[pattern], pattern);
        rule_propose_with_outlay(diagnosis, &finding, faults[pattern].changes, outlays[pattern]);
    }
}

static bool may_use_managed(const Profile *profile) {
    bool has_calls = false;
    arreach(total, profile->totals) has_calls |= total->kind == TOTAL_CALL;
    arreach(allocation, profile->allocations) if (allocation->memory == MEMORY_MANAGED) return true;
    return !has_calls || profile_find_text(profile, "cudaMallocManaged") ||
           profile_find_text(profile, "cuMemAllocManaged");
}

static bool watched_managed(const Profile *profile) {
    arreach(total, profile->totals) {
        if (total->kind == TOTAL_KERNEL && !profile_watched(profile, total->pid, WATCH_MANAGED))
            return false;
    }
    return true;
}

// Whether the profile has no row of managed memory. If there may be some, says that it lacks them.
static bool lacks_migrations(Diagnosis *diagnosis) {
    arreach(total, diagnosis->profile->totals) if (total->kind == TOTAL_MANAGED) return false;
    if (!watched_managed(diagnosis->profile) && may_use_managed(diagnosis->profile))
        rule_lacks(diagnosis, "No migration was recorded: run the program under warpsight, with "
                              "its calls and unified memory traced.");
    return true;
}

// ---- Summaries ----

// What a summary says of one process.
typedef struct {
    uint32_t key;
    Faults faults;
    double kernel_time, longest_launches, launches;
    bool thrashes;
} FaultSummary;

static void add_total_to_summary(FaultSummary *summary, const Total *total) {
    double calls = (double)known_or(total->calls, 0), time = (double)known_or(total->time, 0);
    double amount = (double)known_or(total->amount, 0);
    if (total->kind == TOTAL_KERNEL) {
        summary->launches += calls;
        summary->kernel_time += time;
        summary->longest_launches += (double)known_or(total->longest, 0);
    }
    if (total->kind != TOTAL_MANAGED) return;
    if (total->subkind == MANAGED_HTOD || total->subkind == MANAGED_DTOD) {
        summary->faults.bytes += amount;
        summary->faults.migrations += calls;
        summary->faults.migrating += time;
    } else if (total->subkind == MANAGED_GPU_FAULT) {
        summary->faults.groups += calls;
        summary->faults.time += time;
    }
    if (total->subkind == MANAGED_DTOH || total->subkind == MANAGED_DTOD)
        summary->faults.returned += amount;
    summary->thrashes |= total->subkind == MANAGED_THRASHING && calls >= HABIT;
}

// With faults missing: small migrations that fit inside the kernels were caused by faults.
static bool infer_stall(const Diagnosis *diagnosis, FaultSummary *summary) {
    Faults *faults = &summary->faults;
    if (faults->bytes >= BULK_BYTES * faults->migrations ||
        faults->migrating > summary->kernel_time)
        return false;
    if (faults->migrating > 0) faults->time = usual_stall(diagnosis, faults);
    return true;
}

static void add_summary(const Diagnosis *diagnosis, FaultSummary *summary, Faults *patterns) {
    Faults *own = &summary->faults;
    bool lacks_faults = own->groups == 0 && own->time == 0;
    bool lacks_most = lacks_faults || own->time < own->migrating / 2;
    bool inferred = lacks_most && infer_stall(diagnosis, summary);
    if (lacks_faults && !inferred) return;
    own->time = fmin(own->time, summary->kernel_time);
    // Pages that are fetched once hold up the first launches, which are then the longest.
    bool spread = summary->launches >= HABIT && own->time > 2 * summary->longest_launches;
    Faults *sum = &patterns[summary->thrashes || (spread && looks_repeated(own))];
    sum->bytes += own->bytes;
    sum->migrations += own->migrations;
    sum->groups += own->groups;
    sum->returned += own->returned;
    sum->time += own->time;
}

static void find_managed_faults_in_totals(Diagnosis *diagnosis) {
    if (lacks_migrations(diagnosis)) return;
    FaultSummary *summaries = NULL;
    arreach(total, diagnosis->profile->totals) {
        FaultSummary summary = hmgets(summaries, total->pid);
        summary.key = total->pid;
        add_total_to_summary(&summary, total);
        hmputs(summaries, summary);
    }
    Faults faults[PATTERNS] = {0};
    for (ptrdiff_t i = 0; i < hmlen(summaries); i++) add_summary(diagnosis, &summaries[i], faults);
    hmfree(summaries);
    for (FaultPattern pattern = ONCE; pattern < PATTERNS; pattern++) {
        const Faults *own = &faults[pattern];
        Finding finding = faults_finding(diagnosis, own, pattern);
        Time prefetches = as_time(own->bytes / prefetch_rate(diagnosis) + USUAL_PREFETCH_NS);
        bool priced = pattern == ONCE && !faults_fetch_nothing(own);
        if (own->time > 0)
            rule_propose_estimate_with_outlay(diagnosis, &finding, as_time(own->time),
                                              priced ? (Outlay){prefetches, prefetches}
                                                     : (Outlay){0, TIME_LIMIT});
        else if (own->bytes >= WORTH_PREFETCHING_BYTES)
            rule_propose_estimate(diagnosis, &finding, UNKNOWN(Time), NULL);
    }
}

static void find_managed_faults(Diagnosis *diagnosis) {
    // A log may hold a trace of the kernels, and only a summary of the migrations.
    if (!diagnosis->profile->managed) {
        find_managed_faults_in_totals(diagnosis);
        return;
    }
    Faults faults[PATTERNS] = {0};
    bool *again = sort_into_patterns(diagnosis->profile, faults);
    (diagnosis->model->timed ? propose_timed_faults : propose_untimed_faults)(diagnosis, faults,
                                                                              again);
    free(again);
}

const Rule rule_managed_faults = {.id = "managed-faults",
                                  .meaning = "managed memory that moves by page faults",
                                  .example = "examples/managed_prefetch.cu",
                                  .run = find_managed_faults,
                                  .stage = STAGE_CAUSE,
                                  .needs = NEEDS_WORK,
                                  .from_totals = find_managed_faults_in_totals};
