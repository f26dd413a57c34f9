// A profile's counts by source line, summed.
#include "metrics/lines.h"

#include <math.h>

static int by_kernel_and_line(const void *left, const void *right) {
    const LineCount *a = *(const LineCount *const *)left, *b = *(const LineCount *const *)right;
    if (a->kernel != b->kernel) return COMPARE(a->kernel, b->kernel);
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line, b->line);
}

// The software device counts everything, and leaves out what was 0.
static SourceLine empty_line(const LineCount *first) {
    Source source = first->source == SOURCE_MEASURED ? SOURCE_MEASURED : SOURCE_COUNTED;
    SourceLine line = {first->kernel, first->file, first->line, source, {0}};
    for (Count count = 0; count < COUNT_KINDS && first->source == SOURCE_MEASURED; count++)
        line.counts[count] = UNKNOWN(double);
    return line;
}

SourceLine *source_lines_of(const Profile *profile, int64_t pid) {
    Text names[COUNT_KINDS];
    for (Count count = 0; count < COUNT_KINDS; count++)
        names[count] = profile_find_text(profile, count_name(count));
    const LineCount **records = NULL;
    arreach(record, profile->line_counts) {
        if (record->name && (pid == ALL_PROCESSES || record->pid == pid)) arrput(records, record);
    }
    arrsort(records, by_kernel_and_line);
    SourceLine *lines = NULL;
    arreach(record, records) {
        if (record == records || by_kernel_and_line(record, record - 1))
            arrput(lines, empty_line(*record));
        double *counts = arrlast(lines).counts;
        for (Count count = 0; count < COUNT_KINDS; count++)
            if (names[count] == (*record)->name)
                counts[count] = (*record)->value + known_or(counts[count], 0);
    }
    arrfree(records);
    return lines;
}
