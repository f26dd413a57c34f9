// Runs a rule's check on the kernels that have its evidence, and names those that lack it.
#include "findings/kernel/evidence.h"

#include "profile/source.h"

// No saving in a kernel with less of all kernels' time is reported, unless the rule is named.
static const double NEGLIGIBLE = 0.01;

typedef enum { EVIDENCE_NONE, EVIDENCE_SOME, EVIDENCE_ALL } Evidence;

// With neither, it is the launch shapes.
typedef struct {
    const Count *counts;
    bool (*traffic)(const Subject *subject);
} Needed;

static Evidence evidence_of_counts(const Subject *subject, const Count *needed) {
    bool any = false, all = true;
    for (; *needed != COUNT_KINDS; needed++) {
        bool known = is_known(subject->counts.of[*needed]);
        any |= known;
        all &= known;
    }
    return all ? EVIDENCE_ALL : any ? EVIDENCE_SOME : EVIDENCE_NONE;
}

static Evidence evidence_of_launches(const Subject *subject) {
    if (!subject->architecture || !subject->device->sm_count) return EVIDENCE_NONE;
    bool any = false, all = true;
    arreach(shape, subject->shapes) {
        any |= shape->blocks > 0 && shape->threads;
        all &= shape->blocks > 0 && shape->threads;
    }
    if (!any || (!is_known(subject->time) && !(counts_steps(&subject->counts) > 0)))
        return EVIDENCE_NONE;
    return all ? EVIDENCE_ALL : EVIDENCE_SOME;
}

static Evidence evidence_of_kernel(const Subject *subject, Needed needed) {
    if (needed.traffic) return needed.traffic(subject) ? EVIDENCE_ALL : EVIDENCE_NONE;
    return needed.counts ? evidence_of_counts(subject, needed.counts)
                         : evidence_of_launches(subject);
}

// PyTorch does not run on the software device.
static const char *remedy_for_counts(const Diagnosis *diagnosis) {
    const Profile *profile = diagnosis->profile;
    if (diagnosis->framework == FRAMEWORK_PYTORCH)
        return "Run the script under warpsight --deep for its counters.";
    if (!profile_has_trait(profile, TRAIT_REPEATABLE))
        return "Run the program under warpsight --deep, or with --backend soft, for its counts.";
    if (profile->samples || profile_counters_were_denied(profile))
        return "--backend soft gives all counts of all kernels.";
    return "Add --deep for the counts, or --backend soft to count with no GPU.";
}

static const char *remedy_for_evidence(const Diagnosis *diagnosis, Needed needed) {
    NumberSource traffic = profile_source(diagnosis->profile, NUMBERS_TRAFFIC);
    if (needed.traffic && traffic.source == SOURCE_ABSENT) return traffic.remedy;
    const char *reason = profile_source(diagnosis->profile, NUMBERS_COUNTS).reason;
    if (reason) return reason;
    return needed.counts || needed.traffic
               ? remedy_for_counts(diagnosis)
               : "Run the program under warpsight for its launch shapes and its device.";
}

static void check_each_kernel(Diagnosis *diagnosis, Needed needed, KernelCheck *check) {
    const Subject *first = NULL;
    size_t lacking = 0, judged = 0;
    arreach(subject, diagnosis->subjects) {
        if (subject->in_library) continue;
        Evidence evidence = evidence_of_kernel(subject, needed);
        if (evidence != EVIDENCE_NONE && check) check(diagnosis, subject);
        judged += evidence == EVIDENCE_ALL;
        bool negligible =
            !diagnosis->named && is_known(subject->time) && subject->importance < NEGLIGIBLE;
        if (evidence != EVIDENCE_ALL && !negligible && !lacking++) first = subject;
    }
    if (!lacking) return;
    const char *text = remedy_for_evidence(diagnosis, needed);
    if (judged && lacking == 1)
        text = arena_printf(diagnosis->arena, "The evidence is missing for %s(). %s", first->name,
                            text);
    else if (judged)
        text = arena_printf(diagnosis->arena,
                            "The evidence is missing for %zu kernels, such as %s(). %s", lacking,
                            first->name, text);
    rule_lacks(diagnosis, text);
}

void check_counted(Diagnosis *diagnosis, const Count *needed, KernelCheck *check) {
    check_each_kernel(diagnosis, (Needed){.counts = needed}, check);
}

void check_traffic(Diagnosis *diagnosis, bool (*shows)(const Subject *subject),
                   KernelCheck *check) {
    check_each_kernel(diagnosis, (Needed){.traffic = shows}, check);
}

void check_launched(Diagnosis *diagnosis, KernelCheck *check) {
    check_each_kernel(diagnosis, (Needed){0}, check);
}
