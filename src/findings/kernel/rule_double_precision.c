// double-precision: arithmetic on doubles in a kernel that works on floats, or on a card that has
// hardly any FP64 units.
#include <string.h>

#include "findings/kernel/offence.h"

// A card with this many FP32 lanes to each FP64 lane is not built for doubles.
enum { SLOW_FP64 = 16 };
// No SM converts more values a clock to or from a double (the programming guide's table of
// instruction throughput).
enum { CONVERSION_LANES = 16 };

// sinf and its kin multiply one double for a large argument, which is local-memory's to report.
// They take a warp more instructions for it than it has threads.
static double own_double_operations(const Counts *counts) {
    double operations = counts_double_operations(counts);
    return operations <= counts->of[COUNT_ANGLE_INSTRUCTIONS] ? 0 : operations;
}

static double all_conversions(const Counts *counts) { return counts->of[COUNT_DOUBLE_CONVERSIONS]; }

// Floats that are only added up in a double are converted once each, on purpose.
static double stray_double_operations(const Counts *counts) {
    double conversions = counts->of[COUNT_DOUBLE_CONVERSIONS];
    double operations = own_double_operations(counts), adds = counts->of[COUNT_DOUBLE_ADDS];
    bool accumulates = adds > 0.9 * operations && conversions < 1.5 * adds;
    return conversions > 0 && !accumulates ? operations : 0;
}

static bool takes_doubles(const Diagnosis *diagnosis, const Subject *subject) {
    const char *name = profile_kernel_name(diagnosis->profile, subject->symbol);
    const char *parameters = strchr(name, '(');
    return parameters && (strstr(parameters, "double*") || strstr(parameters, "double const*"));
}

// With no architecture, as on the best of them.
static Architecture arithmetic_lanes_of(const Subject *subject) {
    return subject->architecture ? *subject->architecture
                                 : (Architecture){.fp32_lanes = 128, .fp64_lanes = 64};
}

static double saving_from_floats(const Subject *subject, double operations, double conversions) {
    const Load *load = &subject->load;
    const Counts *counts = &subject->counts;
    Architecture lanes = arithmetic_lanes_of(subject);
    double sms = subject->device ? (double)subject->device->sm_count : UNKNOWN(double);
    double converting = conversions / fmin(CONVERSION_LANES, lanes.fp64_lanes) / sms;
    Relief relief = {.of = {[PART_FP64] = operations / counts_double_operations(counts) *
                                          (1 - (double)lanes.fp64_lanes / lanes.fp32_lanes),
                            [PART_SPECIAL] = converting / load->busy[PART_SPECIAL],
                            [PART_ISSUE] = conversions / counts->of[COUNT_THREAD_INSTRUCTIONS]}};
    return load_saving(load, relief);
}

static void check_kernel_doubles(Diagnosis *diagnosis, const Subject *subject) {
    if (!(counts_double_operations(&subject->counts) > 0)) return;
    Architecture lanes = arithmetic_lanes_of(subject);
    int slower = lanes.fp32_lanes / lanes.fp64_lanes;
    Offence offence = offence_find(subject, stray_double_operations, COUNT_INSTRUCTIONS);
    bool stray = offence.waste > 0 && !takes_doubles(diagnosis, subject);
    if (!stray && slower < SLOW_FP64) return;
    if (!stray) offence = offence_find(subject, own_double_operations, COUNT_INSTRUCTIONS);
    if (!offence.waste) return;

    double operations = offence.waste;
    double conversions = stray ? offence.all.of[COUNT_DOUBLE_CONVERSIONS] : 0;
    offence.waste = operations / lanes.fp64_lanes - operations / lanes.fp32_lanes +
                    conversions / fmin(CONVERSION_LANES, lanes.fp64_lanes);
    offence.of_launch *= offence.waste / operations;
    Arena *arena = diagnosis->arena;
    Figures figures = {.arena = arena, .subject = subject};
    const char *done = figures_amount(&figures, counts_double_operations);
    const char *converted = stray ? figures_amount(&figures, all_conversions) : NULL;
    Finding finding = {
        .evidence = arena_printf(
            arena, "A launch does %s operations on doubles%s%s.%s%s", done,
            subject->architecture
                ? arena_printf(arena, ", which this GPU runs at 1/%d of its float rate", slower)
                : "",
            stray ? arena_printf(arena, ", and %s conversions to and from float", converted) : "",
            figures_scope(&figures), offence_others(diagnosis, &offence)),
        .fix =
            stray
                ? "write constants as floats (0.5f) and call the float functions (sqrtf, expf, "
                  "powf), unless the precision is meant."
                : "use float wherever its precision will do, or a GPU that is built for doubles."};
    offence_propose(diagnosis, subject, &offence, "Double precision", finding,
                    saving_from_floats(subject, operations, conversions));
}

static void find_double_precision(Diagnosis *diagnosis) {
    check_counted(diagnosis,
                  NEEDED(COUNT_DOUBLE_ADDS, COUNT_DOUBLE_MULTIPLIES, COUNT_DOUBLE_FMAS,
                         COUNT_DOUBLE_CONVERSIONS),
                  check_kernel_doubles);
}

const Rule rule_double_precision = {.id = "double-precision",
                                    .meaning =
                                        "double-precision arithmetic that costs a kernel time",
                                    .example = "examples/distance_matrix.cu",
                                    .run = find_double_precision};
