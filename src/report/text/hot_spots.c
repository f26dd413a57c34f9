// Prints where the time goes inside the kernels that matter.
#include "report/text/hot_spots.h"

#include "metrics/stalls.h"
#include "profile/scripts.h"
#include "profile/source.h"
#include "record/counts.h"
#include "report/text/page.h"

// Kernels whose stalls were sampled were chosen for mattering, so more of them are shown.
enum { MOST_KERNELS = 3, MOST_SAMPLED_KERNELS = 12, MOST_LINES = 3, MOST_STALLS = 2 };
enum { KERNEL_INDENT = 4, LINE_INDENT = 10 };
// After the first of its list, a kernel, a line or a reason is shown if it has this percentage.
static const double LEAST_PERCENT = 10;

// "for barriers (60%) and for ...", or "".
static const char *stalls_in_words(Page *page, const StallShare *stalls) {
    const char *words = "";
    for (size_t i = 0; i < arrlenu(stalls) && i < MOST_STALLS; i++)
        if (i == 0 || stalls[i].percent >= LEAST_PERCENT)
            words = arena_printf(&page->arena, "%s%sfor %s (%.0f%%)", words, i ? " and " : "",
                                 stalls[i].cause, stalls[i].percent);
    return words;
}

// A parent's time in launches is in none of its counters, and on none of its lines. Nor are page
// faults, so with those it cannot be told.
static const char *launches_in_words(Page *page, const Report *report, const Total *kernel) {
    const Profile *profile = report->profile;
    bool has_children = false;
    double own = 0, samples = 0, ns;
    arreach(sample, profile->samples) has_children |= sample->child;
    arreach(sample, has_children && !profile->managed ? profile->samples : NULL) {
        if (sample->kernel == kernel->name &&
            metrics_of_sample(report->metrics, sample, COUNTER_TIME, &ns, NULL))
            own += ns, samples++;
    }
    double percent = 100 * (1 - own / as_double(kernel->time));
    return samples == (double)kernel->calls && percent >= LEAST_PERCENT
               ? arena_printf(&page->arena, ", %.0f%% of that in launching children", percent)
               : "";
}

static int costliest_line_first(const void *left, const void *right) {
    const SourceLine *a = *(const SourceLine *const *)left, *b = *(const SourceLine *const *)right;
    return COMPARE(b->time_percent, a->time_percent) ?: COMPARE(a, b);
}

// A vector.
static const SourceLine **costliest_lines(const Profile *profile, const SourceLine *lines,
                                          Text kernel, bool of_script) {
    const SourceLine **costliest = NULL;
    arreach(line, lines) {
        if (line->kernel != kernel || !line->line || !(line->time_percent > 0)) continue;
        if (!of_script || !script_file_is_packages(profile_string(profile, line->file)))
            arrput(costliest, line);
    }
    arrsort(costliest, costliest_line_first);
    while (arrlen(costliest) > MOST_LINES ||
           (arrlen(costliest) > 1 && arrlast(costliest)->time_percent < LEAST_PERCENT))
        arrsetlen(costliest, arrlenu(costliest) - 1);
    return costliest;
}

static void print_costly_line(Page *page, const char *file, uint32_t line, double percent) {
    int column = fprintf(page->stream, "  %5.0f%%%s", percent, page_place(page, file, line));
    const char *code = page_source_line(page, file, line, page->width - column - 2);
    fprintf(page->stream, "%s%s\n", *code ? "  " : "", code);
}

// For a package's kernel, whose own lines the user never sees.
static void print_launch_lines(Page *page, const Profile *profile, const LaunchLine *lines) {
    for (size_t i = 0; i < arrlenu(lines) && i < MOST_LINES; i++)
        if (i == 0 || lines[i].percent >= LEAST_PERCENT)
            print_costly_line(page, profile_string(profile, lines[i].site->file),
                              lines[i].site->line, lines[i].percent);
}

static void print_sampled_line(Page *page, const Profile *profile, const SourceLine *line) {
    print_costly_line(page, profile_string(profile, line->file), line->line, line->time_percent);
    StallShare *stalls = stalls_of_line(line);
    page->indent = LINE_INDENT;
    if (stalls)
        page_paragraph(page, arena_printf(&page->arena, "waits %s", stalls_in_words(page, stalls)));
    page->indent = KERNEL_INDENT;
    arrfree(stalls);
}

// Where a part is nearly full, warps queue for it whatever else is done.
static void print_what_to_try(Page *page, const Findings *findings, Text kernel,
                              const RooflinePoint *point, const StallShare *stalls) {
    const double nearly_full = 0.8;
    if (!stalls || !stalls->advice || (point && point->in_library)) return;
    arreach(finding, findings->list) {
        if (finding->kernel == kernel)
            return page_paragraph(page, arena_printf(&page->arena,
                                                     "To try first: the fix of finding %td.",
                                                     finding - findings->list + 1));
    }
    page_paragraph(page,
                   point && point->busiest && point->busy >= nearly_full
                       ? arena_printf(&page->arena,
                                      "It keeps one part %.0f%% busy (%s), so more warps will not "
                                      "help: give that part less to do.",
                                      100 * point->busy, point->busiest)
                       : arena_printf(&page->arena, "To try: %s", stalls->advice));
}

typedef struct {
    const Report *report;
    Page page;
    SourceLine *lines;
    KernelLaunchLines *launch_lines;
    bool is_headed;
} HotSpots;

static bool kernel_is_sampled(const SourceLine *lines, Text kernel) {
    arreach(line, lines) if (line->kernel == kernel) return line->is_sampled;
    return false;
}

static void print_kernel_heading(HotSpots *spots, const Total *total, double percent,
                                 const RooflinePoint *point, const StallShare *stalls) {
    const Report *report = spots->report;
    Page *page = &spots->page;
    if (!spots->is_headed)
        fprintf(page->stream, "Where the kernels' time goes%s:\n",
                profile_counts_are_captured(report->profile) ? " (estimated, within each)" : "");
    spots->is_headed = true;
    page_flow(
        page,
        arena_printf(&page->arena, "%s: %.0f%% of kernel time%s%s%s.",
                     point ? point->name : profile_kernel_short_name(report->profile, total->name),
                     percent, launches_in_words(page, report, total), stalls ? "; warps wait " : "",
                     stalls_in_words(page, stalls)),
        fprintf(page->stream, "  "));
    fputc('\n', page->stream);
}

static void print_hot_kernel(HotSpots *spots, const Total *total, double percent) {
    const Report *report = spots->report;
    const RooflinePoint *point = NULL;
    arreach(one, report->findings->roofline) if (one->kernel == total->name) point = one;
    StallShare *stalls = stalls_of_kernel(report->metrics, spots->lines, total->name);
    const LaunchLine *launches = script_lines_of_kernel(spots->launch_lines, total->name);
    const SourceLine **costliest =
        costliest_lines(report->profile, spots->lines, total->name, launches != NULL);
    if (stalls || costliest || launches) print_kernel_heading(spots, total, percent, point, stalls);
    arreach(line, costliest) print_sampled_line(&spots->page, report->profile, *line);
    if (!costliest) print_launch_lines(&spots->page, report->profile, launches);
    print_what_to_try(&spots->page, report->findings, total->name, point, stalls);
    arrfree(costliest);
    arrfree(stalls);
}

void hot_spots_print(const Report *report, FILE *stream, int width) {
    const Profile *profile = report->profile;
    Total *totals = profile_totals(profile, TOTAL_KERNEL, ALL_PROCESSES);
    HotSpots spots = {report, page_for_list(stream, width, 0),
                      source_lines_of(profile, ALL_PROCESSES), script_launch_lines(profile), false};
    spots.page.indent = KERNEL_INDENT;
    double whole = 0;
    arreach(total, totals) whole += (double)known_or(total->time, 0);
    for (size_t i = 0; i < arrlenu(totals) && i < MOST_SAMPLED_KERNELS; i++) {
        double percent = 100 * as_double(totals[i].time) / whole;
        if ((i < MOST_KERNELS && percent >= (i ? LEAST_PERCENT : 0)) ||
            kernel_is_sampled(spots.lines, totals[i].name))
            print_hot_kernel(&spots, &totals[i], percent);
    }
    if (spots.is_headed) fputc('\n', stream);
    arena_free(&spots.page.arena);
    script_launch_lines_free(spots.launch_lines);
    arrfree(spots.lines);
    arrfree(totals);
}
