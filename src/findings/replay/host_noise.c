// Takes the irregular part of the host's time out of a model: see host_noise.h.
#include "findings/replay/host_noise.h"

#include "findings/replay/builder.h"

// With fewer pauses between two calls, one hold-up would move their median.
enum { FEWEST_PAUSES = 3 };

static bool follows_pause(const Step *step) { return step_on_host(step) && step->prior; }

static uint64_t calls_around_pause(const Model *model, const Step *step) {
    return pair_key(step_call(model, &model->steps[step->prior])->name,
                    step_call(model, step)->name);
}

void host_noise_remove(Model *model) {
    struct {
        uint64_t key;
        Time *pauses; // a vector
        Time usual;
    } *kinds = NULL, kind;
    model_each(model, step) {
        if (step->kind != STEP_CALL || !follows_pause(step)) continue;
        uint64_t calls = calls_around_pause(model, step);
        kind = hmgets(kinds, calls);
        kind.key = calls;
        arrput(kind.pauses, step->gap);
        hmputs(kinds, kind);
    }
    for (ptrdiff_t i = 0; i < hmlen(kinds); i++) {
        size_t count = arrlenu(kinds[i].pauses);
        Time median = count >= FEWEST_PAUSES ? median_time(kinds[i].pauses, count) : 0;
        kinds[i].usual = median > STALL_NS ? median : 0;
        arrfree(kinds[i].pauses);
    }
    for (Step *step = model->steps + 1; step < model->steps + model->count; step++) {
        if (!follows_pause(step)) continue;
        uint64_t calls = calls_around_pause(model, step);
        step->gap = earlier(step->gap, hmgets(kinds, calls).usual);
    }
    hmfree(kinds);
}
