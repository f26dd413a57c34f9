// Ranks a trace's kernels and their shapes by time.
#include "runner/passes/choice.h"

#include "base/memory.h"

// A launch shape matters if it takes this share of all kernels' time.
static const double LEAST_SHARE = 0.01;
enum { MOST_SHAPES = 24, MOST_SHAPES_FOR_GATE = 128, MOST_SHAPES_OF_KERNEL = 3 };

typedef struct {
    const Subject *subject;
    const LaunchShape *shape;
    bool is_longest;
} RankedShape;

static int longest_shape_first(const void *left, const void *right) {
    const RankedShape *a = left, *b = right;
    return COMPARE(b->shape->time, a->shape->time) ?: COMPARE(b->is_longest, a->is_longest);
}

// A kernel's longest shapes stand for the rest, if the kernel as a whole matters.
static RankedShape *rank_shapes(const Subject *subjects, bool for_gate) {
    RankedShape *ranked = NULL;
    arreach(subject, subjects) {
        if (subject->importance < LEAST_SHARE && !for_gate) continue;
        RankedShape *own = NULL;
        arreach(shape, subject->shapes) arrput(own, ((RankedShape){subject, shape, false}));
        arrsort(own, longest_shape_first);
        for (size_t i = 0; i < arrlenu(own) && i < MOST_SHAPES_OF_KERNEL; i++) {
            double share =
                as_double(own[i].shape->time) / as_double(subject->time) * subject->importance;
            own[i].is_longest = i == 0;
            if (i == 0 || for_gate || share >= LEAST_SHARE) arrput(ranked, own[i]);
        }
        arrfree(own);
    }
    arrsort(ranked, longest_shape_first);
    return ranked;
}

ChosenLaunch *choice_of_launches(const Profile *profile, bool for_gate) {
    Metrics *metrics = metrics_new(profile);
    Arena names = {0};
    Diagnosis trace = {.profile = profile, .metrics = metrics, .arena = &names};
    subjects_gather(&trace);
    RankedShape *ranked = rank_shapes(trace.subjects, for_gate);
    ChosenLaunch *chosen = NULL;
    arreach(one, ranked) {
        if (arrlen(chosen) == (for_gate ? MOST_SHAPES_FOR_GATE : MOST_SHAPES)) break;
        const LaunchShape *shape = one->shape;
        arrput(chosen, ((ChosenLaunch){.kernel = one->subject->symbol,
                                       .blocks = (uint64_t)shape->blocks,
                                       .threads = (uint64_t)shape->threads,
                                       .duration = is_known(shape->time) && shape->launches
                                                       ? shape->time / shape->launches
                                                       : UNKNOWN(Time),
                                       .in_library = one->subject->in_library,
                                       .is_longest = one->is_longest}));
    }
    arrfree(ranked);
    subjects_free(&trace);
    arena_free(&names);
    metrics_free(metrics);
    return chosen;
}
