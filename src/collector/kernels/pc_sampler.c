// Enables PC sampling for one launch, and reads it.
#include "collector/kernels/pc_sampler.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "record/stalls.h"

enum { MOST_REASONS = 128, PCS_AT_ONCE = 4096, HARDWARE_BUFFER_BYTES = 64 << 20, POLL_MS = 5 };

#define PC_PARAMETERS(Type, name, ...) Type name = {.size = Type##Size, __VA_ARGS__}

typedef struct {
    size_t count;
    uint32_t indexes[MOST_REASONS];
    char *names[MOST_REASONS];
} StallReasons;

static CUptiResult list_stall_reasons(CUcontext context, StallReasons *reasons) {
    PC_PARAMETERS(CUpti_PCSamplingGetNumStallReasonsParams, number, .ctx = context,
                  .numStallReasons = &reasons->count);
    CUptiResult result = cupti.cuptiPCSamplingGetNumStallReasons(&number);
    if (result || reasons->count > MOST_REASONS) return result ?: CUPTI_ERROR_NOT_SUPPORTED;
    for (size_t i = 0; i < reasons->count; i++)
        reasons->names[i] = xcalloc(CUPTI_STALL_REASON_STRING_SIZE, 1);
    PC_PARAMETERS(CUpti_PCSamplingGetStallReasonsParams, list, .ctx = context,
                  .numStallReasons = reasons->count, .stallReasonIndex = reasons->indexes,
                  .stallReasons = reasons->names);
    return cupti.cuptiPCSamplingGetStallReasons(&list);
}

// NULL for a total, and for the part of a reason in which no other warp issued either.
static const char *name_of_reason(const StallReasons *reasons, uint32_t index) {
    for (size_t i = 0; i < reasons->count; i++)
        if (reasons->indexes[i] == index && text_starts_with(reasons->names[i], STALL_SAMPLES) &&
            !text_ends_with(reasons->names[i], "_not_issued"))
            return reasons->names[i];
    return NULL;
}

// The power of 2 of the clocks between two samples of an SM. With all SMs busy, an H100 drops
// samples that come sooner than every 256.
static uint32_t sampling_period_for(const KernelLaunch *launch, Time duration) {
    enum { SAMPLES_OF_SM = 1024, FEW_BLOCKS = 16, LONGEST = 31 };
    double clocks = 2 * (double)duration;
    double shortest = sample_blocks(&launch->sample) <= FEW_BLOCKS ? 6 : 8;
    return (uint32_t)fmin(fmax(log2(clocks / SAMPLES_OF_SM), shortest), LONGEST);
}

static CUptiResult configure_pc_sampling(CUcontext context, uint32_t period, StallReasons *reasons,
                                         CUpti_PCSamplingData *data) {
#define SETTING(type, member, ...)                                         \
    {                                                                      \
        .attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##type, \
        .attributeData.member = {                                          \
            __VA_ARGS__                                                    \
        }                                                                  \
    }
    CUpti_PCSamplingConfigurationInfo settings[] = {
        SETTING(SAMPLING_PERIOD, samplingPeriodData, period),
        SETTING(COLLECTION_MODE, collectionModeData, CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS),
        SETTING(ENABLE_START_STOP_CONTROL, enableStartStopControlData, true),
        SETTING(SAMPLING_DATA_BUFFER, samplingDataBufferData, data),
        SETTING(STALL_REASON, stallReasonData, reasons->count, reasons->indexes),
        SETTING(HARDWARE_BUFFER_SIZE, hardwareBufferSizeData, HARDWARE_BUFFER_BYTES),
        SETTING(WORKER_THREAD_PERIODIC_SLEEP_SPAN, workerThreadPeriodicSleepSpanData, POLL_MS)};
    PC_PARAMETERS(CUpti_PCSamplingConfigurationInfoParams, all, .ctx = context,
                  .numAttributes = COUNT_OF(settings), .pPCSamplingConfigurationInfo = settings);
    return cupti.cuptiPCSamplingSetConfigurationAttribute(&all);
}

// Its reasons are one block, which the first PC's point to.
static CUpti_PCSamplingData new_sampling_data(void) {
    CUpti_PCSamplingPCData *pcs = xcalloc(PCS_AT_ONCE, sizeof *pcs);
    CUpti_PCSamplingStallReason *room = xcalloc((size_t)PCS_AT_ONCE * MOST_REASONS, sizeof *room);
    for (size_t i = 0; i < PCS_AT_ONCE; i++)
        pcs[i] =
            (CUpti_PCSamplingPCData){.size = sizeof *pcs, .stallReason = room + i * MOST_REASONS};
    return (CUpti_PCSamplingData){
        .size = sizeof(CUpti_PCSamplingData), .collectNumPcs = PCS_AT_ONCE, .pPcData = pcs};
}

static void take_sampled_pcs(CUpti_PCSamplingData *data, const StallReasons *reasons,
                             StallSample **samples) {
    for (const CUpti_PCSamplingPCData *pc = data->pPcData; pc < data->pPcData + data->totalNumPcs;
         pc++) {
        for (size_t i = 0; pc->functionName && i < pc->stallReasonCount; i++) {
            StallSample sample = {
                pc->functionName,
                name_of_reason(reasons, pc->stallReason[i].pcSamplingStallReasonIndex),
                pc->cubinCrc, pc->pcOffset, pc->stallReason[i].samples};
            if (sample.reason && sample.samples) arrput(*samples, sample);
        }
    }
    data->totalNumPcs = 0;
}

// The buffer of the configuration is filled at the stop, and what it has no room for is asked for.
static CUptiResult sample_one_launch(const KernelLaunch *launch, const StallReasons *reasons,
                                     CUpti_PCSamplingData *data, StallSample **samples) {
    PC_PARAMETERS(CUpti_PCSamplingStartParams, start, .ctx = launch->context);
    PC_PARAMETERS(CUpti_PCSamplingStopParams, stop, .ctx = launch->context);
    PC_PARAMETERS(CUpti_PCSamplingGetDataParams, get, .ctx = launch->context,
                  .pcSamplingData = data);
    CUptiResult result = cupti.cuptiPCSamplingStart(&start);
    if (result) return result;
    kernel_launch_repeat(launch);
    driver.cuCtxSynchronize();
    result = cupti.cuptiPCSamplingStop(&stop);
    do {
        take_sampled_pcs(data, reasons, samples);
        result = result ?: cupti.cuptiPCSamplingGetData(&get);
    } while (!result && data->totalNumPcs);
    return result;
}

CUptiResult pc_sampler_run(const KernelLaunch *launch, Time duration, StallSample **samples) {
    static StallReasons reasons;
    PC_PARAMETERS(CUpti_PCSamplingEnableParams, enable, .ctx = launch->context);
    PC_PARAMETERS(CUpti_PCSamplingDisableParams, disable, .ctx = launch->context);
    cupti_load_perfworks();
    CUptiResult result = cupti.cuptiPCSamplingEnable(&enable);
    if (result) return result;
    CUpti_PCSamplingData data = new_sampling_data();
    void *room = data.pPcData->stallReason;
    if (!reasons.count && (result = list_stall_reasons(launch->context, &reasons)))
        reasons.count = 0;
    if (!result)
        result = configure_pc_sampling(launch->context, sampling_period_for(launch, duration),
                                       &reasons, &data);
    if (!result) result = sample_one_launch(launch, &reasons, &data, samples);
    cupti.cuptiPCSamplingDisable(&disable);
    free(room);
    free(data.pPcData);
    return result;
}
