// The ranks' own findings, one for each cause. A job is as slow as its slowest rank, so each is
// given as it stands on the rank where it costs most.
#include <string.h>

#include "base/memory.h"
#include "job/parts.h"

static const char *copy_or_null(Arena *arena, const char *text) {
    return text ? arena_strdup(arena, text) : NULL;
}

static bool finding_is_worse(const Finding *a, const Finding *b) {
    return a->saving != b->saving ? a->saving > b->saving : a->waste > b->waste;
}

static Finding carry_finding(Job *job, const Profile *profile, const Finding *finding) {
    Arena *arena = &job->parts->texts;
    Finding copy = *finding;
    copy.title = copy_or_null(arena, finding->title);
    copy.evidence = copy_or_null(arena, finding->evidence);
    copy.fix = copy_or_null(arena, finding->fix);
    copy.example = copy_or_null(arena, finding->example);
    copy.file = copy_or_null(arena, finding->file);
    copy.caller = copy_or_null(arena, finding->caller);
    copy.kernel = profile_text_of(job->profile, profile_string(profile, finding->kernel));
    copy.pid = 0;
    copy.start = copy.end = UNKNOWN(Time); // the job has no timeline
    return copy;
}

static void add_unchecked(Job *job, const Unchecked *unchecked) {
    arreach(known, job->findings.unchecked) {
        if (!strcmp(known->rule, unchecked->rule)) return;
    }
    // The profile keeps one copy of each string, so rules that lack the same still share the text.
    const char *remedy =
        profile_string(job->profile, profile_text_of(job->profile, unchecked->remedy));
    arrput(job->findings.unchecked, ((Unchecked){unchecked->rule, remedy}));
}

void shared_findings_add(Job *job, size_t first, const Profile *profile, const Findings *findings) {
    size_t ranks = arrlenu(job->ranks);
    arreach(finding, findings->list) {
        char *key =
            xasprintf("%s\n%s\n%s:%u\n%s", finding->rule, profile_string(profile, finding->kernel),
                      finding->file ? finding->file : "", finding->line,
                      finding->caller && !finding->file ? finding->caller : "");
        SharedFinding *shared = shgetp_null(job->parts->findings, key);
        bool first_seen = !shared;
        if (first_seen) shputs(job->parts->findings, (SharedFinding){.key = key});
        shared = shgetp(job->parts->findings, key);
        free(key);
        if (shared->counted_to != ranks) shared->ranks += ranks - first;
        shared->counted_to = ranks;
        if (!first_seen && !finding_is_worse(finding, &shared->worst)) continue;
        shared->worst = carry_finding(job, profile, finding);
        shared->worst_rank = first;
        shared->of_one_rank = ranks - first == 1;
    }
    arreach(unchecked, findings->unchecked) add_unchecked(job, unchecked);
}

void shared_findings_list(Job *job) {
    Arena *arena = &job->parts->texts;
    size_t ranks = arrlenu(job->ranks);
    for (ptrdiff_t i = 0; i < shlen(job->parts->findings); i++) {
        const SharedFinding *shared = &job->parts->findings[i];
        const Rank *rank = &job->ranks[shared->worst_rank];
        const char *whose =
            shared->of_one_rank ? arena_printf(arena, "rank %d", rank->number) : rank->file;
        Finding finding = shared->worst;
        if (shared->ranks == 1)
            finding.evidence = arena_printf(arena, "%s On %s only.", finding.evidence, whose);
        else if (job->ranks[0].file != arrlast(job->ranks).file) // or one file holds them all
            finding.evidence =
                arena_printf(arena, "%s On %zu of %zu ranks; these figures are those of %s.",
                             finding.evidence, shared->ranks, ranks, whose);
        arrput(job->findings.list, finding);
    }
}
