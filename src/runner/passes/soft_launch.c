// Sizes a launch's sample of blocks, and starts warpsight-replay on it.
#include "runner/passes/soft_launch.h"

#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "record/settings.h"
#include "runner/passes/device_model.h"
#include "version.h"

enum { MOST_SECONDS = 30, FEWEST_BLOCKS = 4, USUAL_BLOCKS = 1024 };

static double usable_cores(void) {
    enum { MOST_CORES = 8 };
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? 1 : fmin(CPU_COUNT(&cores), MOST_CORES);
}

// An SM does at most four instructions or a few sectors in a clock, so its clocks bound the work of
// simulating. A core takes up to about 5 s for its share. A power of 2 keeps the sample from
// changing with the noise in the duration.
static double blocks_to_run(const Sample *shape, const Device *device, Time duration) {
    const double affordable_clocks = 16e6 * usable_cores();
    double blocks = (double)sample_blocks(shape);
    double clocks = as_double(duration) * device->clock_khz / 1e6 * fmin(blocks, device->sm_count);
    if (!(clocks > 0)) return USUAL_BLOCKS;
    if (clocks <= affordable_clocks) return blocks;
    return fmax(FEWEST_BLOCKS, exp2(round(log2(blocks * affordable_clocks / clocks))));
}

static void ignore_news(NewsKind kind, uint32_t pid, const char *text) {
    (void)kind, (void)pid, (void)text;
}

static bool ran_to_its_end(const Profile *result, const Outcome *outcome, Error *why) {
    if (outcome->timed_out)
        return error_set(why, "the software device did not finish it in %d s", MOST_SECONDS);
    if (outcome->interrupt) return error_set(why, "the run was stopped");
    if (result->samples && !outcome_status(outcome)) return true;
    arreach(notice, result->notices) {
        const char *text = profile_string(result, notice->text), *end = strstr(text, ". ");
        if (notice->level == NOTICE_ERROR)
            return error_set(why, "%.*s", (int)(end ? (size_t)(end - text) : strlen(text)), text);
    }
    if (result->defects)
        return error_set(why, "it fails on the software device, in %s",
                         profile_string(result, result->defects->text));
    if (result->failures)
        return error_set(why, "the software device refuses it: %s",
                         profile_string(result, result->failures->reason));
    return error_set(why, "the software device ended with status %d", outcome_status(outcome));
}

static bool start_replay_program(const ProgramRun *traced, const CaptureStore *store, size_t number,
                                 double blocks, Profile *result, Outcome *outcome, Error *why) {
    char *program = file_installed_path(WARPSIGHT_PRIVATE_DIR "/warpsight-replay"),
         *place = xasprintf("%zu", number);
    const char **words = NULL;
    arrput(words, program), arrput(words, store->path), arrput(words, place);
    RunRequest request = {.backend = &soft_backend, .words = words, .timeout = MOST_SECONDS};
    RunListener listener = *traced->listener;
    listener.on_news = ignore_news;
    ProgramRun run = {&request, &listener, program, .is_repeat = true, .silent = true};
    environment_set(&run.environment, SETTING_REPLAYED_BLOCKS, "%.0f", blocks);
    bool started = launch_program(&run, result, outcome, why);
    environment_free(&run.environment);
    arrfree(words);
    free(place);
    free(program);
    return started;
}

bool soft_launch_run(const ProgramRun *traced, const Profile *profile, const CaptureStore *store,
                     const StoredCapture *capture, Time duration, Profile *result, Outcome *outcome,
                     Error *why) {
    if (capture->refusal) return error_set(why, "%s", capture->refusal);
    const Sample *shape = &capture->launch->sample;
    const Device *device = profile_device(profile, shape->pid, shape->device) ?: profile->devices;
    char *card_file = NULL;
    const GpuModel *model = device_model_of(profile, device, &card_file, why);
    if (model) model_choose(model);
    bool ran = model &&
               start_replay_program(traced, store, capture->number,
                                    blocks_to_run(shape, device, duration), result, outcome, why) &&
               ran_to_its_end(result, outcome, why);
    if (card_file) unlink(card_file);
    free(card_file);
    return ran;
}
