// divergence: threads of a warp take different paths, and sit idle through each other's.
#include "findings/kernel/counts_from.h"
#include "findings/kernel/offence.h"

// Shares of all thread slots. A bounds check or a reduction's tail can idle more than the first,
// but splits few of a block's warps; nothing harmless reaches the second. Where those are left out
// of the count, a third is enough: two paths in two thirds of the kernel.
static const double IDLE_IF_MOST_SPLIT = 0.2, IDLE_IN_ANY_CASE = 0.4, IDLE_IF_COUNTED = 1.0 / 3;
// Instructions' worth in each warp: more than a short choice between two results takes.
enum { LEAST_IDLE = 12 };
// Thinly used warps make this many stores or more. Where idle lanes are not counted, the kernel has
// this share of its threads switched off.
static const double THIN_STORES = 4, THIN_IDLE = 0.2;
// The bytes of 32 words, and the most that a thin pass through shared memory and a thin global
// request carry. A request for doubles carries twice as many as one for words; a pass does not.
enum { WARP_BYTES = 128, THIN_PASS = 40, THIN_REQUEST = 56 };

static double warp_splits(const Counts *counts) { return counts->of[COUNT_DIVERGENT_BRANCHES]; }

static double idle_share(const Counts *counts) {
    return counts->of[COUNT_IDLE_LANES] / (WARP * counts->of[COUNT_INSTRUCTIONS]);
}

static double idle_steps(const Counts *counts) {
    return known_or(counts->of[COUNT_IDLE_LANES], 0) / WARP / SCHEDULERS;
}

// In a block of one or two warps, a tail is most of them.
static bool has_warps_to_spare(const Counts *counts) {
    return counts->of[COUNT_WARPS] > 2 * counts->of[COUNT_BLOCKS];
}

static bool knows_predicates(const Counts *counts) {
    return is_known(counts->of[COUNT_THREAD_INSTRUCTIONS_PREDICATED_ON]);
}

static double lanes_at_work(const Counts *counts) {
    return counts->of[knows_predicates(counts) ? COUNT_THREAD_INSTRUCTIONS_PREDICATED_ON
                                               : COUNT_THREAD_INSTRUCTIONS] /
           counts->of[COUNT_INSTRUCTIONS];
}

static double percent_at_work(const Counts *counts) { return 100 * lanes_at_work(counts) / WARP; }

static Relief relief_of_units(double idle) {
    return (Relief){.of = {[PART_ISSUE] = idle,
                           [PART_FP64] = idle,
                           [PART_SPECIAL] = idle,
                           [PART_CONSTANT] = idle,
                           [PART_L1] = idle}};
}

// ---- Branches ----

static double idle_steps_above(const Counts *counts, double least_share) {
    bool offends = idle_share(counts) >= least_share &&
                   !(counts->of[COUNT_IDLE_LANES] < LEAST_IDLE * WARP * counts->of[COUNT_WARPS]);
    return offends ? idle_steps(counts) : 0;
}

static double idle_in_any_case(const Counts *counts) {
    return idle_steps_above(counts, counts_are_close(counts) ? IDLE_IF_COUNTED : IDLE_IN_ANY_CASE);
}

static double idle_if_most_split(const Counts *counts) {
    return has_warps_to_spare(counts) ? idle_steps_above(counts, IDLE_IF_MOST_SPLIT)
                                      : idle_in_any_case(counts);
}

// Where idle lanes are only estimated, the lines show which of them wait for one thread's job.
static double lanes_behind_leaders(const Subject *subject) {
    double idle = 0;
    arreach(line, subject->lines) {
        const double *count = line->counts.of;
        if (count[COUNT_THREAD_INSTRUCTIONS] < LEADER_LANES * count[COUNT_INSTRUCTIONS])
            idle += WARP * count[COUNT_INSTRUCTIONS] - count[COUNT_THREAD_INSTRUCTIONS];
    }
    return counts_are_close(&subject->counts) ? 0 : idle;
}

static void check_branches(Diagnosis *diagnosis, const Subject *subject) {
    Line branch = offence_find(subject, warp_splits, COUNT_DIVERGENT_BRANCHES).worst;
    double split = warp_splits(&branch.counts) / branch.counts.of[COUNT_BRANCHES];
    CountFigure *waste = split > 0.5 ? idle_if_most_split : idle_in_any_case;
    Offence offence = offence_of_totals(subject, waste);
    Counts rest = offence.all;
    rest.of[COUNT_IDLE_LANES] -= lanes_behind_leaders(subject);
    if (!offence.waste || !waste(&rest)) return;

    offence.waste = waste(&rest);
    offence.worst = branch;
    if (!branch.line) offence_locate(&offence, subject, COUNT_IDLE_LANES);
    Arena *arena = diagnosis->arena;
    Figures figures = {.arena = arena, .subject = subject};
    const char *lanes = figures_ratio(&figures, lanes_at_work, &subject->counts);
    const char *percent = figures_ratio(&figures, percent_at_work, &subject->counts);
    Finding finding = {
        .evidence = arena_printf(
            arena,
            "An instruction works for %s of a warp's 32 threads (warp_%sexecution_efficiency "
            "%s%%).%s%s",
            lanes, knows_predicates(&subject->counts) ? "nonpred_" : "", percent,
            figures_scope(&figures),
            branch.line
                ? arena_printf(arena, " This line splits the warp on %.0f%% of all its branches.",
                               100 * split)
                : ""),
        .fix = "give the threads of a warp the same path: branch on the warp's or the block's "
               "index, group similar elements, or pack the threads that have work side by side."};
    // Memory serves the same sectors whichever warp asks for them.
    double idle = offence.waste * SCHEDULERS / subject->counts.of[COUNT_INSTRUCTIONS];
    offence_propose(diagnosis, subject, &offence, "Divergent warps", finding,
                    load_saving(&subject->load, relief_of_units(idle)));
}

// ---- Thin warps ----
//
// The compiler turns a short branch into instructions that some threads skip, which no count of
// branches shows. Memory does: many warps come, each with a few threads, as in a tree sum that
// picks its threads by a remainder.

// Requests that have a thread, their bytes, and the steps that they take.
typedef struct {
    double loads, stores, bytes, steps;
    int step_bytes, thin_bytes;
} Traffic;

static Traffic shared_traffic(const Counts *counts) {
    const double *count = counts->of;
    double loads = count[COUNT_SHARED_LOAD_WAVEFRONTS] - count[COUNT_SHARED_LOAD_CONFLICTS];
    double stores = count[COUNT_SHARED_STORE_WAVEFRONTS] - count[COUNT_SHARED_STORE_CONFLICTS];
    return (Traffic){loads,          stores,     count[COUNT_SHARED_BYTES],
                     loads + stores, WARP_BYTES, THIN_PASS};
}

static Traffic global_traffic(const Counts *counts) {
    const double *count = counts->of;
    return (Traffic){count[COUNT_GLOBAL_LOAD_REQUESTS],
                     count[COUNT_GLOBAL_STORE_REQUESTS],
                     count[COUNT_GLOBAL_LOAD_BYTES] + count[COUNT_GLOBAL_STORE_BYTES],
                     counts_global_sectors(counts),
                     SECTOR_BYTES,
                     THIN_REQUEST};
}

static double bytes_each(Traffic traffic) {
    return traffic.bytes / (traffic.loads + traffic.stores);
}

static double empty_steps(Traffic traffic) {
    return traffic.steps - traffic.bytes / traffic.step_bytes;
}

// Loads alone may be broadcasts, and stores alone a leader's results.
static double thin_waste(const Counts *counts, Traffic traffic) {
    bool thin = bytes_each(traffic) <= traffic.thin_bytes &&
                2 * empty_steps(traffic) >= traffic.steps &&
                traffic.stores >= THIN_STORES * counts->of[COUNT_WARPS] &&
                traffic.loads >= 0.75 * traffic.stores && traffic.loads <= 3 * traffic.stores &&
                counts->of[COUNT_WARPS] > counts->of[COUNT_BLOCKS];
    return thin ? empty_steps(traffic) + idle_steps(counts) : 0;
}

static double thin_in_shared(const Counts *counts) {
    return thin_waste(counts, shared_traffic(counts));
}

// One thread's accesses take one sector each.
static double thin_in_global(const Counts *counts) {
    Traffic traffic = global_traffic(counts);
    return traffic.steps >= 2 * (traffic.loads + traffic.stores) ? thin_waste(counts, traffic) : 0;
}

static double shared_bytes_each(const Counts *counts) {
    return round(bytes_each(shared_traffic(counts)));
}
static double global_bytes_each(const Counts *counts) {
    return round(bytes_each(global_traffic(counts)));
}

// Whether the accesses are thin for lack of threads, and not because their elements are small.
static bool lacks_threads(const Subject *subject, const Counts *counts, Traffic traffic) {
    if (counts_are_close(counts))
        return counts->of[COUNT_IDLE_LANES] >= WARP / 2.0 * traffic.stores;
    // In global memory only whole warps of single bytes look alike; in shared memory, broadcasts
    // too.
    double bytes = bytes_each(traffic), off = WARP - lanes_at_work(counts);
    bool looks_alike = traffic.step_bytes != SECTOR_BYTES || (bytes > 0.9 * WARP && bytes <= WARP);
    // A leader's loop runs with most lanes gone, where a short branch leaves them active.
    bool mostly_active =
        2 * counts->of[COUNT_THREAD_INSTRUCTIONS] >= WARP * counts->of[COUNT_INSTRUCTIONS];
    return has_warps_to_spare(counts) && mostly_active &&
           (!looks_alike || off >= THIN_IDLE * WARP) &&
           lanes_behind_leaders(subject) <= off * counts->of[COUNT_INSTRUCTIONS] / 2;
}

static bool check_thin_warps(Diagnosis *diagnosis, const Subject *subject, Space space) {
    bool shared = space == SPACE_SHARED;
    Offence offence = offence_of_totals(subject, shared ? thin_in_shared : thin_in_global);
    Traffic traffic = (shared ? shared_traffic : global_traffic)(&offence.all);
    if (!offence.waste || !lacks_threads(subject, &offence.all, traffic)) return false;
    offence_locate(&offence, subject,
                   shared ? COUNT_SHARED_STORE_WAVEFRONTS : COUNT_GLOBAL_STORE_SECTORS);
    Figures figures = {.arena = diagnosis->arena, .subject = subject};
    const char *bytes = figures_amount(&figures, shared ? shared_bytes_each : global_bytes_each);
    Finding finding = {
        .evidence =
            arena_printf(diagnosis->arena,
                         "The threads that have work are spread thinly over all warps: a warp's "
                         "%s access carries %s bytes, where 32 words are %d.%s",
                         shared ? "shared" : "global", bytes, WARP_BYTES, figures_scope(&figures)),
        .fix = "give the work to the block's first threads, on neighbouring elements, so that the "
               "other warps have none. In a tree sum: if (t < half) v[t] += v[t + half], not if (t "
               "% step == 0).",
        .example = "examples/reduction.cu"};
    Relief relief = relief_of_units(1 - lanes_at_work(&subject->counts) / WARP);
    relief.of[PART_L1] = shared ? empty_steps(traffic) / subject->load.l1_passes
                                : 1 - bytes_each(traffic) / WARP_BYTES;
    if (!shared)
        relief.of[PART_L2] = empty_steps(traffic) / counts_global_sectors(&subject->counts);
    offence_propose(diagnosis, subject, &offence, "Divergent warps", finding,
                    load_saving(&subject->load, relief));
    return true;
}

static void check_kernel_divergence(Diagnosis *diagnosis, const Subject *subject) {
    if (counts_show_retries(&subject->counts)) return;
    if (!check_thin_warps(diagnosis, subject, SPACE_SHARED) &&
        !check_thin_warps(diagnosis, subject, SPACE_GLOBAL))
        check_branches(diagnosis, subject);
}

static void find_divergence(Diagnosis *diagnosis) {
    check_counted(diagnosis, NEEDED(COUNT_THREAD_INSTRUCTIONS, COUNT_INSTRUCTIONS),
                  check_kernel_divergence);
}

const Rule rule_divergence = {.id = "divergence",
                              .meaning = "warps that run with many threads idle",
                              .example = "examples/odd_even.cu",
                              .run = find_divergence};
