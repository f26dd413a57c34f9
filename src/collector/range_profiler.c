// CUPTI's range profiler on one context.
#include "collector/range_profiler.h"

#include "base/memory.h"
#include "base/vec.h"

static CUptiResult clear_counter_data(RangeProfiler *profiler) {
    CUPTI_PARAMETERS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, clear,
                     .pRangeProfilerObject = profiler->object,
                     .counterDataSize = profiler->data_size, .pCounterData = profiler->data);
    return cupti.cuptiRangeProfilerCounterDataImageInitialize(&clear);
}

static CUptiResult configure_range_profiler(RangeProfiler *profiler, const CounterSet *set) {
    CUPTI_PARAMETERS(CUpti_RangeProfiler_Enable_Params, enable, .ctx = profiler->context);
    CUptiResult result = cupti.cuptiRangeProfilerEnable(&enable);
    if (result) return result;
    profiler->object = enable.pRangeProfilerObject;
    profiler->set = set;

    CUPTI_PARAMETERS(CUpti_RangeProfiler_GetCounterDataSize_Params, size,
                     .pRangeProfilerObject = profiler->object,
                     .pMetricNames = (const char **)set->names, .numMetrics = arrlenu(set->names),
                     .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1);
    if ((result = cupti.cuptiRangeProfilerGetCounterDataSize(&size))) return result;
    profiler->data_size = size.counterDataSize;
    profiler->data = xcalloc(profiler->data_size, 1);
    if ((result = clear_counter_data(profiler))) return result;

    CUPTI_PARAMETERS(CUpti_RangeProfiler_SetConfig_Params, config,
                     .pRangeProfilerObject = profiler->object, .configSize = set->config.size,
                     .pConfig = set->config.image, .counterDataImageSize = profiler->data_size,
                     .pCounterDataImage = profiler->data, .range = CUPTI_AutoRange,
                     .replayMode = CUPTI_KernelReplay, .maxRangesPerPass = 1, .numNestingLevels = 1,
                     .minNestingLevel = 1, .targetNestingLevel = 1);
    return cupti.cuptiRangeProfilerSetConfig(&config);
}

CUptiResult range_profiler_begin(RangeProfiler *profiler, const CounterSet *set) {
    if (profiler->set != set) {
        range_profiler_close(profiler);
        CUptiResult result = configure_range_profiler(profiler, set);
        if (result) return result;
    }
    CUPTI_PARAMETERS(CUpti_RangeProfiler_Start_Params, start,
                     .pRangeProfilerObject = profiler->object);
    return cupti.cuptiRangeProfilerStart(&start);
}

static CUptiResult evaluate_counters(const RangeProfiler *profiler, double **values) {
    const CounterSet *set = profiler->set;
    *values = xcalloc(arrlenu(set->names), sizeof **values);
    CUPTI_PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, range,
                     .pHostObject = set->config.host, .pCounterDataImage = profiler->data,
                     .counterDataImageSize = profiler->data_size,
                     .ppMetricNames = (const char **)set->names, .numMetrics = arrlenu(set->names),
                     .pMetricValues = *values);
    return cupti.cuptiProfilerHostEvaluateToGpuValues(&range);
}

CUptiResult range_profiler_end(RangeProfiler *profiler, double **values) {
    *values = NULL;
    CUPTI_PARAMETERS(CUpti_RangeProfiler_Stop_Params, stop,
                     .pRangeProfilerObject = profiler->object);
    CUPTI_PARAMETERS(CUpti_RangeProfiler_DecodeData_Params, decode,
                     .pRangeProfilerObject = profiler->object);
    CUPTI_PARAMETERS(CUpti_RangeProfiler_GetCounterDataInfo_Params, decoded,
                     .pCounterDataImage = profiler->data,
                     .counterDataImageSize = profiler->data_size);
    CUptiResult result = cupti.cuptiRangeProfilerStop(&stop);
    if (!result) result = cupti.cuptiRangeProfilerDecodeData(&decode);
    if (!result) result = cupti.cuptiRangeProfilerGetCounterDataInfo(&decoded);
    if (!result && decoded.numTotalRanges) result = evaluate_counters(profiler, values);
    return result ? result : clear_counter_data(profiler);
}

void range_profiler_close(RangeProfiler *profiler) {
    CUPTI_PARAMETERS(CUpti_RangeProfiler_Disable_Params, disable,
                     .pRangeProfilerObject = profiler->object);
    if (profiler->object) cupti.cuptiRangeProfilerDisable(&disable);
    free(profiler->data);
    *profiler = (RangeProfiler){.context = profiler->context};
}
