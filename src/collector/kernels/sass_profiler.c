// Configures, enables and reads CUPTI's SASS metrics on one context.
#include "collector/kernels/sass_profiler.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec.h"

static CUptiResult configure_sass_profiler(SassProfiler *profiler) {
    CUPTI_PARAMETERS(CUpti_Device_GetChipName_Params, chip, .deviceIndex = profiler->device);
    CUptiResult result = cupti_start_profiler();
    if (result || (result = cupti.cuptiDeviceGetChipName(&chip))) return result;

    CUpti_SassMetrics_Config metrics[SASS_METRICS];
    CUPTI_PARAMETERS(CUpti_SassMetricsSetConfig_Params, config, .pConfigs = metrics,
                     .deviceIndex = profiler->device);
    for (SassMetric i = 0; i < SASS_METRICS; i++) {
        CUPTI_PARAMETERS(CUpti_SassMetrics_GetProperties_Params, named, .pChipName = chip.pChipName,
                         .pMetricName = sass_metric_name(i));
        if (cupti.cuptiSassMetricsGetProperties(&named)) continue;
        profiler->ids[i] = named.metric.metricId;
        metrics[config.numOfMetricConfig++] = (CUpti_SassMetrics_Config){
            named.metric.metricId, CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU};
    }
    return cupti.cuptiSassMetricsSetConfig(&config);
}

CUptiResult sass_profiler_begin(SassProfiler *profiler) {
    CUPTI_PARAMETERS(CUpti_SassMetricsEnable_Params, enable, .ctx = profiler->context,
                     .enableLazyPatching = true);
    CUptiResult result = configure_sass_profiler(profiler);
    return result ? result : cupti.cuptiSassMetricsEnable(&enable);
}

static int by_function_and_offset(const void *left, const void *right) {
    const CUpti_SassMetrics_Data *a = left, *b = right;
    int order = strcmp(a->functionName, b->functionName);
    return order ? order : COMPARE(a->pcOffset, b->pcOffset);
}

// An instruction's metrics may come in several records.
static CountedInstruction *decode_sass_records(const SassProfiler *profiler,
                                               CUpti_SassMetrics_Data *records, size_t count,
                                               size_t values) {
    CountedInstruction *all = NULL;
    qsort(records, count, sizeof *records, by_function_and_offset);
    for (const CUpti_SassMetrics_Data *data = records; data < records + count; data++) {
        if (data == records || by_function_and_offset(data - 1, data))
            arrput(all, ((CountedInstruction){data->functionName, data->pcOffset, {0}}));
        for (size_t i = 0; i < values; i++)
            for (SassMetric metric = 0; metric < SASS_METRICS; metric++)
                if (profiler->ids[metric] == data->pInstanceValues[i].metricId)
                    arrlast(all).sass[metric] += (double)data->pInstanceValues[i].value;
    }
    return all;
}

CUptiResult sass_profiler_read(const SassProfiler *profiler, CountedInstruction **instructions) {
    *instructions = NULL;
    driver.cuCtxSynchronize();
    CUPTI_PARAMETERS(CUpti_SassMetricsGetDataProperties_Params, size, .ctx = profiler->context);
    CUptiResult result = cupti.cuptiSassMetricsGetDataProperties(&size);
    size_t count = size.numOfPatchedInstructionRecords, each = size.numOfInstances;
    if (result || !count || !each) return result;

    CUpti_SassMetrics_Data *data = xcalloc(count, sizeof *data);
    CUpti_SassMetrics_InstanceValue *values = xcalloc(count * each, sizeof *values);
    for (size_t i = 0; i < count; i++)
        data[i] =
            (CUpti_SassMetrics_Data){.functionName = "", .pInstanceValues = values + i * each};
    CUPTI_PARAMETERS(CUpti_SassMetricsFlushData_Params, flush, .ctx = profiler->context,
                     .numOfPatchedInstructionRecords = count, .numOfInstances = each,
                     .pMetricsData = data);
    result = cupti.cuptiSassMetricsFlushData(&flush);
    if (!result) *instructions = decode_sass_records(profiler, data, count, each);
    free(values);
    free(data);
    return result;
}

void sass_profiler_end(const SassProfiler *profiler) {
    CUPTI_PARAMETERS(CUpti_SassMetricsDisable_Params, disable, .ctx = profiler->context);
    CUPTI_PARAMETERS(CUpti_SassMetricsUnsetConfig_Params, unset, .deviceIndex = profiler->device);
    cupti.cuptiSassMetricsDisable(&disable);
    cupti.cuptiSassMetricsUnsetConfig(&unset);
}
