// CUPTI, opened at run time.
#pragma once

#include <stdbool.h>

// From CUDA 13.2 on, these use bool without including its header.
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_sass_metrics.h>
#include <cupti_target.h>

#include "base/error.h"
#include "machine/cupti_parameters.h"
#include "machine/driver_library.h"

// For users: the library to take in place of the search.
#define CUPTI_VARIABLE "WARPSIGHT_CUPTI"

#define CUPTI_FUNCTIONS(X)                          \
    X(cuptiActivityConfigureUnifiedMemoryCounter)   \
    X(cuptiActivityDisable)                         \
    X(cuptiActivityEnable)                          \
    X(cuptiActivityEnableDriverApi)                 \
    X(cuptiActivityEnableLatencyTimestamps)         \
    X(cuptiActivityFlushAll)                        \
    X(cuptiActivityGetNextRecord)                   \
    X(cuptiActivityGetNumDroppedRecords)            \
    X(cuptiActivityRegisterCallbacks)               \
    X(cuptiActivityRegisterTimestampCallback)       \
    X(cuptiActivitySetAttribute)                    \
    X(cuptiDeviceGetChipName)                       \
    X(cuptiEnableCallback)                          \
    X(cuptiEnableDomain)                            \
    X(cuptiGetCallbackName)                         \
    X(cuptiGetContextId)                            \
    X(cuptiGetCubinCrc)                             \
    X(cuptiGetDeviceId)                             \
    X(cuptiGetResultString)                         \
    X(cuptiGetStreamIdEx)                           \
    X(cuptiGetTimestamp)                            \
    X(cuptiPCSamplingDisable)                       \
    X(cuptiPCSamplingEnable)                        \
    X(cuptiPCSamplingGetData)                       \
    X(cuptiPCSamplingGetNumStallReasons)            \
    X(cuptiPCSamplingGetStallReasons)               \
    X(cuptiPCSamplingSetConfigurationAttribute)     \
    X(cuptiPCSamplingStart)                         \
    X(cuptiPCSamplingStop)                          \
    X(cuptiProfilerGetCounterAvailability)          \
    X(cuptiProfilerHostConfigAddMetrics)            \
    X(cuptiProfilerHostDeinitialize)                \
    X(cuptiProfilerHostEvaluateToGpuValues)         \
    X(cuptiProfilerHostGetBaseMetrics)              \
    X(cuptiProfilerHostGetConfigImage)              \
    X(cuptiProfilerHostGetConfigImageSize)          \
    X(cuptiProfilerHostGetNumOfPasses)              \
    X(cuptiProfilerHostGetSubMetrics)               \
    X(cuptiProfilerHostInitialize)                  \
    X(cuptiProfilerInitialize)                      \
    X(cuptiRangeProfilerCounterDataImageInitialize) \
    X(cuptiRangeProfilerDecodeData)                 \
    X(cuptiRangeProfilerDisable)                    \
    X(cuptiRangeProfilerEnable)                     \
    X(cuptiRangeProfilerGetCounterDataInfo)         \
    X(cuptiRangeProfilerGetCounterDataSize)         \
    X(cuptiRangeProfilerSetConfig)                  \
    X(cuptiRangeProfilerStart)                      \
    X(cuptiRangeProfilerStop)                       \
    X(cuptiSassMetricsDisable)                      \
    X(cuptiSassMetricsEnable)                       \
    X(cuptiSassMetricsFlushData)                    \
    X(cuptiSassMetricsGetDataProperties)            \
    X(cuptiSassMetricsGetProperties)                \
    X(cuptiSassMetricsSetConfig)                    \
    X(cuptiSassMetricsUnsetConfig)                  \
    X(cuptiSetThreadIdType)                         \
    X(cuptiSubscribe)

extern struct Cupti {
    void *library;
    CUPTI_FUNCTIONS(FUNCTION_POINTER)
} cupti;

// Takes the newest CUPTI that the driver can serve: any, if the driver is not loaded.
bool cupti_load(Error *error);
// A library that lies beside CUPTI's own, or NULL.
void *cupti_open_companion(const char *name);
// Counters need two more libraries, which tracing is spared. Starting the profiler loads them too.
void cupti_load_perfworks(void);
CUptiResult cupti_start_profiler(void);

// "CUPTI_ERROR_UNKNOWN".
const char *cupti_result_name(CUptiResult result);
// For a result that tells of the machine's set-up, its cause and remedy, with no full stop; else
// NULL.
const char *cupti_obstacle(CUptiResult result);

// Nanoseconds on the wall clock, which is that of all records.
int64_t cupti_now(void);
// Moves CUPTI to that clock where it has another, as under WSL. It must come before any tracing.
CUptiResult cupti_use_wall_clock(void);

// Declares one of CUPTI's parameter structs, with its size filled in.
#define CUPTI_PARAMETERS(Type, name, ...) Type name = {.structSize = SIZE_OF_##Type, __VA_ARGS__}
