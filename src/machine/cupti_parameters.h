// The `structSize` of each of CUPTI's parameter structs: that of CUPTI 12.6, whatever the build's
// headers say. Structs grow, and a CUPTI takes every older size but refuses a newer one.
#pragma once

#include <stddef.h>

// X(struct, its last field in 12.6)
#define CUPTI_PARAMETER_TABLE(X)                                               \
    X(CUpti_Device_GetChipName_Params, pChipName)                              \
    X(CUpti_Profiler_DeviceSupported_Params, api)                              \
    X(CUpti_Profiler_GetCounterAvailability_Params, pCounterAvailabilityImage) \
    X(CUpti_Profiler_Host_ConfigAddMetrics_Params, numMetrics)                 \
    X(CUpti_Profiler_Host_Deinitialize_Params, pHostObject)                    \
    X(CUpti_Profiler_Host_EvaluateToGpuValues_Params, pMetricValues)           \
    X(CUpti_Profiler_Host_GetBaseMetrics_Params, numMetrics)                   \
    X(CUpti_Profiler_Host_GetConfigImageSize_Params, configImageSize)          \
    X(CUpti_Profiler_Host_GetConfigImage_Params, pConfigImage)                 \
    X(CUpti_Profiler_Host_GetNumOfPasses_Params, numOfPasses)                  \
    X(CUpti_Profiler_Host_GetSubMetrics_Params, ppSubMetrics)                  \
    X(CUpti_Profiler_Host_Initialize_Params, pHostObject)                      \
    X(CUpti_Profiler_Initialize_Params, pPriv)                                 \
    X(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, pCounterData)    \
    X(CUpti_RangeProfiler_DecodeData_Params, numOfRangeDropped)                \
    X(CUpti_RangeProfiler_Disable_Params, pRangeProfilerObject)                \
    X(CUpti_RangeProfiler_Enable_Params, pRangeProfilerObject)                 \
    X(CUpti_RangeProfiler_GetCounterDataInfo_Params, numTotalRanges)           \
    X(CUpti_RangeProfiler_GetCounterDataSize_Params, counterDataSize)          \
    X(CUpti_RangeProfiler_SetConfig_Params, targetNestingLevel)                \
    X(CUpti_RangeProfiler_Start_Params, pRangeProfilerObject)                  \
    X(CUpti_RangeProfiler_Stop_Params, isAllPassSubmitted)                     \
    X(CUpti_SassMetricsDisable_Params, numOfDroppedRecords)                    \
    X(CUpti_SassMetricsEnable_Params, enableLazyPatching)                      \
    X(CUpti_SassMetricsFlushData_Params, numOfInstances)                       \
    X(CUpti_SassMetricsGetDataProperties_Params, numOfInstances)               \
    X(CUpti_SassMetricsSetConfig_Params, deviceIndex)                          \
    X(CUpti_SassMetricsUnsetConfig_Params, deviceIndex)                        \
    X(CUpti_SassMetrics_GetProperties_Params, metric)

#define CUPTI_PARAMETER_SIZE(Type, last) SIZE_OF_##Type = CUPTI_PROFILER_STRUCT_SIZE(Type, last),
enum { CUPTI_PARAMETER_TABLE(CUPTI_PARAMETER_SIZE) };
