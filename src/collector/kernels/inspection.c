// Sums a launch's stall samples and its instructions' counts by source line.
//
// CUPTI's SASS metrics count one kernel in a process: they report no second one, and cannot be
// configured again. So the launcher chooses one, and the software device counts the others' lines.
#include "collector/kernels/inspection.h"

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
    if (!shape || !shape->duration || shape->is_inspected) return false;
    return shape->is_inspected = true;
}

static void add_to_inspected_line(InspectedSum **sums, PlacedInstruction place, const char *name,
                                  double value) {
    struct InspectedKey key = {place.file, spool_text(name), place.line};
    value += hmget(*sums, key);
    hmput(*sums, key, value);
}

static void tell_once(bool *told, const char *what, const char *cause) {
    if (!*told) spool_notice(NOTICE_WARNING, "--deep cannot %s here (%s).", what, cause);
    *told = true;
}

// Returns the CRC of the kernel's cubin, or 0. As under ncu, the launch finds the cache empty.
static uint64_t sample_stalls(const KernelLaunch *launch, Time duration, InspectedSum **sums) {
    static bool told;
    StallSample *samples = NULL;
    cache_sweep_before(launch);
    driver.cuCtxSynchronize();
    CUptiResult result = pc_sampler_run(launch, duration, &samples);
    if (result) tell_once(&told, "sample why warps stall", cupti_result_name(result));
    uint64_t crc = 0;
    arreach(sample, samples) {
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

void inspection_make(const KernelLaunch *launch) {
    static bool told;
    const ChosenShape *shape = chosen_shape_of(launch);
    const char *obstacle;
    Checkpoint saved;
    if (!checkpoint_save(&saved, launch, &obstacle))
        return tell_once(&told, "sample why warps stall", obstacle);
    InspectedSum *sums = NULL;
    uint64_t crc = sample_stalls(launch, shape->duration, &sums);
    checkpoint_restore(&saved);
    if (shape->counts_lines) {
        count_instructions(launch, crc, &sums);
        checkpoint_restore(&saved);
    }
    checkpoint_free(&saved);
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
