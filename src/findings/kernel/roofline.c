// Works out roofline points from counters, traced times and the device.
#include "findings/kernel/roofline.h"

#include "findings/kernel/subject.h"
#include "profile/source.h"

// A fused multiply-add is two operations.
static double count_flops(const Counts *counts, Count adds, Count multiplies, Count fmas) {
    return counts->of[adds] + counts->of[multiplies] + 2 * counts->of[fmas];
}

static double peak_flops(const Subject *subject, const Calibration *calibration, bool doubles) {
    const Architecture *architecture = subject->architecture;
    double nominal = UNKNOWN(double);
    if (architecture)
        nominal = 2e3 * as_double(unknown_if_0(subject->device->clock_khz)) *
                  as_double(unknown_if_0(subject->device->sm_count)) *
                  (doubles ? architecture->fp64_lanes : architecture->fp32_lanes);
    return known_or(doubles ? calibration->fp64_flops : calibration->fp32_flops, nominal);
}

static RooflinePoint roofline_point_of(const Subject *subject, const Calibration *calibration) {
    double launches = subject->counted_launches, time = 0;
    arreach(shape, subject->shapes) time += shape->samples ? (double)known_or(shape->time, 0) : 0;
    const Counts *counts = &subject->counts;
    double floats = count_flops(counts, COUNT_FLOAT_ADDS, COUNT_FLOAT_MULTIPLIES, COUNT_FLOAT_FMAS);
    double doubles =
        count_flops(counts, COUNT_DOUBLE_ADDS, COUNT_DOUBLE_MULTIPLIES, COUNT_DOUBLE_FMAS);
    double bandwidth = subject->device
                           ? as_double(unknown_if_0(subject->device->memory_bytes_per_second))
                           : UNKNOWN(double);
    Part busiest = load_busiest(&subject->load);
    double busy = load_busy(&subject->load, busiest);
    bool measured = is_known(subject->load.clocks);
    double bytes =
        measured ? subject->load.memory_bytes : counts_global_sectors(counts) * SECTOR_BYTES;
    return (RooflinePoint){.kernel = subject->symbol,
                           .name = subject->name,
                           .flops = (floats + doubles) / launches,
                           .bytes = bytes / launches,
                           .seconds = time > 0 ? time / launches / 1e9 : UNKNOWN(double),
                           .peak_flops = peak_flops(subject, calibration, doubles > floats),
                           .peak_bytes = known_or(bandwidth, calibration->device_copy),
                           .busiest = is_known(busy) ? part_name(busiest) : NULL,
                           .busy = busy,
                           .latency_bound = busy < LOAD_SATURATED};
}

void roofline_place(Diagnosis *diagnosis) {
    // Subjects are in the order of the profile's totals.
    arreach(subject, diagnosis->subjects) {
        bool by_requests = !profile_gives(diagnosis->profile, NUMBERS_TRAFFIC) &&
                           counts_global_sectors(&subject->counts) > 0;
        if (by_requests || is_known(subject->load.clocks))
            arrput(diagnosis->findings->roofline,
                   roofline_point_of(subject, diagnosis->calibration));
    }
}
