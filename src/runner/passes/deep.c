// Chooses the launches that matter, and runs the program again for their counters and lines.
#include "runner/passes/deep.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "findings/kernel/counts_from.h"
#include "record/settings.h"

// A launch shape matters if it takes this share of all kernels' time.
static const double LEAST_SHARE = 0.01;
enum { MOST_SHAPES = 24, MOST_SHAPES_OF_KERNEL = 3, MOST_LINE_RUNS = 4 };
// For a gate, which cannot pass a kernel that was not counted.
enum { MOST_SHAPES_FOR_GATE = 128 };

typedef struct {
    const Subject *subject;
    const LaunchShape *shape;
} ChosenLaunch;

static int longest_shape_first(const void *a, const void *b) {
    return COMPARE(((const ChosenLaunch *)b)->shape->time, ((const ChosenLaunch *)a)->shape->time);
}

// A kernel's longest shapes stand for the rest, if the kernel as a whole matters.
static ChosenLaunch *choose_launches(const Subject *subjects, bool for_gate) {
    size_t most = for_gate ? MOST_SHAPES_FOR_GATE : MOST_SHAPES;
    ChosenLaunch *chosen = NULL;
    arreach(subject, subjects) {
        if (subject->importance < LEAST_SHARE && !for_gate) continue;
        ChosenLaunch *own = NULL;
        arreach(shape, subject->shapes) arrput(own, ((ChosenLaunch){subject, shape}));
        arrsort(own, longest_shape_first);
        for (size_t i = 0; i < arrlenu(own) && i < MOST_SHAPES_OF_KERNEL; i++) {
            double share =
                as_double(own[i].shape->time) / as_double(subject->time) * subject->importance;
            if (i == 0 || for_gate || share >= LEAST_SHARE) arrput(chosen, own[i]);
        }
        arrfree(own);
    }
    arrsort(chosen, longest_shape_first);
    if (arrlenu(chosen) > most) arrsetlen(chosen, most);
    return chosen;
}

static void ask_for_launches(Environment *environment, const Profile *profile,
                             const ChosenLaunch *chosen, size_t count) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    for (const ChosenLaunch *choice = chosen; choice < chosen + count; choice++) {
        fprintf(stream, "%.0f %d %s\n", choice->shape->blocks, choice->shape->threads,
                profile_string(profile, choice->subject->symbol));
    }
    fclose(stream);
    environment_set(environment, SETTING_ONLY_LAUNCHES, "%s", text);
    free(text);
}

// Each is optional: a rule does without what the chip lacks.
static void ask_for_counters(Environment *environment) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    const char *(*const lists[])(size_t) = {load_counter, counts_counter};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        const char *name;
        for (size_t i = 0; (name = lists[list](i)); i++)
            fprintf(stream, "?%s\t\t\t%s\n", name, name);
    }
    fclose(stream);
    environment_set(environment, SETTING_COUNTERS, "%s", text);
    free(text);
}

static Text carry_text(Profile *to, const Profile *from, Text text) {
    return profile_text_of(to, profile_string(from, text));
}

// A later run has other process ids. What it counted goes to the process that ran the kernel.
static uint32_t traced_pid(const Profile *profile, Text kernel) {
    arreach(total, profile->totals) {
        if (total->kind == TOTAL_KERNEL && total->name == kernel) return total->pid;
    }
    return profile->processes->pid;
}

static void carry_samples(Profile *to, const Profile *from) {
    uint32_t last_id = 0;
    arreach(sample, to->samples) if (sample->id > last_id) last_id = sample->id;
    arreach(sample, from->samples) {
        Sample copy = *sample;
        copy.kernel = carry_text(to, from, sample->kernel);
        copy.pid = traced_pid(to, copy.kernel);
        copy.id = ++last_id;
        copy.correlation = 0;
        profile_put(to, &copy);
        arreach(counter, from->counters) {
            if (counter->pid != sample->pid || counter->sample != sample->id) continue;
            profile_put(to, &(Counter){.value = counter->value,
                                       .pid = copy.pid,
                                       .sample = copy.id,
                                       .name = carry_text(to, from, counter->name),
                                       .source = counter->source});
        }
    }
}

static void carry_lines(Profile *to, const Profile *from) {
    arreach(count, from->line_counts) {
        LineCount copy = *count;
        copy.kernel = carry_text(to, from, count->kernel);
        copy.file = carry_text(to, from, count->file);
        copy.name = carry_text(to, from, count->name);
        copy.pid = traced_pid(to, copy.kernel);
        profile_put(to, &copy);
    }
}

static void carry_notices(Profile *to, const Profile *from) {
    arreach(notice, from->notices) {
        const char *text = profile_string(from, notice->text);
        if (notice->level != NOTICE_REPLAY && !profile_find_text(to, text))
            profile_notice(to, notice->level, "%s", text);
    }
}

// Runs the program for counts alone, and adds them to the profile. False if there were none.
static bool run_for_counts(ProgramRun *run, Profile *profile) {
    Environment *environment = &run->environment;
    run->silent = true;
    environment_set(environment, SETTING_PASS, NULL);
    environment_set(environment, SETTING_CALL_SITES, NULL);
    environment_set(environment, SETTING_SENSORS, NULL);
    const char *const unwanted[] = {SETTING_NO_RUNTIME_CALLS, SETTING_NO_DRIVER_CALLS,
                                    SETTING_NO_GPU_WORK, SETTING_NO_MANAGED};
    for (size_t i = 0; i < COUNT_OF(unwanted); i++) environment_set(environment, unwanted[i], "1");

    Profile *again = profile_new(run->request->backend->id);
    Outcome outcome = {0};
    Error error;
    if (!launch_program(run, again, &outcome, &error))
        profile_notice(profile, NOTICE_WARNING, "--deep could not run the program again: %s",
                       error.message);
    carry_samples(profile, again);
    carry_lines(profile, again);
    carry_notices(profile, again);
    bool counted = again->samples || again->line_counts;
    if (!counted && !again->notices && outcome_status(&outcome))
        profile_notice(profile, NOTICE_WARNING,
                       "--deep counted nothing: run again, with no standard input, the program "
                       "ended with status %d.",
                       outcome_status(&outcome));
    profile_free(again);
    profile_finish(profile);
    return counted && !outcome.signal && !outcome_was_stopped(&outcome);
}

// The longest shape of each kernel that has a finding with no line, largest saving first.
static ChosenLaunch *choose_with_findings(const Profile *profile, const ChosenLaunch *chosen,
                                          RuleSet named) {
    Metrics *metrics = metrics_new(profile);
    Findings findings = findings_of(profile, metrics, NULL, named);
    ChosenLaunch *kept = NULL;
    arreach(finding, findings.list) {
        arreach(choice, chosen) {
            bool wanted = finding->kernel == choice->subject->symbol && !finding->line;
            arreach(earlier, kept) wanted &= earlier->subject != choice->subject;
            if (wanted) arrput(kept, *choice);
        }
    }
    findings_free(&findings);
    metrics_free(metrics);
    return kept;
}

static const char *plural_ending(size_t count) { return count == 1 ? "" : "s"; }

static bool collect_counters(const ProgramRun *traced, const ChosenLaunch *chosen,
                             uint32_t launches, Profile *profile) {
    listener_tell(traced->listener, NEWS_STEP, 0,
                  "--deep: running the program again, with its output hidden, for the counters of "
                  "%zu kernel%s.",
                  arrlenu(chosen), plural_ending(arrlenu(chosen)));
    ProgramRun run = launch_repeat_of(traced);
    ask_for_launches(&run.environment, profile, chosen, arrlenu(chosen));
    ask_for_counters(&run.environment);
    environment_set(&run.environment, SETTING_LAUNCHES_PER_KERNEL, "%" PRIu32, launches);
    bool counted = run_for_counts(&run, profile);
    environment_free(&run.environment);
    return counted;
}

// CUPTI counts on the lines of one kernel in a run, and not while it replays kernels for counters.
// False if that gave no line.
static bool collect_lines(const ProgramRun *traced, const ChosenLaunch *choice, Profile *profile) {
    listener_tell(traced->listener, NEWS_STEP, 0,
                  "--deep: running it again, for the source lines of %s().", choice->subject->name);
    ProgramRun run = launch_repeat_of(traced);
    ask_for_launches(&run.environment, profile, choice, 1);
    environment_set(&run.environment, SETTING_COUNTERS, NULL);
    environment_set(&run.environment, SETTING_LINE_COUNTS, "1");
    size_t before = arrlenu(profile->line_counts);
    bool counted = run_for_counts(&run, profile), placed = false;
    environment_free(&run.environment);
    for (size_t i = before; i < arrlenu(profile->line_counts); i++)
        placed |= profile->line_counts[i].line != 0;
    if (counted && !placed)
        profile_notice(profile, NOTICE_NOTE,
                       "For source lines in kernels, build with nvcc -lineinfo.");
    return counted && placed;
}

static void collect_all_lines(const ProgramRun *traced, const ChosenLaunch *chosen, RuleSet named,
                              Profile *profile) {
    ChosenLaunch *faulty = choose_with_findings(profile, chosen, named);
    size_t done = 0, count = arrlenu(faulty);
    while (done < count && done < MOST_LINE_RUNS && collect_lines(traced, &faulty[done], profile))
        done++;
    if (done == MOST_LINE_RUNS && done < count)
        profile_notice(
            profile, NOTICE_NOTE,
            "--deep finds the source lines of %d kernels at a time. Mend those first, or "
            "use --backend soft for all.",
            MOST_LINE_RUNS);
    arrfree(faulty);
}

void deep_collect(const ProgramRun *traced, Profile *profile) {
    RuleSet named = traced->request->gated_rules;
    Metrics *metrics = metrics_new(profile);
    Arena names = {0};
    Diagnosis trace = {.profile = profile, .metrics = metrics, .arena = &names};
    subjects_gather(&trace);
    metrics_free(metrics);
    ChosenLaunch *chosen = choose_launches(trace.subjects, named != 0);
    if (chosen && collect_counters(traced, chosen, profile->launches_per_kernel, profile))
        collect_all_lines(traced, chosen, named, profile);
    arrfree(chosen);
    subjects_free(&trace);
    arena_free(&names);
}
