// A profile's counts and times by source line, summed.
#include "metrics/lines.h"

#include <math.h>
#include <string.h>

static int by_kernel_and_line(const void *left, const void *right) {
    const LineCount *a = *(const LineCount *const *)left, *b = *(const LineCount *const *)right;
    if (a->kernel != b->kernel) return COMPARE(a->kernel, b->kernel);
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

// The names of what a line may have, as the profile numbers them.
typedef struct {
    Text counts[COUNT_KINDS], sums[LINE_SUM_KINDS];
} LineNames;

static SourceLine empty_line(const LineCount *first) {
    SourceLine line = {.kernel = first->kernel,
                       .file = first->file,
                       .line = first->line,
                       .source = SOURCE_MEASURED};
    for (Count count = 0; count < COUNT_KINDS; count++) line.counts[count] = UNKNOWN(double);
    return line;
}

// The software device counts everything, and leaves out what was 0.
static void mark_line_as_counted(SourceLine *line) {
    line->source = SOURCE_COUNTED;
    for (Count count = 0; count < COUNT_KINDS; count++)
        line->counts[count] = known_or(line->counts[count], 0);
}

static double samples_on_line(const SourceLine *line) {
    double samples = 0;
    for (size_t reason = 0; reason < STALL_REASONS; reason++) samples += line->samples[reason];
    return samples;
}

// `launches` are those of each count's records so far.
static void add_to_line(SourceLine *line, const LineNames *names, const LineCount *record,
                        double *launches) {
    for (Count count = 0; count < COUNT_KINDS; count++) {
        if (names->counts[count] != record->name) continue;
        if (record->source != SOURCE_MEASURED && line->source == SOURCE_MEASURED)
            mark_line_as_counted(line);
        line->counts[count] = record->value + known_or(line->counts[count], 0);
        line->is_estimated[count] |= record->source == SOURCE_ESTIMATED;
        line->launches = fmax(line->launches, launches[count] += record->launches);
    }
    for (LineSum sum = 0; sum < LINE_SUM_KINDS; sum++)
        if (names->sums[sum] == record->name) line->estimates[sum] += record->value;
    if (record->name == names->sums[LINE_TIME] && line->source == SOURCE_MEASURED)
        mark_line_as_counted(line);
}

// A line has no record for launches that never reach it, but some line of the kernel has.
static void complete_kernel(SourceLine *first, const SourceLine *end) {
    double launches = 0, ns = 0, samples = 0;
    for (const SourceLine *line = first; line < end; line++) {
        launches = fmax(launches, line->launches);
        ns += line->estimates[LINE_TIME];
        samples += samples_on_line(line);
    }
    for (SourceLine *line = first; line < end; line++) {
        line->launches = launches;
        line->time_percent = ns > 0 ? 100 * line->estimates[LINE_TIME] / ns : UNKNOWN(double);
        for (LineSum sum = 0; sum < LINE_SUM_KINDS && !(ns > 0); sum++)
            line->estimates[sum] = UNKNOWN(double);
        line->is_sampled = samples > 0;
        if (!line->is_sampled) continue;
        line->time_percent = 100 * samples_on_line(line) / samples;
        line->estimates[LINE_TIME] = UNKNOWN(double);
    }
}

SourceLine *source_lines_of(const Profile *profile, int64_t pid) {
    LineNames names;
    for (Count count = 0; count < COUNT_KINDS; count++)
        names.counts[count] = profile_find_text(profile, count_name(count));
    for (LineSum sum = 0; sum < LINE_SUM_KINDS; sum++)
        names.sums[sum] = profile_find_text(profile, line_sum_name(sum));
    const LineCount **records = NULL;
    arreach(record, profile->line_counts) {
        if (record->name && (pid == ALL_PROCESSES || record->pid == pid)) arrput(records, record);
    }
    arrsort(records, by_kernel_and_line);
    SourceLine *lines = NULL;
    double launches[COUNT_KINDS];
    arreach(record, records) {
        if (record == records || by_kernel_and_line(record, record - 1)) {
            arrput(lines, empty_line(*record));
            memset(launches, 0, sizeof launches);
        }
        size_t reason = stall_reason_named(profile_string(profile, (*record)->name));
        if (reason < STALL_REASONS)
            arrlast(lines).samples[reason] += (*record)->value;
        else
            add_to_line(&arrlast(lines), &names, *record, launches);
    }
    arrfree(records);
    for (size_t first = 0, end = 0; first < arrlenu(lines); first = end) {
        while (end < arrlenu(lines) && lines[end].kernel == lines[first].kernel) end++;
        complete_kernel(lines + first, lines + end);
    }
    return lines;
}
