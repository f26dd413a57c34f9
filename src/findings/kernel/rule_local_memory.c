// local-memory: a thread's array or its spilled registers live in memory, or sin, cos or tan take
// their slow path, which has an array of its own.
#include "findings/kernel/offence.h"
#include "findings/kernel/spills.h"

// An access with a computed index is at most these instructions: wrap, scale, add, and itself.
enum { ACCESS_INSTRUCTIONS = 4 };

static double local_requests(const Counts *counts) {
    return counts->of[COUNT_LOCAL_LOAD_REQUESTS] + counts->of[COUNT_LOCAL_STORE_REQUESTS];
}

static double local_sectors(const Counts *counts) {
    return counts->of[COUNT_LOCAL_LOAD_SECTORS] + counts->of[COUNT_LOCAL_STORE_SECTORS];
}

static double spilled_sectors(const Counts *counts) {
    return known_or(counts->of[COUNT_SPILL_SECTORS], 0);
}

// Where spills are not counted apart, they are in this.
static double own_local_waste(const Counts *counts) {
    return local_sectors(counts) - known_or(counts->of[COUNT_ANGLE_SECTORS], 0) -
           spilled_sectors(counts);
}

// ptxas often keeps the library's array in registers, and the path is slow even so.
static double trigonometry_waste(const Counts *counts) {
    return counts->of[COUNT_ANGLE_SECTORS] + counts->of[COUNT_ANGLE_INSTRUCTIONS] / SCHEDULERS;
}

static double percent_in_library(const Counts *counts) {
    return floor(100 * counts->of[COUNT_ANGLE_INSTRUCTIONS] / counts->of[COUNT_INSTRUCTIONS]);
}

static double percent_of_traffic(const Counts *counts) {
    return round(100 * local_sectors(counts) /
                 (local_sectors(counts) + counts_global_sectors(counts)));
}

// What is not floating-point arithmetic is shared out among the memory accesses.
static double instructions_saved(const Counts *counts) {
    const double *count = counts->of;
    double arithmetic = count[COUNT_FLOAT_ADDS] + count[COUNT_FLOAT_MULTIPLIES] +
                        count[COUNT_FLOAT_FMAS] + counts_double_operations(counts);
    double accesses = local_requests(counts) + count[COUNT_GLOBAL_LOAD_REQUESTS] +
                      count[COUNT_GLOBAL_STORE_REQUESTS] + count[COUNT_SHARED_LOAD_REQUESTS] +
                      count[COUNT_SHARED_STORE_REQUESTS];
    double each = (count[COUNT_INSTRUCTIONS] - known_or(arithmetic, 0) / WARP) / accesses;
    return local_requests(counts) * fmin(each, ACCESS_INSTRUCTIONS);
}

// The fix removes `sectors` of the local ones, and `instructions` besides their accesses.
static double saving_from_registers(const Subject *subject, double sectors, double instructions) {
    const Load *load = &subject->load;
    const Counts *counts = &subject->counts;
    double local = local_sectors(counts), global = counts_global_sectors(counts);
    double shared =
        counts->of[COUNT_SHARED_LOAD_WAVEFRONTS] + counts->of[COUNT_SHARED_STORE_WAVEFRONTS];
    // Loads mostly hit in L1, while stores go on to L2.
    double stored = counts->of[COUNT_LOCAL_STORE_SECTORS];
    Relief relief = {
        .of = {[PART_MEMORY] = 1 - global * SECTOR_BYTES / load->memory_bytes,
               [PART_L2] = stored / (stored + global),
               [PART_L1] = local / (local + global) * (1 - shared / load->l1_passes),
               [PART_ISSUE] = instructions_saved(counts) / counts->of[COUNT_INSTRUCTIONS]}};
    relief.of[PART_L2] = fmax(relief.of[PART_L2], relief.of[PART_MEMORY]);
    for (Part part = 0; part < PART_KINDS; part++)
        relief.of[part] = sectors > 0 ? relief.of[part] * sectors / local : 0;
    relief.of[PART_ISSUE] += instructions / counts->of[COUNT_INSTRUCTIONS];
    return load_saving(load, relief);
}

#define ARRAY_FIX                                                                              \
    "index the thread's array only with constants, in loops that unroll, so that it stays in " \
    "registers, or move it to shared memory."

#define TRIGONOMETRY_FIX                                                                          \
    "keep the argument under 100,000 (2 billion for a double), for instance by taking whole "     \
    "periods off it "                                                                             \
    "first, or call sinpif and its kin, which take multiples of pi. __sinf is faster still, but " \
    "accurate only for small arguments."

// Where only totals are known. The slow path stores its few words once and reads two or three back,
// and loads a word of its table for nearly each that it stores.
static bool may_be_trigonometry(const Counts *counts) {
    double stores = counts->of[COUNT_LOCAL_STORE_REQUESTS],
           loads = counts->of[COUNT_LOCAL_LOAD_REQUESTS];
    return !counts_are_close(counts) && stores >= loads && stores <= 4 * loads &&
           !(counts->of[COUNT_GLOBAL_LOAD_REQUESTS] < stores / 4);
}

static const char *fix_for_local_memory(const Subject *subject) {
    const Counts *counts = &subject->counts;
    if (2 * counts->of[COUNT_DEBUG_LOCAL_SECTORS] > own_local_waste(counts))
        return "build with -lineinfo in place of -G, which keeps arrays and structs in memory, and "
               "look again.";
    if (may_be_trigonometry(counts))
        return "if it calls sin, cos or tan, this may be their slow path: " TRIGONOMETRY_FIX
               " If a thread has an array, index it only with constants. --backend soft tells "
               "which it is.";
    if (is_known(counts->of[COUNT_SPILL_SECTORS])) return ARRAY_FIX;
    return ARRAY_FIX " If nvcc -Xptxas -v reports spills, loosen __launch_bounds__ or "
                     "-maxrregcount.";
}

static const char *local_traffic_in_words(Arena *arena, const Subject *subject) {
    int bytes = subject->shapes ? subject->shapes->local_bytes : 0;
    Figures figures = {.arena = arena, .subject = subject};
    const char *accesses = figures_amount(&figures, local_requests),
               *percent = figures_amount(&figures, percent_of_traffic);
    return arena_printf(
        arena,
        "Local memory, which is as slow as global memory, takes %s warp accesses a launch%s: "
        "%s%% of the kernel's traffic.%s",
        accesses, bytes ? arena_printf(arena, " to %d bytes a thread", bytes) : "", percent,
        figures_scope(&figures));
}

static void propose_more_registers(Diagnosis *diagnosis, const Subject *subject,
                                   const Offence *offence) {
    Arena *arena = diagnosis->arena;
    bool is_sure = is_known(subject->counts.of[COUNT_SPILL_SECTORS]);
    RegisterLimit limit = register_limit_of(arena, subject);
    Finding finding = {
        .evidence = arena_printf(arena, "A thread has %d registers, %s. %s %s",
                                 subject->shapes->needs.registers, limit.cause,
                                 is_sure ? "The compiler spills the values that do not fit."
                                         : "So it has probably spilled; nvcc -Xptxas -v tells.",
                                 local_traffic_in_words(arena, subject)),
        .fix = is_sure ? limit.fix
                       : arena_printf(arena, "%s If it has not spilled, " ARRAY_FIX, limit.fix),
        .example = "examples/launch_bounds.cu"};
    offence_propose(diagnosis, subject, offence, "Register spills", finding,
                    saving_from_registers(subject, offence->waste, 0));
}

static void check_spills(Diagnosis *diagnosis, const Subject *subject) {
    Offence offence = offence_find(subject, spilled_sectors, COUNT_SPILL_SECTORS);
    if (offence.waste > 0 && subject->shapes) propose_more_registers(diagnosis, subject, &offence);
}

static void check_own_arrays(Diagnosis *diagnosis, const Subject *subject) {
    Offence offence = offence_find(subject, own_local_waste, COUNT_INSTRUCTIONS);
    const double *count = subject->counts.of;
    // Stores alone are the arguments of printf.
    if (!(offence.waste > 0) || !(count[COUNT_LOCAL_LOAD_REQUESTS] > 0)) return;
    if (!counts_are_close(&subject->counts) && registers_are_exhausted(subject))
        return propose_more_registers(diagnosis, subject, &offence);
    Finding finding = {.evidence = local_traffic_in_words(diagnosis->arena, subject),
                       .fix = fix_for_local_memory(subject),
                       .example = "examples/moving_sum.cu"};
    offence_propose(diagnosis, subject, &offence, "Local memory", finding,
                    saving_from_registers(subject, offence.waste, 0));
}

static void check_trigonometry(Diagnosis *diagnosis, const Subject *subject) {
    Offence offence = offence_find(subject, trigonometry_waste, COUNT_INSTRUCTIONS);
    if (!offence.waste) return;
    Figures figures = {.arena = diagnosis->arena, .subject = subject};
    const char *percent = figures_amount(&figures, percent_in_library);
    Finding finding = {.evidence = arena_printf(
                           diagnosis->arena,
                           "For a large argument, sin, cos and tan take a slow path%s. It has at "
                           "least %s%% of the kernel's instructions.%s%s",
                           offence.all.of[COUNT_ANGLE_SECTORS] > 0
                               ? ", through an array of their own in local memory"
                               : "",
                           percent, figures_scope(&figures), offence_others(diagnosis, &offence)),
                       .fix = TRIGONOMETRY_FIX};
    offence_propose(diagnosis, subject, &offence, "Slow path of sin, cos or tan", finding,
                    saving_from_registers(subject, offence.all.of[COUNT_ANGLE_SECTORS],
                                          offence.all.of[COUNT_ANGLE_INSTRUCTIONS]));
}

static void check_kernel_local_memory(Diagnosis *diagnosis, const Subject *subject) {
    check_spills(diagnosis, subject);
    check_own_arrays(diagnosis, subject);
    check_trigonometry(diagnosis, subject);
}

static void find_local_memory(Diagnosis *diagnosis) {
    check_counted(
        diagnosis,
        NEEDED(COUNT_LOCAL_LOAD_SECTORS, COUNT_LOCAL_STORE_SECTORS, COUNT_LOCAL_LOAD_REQUESTS),
        check_kernel_local_memory);
}

const Rule rule_local_memory = {.id = "local-memory",
                                .meaning = "spilled registers, or a thread's array in memory",
                                .run = find_local_memory};
