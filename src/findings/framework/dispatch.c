// See dispatch.h.
#include "findings/framework/dispatch.h"

void change_dispatch(Change **changes, const Model *model, const Step *work, float factor) {
    if (!work->prior || step_work(model, work).graph) return;
    const Step *issuer = step_issuer(model, work);
    for (const Step *step = issuer; step > model->steps && !step_is_work(step); step--) {
        if (step->kind == STEP_RETURN || (step->wait && step != issuer)) return;
        if (step->kind != STEP_CALL) continue;
        bool is_dispatch = step->prior && step->gap < LONGEST_DISPATCH_NS;
        change_add(changes, model, step, is_dispatch ? factor : 1, factor, 0);
        if (!is_dispatch) return;
    }
}

void change_absorb(Change **changes, const Model *model, const Step *work, float left) {
    change_dispatch(changes, model, work, 0);
    change_add(changes, model, work, 1, left, CHANGE_REMOVED);
}

const char *kernel_share_in_words(const Diagnosis *diagnosis, double time, double launches) {
    // A total is unknown if one launch never ended, and a summary has no launches.
    double ended = 0;
    arreach(kernel, diagnosis->profile->kernels) ended += (double)known_or(DURATION(kernel), 0);
    double all = fmax(ended, sum_of_totals(diagnosis->profile, TOTAL_KERNEL, ALL_SUBKINDS).time);
    return arena_printf(diagnosis->arena, "%s in %s launches, %.0f%% of the kernels' time",
                        units_time(time).text, units_count((uint64_t)as_time(launches)).text,
                        100 * time / fmax(all, 1));
}
