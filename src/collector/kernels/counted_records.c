// Writes a counted launch to the spool.
#include "collector/kernels/counted_records.h"

#include <string.h>

#include "base/vec.h"
#include "collector/kernels/half_widths.h"
#include "record/settings.h"
#include "record/spool.h"

// Returns the kernel's duration, or unknown.
static Time put_sample(const KernelLaunch *launch, const CounterSet *set, const double *values) {
    static uint32_t samples_taken;
    Time duration = UNKNOWN(Time);
    Sample sample = launch->sample;
    sample.id = ++samples_taken;
    spool_put(&sample);
    for (size_t i = 0; i < arrlenu(set->names); i++) {
        if (strcmp(set->names[i], DURATION_COUNTER) == 0 && values[i] > 0)
            duration = (Time)values[i];
        spool_put(&(Counter){.value = values[i],
                             .sample = sample.id,
                             .name = spool_text(set->names[i]),
                             .source = SOURCE_MEASURED});
    }
    half_widths_put(launch->symbol, sample.id);
    return duration;
}

static int32_t attribute_of_function(CUfunction function, CUfunction_attribute attribute) {
    int value;
    return function && !driver.cuFuncGetAttribute(&value, attribute, function) ? value
                                                                               : UNKNOWN(int32_t);
}

void counted_records_put(const KernelLaunch *launch, const CounterSet *set, const double *values) {
    Time duration = values ? put_sample(launch, set, values) : UNKNOWN(Time);
    if (launch->is_in_graph || setting_on(SETTING_NO_GPU_WORK)) return;
    const Sample *sample = &launch->sample;
    CUfunction function = kernel_launch_function(launch);
    Time end = is_known(duration) ? cupti_now() : UNKNOWN(Time);
    spool_put(&(Kernel){
        .start = is_known(duration) ? end - duration : UNKNOWN(Time),
        .end = end,
        .device = sample->device,
        .context = sample->context,
        .stream = sample->stream,
        .correlation = sample->correlation,
        .name = sample->kernel,
        .grid_x = sample->grid_x,
        .grid_y = sample->grid_y,
        .grid_z = sample->grid_z,
        .block_x = sample->block_x,
        .block_y = sample->block_y,
        .block_z = sample->block_z,
        .registers = attribute_of_function(function, CU_FUNC_ATTRIBUTE_NUM_REGS),
        .static_shared = attribute_of_function(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
        .dynamic_shared = (int32_t)launch->dynamic_shared_bytes,
        .local_bytes = attribute_of_function(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)});
}
