// Reads a kernel's load from hardware counters, and prices fixes against it.
#include "findings/kernel/load.h"

#include <math.h>

#include "base/memory.h"

#define BUSY(unit) unit ".avg.pct_of_peak_sustained_elapsed"

// A part is as busy as the busiest of its stages.
static const struct {
    Part part;
    const char *counter;
} STAGES[] = {
    {PART_MEMORY, BUSY("dram__throughput")},
    {PART_L2, BUSY("lts__t_tag_requests")},
    {PART_L2, BUSY("lts__t_sectors")},
    {PART_L2, BUSY("l1tex__m_l1tex2xbar_req_cycles_active")},
    {PART_L1, BUSY("l1tex__data_pipe_lsu_wavefronts")},
    {PART_ISSUE, BUSY("sm__issue_active")},
    {PART_ISSUE, BUSY("sm__pipe_alu_cycles_active")},
    {PART_ISSUE, BUSY("sm__pipe_fma_cycles_active")},
    {PART_ISSUE, BUSY("l1tex__lsuin_requests")},
    {PART_FP64, BUSY("sm__pipe_fp64_cycles_active")},
    {PART_SPECIAL, BUSY("sm__inst_executed_pipe_xu")},
    {PART_CONSTANT, BUSY("idc__request_cycles_active")},
    {PART_TENSOR, BUSY("sm__pipe_tensor_cycles_active")},
    {PART_ATOMIC, "lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed"},
};

enum { CLOCKS, ATOMIC_MEAN, MEMORY_BYTES, L1_PASSES };
static const char *const AMOUNTS[] = {
    [CLOCKS] = "sm__cycles_elapsed.max",
    [ATOMIC_MEAN] = BUSY("lts__d_atomic_input_cycles_active"),
    [MEMORY_BYTES] = "dram__bytes.sum",
    [L1_PASSES] = "l1tex__data_pipe_lsu_wavefronts.sum",
};

const char *load_counter(size_t index) {
    if (index < COUNT_OF(STAGES)) return STAGES[index].counter;
    index -= COUNT_OF(STAGES);
    return index < COUNT_OF(AMOUNTS) ? AMOUNTS[index] : NULL;
}

// Unknown if the sample lacks the counter.
static double counter_amount(const Metrics *metrics, const Sample *sample, const char *counter) {
    double value;
    return metrics_of_sample(metrics, sample, counter, &value, NULL) ? fmax(value, 0)
                                                                     : UNKNOWN(double);
}

Load load_unknown(void) {
    Load load;
    load.clocks = load.atomic_mean = load.memory_bytes = load.l1_passes = UNKNOWN(double);
    for (Part part = 0; part < PART_KINDS; part++) load.busy[part] = UNKNOWN(double);
    return load;
}

Load load_from_sample(const Metrics *metrics, const Sample *sample) {
    // A few counters from --metrics do not show which part is the busiest.
    Load load = load_unknown();
    load.l1_passes = counter_amount(metrics, sample, AMOUNTS[L1_PASSES]);
    load.clocks = counter_amount(metrics, sample, AMOUNTS[CLOCKS]);
    if (!(load.l1_passes > 0 && load.clocks > 0)) return load_unknown();
    load.memory_bytes = counter_amount(metrics, sample, AMOUNTS[MEMORY_BYTES]);
    load.atomic_mean = counter_amount(metrics, sample, AMOUNTS[ATOMIC_MEAN]) / 100 * load.clocks;
    for (size_t i = 0; i < COUNT_OF(STAGES); i++) {
        double percent = counter_amount(metrics, sample, STAGES[i].counter),
               *busy = &load.busy[STAGES[i].part];
        if (is_known(percent)) *busy = fmax(*busy, fmin(percent / 100, 1) * load.clocks);
    }
    return load;
}

void load_add(Load *sum, const Load *more, double weight) {
    if (!is_known(more->clocks)) return;
    if (!is_known(sum->clocks)) *sum = (Load){0};
    sum->clocks += weight * more->clocks;
    for (int part = 0; part < PART_KINDS; part++) sum->busy[part] += weight * more->busy[part];
    sum->atomic_mean += weight * more->atomic_mean;
    sum->memory_bytes += weight * more->memory_bytes;
    sum->l1_passes += weight * more->l1_passes;
}

double load_busy(const Load *load, Part part) { return load->busy[part] / load->clocks; }

Part load_busiest(const Load *load) {
    Part busiest = PART_MEMORY;
    for (Part part = 0; part < PART_KINDS; part++)
        if (!is_known(load->busy[part]) || load->busy[part] > load->busy[busiest]) busiest = part;
    return busiest;
}

const char *part_name(Part part) {
    static const char *const names[] = {
        [PART_MEMORY] = "device memory",    [PART_L2] = "L2 cache",
        [PART_L1] = "L1 and shared memory", [PART_ISSUE] = "instruction issue",
        [PART_FP64] = "FP64 units",         [PART_SPECIAL] = "special functions",
        [PART_CONSTANT] = "constant cache", [PART_TENSOR] = "tensor cores",
        [PART_ATOMIC] = "atomics"};
    return names[part];
}

// The parts work side by side, so time follows the busiest one. Short of saturation it follows less
// closely, since some of it is latency that the fix leaves.
double load_saving(const Load *load, Relief relief) {
    double before = load_busy(load, load_busiest(load)), after = 0;
    if (!(before > 0)) return UNKNOWN(double);
    for (Part part = 0; part < PART_KINDS; part++)
        after = fmax(after, load_busy(load, part) * (1 - fmin(fmax(relief.of[part], 0), 1)));
    return (before - after) / (relief.serial ? before : fmax(before, LOAD_SATURATED));
}

// Time is the busiest part's work and the latency that too few warps leave exposed. More warps
// divide only the second. The two partly overlap, so they add as squares: the sum is the larger
// when one dominates, and lies between their maximum and their plain sum otherwise.
double saving_from_warps(double busy, double gain) {
    return 1 - sqrt(busy * busy + (1 - busy * busy) / (gain * gain));
}
