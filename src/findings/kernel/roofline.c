// Works out roofline points from counters, traced times and the device.
#include "findings/kernel/roofline.h"

#include <string.h>

#include "base/memory.h"
#include "findings/kernel/subject.h"
#include "profile/source.h"

// Plain kernels keep tensor cores a little busy too: ptxas has them load constants.
static const double BUSY_WITH_PRODUCTS = 0.1;

// A fused multiply-add is two operations.
static double count_flops(const Counts *counts, Count adds, Count multiplies, Count fmas) {
    return counts->of[adds] + counts->of[multiplies] + 2 * counts->of[fmas];
}

// Unknown for no lanes.
static double nominal_flops(const Subject *subject, double lanes) {
    if (!(lanes > 0)) return UNKNOWN(double);
    return 2e3 * as_double(unknown_if_0(subject->device->clock_khz)) *
           as_double(unknown_if_0(subject->device->sm_count)) * lanes;
}

// A kernel's operations of one kind, and the most that the card does of them in a second.
typedef struct {
    const char *name;
    double operations, peak;
    bool in_integers;
} Operations;

static Operations plain_arithmetic(const Subject *subject, const Calibration *calibration) {
    const Counts *counts = &subject->counts;
    Architecture sm = subject->architecture ? *subject->architecture : (Architecture){0};
    double floats = count_flops(counts, COUNT_FLOAT_ADDS, COUNT_FLOAT_MULTIPLIES, COUNT_FLOAT_FMAS);
    double doubles =
        count_flops(counts, COUNT_DOUBLE_ADDS, COUNT_DOUBLE_MULTIPLIES, COUNT_DOUBLE_FMAS);
    if (doubles > floats)
        return (Operations){
            "FP64", floats + doubles,
            known_or(calibration->fp64_flops, nominal_flops(subject, sm.fp64_lanes)), false};
    return (Operations){"FP32", floats + doubles,
                        known_or(calibration->fp32_flops, nominal_flops(subject, sm.fp32_lanes)),
                        false};
}

// clang-format off
static const struct {
    const char *name;
    Count count;
    float speed; // against halves
    bool sums_floats;
} TENSOR_TYPES[] = {
    {"FP16 tensor", COUNT_TENSOR_HALF_OPS,   1,    false},
    {"BF16 tensor", COUNT_TENSOR_BF16_OPS,   1,    true},
    {"TF32 tensor", COUNT_TENSOR_TF32_OPS,   0.5F, true},
    {"FP64 tensor", COUNT_TENSOR_DOUBLE_OPS, 0,    false},
    {"FP8 tensor",  COUNT_TENSOR_FP8_OPS,    2,    false},
    {"INT8 tensor", COUNT_TENSOR_INT8_OPS,   2,    false},
    {"INT4 tensor", COUNT_TENSOR_INT4_OPS,   4,    false},
    {"INT1 tensor", COUNT_TENSOR_BIT_OPS,    16,   false},
};
// clang-format on

// A GeForce card sums floats at half the rate. From Hopper on, 4 bits are widened to 8.
static Operations tensor_arithmetic(const Subject *subject, const Profile *profile, size_t type) {
    const Architecture *sm = subject->architecture;
    Count count = TENSOR_TYPES[type].count;
    double lanes = !sm ? 0
                   : count == COUNT_TENSOR_DOUBLE_OPS
                       ? (double)sm->tensor_fp64_lanes
                       : (double)sm->tensor_lanes * TENSOR_TYPES[type].speed;
    if (sm && TENSOR_TYPES[type].sums_floats &&
        strstr(profile_string(profile, subject->device->name), "GeForce"))
        lanes /= 2;
    if (sm && count == COUNT_TENSOR_INT4_OPS && sm->major >= 9) lanes /= 2;
    return (Operations){TENSOR_TYPES[type].name, subject->counts.of[count],
                        nominal_flops(subject, lanes), count >= COUNT_TENSOR_INT8_OPS};
}

// The kind that would take longest at its peak or, where a peak is not known, that has the most.
// Busy tensor cores whose operations were not counted leave it unknown.
static Operations main_arithmetic(const Subject *subject, const Diagnosis *diagnosis) {
    Operations chosen = plain_arithmetic(subject, diagnosis->calibration);
    bool counted = false;
    for (size_t type = 0; type < COUNT_OF(TENSOR_TYPES); type++) {
        Operations other = tensor_arithmetic(subject, diagnosis->profile, type);
        counted |= is_known(other.operations);
        double slowness = known_or(chosen.peak / other.peak, 1);
        if (other.operations * slowness > known_or(chosen.operations, 0)) chosen = other;
    }
    if (counted || !(load_busy(&subject->load, PART_TENSOR) > BUSY_WITH_PRODUCTS)) return chosen;
    return (Operations){NULL, UNKNOWN(double), UNKNOWN(double), false};
}

static double tensor_cores_busy(const Subject *subject) {
    double busy = load_busy(&subject->load, PART_TENSOR);
    return counts_tensor_element_bits(&subject->counts) || !(busy <= BUSY_WITH_PRODUCTS) ? busy : 0;
}

static RooflinePoint roofline_point_of(const Subject *subject, const Diagnosis *diagnosis) {
    double launches = subject->counted_launches, time = 0;
    arreach(shape, subject->shapes) time += shape->samples ? (double)known_or(shape->time, 0) : 0;
    const Counts *counts = &subject->counts;
    Operations arithmetic = main_arithmetic(subject, diagnosis);
    double bandwidth = subject->device
                           ? as_double(unknown_if_0(subject->device->memory_bytes_per_second))
                           : UNKNOWN(double);
    Part busiest = load_busiest(&subject->load);
    double busy = load_busy(&subject->load, busiest);
    bool measured = is_known(subject->load.clocks);
    double bytes =
        measured ? subject->load.memory_bytes : counts_global_sectors(counts) * SECTOR_BYTES;
    // A counted launch finds the cache empty. If the traced ones were too quick to have moved as
    // much, they are taken to keep the memory as busy as it did.
    double seconds = time > 0 ? time / 1e9 : UNKNOWN(double);
    if (measured && bytes > bandwidth * seconds)
        bytes = known_or(load_busy(&subject->load, PART_MEMORY) * bandwidth * seconds, bytes);
    return (RooflinePoint){.kernel = subject->symbol,
                           .name = subject->name,
                           .arithmetic = arithmetic.name,
                           .in_integers = arithmetic.in_integers,
                           .flops = arithmetic.operations / launches,
                           .bytes = bytes / launches,
                           .seconds = seconds / launches,
                           .peak_flops = arithmetic.peak,
                           .peak_bytes = known_or(bandwidth, diagnosis->calibration->device_copy),
                           .busiest = is_known(busy) ? part_name(busiest) : NULL,
                           .busy = busy,
                           .tensor_busy = tensor_cores_busy(subject),
                           .source = subject->load_source,
                           .in_library = subject->in_library,
                           .latency_bound = busy < LOAD_SATURATED};
}

void roofline_place(Diagnosis *diagnosis) {
    // Subjects are in the order of the profile's totals.
    arreach(subject, diagnosis->subjects) {
        bool by_requests = !profile_gives(diagnosis->profile, NUMBERS_TRAFFIC) &&
                           counts_global_sectors(&subject->counts) > 0;
        if (by_requests || is_known(subject->load.clocks))
            arrput(diagnosis->findings->roofline, roofline_point_of(subject, diagnosis));
    }
}
