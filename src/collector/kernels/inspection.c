// Sums a launch's stall samples and its instructions' counts by source line.
//
// CUPTI's SASS metrics count one kernel in a process: they report no second one, and cannot be
// configured again. So the launcher chooses one, and the software device counts the others' lines.
#include "collector/kernels/inspection.h"

#include <string.h>

#include "base/vec.h"
#include "collector/kernels/cache_sweep.h"
#include "collector/kernels/checkpoint.h"
#include "collector/kernels/chosen_launches.h"
#include "collector/kernels/cubin_lines.h"
#include "collector/kernels/pc_sampler.h"
#include "collector/kernels/sass_profiler.h"
#include "record/spool.h"

typedef struct {
    struct InspectedKey {
        Text file, name;
        uint32_t line;
    } key;
    double value;
} InspectedSum;

bool inspection_claims(const KernelLaunch *launch) {
    ChosenShape *shape = chosen_shape_of(launch);
    if (!shape || !shape->duration || shape->is_claimed) return false;
    return shape->is_claimed = true;
}

static void add_to_inspected_line(InspectedSum **sums, PlacedInstruction place, const char *name,
                                  double value) {
    struct InspectedKey key = {place.file, spool_text(name), place.line};
    value += hmget(*sums, key);
    hmput(*sums, key, value);
}

static void tell_of_no_stalls(const char *cause) {
    static bool told;
    if (!told) spool_notice(NOTICE_WARNING, "--deep could not sample why warps stall (%s).", cause);
    told = true;
}

// As under ncu, the launch finds the cache empty.
static bool begin_sampling_stalls(const KernelLaunch *launch, Time duration) {
    cache_sweep_launch(launch->context, (CUdevice)launch->sample.device, launch->stream);
    driver.cuStreamSynchronize(launch->stream);
    CUptiResult result = pc_sampler_begin(launch, duration);
    if (result) tell_of_no_stalls(cupti_result_name(result));
    return !result;
}

// Returns the CRC of the kernel's cubin, or 0. Other streams' kernels may have been sampled too:
// then only the kernel's own function is known to be its.
static uint64_t end_sampling_stalls(const KernelLaunch *launch, bool is_alone,
                                    InspectedSum **sums) {
    StallSample *samples = NULL;
    CUptiResult result = pc_sampler_end(launch, &samples);
    if (result) tell_of_no_stalls(cupti_result_name(result));
    uint64_t crc = 0;
    arreach(sample, samples) {
        if (!is_alone && strcmp(sample->function, launch->symbol) != 0) continue;
        crc = sample->cubin_crc;
        add_to_inspected_line(sums, cubin_lines_place(crc, sample->function, sample->offset),
                              sample->reason, sample->samples);
    }
    arrfree(samples);
    return crc;
}

// If it fails, the software device counts these lines too.
static void count_instructions(const KernelLaunch *launch, uint64_t crc, InspectedSum **sums) {
    SassProfiler profiler = {.context = launch->context, .device = launch->sample.device};
    CountedInstruction *instructions = NULL;
    if (!sass_profiler_begin(&profiler) && kernel_launch_repeat(launch))
        sass_profiler_read(&profiler, &instructions);
    arreach(instruction, instructions) {
        PlacedInstruction place =
            cubin_lines_place(crc, instruction->function, instruction->offset);
        double counts[COUNT_KINDS] = {0};
        instruction_counts_add(counts, instruction->sass, place.word);
        for (Count count = 0; count < COUNT_KINDS; count++)
            if (counts[count] > 0)
                add_to_inspected_line(sums, place, count_name(count), counts[count]);
    }
    arrfree(instructions);
    sass_profiler_end(&profiler);
}

// It frees them.
static void put_inspected_lines(const KernelLaunch *launch, InspectedSum *sums) {
    for (const InspectedSum *sum = sums; sum && sum < sums + hmlen(sums); sum++)
        spool_put(&(LineCount){.value = sum->value,
                               .kernel = launch->sample.kernel,
                               .file = sum->key.file,
                               .line = sum->key.line,
                               .name = sum->key.name,
                               .launches = 1,
                               .source = SOURCE_MEASURED});
    hmfree(sums);
}

static void inspect_under_checkpoint(const KernelLaunch *launch, const ChosenShape *shape,
                                     Checkpoint *saved) {
    InspectedSum *sums = NULL;
    uint64_t crc = 0;
    if (begin_sampling_stalls(launch, shape->duration)) {
        kernel_launch_repeat(launch);
        crc = end_sampling_stalls(launch, true, &sums);
        checkpoint_restore(saved);
    }
    if (shape->counts_lines) {
        count_instructions(launch, crc, &sums);
        checkpoint_restore(saved);
    }
    checkpoint_free(saved);
    put_inspected_lines(launch, sums);
}

bool inspection_begin(const KernelLaunch *launch) {
    ChosenShape *shape = chosen_shape_of(launch);
    Checkpoint saved;
    if (shape->obstacle)
        return driver_can_analyse() && begin_sampling_stalls(launch, shape->duration);
    if (checkpoint_save(&saved, launch, &shape->obstacle))
        inspect_under_checkpoint(launch, shape, &saved);
    else
        shape->is_claimed = false;
    return false;
}

void inspection_end(const KernelLaunch *launch, bool was_launched) {
    (void)was_launched; // if not, it has no samples
    InspectedSum *sums = NULL;
    end_sampling_stalls(launch, false, &sums);
    put_inspected_lines(launch, sums);
}

void inspection_finish(void) {
    const ChosenShape *shapes = chosen_shapes();
    arreach(shape, shapes) {
        if (!shape->obstacle || shape->is_claimed) continue;
        return spool_notice(
            NOTICE_WARNING,
            "--deep has no stalls for kernels that are launched only once, since %s.",
            shape->obstacle);
    }
}
