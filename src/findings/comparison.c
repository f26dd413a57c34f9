// What changed between two profiles: see comparison.h.
#include "findings/comparison.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "profile/source.h"

// A time that varies from run to run counts as changed from this share of its section's, and as
// notable from this change too.
static const double LEAST_TIME_SHARE = 0.01, NOTABLE_TIME_CHANGE = 0.03;

typedef enum { MORE_IS_WORSE, LESS_IS_WORSE, NEITHER } Direction;

// What a figure depends on, besides the program.
typedef enum { ON_NOTHING, ON_FOOTING, ON_FOOTING_IF_SPILLS } Dependence;

typedef struct {
    const char *name;
    FigureUnit unit;
    Direction direction;
    const char *share_of; // the count whose being 0 leaves this one with no value
    Dependence depends;
} ComparedMeasure;

enum { CALLS, TIME, BYTES, FIRST_METRIC };

// The metrics are those that each kernel mistake moves.
static const ComparedMeasure measures[] = {
    [CALLS] = {"calls", FIGURE_COUNT, MORE_IS_WORSE, NULL, ON_NOTHING},
    [TIME] = {"total_ns", FIGURE_TIME, MORE_IS_WORSE, NULL, ON_FOOTING},
    [BYTES] = {"bytes", FIGURE_BYTES, MORE_IS_WORSE, NULL, ON_NOTHING},
    {"gld_transactions", FIGURE_COUNT, MORE_IS_WORSE, NULL, ON_NOTHING},
    {"gst_transactions", FIGURE_COUNT, MORE_IS_WORSE, NULL, ON_NOTHING},
    {"gld_efficiency", FIGURE_PERCENT, LESS_IS_WORSE, "gld_transactions", ON_NOTHING},
    {"gst_efficiency", FIGURE_PERCENT, LESS_IS_WORSE, "gst_transactions", ON_NOTHING},
    {"shared_load_transactions", FIGURE_COUNT, MORE_IS_WORSE, NULL, ON_NOTHING},
    {"shared_store_transactions", FIGURE_COUNT, MORE_IS_WORSE, NULL, ON_NOTHING},
    {"local_load_transactions", FIGURE_COUNT, MORE_IS_WORSE, NULL, ON_FOOTING_IF_SPILLS},
    {"local_store_transactions", FIGURE_COUNT, MORE_IS_WORSE, NULL, ON_FOOTING_IF_SPILLS},
    {"global_atomic_conflicts", FIGURE_COUNT, MORE_IS_WORSE, NULL, ON_NOTHING},
    {"constant_passes", FIGURE_COUNT, MORE_IS_WORSE, NULL, ON_NOTHING},
    {"warp_execution_efficiency", FIGURE_PERCENT, LESS_IS_WORSE, NULL, ON_FOOTING},
    {"flop_count_dp", FIGURE_COUNT, MORE_IS_WORSE, NULL, ON_NOTHING},
    {"inst_executed", FIGURE_COUNT, MORE_IS_WORSE, NULL, ON_FOOTING},
    {"achieved_occupancy", FIGURE_RATIO, LESS_IS_WORSE, NULL, ON_FOOTING},
};

enum { MEASURES = COUNT_OF(measures), BEFORE = 0, AFTER = 1 };

const char *comparison_cost_name(size_t index) {
    return index < MEASURES ? measures[index].name : NULL;
}

// One kernel, kind of copy or call, in both profiles.
typedef struct {
    const char *key;
    bool present[2];
    Text symbol[2];
    double values[2][MEASURES];
} ComparedRow;

static ComparedRow empty_row(const char *name) {
    ComparedRow row = {.key = name};
    for (int side = BEFORE; side <= AFTER; side++)
        for (size_t i = 0; i < MEASURES; i++) row.values[side][i] = UNKNOWN(double);
    return row;
}

static ComparedRow *row_named(ComparedRow **rows, const char *name, int side) {
    if (shgeti(*rows, name) < 0) shputs(*rows, empty_row(name));
    ComparedRow *row = shgetp(*rows, name);
    row->present[side] = true;
    return row;
}

static void add_if_known(double *sum, double value) {
    if (value >= 0) *sum = known_or(*sum, 0) + value;
}

static void add_total_to_row(ComparedRow *row, int side, const Profile *profile,
                             const Total *total) {
    add_if_known(&row->values[side][CALLS],
                 total->kind == TOTAL_MANAGED ? UNKNOWN(double) : as_double(total->calls));
    add_if_known(&row->values[side][BYTES], as_double(total->amount));
    if (profile_gives(profile, NUMBERS_TIMES))
        add_if_known(&row->values[side][TIME], as_double(total->time));
}

static ComparedRow *kernel_row(ComparedRow **rows, int side, const Profile *profile, Text symbol) {
    ComparedRow *row = row_named(rows, profile_kernel_name(profile, symbol), side);
    row->symbol[side] = symbol;
    return row;
}

static void gather_side(ComparedRow **rows, int side, const Side *from) {
    const Profile *profile = from->profile;
    arreach(total, profile->totals) {
        ComparedRow *row = NULL;
        if (total->kind == TOTAL_KERNEL)
            row = kernel_row(&rows[SECTION_KERNEL], side, profile, total->name);
        else if (total->kind == TOTAL_COPY)
            row = row_named(&rows[SECTION_COPY], copy_kind_name(total->subkind), side);
        else if (total->kind == TOTAL_CALL)
            row = row_named(&rows[SECTION_CALL], profile_string(profile, total->name), side);
        else if (total->subkind == MANAGED_HTOD || total->subkind == MANAGED_DTOH)
            row = row_named(&rows[SECTION_COPY],
                            total->subkind == MANAGED_HTOD ? "managed HtoD" : "managed DtoH", side);
        if (row) add_total_to_row(row, side, profile, total);
    }
    arreach(sample, profile->samples)
        kernel_row(&rows[SECTION_KERNEL], side, profile, sample->kernel);
    arreach(metric, profile->metric_totals)
        kernel_row(&rows[SECTION_KERNEL], side, profile, metric->kernel);

    for (ptrdiff_t i = 0; i < shlen(rows[SECTION_KERNEL]); i++) {
        ComparedRow *row = &rows[SECTION_KERNEL][i];
        MetricStat stat;
        for (size_t m = FIRST_METRIC; row->present[side] && m < MEASURES; m++)
            if (metrics_of_kernel(from->metrics, row->symbol[side], measures[m].name, &stat))
                row->values[side][m] = metric_average(&stat);
    }
}

// Sums over the whole run catch what a renamed or new kernel would hide.
static ComparedRow sum_of_rows(const char *name, const ComparedRow *rows) {
    ComparedRow sum = empty_row(name);
    for (int side = BEFORE; side <= AFTER; side++) {
        sum.present[side] = true;
        for (ptrdiff_t i = 0; i < shlen(rows); i++) {
            const double *values = rows[i].values[side];
            for (size_t m = 0; m < MEASURES; m++) {
                if (m < FIRST_METRIC)
                    add_if_known(&sum.values[side][m], values[m]);
                else if (measures[m].unit == FIGURE_COUNT)
                    add_if_known(&sum.values[side][m], values[m] * values[CALLS]);
            }
        }
    }
    return sum;
}

// A profile that traced its kernels would have shown its copies, so to have none is to have 0.
static void count_absent_copies(ComparedRow *sum, int side, const Profile *profile) {
    bool traced = profile->kernels != NULL;
    arreach(total, profile->totals) traced |= total->kind == TOTAL_KERNEL && total->time > 0;
    if (!traced || is_known(sum->values[side][CALLS]) || is_known(sum->values[side][BYTES])) return;
    sum->values[side][CALLS] = sum->values[side][BYTES] = 0;
    if (profile_gives(profile, NUMBERS_TIMES)) sum->values[side][TIME] = 0;
}

static bool was_not_recorded(const ComparedRow *row, int side, size_t index) {
    const double *values = row->values[side];
    for (size_t m = 0; m < MEASURES && measures[index].share_of; m++)
        if (strcmp(measures[m].name, measures[index].share_of) == 0 && values[m] == 0) return false;
    return row->present[side] && !is_known(values[index]);
}

// `least_time` is unknown for times that are the same on every run.
static Figure figure_of(const ComparedMeasure *measure, double before, double after,
                        double least_time) {
    Figure figure = {
        .name = measure->name, .unit = measure->unit, .before = before, .after = after};
    double change = after - before;
    if (!is_known(change) || fabs(change) <= 1e-9 * before) return figure;
    bool varies = measure->unit == FIGURE_TIME && is_known(least_time);
    if (varies && fabs(change) < least_time) return figure;
    figure.notable = !varies || fabs(change) >= NOTABLE_TIME_CHANGE * before;
    double loss = measure->direction == MORE_IS_WORSE ? change : -change;
    if (measure->direction != NEITHER && loss > 0)
        figure.worse_by = before > 0 ? 100 * loss / before : INFINITY;
    return figure;
}

static bool is_comparable(const Comparison *comparison, const ComparedMeasure *measure) {
    const Footing *footing = &comparison->footing;
    if (measure->depends == ON_NOTHING ||
        (footing->is_equal && (measure->unit == FIGURE_TIME || !footing->counts_differ)))
        return true;
    const char *spills = count_name(COUNT_SPILL_SECTORS);
    return measure->depends == ON_FOOTING_IF_SPILLS &&
           !profile_find_text(comparison->before.profile, spills) &&
           !profile_find_text(comparison->after.profile, spills);
}

static void add_difference(Comparison *comparison, Section section, const ComparedRow *row,
                           double least_time) {
    Difference difference = {.section = section,
                             .name = row->key,
                             .before = row->present[BEFORE],
                             .after = row->present[AFTER]};
    for (size_t m = 0; m < MEASURES; m++) {
        double before = row->values[BEFORE][m], after = row->values[AFTER][m];
        if (!is_known(before) && !is_known(after)) continue;
        ComparedMeasure measure = measures[m];
        // A call's time is mostly waiting, which the device's own times already tell.
        if (section == SECTION_CALL && m == TIME) measure.direction = NEITHER;
        bool comparable = is_comparable(comparison, &measure);
        if (!comparable) measure.direction = NEITHER;
        Figure figure = figure_of(&measure, before, after, least_time);
        figure.unknown = was_not_recorded(row, BEFORE, m) || was_not_recorded(row, AFTER, m);
        figure.incomparable = !comparable;
        // The device's times are still of interest, side by side.
        figure.notable &= comparable || (m == TIME && section != SECTION_CALL);
        arrput(difference.figures, figure);
        difference.weight = fmax(difference.weight, fmin(figure.worse_by, 1e6) / 1e6);
    }
    difference.weight +=
        fabs(known_or(row->values[AFTER][TIME], 0) - known_or(row->values[BEFORE][TIME], 0));
    arrput(comparison->differences, difference);
}

static int by_section_and_weight(const void *left, const void *right) {
    const Difference *a = left, *b = right;
    if (a->section != b->section) return COMPARE(a->section, b->section);
    if (a->section == SECTION_TOTAL) return strcmp(b->name, a->name);
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : strcmp(a->name, b->name);
}

static void compare_rows(Comparison *comparison) {
    ComparedRow *rows[SECTIONS] = {0};
    gather_side(rows, BEFORE, &comparison->before);
    gather_side(rows, AFTER, &comparison->after);
    static const char *const sum_names[SECTIONS] = {
        [SECTION_KERNEL] = "kernels", [SECTION_COPY] = "copies", [SECTION_CALL] = "API calls"};
    bool estimated =
        comparison->footing.is_equal && profile_times_are_estimated(comparison->after.profile);
    double device_time = 0;
    for (Section section = SECTION_KERNEL; section < SECTIONS; section++) {
        ComparedRow sum = sum_of_rows(sum_names[section], rows[section]);
        double time =
            fmax(known_or(sum.values[BEFORE][TIME], 0), known_or(sum.values[AFTER][TIME], 0));
        device_time = fmax(device_time, time);
        // The calls' time is mostly waiting.
        if (section == SECTION_CALL)
            sum.values[BEFORE][TIME] = sum.values[AFTER][TIME] = UNKNOWN(double);
        if (section == SECTION_COPY) {
            count_absent_copies(&sum, BEFORE, comparison->before.profile);
            count_absent_copies(&sum, AFTER, comparison->after.profile);
        }
        // Estimates of the device's work have no noise. A call's wait depends on the host.
        double least_time =
            estimated && section != SECTION_CALL ? UNKNOWN(double) : LEAST_TIME_SHARE * device_time;
        if (sum.key && rows[section]) add_difference(comparison, SECTION_TOTAL, &sum, least_time);
        for (ptrdiff_t i = 0; i < shlen(rows[section]); i++)
            add_difference(comparison, section, &rows[section][i], least_time);
        shfree(rows[section]);
    }
    arrsort(comparison->differences, by_section_and_weight);
}

// Lines move between versions, so a finding is known by its rule and kernel, and then its title.
static bool same_mistake(const Comparison *comparison, const Finding *before, const Finding *after,
                         bool by_title) {
    return strcmp(before->rule, after->rule) == 0 &&
           strcmp(profile_kernel_name(comparison->before.profile, before->kernel),
                  profile_kernel_name(comparison->after.profile, after->kernel)) == 0 &&
           (!by_title || strcmp(before->title, after->title) == 0);
}

// Whether comparable figures show a change in the kernel, or for NULL anywhere in the program.
static bool shows_change(const Comparison *comparison, const char *kernel) {
    arreach(difference, comparison->differences) {
        if (kernel && strcmp(difference->name, kernel) != 0) continue;
        if (!difference->before || !difference->after) return true;
        arreach(figure, difference->figures) {
            if (figure->notable && !figure->incomparable) return true;
        }
    }
    return false;
}

static FindingPair finding_pair_of(const Comparison *comparison, const Finding *before,
                                   const Finding *after) {
    FindingPair pair = {before, after, false};
    const Footing *footing = &comparison->footing;
    const Finding *finding = before ?: after;
    if ((before && after) || (footing->is_equal && !(footing->counts_differ && finding->kernel)))
        return pair;
    const Side *own = before ? &comparison->before : &comparison->after,
               *other = before ? &comparison->after : &comparison->before;
    pair.incomparable = !shows_change(
        comparison, finding->kernel ? profile_kernel_name(own->profile, finding->kernel) : NULL);
    arreach(unchecked, other->findings->unchecked) pair.incomparable |=
        strcmp(unchecked->rule, finding->rule) == 0;
    return pair;
}

static void pair_findings(Comparison *comparison) {
    const Finding *before = comparison->before.findings->list;
    const Finding *after = comparison->after.findings->list;
    const Finding **partners = xcalloc(arrlenu(after) + 1, sizeof *partners);
    bool *taken = xcalloc(arrlenu(before) + 1, sizeof *taken);
    for (int by_title = 1; by_title >= 0; by_title--) {
        for (size_t a = 0; a < arrlenu(after); a++) {
            for (size_t b = 0; b < arrlenu(before) && !partners[a]; b++) {
                if (taken[b] || !same_mistake(comparison, &before[b], &after[a], by_title))
                    continue;
                partners[a] = &before[b];
                taken[b] = true;
            }
        }
    }
    for (int kept = 0; kept <= 1; kept++)
        for (size_t a = 0; a < arrlenu(after); a++)
            if ((partners[a] != NULL) == kept)
                arrput(comparison->findings, finding_pair_of(comparison, partners[a], &after[a]));
    for (size_t b = 0; b < arrlenu(before); b++)
        if (!taken[b]) arrput(comparison->findings, finding_pair_of(comparison, &before[b], NULL));
    free(partners);
    free(taken);
}

Comparison comparison_of(const Side *before, const Side *after) {
    Comparison comparison = {
        .before = *before, .after = *after, .footing = footing_of(before->profile, after->profile)};
    compare_rows(&comparison);
    pair_findings(&comparison);
    return comparison;
}

void comparison_free(Comparison *comparison) {
    arreach(difference, comparison->differences) arrfree(difference->figures);
    arrfree(comparison->differences);
    arrfree(comparison->findings);
}

bool figure_exceeds(const Figure *figure, const Threshold *thresholds) {
    double general = INFINITY, own = UNKNOWN(double);
    arreach(threshold, thresholds) {
        if (!threshold->name)
            general = fmin(general, threshold->percent);
        else if (strcmp(threshold->name, figure->name) == 0)
            own = fmin(own, threshold->percent);
    }
    return figure->worse_by > known_or(own, general);
}

// Counts the places where a figure was compared, and finds one where it could not be.
static const Difference *find_unrecorded_figure(const Comparison *comparison, const char *name,
                                                const Figure **unknown, size_t *compared) {
    const Difference *where = NULL;
    arreach(difference, comparison->differences) {
        arreach(figure, difference->figures) {
            if (strcmp(figure->name, name) != 0) continue;
            // A call's time never fails.
            if (difference->section == SECTION_CALL && figure->unit == FIGURE_TIME) continue;
            *compared += is_known(figure->before) && is_known(figure->after);
            if ((figure->unknown || figure->incomparable) && !where)
                where = difference, *unknown = figure;
        }
    }
    return where;
}

bool comparison_judges(const Comparison *comparison, const char *figure, Error *why) {
    const Figure *unknown;
    size_t compared = 0;
    const Difference *where = find_unrecorded_figure(comparison, figure, &unknown, &compared);
    if (where && unknown->incomparable)
        return error_set(why, "%s is not comparable: %.400s", figure,
                         comparison->footing.caveat.message);
    if (where)
        return error_set(why, "%s has no %s for %.200s",
                         is_known(unknown->before) ? "AFTER" : "BEFORE", figure, where->name);
    if (compared) return true;
    arreach(difference, comparison->differences) {
        arreach(one, difference->section == SECTION_CALL ? NULL : difference->figures) {
            if (strcmp(one->name, figure) == 0)
                return error_set(why, "nothing has %s in both files", figure);
        }
    }
    return error_set(why, "neither file has the figure %s", figure);
}

bool comparison_judges_all(const Comparison *comparison, Error *why) {
    Arena arena = {0};
    const char *names = NULL;
    for (size_t m = 0; m < MEASURES; m++) {
        const char *name = measures[m].name;
        if (find_unrecorded_figure(comparison, name, &(const Figure *){NULL}, &(size_t){0}))
            names = names ? arena_printf(&arena, "%s, %s", names, name) : name;
    }
    if (names)
        error_set(why, "could not check what only one file has%s: %s",
                  comparison->footing.is_equal ? "" : ", or is not comparable", names);
    arena_free(&arena);
    return !names;
}
