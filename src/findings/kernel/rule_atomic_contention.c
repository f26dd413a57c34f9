// atomic-contention: many threads queue to update the same few addresses.
#include "findings/kernel/offence.h"

// A warp's 32 threads form 496 pairs, of which one in N meets if they pick among N addresses. So
// threads that meet within warps show how few the addresses are that the whole grid shares.
enum { PAIRS = WARP * (WARP - 1) / 2, FEW_ADDRESSES = 2048, LEAST_QUEUE = 64 };
// Threads of a warp that wait for another. Shared memory takes a few in its stride.
enum { MANY_WAITING = 4, MANY_WAITING_IN_SHARED = 8 };
// One more try is a load and a two-pass swap, and these with an add, a compare and a branch.
enum { RETRY_PASSES = 3, RETRY_INSTRUCTIONS = 5 };
// Any sum ends in a shorter queue, when its blocks or warps add their totals.
enum { LONG_QUEUE_CLOCKS = 20000 };
// The busiest L2 slice, against its capacity and against the average slice. Float sums at one
// address keep it a third busy, at the most.
static const double HOT_SLICE = 0.25, HOT_SLICE_SKEW = 4;

static double waiting_in_global(const Counts *counts) {
    return counts->of[COUNT_GLOBAL_ATOMIC_CONFLICTS] / counts->of[COUNT_GLOBAL_ATOMIC_REQUESTS];
}

// The compiler sums a warp's integers for one address first, and those then take one sector.
static bool lanes_queue(const Counts *counts) {
    return waiting_in_global(counts) >= MANY_WAITING &&
           !(counts->of[COUNT_GLOBAL_ATOMIC_SECTORS] <= counts->of[COUNT_GLOBAL_ATOMIC_REQUESTS]);
}

static double global_atomic_waste(const Counts *counts) {
    double threads = counts->of[COUNT_GLOBAL_ATOMIC_THREADS];
    if (waiting_in_global(counts) >= MANY_WAITING)
        return threads - counts->of[COUNT_GLOBAL_ATOMIC_REQUESTS];
    double addresses = PAIRS / waiting_in_global(counts);
    bool few = addresses <= FEW_ADDRESSES && threads >= LEAST_QUEUE * addresses;
    return few ? threads - addresses : 0;
}

static double shared_atomic_waste(const Counts *counts) {
    double conflicts = counts->of[COUNT_SHARED_ATOMIC_CONFLICTS];
    return conflicts >= MANY_WAITING_IN_SHARED * counts->of[COUNT_SHARED_ATOMIC_REQUESTS]
               ? conflicts
               : 0;
}

static bool has_hot_slice(const Load *load) {
    return load_busy(load, PART_ATOMIC) >= HOT_SLICE &&
           load->busy[PART_ATOMIC] >= HOT_SLICE_SKEW * load->atomic_mean;
}

static double global_atomics(const Counts *counts) {
    return counts->of[COUNT_GLOBAL_ATOMIC_REQUESTS];
}

static double addresses_shared(const Counts *counts) {
    return round(PAIRS / waiting_in_global(counts));
}

static const char *global_atomic_evidence(Figures *figures, const Counts *worst) {
    const Load *load = &figures->subject->load;
    const char *atomics = figures_amount(figures, global_atomics);
    if (lanes_queue(worst) || (waiting_in_global(worst) >= MANY_WAITING && !has_hot_slice(load)))
        return arena_printf(figures->arena,
                            "In each warp-wide atomic (%s a launch), %s threads wait for another "
                            "at the same address.",
                            atomics, figures_ratio(figures, waiting_in_global, worst));
    if (has_hot_slice(load))
        return arena_printf(
            figures->arena,
            "A launch's %s warp-wide atomics go to so few addresses that one L2 "
            "slice is busy with them for %.0f%% of the kernel's time, and the average slice "
            "for %.1f%%.",
            atomics, 100 * load_busy(load, PART_ATOMIC), 100 * load->atomic_mean / load->clocks);
    const char *addresses = launch_spread_of(figures->subject, addresses_shared).varies
                                ? figures_amount(figures, addresses_shared)
                                : arena_printf(figures->arena, "%.0f", addresses_shared(worst));
    return arena_printf(figures->arena,
                        "A launch's %s warp-wide atomics meet at an address as often as if they "
                        "shared %s addresses, and those to one address run one after another.",
                        atomics, addresses);
}

static void check_global_atomics(Diagnosis *diagnosis, const Subject *subject) {
    const Load *load = &subject->load;
    const double *count = subject->counts.of;
    Offence offence = offence_find(subject, global_atomic_waste, COUNT_GLOBAL_ATOMIC_THREADS);
    // The load shows the queue itself, so a long one needs no meetings within warps to show it.
    bool is_long = load->busy[PART_ATOMIC] >= LONG_QUEUE_CLOCKS * subject->counted_launches;
    if (is_known(load->clocks) && !lanes_queue(&subject->counts))
        offence.waste = has_hot_slice(load) && (offence.waste > 0 || is_long)
                            ? count[COUNT_GLOBAL_ATOMIC_THREADS]
                            : 0;
    if (!(offence.waste > 0)) return;
    if (!offence.lines) offence_locate(&offence, subject, COUNT_GLOBAL_ATOMIC_REQUESTS);

    double atomic = count[COUNT_GLOBAL_ATOMIC_SECTORS];
    double traffic = atomic / (atomic + counts_global_sectors(&subject->counts));
    double combined = 1 - 1.0 / WARP; // one atomic a warp is the least that a fix achieves
    Relief relief = {.of = {[PART_ATOMIC] = combined,
                            [PART_L2] = combined * traffic,
                            [PART_L1] = combined * traffic},
                     .serial = true};
    Figures figures = {.arena = diagnosis->arena, .subject = subject};
    const char *evidence = global_atomic_evidence(&figures, &offence.worst.counts);
    Finding finding = {
        .evidence = arena_printf(diagnosis->arena, "%s%s", evidence, figures_scope(&figures)),
        .fix = "combine the values first, within the warp (__shfl_down_sync) or in a copy of the "
               "counters in shared memory, and add each total to global memory once. Let a few "
               "blocks for each SM loop over the data, so that the totals are few."};
    offence_propose(diagnosis, subject, &offence, "Contended atomics", finding,
                    load_saving(load, relief));
}

static double waiting_in_shared(const Counts *counts) {
    return counts->of[COUNT_SHARED_ATOMIC_CONFLICTS] / counts->of[COUNT_SHARED_ATOMIC_REQUESTS];
}

static void check_shared_atomics(Diagnosis *diagnosis, const Subject *subject) {
    Offence offence = offence_find(subject, shared_atomic_waste, COUNT_SHARED_ATOMIC_CONFLICTS);
    if (!offence.waste) return;
    if (!offence.lines) offence_locate(&offence, subject, COUNT_SHARED_ATOMIC_REQUESTS);
    Figures figures = {.arena = diagnosis->arena, .subject = subject};
    const char *waiters = figures_ratio(&figures, waiting_in_shared, &offence.worst.counts);
    Finding finding = {
        .evidence = arena_printf(
            diagnosis->arena,
            "In each warp-wide atomic on shared memory, %s threads wait for another.%s", waiters,
            figures_scope(&figures)),
        .fix = "combine the values within the warp (__shfl_down_sync, __match_any_sync), or keep "
               "them in a register until the loop ends, and let one thread add the total.",
        .example = "examples/half_atomics.cu"};
    Relief relief = {.of[PART_L1] = offence.waste / subject->load.l1_passes};
    if (counts_show_retries(&subject->counts)) {
        relief.of[PART_L1] *= RETRY_PASSES;
        relief.of[PART_ISSUE] =
            RETRY_INSTRUCTIONS * offence.waste / subject->counts.of[COUNT_INSTRUCTIONS];
    }
    offence_propose(diagnosis, subject, &offence, "Contended shared atomics", finding,
                    load_saving(&subject->load, relief));
}

static void check_kernel_atomics(Diagnosis *diagnosis, const Subject *subject) {
    check_global_atomics(diagnosis, subject);
    check_shared_atomics(diagnosis, subject);
}

static void find_atomic_contention(Diagnosis *diagnosis) {
    check_counted(diagnosis, NEEDED(COUNT_GLOBAL_ATOMIC_CONFLICTS, COUNT_SHARED_ATOMIC_CONFLICTS),
                  check_kernel_atomics);
}

const Rule rule_atomic_contention = {.id = "atomic-contention",
                                     .meaning = "atomics that queue for a few addresses",
                                     .example = "examples/histogram.cu",
                                     .run = find_atomic_contention};
