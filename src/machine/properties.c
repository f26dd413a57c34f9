// What `warpsight info` tells of a GPU.
#include "machine/properties.h"

#include <cuda.h>

static int64_t product_if_known(int64_t a, int64_t b) {
    return a > 0 && b > 0 ? a * b : UNKNOWN(int64_t);
}

// Memory moves data twice a clock, and a fused multiply-add counts as two operations.
static Properties with_peaks(Properties known) {
    const Architecture *sm = known.architecture = architecture_find(known.major, known.minor);
    int64_t lane_flops = product_if_known(2000LL * known.clock_khz, known.sm_count);
    known.fp32_flops = product_if_known(lane_flops, sm ? sm->fp32_lanes : UNKNOWN(int));
    known.fp64_flops = product_if_known(lane_flops, sm ? sm->fp64_lanes : UNKNOWN(int));
    known.memory_bytes_per_second =
        product_if_known(2000LL * known.memory_clock_khz, known.memory_bus_bits / 8);
    return known;
}

Properties properties_of_gpu(const Gpu *gpu) {
#define OF_GPU(field, attribute) .field = driver_attribute(gpu, CU_DEVICE_ATTRIBUTE_##attribute),
    return with_peaks((Properties){.memory_bytes = gpu->memory_bytes,
                                   PROPERTY_AMOUNTS(OF_GPU) PROPERTY_SWITCHES(OF_GPU)});
}

Properties properties_of_model(const GpuModel *model) {
#define OF_MODEL(field, attribute) .field = model_attribute(model, CU_DEVICE_ATTRIBUTE_##attribute),
    return with_peaks((Properties){.memory_bytes = (int64_t)model_memory_bytes(model),
                                   PROPERTY_AMOUNTS(OF_MODEL) PROPERTY_SWITCHES(OF_MODEL)});
}
