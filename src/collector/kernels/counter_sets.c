// Chooses a chip's counters for the plan's items, and deals them into passes.
#include "collector/kernels/counter_sets.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "collector/kernels/recalled.h"
#include "record/counts.h"
#include "record/settings.h"
#include "record/spool.h"

static void tell_lack_of_counter(CounterSets *sets, size_t index) {
    const PlanItem *item = &sets->plan[index];
    if (item->optional || sets->lack_told[index]) return;
    sets->lack_told[index] = true;
    char *near = strstr(item->name, "__") ? chip_suggest(&sets->chip, item->name) : NULL;
    spool_notice(NOTICE_WARNING, "Metric \"%s\" cannot be found on device %u.%s%s%s", item->name,
                 sets->device, near ? " Did you mean " : "", near ? near : "", near ? "?" : "");
    free(near);
}

static size_t passes_for_counters(const CounterSets *sets, char **names) {
    ChipConfig config;
    CUptiResult result = chip_configure(&sets->chip, (const char **)names, arrlenu(names), &config);
    size_t passes = result ? SIZE_MAX : config.passes;
    chip_config_free(&config);
    return passes;
}

// Takes back the counters from `kept` on if, with them, the set takes more passes than `most` or
// cannot be read at all.
static bool keep_within_passes(const CounterSets *sets, char ***names, size_t kept, size_t most) {
    if (arrlenu(*names) == kept || passes_for_counters(sets, *names) <= most) return true;
    while (arrlenu(*names) > kept) free(arrpop(*names));
    return false;
}

// CUPTI reads the counters of PCIe and NVLink only in a set of their own.
static bool is_of_a_link(const PlanItem *item) {
    return strstr(item->formula, "pcie__") || strstr(item->formula, "nvlrx__") ||
           strstr(item->formula, "nvltx__");
}

static void add_plan_item(CounterSets *sets, size_t index, char ***names) {
    const PlanItem *item = &sets->plan[index];
    size_t kept = arrlenu(*names);
    bool one_pass = setting_on(SETTING_NO_REPLAY);
    if (!counter_plan_choose(&sets->chip, item->formula, names))
        return tell_lack_of_counter(sets, index);
    if (!one_pass && !is_of_a_link(item)) return;
    if (!keep_within_passes(sets, names, kept, one_pass ? 1 : SIZE_MAX - 1) && !item->optional)
        spool_notice(NOTICE_WARNING, "\"%s\" is left out: %s.", item->name,
                     one_pass ? "it needs replay, which is disabled"
                              : "PCIe and NVLink counters need a run with no other metrics");
}

// Deals the counters into sets of one pass each, and keeps set number `pass`. A counter that needs
// several passes by itself is alone in its set, and has its kernel replayed.
static char **keep_counters_of_pass(CounterSets *sets, char **names, int64_t pass) {
    char **kept = NULL;
    for (int64_t dealt = 0; dealt <= pass; dealt++) {
        arreach(name, kept) free(*name);
        arrfree(kept);
        char **rest = NULL;
        arreach(name, names) {
            arrput(kept, *name);
            if (arrlen(kept) > 1 && passes_for_counters(sets, kept) > 1) arrput(rest, arrpop(kept));
        }
        arrfree(names);
        names = rest;
    }
    if (names && !sets->replay_told)
        spool_notice(NOTICE_REPLAY, "The application will be run again, for more events/metrics.");
    sets->replay_told |= names != NULL;
    arreach(name, names) free(*name);
    arrfree(names);
    return kept;
}

// Takes over the names.
static CUptiResult configure_counter_set(const CounterSets *sets, char **names, CounterSet **set) {
    *set = xcalloc(1, sizeof **set);
    (*set)->names = names;
    return chip_configure(&sets->chip, (const char **)names, arrlenu(names), &(*set)->config);
}

static CUptiResult add_lean_set(const CounterSets *sets, CounterSet *set) {
    char **names = NULL;
    arreach(name, set->names) if (!recalled_can_give(*name)) arrput(names, *name);
    if (names && passes_for_counters(sets, names) == 1)
        return configure_counter_set(sets, names, &set->lean);
    arrfree(names);
    return CUPTI_SUCCESS;
}

static CUptiResult new_counter_set(CounterSets *sets, const char *wanted, CounterSet **set) {
    char **names = NULL;
    for (int links = 0; links < 2; links++)
        for (size_t i = 0; wanted[i]; i++)
            if (wanted[i] == '1' && is_of_a_link(&sets->plan[i]) == links)
                add_plan_item(sets, i, &names);
    if (!arrlen(names)) return CUPTI_SUCCESS;
    int64_t pass = setting_number(SETTING_PASS, UNKNOWN(int64_t));
    if (is_known(pass)) names = keep_counters_of_pass(sets, names, pass);
    // A counted kernel is not timed by tracing, so its duration is read too, if that is free.
    size_t kept = arrlenu(names), passes = kept ? passes_for_counters(sets, names) : 1;
    counter_plan_choose(&sets->chip, COUNTER_TIME, &names);
    keep_within_passes(sets, &names, kept, passes);
    CUptiResult result = configure_counter_set(sets, names, set);
    if (result || (*set)->config.passes == 1) return result;
    if (!is_known(pass) && !sets->replay_told) {
        sets->replay_told = true;
        spool_notice(NOTICE_REPLAY,
                     "Some kernel(s) will be replayed on device %u in order to collect all "
                     "events/metrics.",
                     sets->device);
    }
    return add_lean_set(sets, *set);
}

CUptiResult counter_set_for(CounterSets *sets, const char *wanted, const CounterSet **set) {
    if (!sets->made) {
        sh_new_strdup(sets->made);
        sets->lack_told = xcalloc(arrlenu(sets->plan), sizeof(bool));
    }
    if (shgeti(sets->made, wanted) < 0) {
        CounterSet *made = NULL;
        CUptiResult result = new_counter_set(sets, wanted, &made);
        if (result) return result;
        shput(sets->made, wanted, made);
    }
    *set = shget(sets->made, wanted);
    return CUPTI_SUCCESS;
}
