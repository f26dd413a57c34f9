// Copies records from one profile to another, with their strings.
#include "runner/passes/carry.h"

static Text carry_text(Profile *to, const Profile *from, Text text) {
    return profile_text_of(to, profile_string(from, text));
}

static uint32_t traced_pid(const Profile *profile, Text kernel) {
    arreach(total, profile->totals) {
        if (total->kind == TOTAL_KERNEL && total->name == kernel) return total->pid;
    }
    return profile->processes->pid;
}

Sample carry_sample(Profile *to, const Profile *from, const Sample *sample, const Sample *as) {
    Sample copy = as ? *as : *sample;
    copy.kernel = carry_text(to, from, sample->kernel);
    copy.source = sample->source;
    if (!as || !profile_process(to, copy.pid))
        copy.pid = traced_pid(to, copy.kernel), copy.correlation = 0;
    copy.id = 1;
    arreach(earlier, to->samples) if (earlier->id >= copy.id) copy.id = earlier->id + 1;
    profile_put(to, &copy);
    arreach(counter, from->counters) {
        if (counter->pid != sample->pid || counter->sample != sample->id) continue;
        profile_put(to, &(Counter){.value = counter->value,
                                   .pid = copy.pid,
                                   .sample = copy.id,
                                   .name = carry_text(to, from, counter->name),
                                   .source = counter->source});
    }
    return copy;
}

void carry_lines(Profile *to, const Profile *from, const char *only) {
    arreach(count, from->line_counts) {
        if (only && count->name != profile_find_text(from, only)) continue;
        LineCount copy = *count;
        copy.kernel = carry_text(to, from, count->kernel);
        copy.file = carry_text(to, from, count->file);
        copy.name = carry_text(to, from, count->name);
        copy.pid = traced_pid(to, copy.kernel);
        profile_put(to, &copy);
    }
    arreach(access, from->accesses) {
        Access copy = *access;
        copy.kernel = carry_text(to, from, access->kernel);
        copy.file = carry_text(to, from, access->file);
        copy.pid = traced_pid(to, copy.kernel);
        profile_put(to, &copy);
    }
}

void carry_notices(Profile *to, const Profile *from) {
    arreach(notice, from->notices) {
        const char *text = profile_string(from, notice->text);
        if (notice->level != NOTICE_REPLAY && !profile_find_text(to, text))
            profile_notice(to, notice->level, "%s", text);
    }
}
