// data-loader: the GPU waits while a batch is made. Workers make the next ones meanwhile, if there
// are enough of them.
#include "findings/framework/dispatch.h"

// A fix is priced with no more workers than a usual machine has cores for one GPU.
enum { MOST_WORKERS = 8, FEWEST_WAITS = 2 };
// To take a finished batch from a worker.
enum { HANDOVER_NS = 200000 };

typedef struct {
    Change *changes;
    double time[ACTIVITIES], all;
    uint64_t waits;
} LoaderWaits;

static LoaderWaits gather_loader_waits(const Diagnosis *diagnosis) {
    const Model *model = diagnosis->model;
    LoaderWaits waits = {0};
    bool in_wait = false;
    model_each(model, step) {
        HostActivity activity = step_activity(diagnosis->overview, model, step);
        if (step_is_work(step)) in_wait = false;
        if (step->kind != STEP_CALL || !step->prior || step->gap <= HANDOVER_NS ||
            activity < ACTIVITY_LOADING || activity > ACTIVITY_STARTING_WORKERS)
            continue;
        change_add(&waits.changes, model, step, shrink_factor(step->gap, in_wait ? 0 : HANDOVER_NS),
                   1, 0);
        waits.time[activity] += (double)step->gap;
        waits.all += (double)step->gap;
        waits.waits += !in_wait;
        in_wait = true;
    }
    return waits;
}

static const char *fix_for_workers(const Diagnosis *diagnosis, const LoaderWaits *waits) {
    if (diagnosis->framework == FRAMEWORK_TENSORFLOW)
        return "give Dataset.map num_parallel_calls=tf.data.AUTOTUNE, and end the pipeline with "
               ".prefetch(tf.data.AUTOTUNE); .cache() what does not change between epochs.";
    if (waits->time[ACTIVITY_STARTING_WORKERS] > waits->all / 4)
        return "if there are several epochs, give the DataLoader persistent_workers=True: it "
               "starts its workers again for each. If the GPU still waits then, raise num_workers.";
    return "the DataLoader's workers do not keep up. Double num_workers, if the machine has the "
           "cores; else decode and augment on the GPU, or prepare the data once beforehand.";
}

static void find_slow_data_loader(Diagnosis *diagnosis) {
    LoaderWaits waits = gather_loader_waits(diagnosis);
    if (waits.waits < FEWEST_WAITS) return (void)arrfree(waits.changes);
    // The run with no waits, and the time that the workers would need for all its batches.
    Time as_it_is = replay(diagnosis->model, NULL);
    double rest = fmax((double)replay(diagnosis->model, waits.changes), 1);
    double own = waits.time[ACTIVITY_LOADING];
    bool has_workers = own < waits.all / 2;
    // Twice what would just keep up, since batches vary and other fixes shorten the rest.
    int workers = (int)fmin(2 * fmax(ceil(own / rest), 1), MOST_WORKERS);
    double making =
        has_workers ? (rest + waits.time[ACTIVITY_AWAITING_WORKERS]) / 2 : own / workers;
    float left = shrink_factor((Time)((double)as_it_is - rest), making - rest);
    arreach(change, waits.changes) change->gap = fmaxf(change->gap, left);
    Finding finding = {
        .title = "The data loader starves the GPU",
        .evidence = arena_printf(diagnosis->arena,
                                 "%s times, the host %s for %s on average, and launches nothing.",
                                 units_count(waits.waits).text,
                                 has_workers ? "waits for a batch" : "makes a batch itself",
                                 units_time(waits.all / (double)waits.waits).text),
        .fix = has_workers ? fix_for_workers(diagnosis, &waits)
                           : arena_printf(diagnosis->arena,
                                          "give the DataLoader num_workers=%d, "
                                          "persistent_workers=True and pin_memory=True, so that it "
                                          "makes the next batches while the GPU runs this one.",
                                          workers)};
    rule_propose(diagnosis, &finding, waits.changes);
}

const Rule rule_data_loader = {.id = "data-loader",
                               .meaning = "the GPU waits while a framework's loader makes a batch",
                               .example = "examples/frameworks/slow_loader.py",
                               .run = find_slow_data_loader,
                               .stage = STAGE_CAUSE,
                               .needs = NEEDS_CALLS | NEEDS_WORK | NEEDS_CLOCK,
                               .least_share = 0.1,
                               .unsuited = IN_CUDA_C};
