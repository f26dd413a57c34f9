// Prices proposals. Fixes are applied one on top of the other, and each is credited with what it
// takes off the run that the earlier ones left: no time is claimed twice.
#include "findings/pricing.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "findings/kernel/subject.h"
#include "findings/place.h"
#include "findings/replay/host_noise.h"
#include "findings/replay/tracing.h"
#include "profile/source.h"

// A saving matters if it is all of: this share of the time that CUDA accounts for, this share of
// the whole run, and more than run-to-run noise.
static const double LEAST_DEVICE_SHARE = 0.02, LEAST_RUN_SHARE = 0.001;
enum { LEAST_SAVING_NS = 100000, LEAST_KERNEL_SAVING_NS = 2000 };

static Proposal *add_proposal(Diagnosis *diagnosis, const Finding *finding) {
    Proposal proposal = {.finding = *finding, .rule = diagnosis->rule, .named = diagnosis->named};
    Finding *copy = &proposal.finding;
    copy->rule = diagnosis->rule->id;
    if (!copy->example) copy->example = diagnosis->rule->example;
    // The examples are CUDA C.
    if (diagnosis->pytorch && !finding->kernel) copy->example = NULL;
    if (copy->cost <= 0) copy->cost = UNKNOWN(Time); // the rule gave none
    copy->saving = copy->start = copy->end = UNKNOWN(Time);
    arrput(diagnosis->proposals, proposal);
    return &arrlast(diagnosis->proposals);
}

static int by_step(const void *a, const void *b) {
    return COMPARE(((const Change *)a)->step, ((const Change *)b)->step);
}

void rule_propose_with_outlay(Diagnosis *diagnosis, const Finding *finding, Change *changes,
                              Outlay outlay) {
    if (arrlen(changes) == 0) {
        arrfree(changes);
        return;
    }
    bool sorted = true;
    for (size_t i = 1; i < arrlenu(changes); i++) sorted &= changes[i - 1].step <= changes[i].step;
    if (!sorted) arrsort(changes, by_step);
    Proposal *proposal = add_proposal(diagnosis, finding);
    proposal->changes = changes;
    proposal->outlay = outlay;
}

void rule_propose(Diagnosis *diagnosis, const Finding *finding, Change *changes) {
    rule_propose_with_outlay(diagnosis, finding, changes, (Outlay){0});
}

void rule_propose_unpriced(Diagnosis *diagnosis, const Finding *finding, Change *changes) {
    if (!changes) return;
    rule_propose(diagnosis, finding, changes);
    arrlast(diagnosis->proposals).kind = PROPOSAL_ESTIMATE;
}

void rule_propose_kernel(Diagnosis *diagnosis, const Finding *finding, double share,
                         bool by_counts) {
    Proposal *proposal = add_proposal(diagnosis, finding);
    proposal->kind = PROPOSAL_KERNEL;
    proposal->by_counts = by_counts;
    proposal->share = is_known(share) ? fmin(fmax(share, 0), 1) : share;
}

void rule_propose_estimate(Diagnosis *diagnosis, const Finding *finding, Time saving,
                           const Call *call) {
    Proposal *proposal = add_proposal(diagnosis, finding);
    proposal->kind = PROPOSAL_ESTIMATE;
    proposal->finding.saving = saving;
    size_t processes = arrlenu(diagnosis->profile->processes);
    if (!diagnosis->model && processes > 1)
        proposal->finding.evidence =
            arena_printf(diagnosis->arena, "%s These are sums over %zu processes.",
                         finding->evidence, processes);
    if (call) place_at_call(diagnosis, call, &proposal->finding);
}

void rule_propose_estimate_with_outlay(Diagnosis *diagnosis, const Finding *finding, Time gain,
                                       Outlay outlay) {
    rule_propose_estimate(diagnosis, finding, later(gain - outlay.least, 0), NULL);
    arrlast(diagnosis->proposals).outlay = outlay;
}

static bool can_replay(const Diagnosis *diagnosis) {
    return diagnosis->model && diagnosis->model->timed;
}

static Time total_time(const Profile *profile, TotalKind kind) {
    Time sum = 0;
    arreach(total, profile->totals) {
        if (total->kind == kind && total->time > 0)
            sum = earlier(sum + earlier(total->time, TIME_LIMIT), TIME_LIMIT);
    }
    return sum;
}

// A run with no graph does not show how closely a graph's kernels follow each other.
static void take_graph_gap(Model *model, double gap_ns) {
    arreach(kernel, model->profile->kernels) if (kernel->graph) return;
    if (is_known(gap_ns))
        model->latencies[PACE_GRAPH].queue = (Time)fmin(fmax(gap_ns, 0), STALL_NS);
}

Pricing pricing_begin(Diagnosis *diagnosis) {
    const Profile *profile = diagnosis->profile;
    Pricing pricing = {.kernel_time = total_time(profile, TOTAL_KERNEL),
                       .kernel_left = xcalloc(profile_text_count(profile) + 1, sizeof(Time))};
    arreach(subject, diagnosis->subjects) {
        pricing.kernel_left[subject->symbol] = earlier(later(subject->time, 0), TIME_LIMIT);
    }
    if (!can_replay(diagnosis)) {
        pricing.whole = pricing.device_bound =
            pricing.kernel_time + total_time(profile, TOTAL_COPY);
        return pricing;
    }
    Model *model = diagnosis->model;
    // Without calls, the gaps between kernels are copied from the recording: nothing is modelled.
    if (arrlen(profile->calls)) {
        diagnosis->findings->recorded = model->recorded;
        diagnosis->findings->replayed = replay(model, NULL);
    }
    // Another tool's file may come from another host, with the same card.
    double bare = diagnosis->calibration->launch_ns;
    bool applies = is_known(bare) && profile_has_trait(profile, TRAIT_REPEATABLE);
    if (profile_has_trait(profile, TRAIT_TRACING_IN_TIMES))
        tracing_remove(model, applies ? (Time)fmin(bare, STALL_NS) : UNKNOWN(Time));
    if (applies) take_graph_gap(model, diagnosis->calibration->graph_gap_ns);
    if (profile_times_are_estimated(profile)) host_noise_remove(model);
    pricing.current = pricing.whole = pricing.device_bound = replay(model, NULL);
    return pricing;
}

static bool loads_code(const Model *model, const Step *step) {
    const char *name = profile_string(model->profile, step_call(model, step)->name);
    return strstr(name, "ModuleLoad") || strstr(name, "LibraryLoad");
}

// A program that loads code itself has just compiled it, or looked for it in a cache. So the host's
// time round a load, from the work before it to the work after, is paid once for each kernel.
static void leave_compiling_behind(Model *model) {
    struct {
        uint32_t *steps; // a vector, since the thread last gave work
        bool loaded;
    } *threads = xcalloc(arrlenu(model->threads) + 1, sizeof *threads);
    model_each(model, step) {
        if (step->kind != STEP_CALL) continue;
        __typeof__(threads) thread = &threads[step->thread];
        arrput(thread->steps, step_index(model, step));
        thread->loaded |= !role_gives_work(step->role) && loads_code(model, step);
        arreach(index, thread->loaded ? thread->steps : NULL) model->steps[*index].gap = 0;
        if (thread->loaded || role_gives_work(step->role)) arrsetlen(thread->steps, 0);
        if (role_gives_work(step->role)) thread->loaded = false;
    }
    for (size_t i = 0; i < arrlenu(model->threads); i++) arrfree(threads[i].steps);
    free(threads);
}

// Later findings are weighed against the run's steady part, whether or not start-up was reported.
static void leave_startup_behind(Pricing *pricing, Model *model) {
    for (uint32_t i = 1; i < model->count; i++)
        if (model->steps[i].kind == STEP_STARTUP || model->steps[i].kind == STEP_JIT)
            model->steps[i].duration = 0;
    leave_compiling_behind(model);
    pricing->device_bound = replay_device_bound(model);
    pricing->current = pricing->whole = replay(model, NULL);
}

static Time least_saving(const Pricing *pricing, const Proposal *proposal) {
    if (proposal->kind == PROPOSAL_KERNEL)
        return later((Time)(LEAST_DEVICE_SHARE * (double)pricing->kernel_time),
                     LEAST_KERNEL_SAVING_NS);
    double share = fmax(proposal->rule->least_share, LEAST_DEVICE_SHARE);
    double least =
        fmax(share * (double)pricing->device_bound, LEAST_RUN_SHARE * (double)pricing->whole);
    return later((Time)least, LEAST_SAVING_NS);
}

// A named rule's finding stays if its fix, were it the only one, would shorten the kernel at all,
// or the run by more than a call takes.
static bool stays_because_named(const Proposal *proposal) {
    if (!proposal->named) return false;
    return proposal->kind == PROPOSAL_KERNEL ? proposal->share > 0
                                             : proposal->alone >= USUAL_LAUNCH_CALL_NS;
}

// By kernel, for those that head a brood: the part of the brood's time that is of this name.
static double *parts_of_broods(const Model *model, Text name) {
    const Kernel *kernels = model->profile->kernels;
    double *parts = xcalloc(arrlenu(kernels) + 1, sizeof *parts);
    arreach(kernel, kernels) {
        uint32_t head = model->broods[kernel - kernels].head;
        const BroodPlace *brood = &model->broods[head];
        double whole = (double)later(brood->busy, brood->end - kernels[head].start);
        if (kernel->name == name && brood->end && DURATION(kernel) > 0)
            parts[head] += (double)DURATION(kernel) / whole;
    }
    return parts;
}

// The share is of the kernel's own time, and its steps may also hold page faults.
static Change *kernel_changes(const Model *model, const Proposal *proposal, Time own_time) {
    Change *changes = NULL;
    double time = 0;
    Text name = proposal->finding.kernel;
    double *parts = model->broods ? parts_of_broods(model, name) : NULL;
    model_each(model, step) {
        const Kernel *kernel = step_kernel(model, step);
        if (!kernel) continue;
        double part =
            parts && model->broods[step->record].end ? parts[step->record] : kernel->name == name;
        if (!part) continue;
        arrput(changes,
               ((Change){.step = step_index(model, step), .gap = 1, .duration = (float)part}));
        time += part * (double)step->duration;
    }
    free(parts);
    double share = known_or(proposal->share, 0) * fmin((double)own_time / time, 1);
    arreach(change, changes) change->duration = (float)(1 - share * change->duration);
    return changes;
}

// The most that a proposal saves on top of the accepted ones, or unknown.
static Time price_proposal(const Pricing *pricing, Diagnosis *diagnosis, Proposal *proposal) {
    if (proposal->kind == PROPOSAL_ESTIMATE) return proposal->finding.saving;
    if (proposal->kind == PROPOSAL_KERNEL) {
        Time left = pricing->kernel_left[proposal->finding.kernel];
        if (!is_known(proposal->share) || !is_known(proposal->finding.cost)) return UNKNOWN(Time);
        Time most = (Time)(proposal->share * (double)left);
        if (!can_replay(diagnosis) ||
            (most < least_saving(pricing, proposal) && !proposal->by_counts))
            return most;
        arrfree(proposal->changes);
        proposal->changes = kernel_changes(diagnosis->model, proposal, left);
        return earlier(most,
                       later(pricing->current - replay(diagnosis->model, proposal->changes), 0));
    }
    if (!can_replay(diagnosis)) return UNKNOWN(Time);
    Time gain = pricing->current - replay(diagnosis->model, proposal->changes);
    return later(gain - proposal->outlay.least, 0);
}

// Its fix may cost more than it gains, so later findings are priced without it.
static void accept_unpriced(Diagnosis *diagnosis, Proposal *proposal, Time at_stake) {
    proposal->finding.at_stake = at_stake;
    proposal->finding.saving = UNKNOWN(Time);
    if (proposal->changes) place_at_changes(diagnosis, proposal->changes, true, &proposal->finding);
    arrput(diagnosis->findings->list, proposal->finding);
}

static void accept_priced(Pricing *pricing, Diagnosis *diagnosis, Proposal *proposal, Time saving) {
    Finding *finding = &proposal->finding;
    Model *model = diagnosis->model;
    finding->saving = saving;
    if (proposal->kind == PROPOSAL_KERNEL) {
        Time *left = &pricing->kernel_left[finding->kernel];
        if (model && !proposal->changes) proposal->changes = kernel_changes(model, proposal, *left);
        if (saving > 0) *left -= (Time)(proposal->share * (double)*left);
    }
    if (proposal->changes) {
        place_at_changes(diagnosis, proposal->changes, proposal->kind != PROPOSAL_KERNEL, finding);
        replay_commit(model, proposal->changes);
        // A kernel's saving may have been capped, and an outlay is no part of the model.
        bool is_whole = proposal->kind != PROPOSAL_KERNEL && !proposal->outlay.most && saving > 0;
        if (can_replay(diagnosis))
            pricing->current = is_whole ? pricing->current - saving : replay(model, NULL);
    }
    if (saving > finding->cost)
        finding->cost = can_replay(diagnosis) ? pricing->whole : UNKNOWN(Time);
    arrput(diagnosis->findings->list, *finding);
}

static int by_saving_alone(const void *left, const void *right) {
    const Proposal *a = left, *b = right;
    if (a->alone != b->alone) return COMPARE(b->alone, a->alone);
    if (a->finding.waste != b->finding.waste) return COMPARE(b->finding.waste, a->finding.waste);
    return strcmp(a->finding.title, b->finding.title);
}

void pricing_judge_stage(Pricing *pricing, Diagnosis *diagnosis, Stage stage) {
    arreach(proposal, diagnosis->proposals) {
        Time kernel_time = pricing->kernel_left[proposal->finding.kernel];
        if (proposal->kind == PROPOSAL_KERNEL)
            proposal->finding.cost = kernel_time ? kernel_time : UNKNOWN(Time);
        proposal->alone = price_proposal(pricing, diagnosis, proposal);
    }
    arrsort(diagnosis->proposals, by_saving_alone);

    bool untouched = true;
    arreach(proposal, diagnosis->proposals) {
        Time least = least_saving(pricing, proposal), saving = proposal->alone;
        if (stays_because_named(proposal)) least = 0;
        if (!untouched && (saving >= least || proposal->by_counts))
            saving = price_proposal(pricing, diagnosis, proposal);
        Time doubt = is_known(saving) ? proposal->outlay.most - proposal->outlay.least : 0;
        if (!is_known(saving) || saving - doubt >= least) {
            accept_priced(pricing, diagnosis, proposal, saving - doubt);
            untouched = false;
        } else if (saving >= least) {
            accept_unpriced(diagnosis, proposal, saving);
        } else if (proposal->by_counts && saving > 0) {
            accept_priced(pricing, diagnosis, proposal, saving);
            untouched = false;
        } else if (proposal->by_counts) {
            proposal->share = UNKNOWN(double);
            arrfree(proposal->changes);
            accept_priced(pricing, diagnosis, proposal, UNKNOWN(Time));
        }
        arrfree(proposal->changes);
    }
    arrfree(diagnosis->proposals);
    if (stage == STAGE_ONCE && can_replay(diagnosis))
        leave_startup_behind(pricing, diagnosis->model);
}

void pricing_end(Pricing *pricing) { free(pricing->kernel_left); }
