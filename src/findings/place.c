// Tells where a finding shows, by a vote among the calls that its fix changes.
#include "findings/place.h"

#include <math.h>

#include "base/text.h"

// Ranges are looked up for at most this many calls, drawn by weight.
enum { PROBES = 64 };

// Host time of this length before a call is a place in itself.
enum { OWN_PLACE_NS = 1000000 };

typedef struct {
    const Call *call; // NULL if not recorded
    uint32_t pid;
    Time start, end;
    double weight;
} SuspectCall;

typedef struct {
    SuspectCall suspect;
    Time moment;
    const Range *operation, *range, *function; // the outermost, and the two innermost
} RangeProbe;

typedef struct {
    uint64_t key;
    double weight;
    const CallSite *site;
} SiteTally;

static SuspectCall suspect_at(const Model *model, const Change *change) {
    const Step *step = &model->steps[change->step];
    double in_gap = fabs((double)step->gap * (1 - change->gap));
    double in_step = fabs((double)step->duration * (1 - change->duration));
    SuspectCall suspect = {.call = step_call(model, step), .weight = 1 + in_gap + in_step};
    if (step_is_work(step)) {
        Work work = step_work(model, step);
        return (SuspectCall){suspect.call, work.pid, work.start, work.end, suspect.weight};
    }
    bool before = step_on_host(step) && in_gap > OWN_PLACE_NS && in_gap > in_step;
    suspect.pid = suspect.call->pid;
    suspect.start = suspect.call->start - (before ? step->gap : 0);
    suspect.end = before ? suspect.call->start : suspect.call->end;
    return suspect;
}

// ---- Call sites ----

typedef struct {
    uint64_t key;
    const CallSite *value;
} SiteOfCall;

typedef struct {
    SiteOfCall *sites;  // by process and correlation
    SiteTally *tallies; // by line, or else by function
    struct {
        Text key;     // an API function
        double value; // the weight of its calls since the last that has a site
    } * unplaced;
} SiteVote;

static SiteVote site_vote_begin(const Profile *profile) {
    SiteVote vote = {0};
    arreach(site, profile->call_sites) {
        uint64_t key = pair_key(site->pid, site->correlation);
        if (site->function || site->line) hmput(vote.sites, key, site);
    }
    return vote;
}

// Stacks are sampled ever more thinly, so a call with one stands for those before it with none.
static void site_vote_add(SiteVote *vote, const SuspectCall *suspect) {
    if (!vote->sites || !suspect->call) return;
    uint64_t call = pair_key(suspect->call->pid, suspect->call->correlation);
    const CallSite *site = hmget(vote->sites, call);
    Text function = suspect->call->name;
    double weight = hmget(vote->unplaced, function) + suspect->weight;
    hmput(vote->unplaced, function, site ? 0 : weight);
    if (!site) return;
    uint64_t key = site->line ? pair_key(site->file, site->line) : site->function;
    SiteTally tally = hmgets(vote->tallies, key);
    hmputs(vote->tallies, ((SiteTally){key, tally.weight + weight, site}));
}

static const CallSite *site_vote_end(SiteVote *vote) {
    SiteTally best = {0};
    for (ptrdiff_t i = 0; i < hmlen(vote->tallies); i++)
        if (vote->tallies[i].weight > best.weight) best = vote->tallies[i];
    hmfree(vote->sites);
    hmfree(vote->tallies);
    hmfree(vote->unplaced);
    return best.site;
}

static bool function_gives_work(const Model *model, SiteOfCall *sites, Text function) {
    model_each(model, step) {
        if (step->kind != STEP_CALL || !role_gives_work(step->role)) continue;
        uint64_t call = pair_key(step_call(model, step)->pid, step_call(model, step)->correlation);
        const CallSite *site = hmget(sites, call);
        if (site && site->function == function) return true;
    }
    return false;
}

// A helper that only asks is not at fault: the code that calls it between launches is. Gives that
// code's site in `outer`, or else `site` itself.
static const CallSite *site_outside_helper(const Model *model, const CallSite *site,
                                           CallSite *outer) {
    const Caller *caller = NULL;
    arreach(one, model->profile->callers) {
        if (one->pid == site->pid && one->correlation == site->correlation) caller = one;
    }
    if (!caller) return site;
    SiteVote all = site_vote_begin(model->profile);
    bool is_helper = !function_gives_work(model, all.sites, site->function) &&
                     function_gives_work(model, all.sites, caller->function);
    site_vote_end(&all);
    *outer = (CallSite){.function = caller->function, .file = caller->file, .line = caller->line};
    return is_helper ? outer : site;
}

// ---- Ranges ----

static RangeProbe probe_at(const SuspectCall *suspect) {
    const Call *call = suspect->call;
    bool before = suspect->end == call->start && suspect->start < call->start;
    Time start = before ? suspect->start : call->start, end = before ? suspect->end : call->end;
    return (RangeProbe){.suspect = *suspect,
                        .moment = is_known(start) ? start + (end - start) / 2 : start};
}

// Python frames of PyTorch itself, of other packages and of built-ins are not the user's.
static bool is_users_function(const char *name) {
    return strstr(name, ".py(") && !text_starts_with(name, "torch/") && name[0] != '<' &&
           !strstr(name, "-packages/") && !strstr(name, "/lib/python");
}

// Ranges come in order of start, so the first around a moment is the outermost.
static void record_enclosing_range(const Profile *profile, RangeProbe *probe, const Range *range) {
    const Call *call = probe->suspect.call;
    if (range->pid != call->pid || range->thread != call->thread) return;
    const char *name = profile_string(profile, range->name);
    if (!*name || text_starts_with(name, "ProfilerStep#")) return;
    if (range->kind == RANGE_NVTX) probe->range = range;
    if (range->kind == RANGE_OPERATOR && !probe->operation) probe->operation = range;
    if (range->kind == RANGE_FUNCTION && is_users_function(name)) probe->function = range;
}

static int by_probe_moment(const void *a, const void *b) {
    return COMPARE(((const RangeProbe *)a)->moment, ((const RangeProbe *)b)->moment);
}

static void find_ranges(const Profile *profile, RangeProbe *probes, size_t count) {
    qsort(probes, count, sizeof *probes, by_probe_moment);
    size_t first = 0;
    arreach(range, profile->ranges) {
        while (first < count && probes[first].moment < range->start) first++;
        if (first == count) break;
        for (size_t i = first; i < count && probes[i].moment < range->end; i++)
            record_enclosing_range(profile, &probes[i], range);
    }
}

static Text probe_name(const RangeProbe *probe) {
    return probe->operation ? probe->operation->name : probe->range ? probe->range->name : 0;
}

static const RangeProbe *commonest_probe(const RangeProbe *probes, size_t count) {
    const RangeProbe *best = NULL;
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        size_t votes = 0;
        for (size_t j = 0; j < count; j++)
            votes += probe_name(&probes[j]) == probe_name(&probes[i]);
        if (votes > most) {
            best = &probes[i];
            most = votes;
        }
    }
    return best;
}

// ---- The caller, in words ----

static const char *join_caller_text(Arena *arena, const char *text, const char *link,
                                    const char *more) {
    return text ? arena_printf(arena, "%s%s%s", text, link, more) : more;
}

static const char *operator_name(const Profile *profile, const Range *operation) {
    static const char backward[] = "autograd::engine::evaluate_function: ";
    const char *name = profile_string(profile, operation->name);
    return text_starts_with(name, backward) ? name + strlen(backward) : name;
}

static void describe_place(Diagnosis *diagnosis, const CallSite *site, const RangeProbe *probe,
                           Finding *finding) {
    const Profile *profile = diagnosis->profile;
    Arena *arena = diagnosis->arena;
    const char *caller = NULL;
    if (site && site->line && !finding->line) {
        finding->file = profile_string(profile, site->file);
        finding->line = site->line;
    }
    if (probe && probe->operation)
        caller = operator_name(profile, probe->operation);
    else if (site && site->function)
        caller = profile_string(profile, site->function);
    if (probe && probe->function)
        caller = join_caller_text(arena, caller, ", under ",
                                  profile_string(profile, probe->function->name));
    else if (probe && probe->range)
        caller = join_caller_text(
            arena, caller, ", in ",
            arena_printf(arena, "range \"%s\"", profile_string(profile, probe->range->name)));
    finding->caller = caller;
}

static void set_finding_moment(const Diagnosis *diagnosis, const SuspectCall *suspect,
                               Finding *finding) {
    finding->pid = suspect->pid;
    if (!diagnosis->model || !diagnosis->model->timed) return;
    finding->start = suspect->start;
    finding->end = suspect->end;
}

void place_at_changes(Diagnosis *diagnosis, const Change *changes, bool on_host, Finding *finding) {
    const Model *model = diagnosis->model;
    SiteVote vote = on_host ? site_vote_begin(diagnosis->profile) : (SiteVote){0};
    SuspectCall heaviest = {0};
    double total = 0;
    arreach(change, changes) {
        SuspectCall suspect = suspect_at(model, change);
        if (suspect.weight > heaviest.weight) heaviest = suspect;
        total += suspect.weight;
        site_vote_add(&vote, &suspect);
    }
    set_finding_moment(diagnosis, &heaviest, finding);

    RangeProbe probes[PROBES];
    size_t count = 0, drawn = 0;
    double passed = 0;
    for (size_t i = 0; diagnosis->profile->ranges && i < arrlenu(changes); i++) {
        SuspectCall suspect = suspect_at(model, &changes[i]);
        passed += suspect.weight;
        for (; drawn < PROBES && ((double)drawn + 0.5) * total / PROBES < passed; drawn++)
            if (suspect.call) probes[count++] = probe_at(&suspect);
    }
    find_ranges(diagnosis->profile, probes, count);
    const CallSite *site = site_vote_end(&vote);
    CallSite outer;
    if (site && role_is_inquiry(model->steps[changes->step].role))
        site = site_outside_helper(model, site, &outer);
    describe_place(diagnosis, site, commonest_probe(probes, count), finding);
}

void place_at_call(Diagnosis *diagnosis, const Call *call, Finding *finding) {
    SuspectCall suspect = {call, call->pid, call->start, call->end, 1};
    SiteVote vote = site_vote_begin(diagnosis->profile);
    site_vote_add(&vote, &suspect);
    set_finding_moment(diagnosis, &suspect, finding);
    RangeProbe probe = probe_at(&suspect);
    find_ranges(diagnosis->profile, &probe, 1);
    describe_place(diagnosis, site_vote_end(&vote), &probe, finding);
}
