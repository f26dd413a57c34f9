// constant-divergence: threads of a warp read different addresses of constant memory.
#include "findings/kernel/offence.h"

static double constant_waste(const Counts *counts) {
    double requests = counts->of[COUNT_CONSTANT_REQUESTS],
           passes = counts->of[COUNT_CONSTANT_PASSES];
    return passes >= 2 * requests ? passes - requests : 0;
}

static double addresses_per_request(const Counts *counts) {
    return counts->of[COUNT_CONSTANT_PASSES] / counts->of[COUNT_CONSTANT_REQUESTS];
}

static void check_constant_loads(Diagnosis *diagnosis, const Subject *subject) {
    Offence offence = offence_find(subject, constant_waste, COUNT_CONSTANT_PASSES);
    if (!offence.waste) return;
    if (!offence.lines) offence_locate(&offence, subject, COUNT_CONSTANT_REQUESTS);
    Figures figures = {.arena = diagnosis->arena, .subject = subject};
    const char *asked = figures_ratio(&figures, addresses_per_request, &offence.worst.counts);
    Finding finding = {
        .evidence =
            arena_printf(diagnosis->arena,
                         "Constant memory serves one address at a time, and a warp asks "
                         "for %s different ones at once.%s%s",
                         asked, figures_scope(&figures), offence_others(diagnosis, &offence)),
        .fix = "copy the table to shared memory, or read it from global memory. Keep __constant__ "
               "for values that all threads read together."};
    Relief relief = {.of[PART_CONSTANT] =
                         offence.waste / subject->counts.of[COUNT_CONSTANT_PASSES]};
    offence_propose(diagnosis, subject, &offence, "Divergent constant loads", finding,
                    load_saving(&subject->load, relief));
}

static void find_constant_divergence(Diagnosis *diagnosis) {
    check_counted(diagnosis, NEEDED(COUNT_CONSTANT_PASSES), check_constant_loads);
}

const Rule rule_constant_divergence = {.id = "constant-divergence",
                                       .meaning = "__constant__ memory indexed by thread",
                                       .example = "examples/lookup_table.cu",
                                       .run = find_constant_divergence};
