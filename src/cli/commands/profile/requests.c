// From the names after --metrics and --events to a profile's requests.
#include "cli/commands/profile/requests.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "cli/console.h"
#include "profile/source.h"

static bool is_raw_counter_name(const char *name) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    return strstr(name, "__") && !name[strspn(name, letters)];
}

static bool explain_unknown_metric(const char *name, bool is_event, Error *error) {
    const char *kind = is_event ? "Event" : "Metric";
    if (metric_named(name, !is_event))
        return error_set(error, "%s \"%s\" cannot be found: ask for it with --%s.", kind, name,
                         is_event ? "metrics" : "events");
    size_t count;
    const Metric *table = metric_table(is_event, &count);
    Suggestion near = {.word = name};
    for (size_t i = 0; i < count; i++) text_suggest(&near, table[i].name);
    if (near.best)
        return error_set(error, "%s \"%s\" cannot be found. Did you mean %s?", kind, name,
                         near.best);
    return error_set(error, "%s \"%s\" cannot be found; --query-%s lists them.", kind, name,
                     is_event ? "events" : "metrics");
}

// Whether a live run on this back end can give it.
static bool metric_is_available(const Metric *metric, const Profile *profile, Error *error) {
    bool measured = profile_source(profile, NUMBERS_COUNTS).source == SOURCE_MEASURED;
    if (measured ? metric->formula != NULL : metric_is_simulated(metric)) return true;
    if (!metric->formula)
        return error_set(error, "\"%s\" has no counter on today's GPUs.", metric->name);
    return error_set(error,
                     "\"%s\" needs a GPU: the software device neither counts it nor models it.",
                     metric->name);
}

typedef struct {
    const Options *options;
    Profile *profile;
    bool live;
    Text **named; // for a live run
    Request *requests;
} Resolver;

static void add_request(Resolver *resolver, const Asked *asked, const char *name) {
    Profile *profile = resolver->profile;
    Request request = {profile_text_of(profile, name), profile_text_of(profile, asked->kernels),
                       profile_text_of(profile, asked->devices), asked->is_event};
    arrput(resolver->requests, request);
}

static void request_all_metrics(Resolver *resolver, const Asked *asked) {
    size_t count;
    const Metric *table = metric_table(asked->is_event, &count);
    Error unused;
    for (size_t i = 0; i < count; i++)
        if (!resolver->live || metric_is_available(&table[i], resolver->profile, &unused))
            add_request(resolver, asked, table[i].name);
}

static Fault request_named_metric(Resolver *resolver, const Asked *asked, const char *name,
                                  Error *error) {
    const Metric *metric = metric_named(name, asked->is_event);
    // An old file may hold metrics of chips that the table does not cover.
    bool in_file = !resolver->live && profile_find_text(resolver->profile, name);
    if (!metric && !is_raw_counter_name(name) && !in_file) {
        explain_unknown_metric(name, asked->is_event, error);
        if (!resolver->options->style.nvprof) return FAULT_BAD_OPTION;
        return console_warning("%s", error->message), FAULT_NONE;
    }
    Metric raw = {.name = name, .formula = name};
    if (resolver->live && !metric_is_available(metric ? metric : &raw, resolver->profile, error))
        console_warning("%s", error->message);
    else
        add_request(resolver, asked, name);
    if (resolver->live) arrput(*resolver->named, profile_find_text(resolver->profile, name));
    return FAULT_NONE;
}

static Fault resolve_requests(Resolver resolver, Error *error) {
    const Options *options = resolver.options;
    Profile *profile = resolver.profile;
    if (!options->asked) return FAULT_NONE;
    Fault fault = FAULT_NONE;
    arreach(asked, options->asked) {
        char *names = xstrdup(asked->names), *rest = names;
        for (char *name; !fault && (name = strsep(&rest, ", "));) {
            if (strcmp(name, "all") == 0)
                request_all_metrics(&resolver, asked);
            else if (*name)
                fault = request_named_metric(&resolver, asked, name, error);
        }
        free(names);
    }
    arrfree(profile->requests);
    profile->requests = resolver.requests;
    if (fault || profile->requests) return fault;
    error_set(error, "None of the events/metrics that were asked for can be collected.");
    return FAULT_CANNOT_PROFILE;
}

Fault requests_resolve_saved(const Options *options, Profile *profile, Error *error) {
    return resolve_requests((Resolver){.options = options, .profile = profile}, error);
}

Fault requests_resolve_live(const Options *options, Profile *profile, Text **named, Error *error) {
    return resolve_requests(
        (Resolver){.options = options, .profile = profile, .live = true, .named = named}, error);
}
