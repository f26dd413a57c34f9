// Finds the range of a figure over a kernel's launches, and words it.
#include "findings/kernel/spread.h"

#include "base/units.h"

// Launches are alike unless one has this many times another's figure.
static const double LEAST_FACTOR = 1.05;

LaunchSpread launch_spread_of(const Subject *subject, CountFigure *figure) {
    LaunchSpread spread = {.least = UNKNOWN(double), .most = UNKNOWN(double)};
    EACH_VARIANT(variant, subject) {
        double value = figure(&variant->key.counts);
        if (!isfinite(value)) continue;
        if (!(value <= spread.most)) spread.highest = variant;
        spread.least = fmin(spread.least, value);
        spread.most = fmax(spread.most, value);
    }
    if (!subject->variants) {
        Counts average = subject->counts;
        counts_scale(&average, 1 / (double)subject->launches);
        spread.least = spread.most = figure(&average);
    }
    spread.varies = spread.most > LEAST_FACTOR * spread.least;
    return spread;
}

const char *figures_ratio(Figures *figures, CountFigure *figure, const Counts *typical) {
    LaunchSpread spread = launch_spread_of(figures->subject, figure);
    if (!spread.varies) return arena_printf(figures->arena, "%.3g", figure(typical));
    figures->has_range = true;
    return arena_printf(figures->arena, "%.3g to %.3g", spread.least, spread.most);
}

static Quantity whole_count_text(double amount) {
    return units_count((uint64_t)fmin(fmax(amount, 0), 1e18));
}

const char *figures_amount(Figures *figures, CountFigure *figure) {
    LaunchSpread spread = launch_spread_of(figures->subject, figure);
    if (!spread.varies) return arena_strdup(figures->arena, whole_count_text(spread.most).text);
    figures->has_range = true;
    return arena_printf(figures->arena, "%s to %s", whole_count_text(spread.least).text,
                        whole_count_text(spread.most).text);
}

const char *figures_scope(const Figures *figures) {
    const Subject *subject = figures->subject;
    if (!subject->variants && subject->launches > 1)
        return arena_printf(figures->arena, " These are averages over %s launches.",
                            whole_count_text((double)subject->launches).text);
    if (!figures->has_range) return "";
    int64_t counted = 0;
    EACH_VARIANT(variant, subject) counted += variant->launches;
    return arena_printf(figures->arena,
                        " Ranges are over the %s launches counted, each as a whole.",
                        whole_count_text((double)counted).text);
}
