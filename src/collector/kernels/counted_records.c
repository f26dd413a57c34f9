// Writes a counted launch to the spool.
#include "collector/kernels/counted_records.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "collector/kernels/half_widths.h"
#include "record/counts.h"
#include "record/settings.h"
#include "record/spool.h"

static int32_t attribute_of_function(CUfunction function, CUfunction_attribute attribute) {
    int value;
    return function && !driver.cuFuncGetAttribute(&value, attribute, function) ? value
                                                                               : UNKNOWN(int32_t);
}

CountedLaunch counted_launch_of(const KernelLaunch *launch, Recall recall) {
    const Sample *sample = &launch->sample;
    CUfunction function = kernel_launch_function(launch);
    Kernel kernel = {
        .end = cupti_now(),
        .device = sample->device,
        .context = sample->context,
        .stream = sample->stream,
        .correlation = sample->correlation,
        .name = launch->is_in_graph ? 0 : sample->kernel,
        .grid_x = sample->grid_x,
        .grid_y = sample->grid_y,
        .grid_z = sample->grid_z,
        .block_x = sample->block_x,
        .block_y = sample->block_y,
        .block_z = sample->block_z,
        .registers = attribute_of_function(function, CU_FUNC_ATTRIBUTE_NUM_REGS),
        .static_shared = attribute_of_function(function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
        .dynamic_shared = (int32_t)launch->dynamic_shared_bytes,
        .local_bytes = attribute_of_function(function, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)};
    return (CountedLaunch){*sample, kernel, xstrdup(launch->symbol), recall};
}

// Returns the kernel's duration, or unknown.
static Time put_sample(CountedLaunch *launch, const double *read) {
    static uint32_t samples_taken;
    char **names = launch->recall.set->names;
    double *values = recalled_complete(&launch->recall, read);
    Time duration = UNKNOWN(Time);
    launch->sample.id = ++samples_taken;
    spool_put(&launch->sample);
    for (size_t i = 0; i < arrlenu(names); i++) {
        if (strcmp(names[i], COUNTER_TIME) == 0 && values[i] > 0) duration = (Time)values[i];
        spool_put(&(Counter){.value = values[i],
                             .sample = launch->sample.id,
                             .name = spool_text(names[i]),
                             .source = SOURCE_MEASURED});
    }
    half_widths_put(launch->symbol, launch->sample.id);
    free(values);
    return duration;
}

void counted_launch_put(CountedLaunch *launch, const double *values) {
    Time duration = values ? put_sample(launch, values) : UNKNOWN(Time);
    Kernel *kernel = &launch->kernel;
    kernel->start = is_known(duration) ? kernel->end - duration : UNKNOWN(Time);
    if (!is_known(duration)) kernel->end = UNKNOWN(Time);
    if (kernel->name && !setting_on(SETTING_NO_GPU_WORK)) spool_put(kernel);
    free(launch->symbol);
}
