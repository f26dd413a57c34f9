// A comparison of two profiles, as text.
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "profile/source.h"
#include "report/comparison.h"

static const char *const headings[SECTIONS] = {"Whole run", "Kernels (metrics are per launch)",
                                               "Copies", "API calls"};

static Quantity figure_in_words(FigureUnit unit, double value) {
    Quantity quantity = {"-"};
    if (!is_known(value)) return quantity;
    if (unit == FIGURE_TIME) return units_time(value);
    if (unit == FIGURE_BYTES) return units_bytes(value);
    if (unit == FIGURE_COUNT && value >= 0 && value < 1e18 &&
        (value >= 1000 || value == floor(value)))
        return units_count((uint64_t)llround(value));
    snprintf(quantity.text, sizeof quantity.text, unit == FIGURE_PERCENT ? "%.4g%%" : "%.4g",
             value);
    return quantity;
}

static Quantity change_in_words(const Figure *figure) {
    Quantity quantity = {""};
    double change = 100 * (figure->after - figure->before) / figure->before;
    if (isfinite(change) && change != 0)
        snprintf(quantity.text, sizeof quantity.text, "%+.*f%%", fabs(change) < 100, change);
    return quantity;
}

static bool figure_is_shown(const ComparisonReport *report, const Difference *difference,
                            const Figure *figure) {
    if (report->all || figure->notable || figure_exceeds(figure, report->thresholds)) return true;
    bool in_both = difference->before && difference->after;
    return !in_both && (figure == difference->figures || figure->unit == FIGURE_TIME);
}

// On a terminal, a long name is cut at a character.
static void print_difference_name(const Difference *difference, FILE *stream, int width) {
    const char *note = !difference->before ? " (new)" : !difference->after ? " (gone)" : "";
    int length = (int)strlen(difference->name), room = width - (int)strlen("  ... (gone)");
    bool cut = width && room > 0 && length > room;
    if (cut)
        for (length = room; length && (difference->name[length] & 0xC0) == 0x80;) length--;
    fprintf(stream, "  %.*s%s%s\n", length, difference->name, cut ? "..." : "", note);
}

// Returns whether it printed anything.
static bool print_section(const ComparisonReport *report, Section section, FILE *stream,
                          int width) {
    bool headed = false;
    arreach(difference, report->comparison->differences) {
        bool named = false;
        arreach(figure, difference->figures) {
            if (difference->section != section || !figure_is_shown(report, difference, figure))
                continue;
            if (!headed)
                fprintf(stream, "\n%-32s %14s %14s %9s\n", headings[section], "before", "after",
                        "change");
            if (!named) print_difference_name(difference, stream, width);
            headed = named = true;
            Quantity change = change_in_words(figure);
            const char *remark = figure_exceeds(figure, report->thresholds) ? "  past the threshold"
                                 : figure->incomparable                     ? "  not comparable"
                                                                            : "";
            fprintf(stream, "    %-28s %14s %14s%*s%s\n", figure->name,
                    figure_in_words(figure->unit, figure->before).text,
                    figure_in_words(figure->unit, figure->after).text,
                    *change.text || *remark ? 10 : 0, change.text, remark);
        }
    }
    return headed;
}

static void print_finding_pair(const FindingPair *pair, FILE *stream) {
    const Finding *finding = pair->after ? pair->after : pair->before;
    fprintf(stream, "  %-5s %s: %s",
            pair->incomparable ? "?"
            : !pair->before    ? "new"
            : !pair->after     ? "gone"
                               : "still",
            finding->rule, finding->title);
    if (pair->incomparable)
        fprintf(stream, " (only %s, but not comparable)", pair->after ? "after" : "before");
    if (finding->is_note) fputs(" (a note on timers)", stream);
    if (finding->file && finding->line) {
        const char *slash = strrchr(finding->file, '/');
        fprintf(stream, "  %s:%u", slash ? slash + 1 : finding->file, finding->line);
    }
    if (is_known(finding->saving))
        fprintf(stream, ", about %s", units_time((double)finding->saving).text);
    if (pair->before && pair->after && is_known(pair->before->saving))
        fprintf(stream, " (was %s)", units_time((double)pair->before->saving).text);
    fputc('\n', stream);
}

void comparison_print(const ComparisonReport *report, FILE *stream, int width) {
    const Comparison *comparison = report->comparison;
    fprintf(stream, "before: %s (%s)\nafter:  %s (%s)\n", report->before,
            profile_backend_name(comparison->before.profile), report->after,
            profile_backend_name(comparison->after.profile));
    bool any = false;
    for (Section section = 0; section < SECTIONS; section++)
        any |= print_section(report, section, stream, width);
    if (!any)
        fprintf(stream, "\nNo kernel, copy or call changed%s.\n",
                comparison->footing.is_equal ? "" : ", in what is comparable");
    if (comparison->findings) fputs("\nFindings\n", stream);
    arreach(pair, comparison->findings) print_finding_pair(pair, stream);
}
