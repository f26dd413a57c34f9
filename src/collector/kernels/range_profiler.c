// CUPTI's range profiler on one context.
#include "collector/kernels/range_profiler.h"

#include "base/memory.h"
#include "base/vec.h"

CUptiResult range_profiler_clear(RangeProfiler *profiler) {
    CUPTI_PARAMETERS(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, clear,
                     .pRangeProfilerObject = profiler->object,
                     .counterDataSize = profiler->data_size, .pCounterData = profiler->data);
    return cupti.cuptiRangeProfilerCounterDataImageInitialize(&clear);
}

static CUptiResult configure_range_profiler(RangeProfiler *profiler, const CounterSet *set,
                                            size_t ranges) {
    CUPTI_PARAMETERS(CUpti_RangeProfiler_Enable_Params, enable, .ctx = profiler->context);
    CUptiResult result = cupti.cuptiRangeProfilerEnable(&enable);
    if (result) return result;
    profiler->object = enable.pRangeProfilerObject;
    profiler->set = set;

    CUPTI_PARAMETERS(CUpti_RangeProfiler_GetCounterDataSize_Params, size,
                     .pRangeProfilerObject = profiler->object,
                     .pMetricNames = (const char **)set->names, .numMetrics = arrlenu(set->names),
                     .maxNumOfRanges = ranges, .maxNumRangeTreeNodes = (uint32_t)ranges);
    if ((result = cupti.cuptiRangeProfilerGetCounterDataSize(&size))) return result;
    profiler->data_size = size.counterDataSize;
    profiler->data = xcalloc(profiler->data_size, 1);
    if ((result = range_profiler_clear(profiler))) return result;

    CUPTI_PARAMETERS(CUpti_RangeProfiler_SetConfig_Params, config,
                     .pRangeProfilerObject = profiler->object, .configSize = set->config.size,
                     .pConfig = set->config.image, .counterDataImageSize = profiler->data_size,
                     .pCounterDataImage = profiler->data, .range = CUPTI_AutoRange,
                     .replayMode = profiler->caller_replays ? CUPTI_UserReplay : CUPTI_KernelReplay,
                     .maxRangesPerPass = ranges, .numNestingLevels = 1, .minNestingLevel = 1,
                     .targetNestingLevel = 1);
    return cupti.cuptiRangeProfilerSetConfig(&config);
}

CUptiResult range_profiler_configure(RangeProfiler *profiler, CUcontext context,
                                     const CounterSet *set, bool caller_replays,
                                     size_t most_ranges) {
    if (profiler->context == context && profiler->set == set &&
        profiler->caller_replays == caller_replays)
        return CUPTI_SUCCESS;
    // CUPTI ignores a second configuration.
    range_profiler_close(profiler);
    *profiler = (RangeProfiler){.context = context, .caller_replays = caller_replays};
    return configure_range_profiler(profiler, set, most_ranges);
}

CUptiResult range_profiler_start(RangeProfiler *profiler) {
    CUPTI_PARAMETERS(CUpti_RangeProfiler_Start_Params, start,
                     .pRangeProfilerObject = profiler->object);
    profiler->has_started = true;
    return cupti.cuptiRangeProfilerStart(&start);
}

CUptiResult range_profiler_stop(RangeProfiler *profiler) {
    CUPTI_PARAMETERS(CUpti_RangeProfiler_Stop_Params, stop,
                     .pRangeProfilerObject = profiler->object);
    return cupti.cuptiRangeProfilerStop(&stop);
}

CUptiResult range_profiler_decode(RangeProfiler *profiler, size_t *ranges) {
    CUPTI_PARAMETERS(CUpti_RangeProfiler_DecodeData_Params, decode,
                     .pRangeProfilerObject = profiler->object);
    CUPTI_PARAMETERS(CUpti_RangeProfiler_GetCounterDataInfo_Params, decoded,
                     .pCounterDataImage = profiler->data,
                     .counterDataImageSize = profiler->data_size);
    CUptiResult result = cupti.cuptiRangeProfilerDecodeData(&decode)
                             ?: cupti.cuptiRangeProfilerGetCounterDataInfo(&decoded);
    *ranges = decoded.numTotalRanges;
    return result;
}

CUptiResult range_profiler_evaluate(const RangeProfiler *profiler, size_t range, double *values) {
    const CounterSet *set = profiler->set;
    CUPTI_PARAMETERS(CUpti_Profiler_Host_EvaluateToGpuValues_Params, one,
                     .pHostObject = set->config.host, .pCounterDataImage = profiler->data,
                     .counterDataImageSize = profiler->data_size, .rangeIndex = range,
                     .ppMetricNames = (const char **)set->names, .numMetrics = arrlenu(set->names),
                     .pMetricValues = values);
    return cupti.cuptiProfilerHostEvaluateToGpuValues(&one);
}

void range_profiler_close(RangeProfiler *profiler) {
    CUPTI_PARAMETERS(CUpti_RangeProfiler_Disable_Params, disable,
                     .pRangeProfilerObject = profiler->object);
    if (profiler->object) cupti.cuptiRangeProfilerDisable(&disable);
    free(profiler->data);
    *profiler = (RangeProfiler){0};
}
