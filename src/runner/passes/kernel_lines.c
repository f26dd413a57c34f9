// Looks through the records of lines.
#include "runner/passes/kernel_lines.h"

#include "base/text.h"
#include "record/stalls.h"

KernelLines kernel_lines_of(const Profile *profile, Text kernel) {
    KernelLines lines = {0};
    arreach(count, profile->line_counts) {
        if (count->kernel != kernel) continue;
        lines.has_records = true;
        lines.has_places |= count->line != 0;
        lines.has_counts |= !text_starts_with(profile_string(profile, count->name), STALL_SAMPLES);
    }
    return lines;
}
