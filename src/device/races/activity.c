// Activities, in chains. Each piece of work in a chain follows the one before, so a clock needs one
// entry for a chain. A chain whose work has all been retired is used again, by any stream.
#include "device/races/activity.h"

#include "base/memory.h"
#include "base/vec.h"

typedef struct {
    Activity *first, *last; // references to those that are not retired
    bool is_spare;
} WorkChain;

static WorkChain *chains;      // a vector
static uint32_t *spare_chains; // a vector; some may have been taken up again
static uint64_t last_number, work_count;

static Activity *activity_new(ActivityKind kind) {
    Activity *activity = xmalloc(sizeof *activity);
    *activity = (Activity){.kind = kind,
                           .references = 1,
                           .number = ++last_number,
                           .retired_at = NOT_YET,
                           .ended_at = NOT_YET};
    return activity;
}

static uint32_t chain_to_continue(const OrderClock *clock, uint32_t wished) {
    if (wished < arrlenu(chains) &&
        (!chains[wished].first || order_clock_entry(clock, wished) >= chains[wished].last->number))
        return wished;
    while (arrlen(spare_chains)) {
        uint32_t spare = arrpop(spare_chains);
        chains[spare].is_spare = false;
        if (!chains[spare].first) return spare;
    }
    arrput(chains, (WorkChain){0});
    return (uint32_t)arrlen(chains) - 1;
}

Activity *activity_of_work(ActivityKind kind, OrderClock **clock, uint32_t *chain) {
    Activity *activity = activity_new(kind);
    work_count++;
    if (kind == ACTIVITY_FUNCTION) activity->before = order_clock_keep(*clock);
    activity->chain = *chain = chain_to_continue(*clock, *chain);
    order_clock_raise(clock, *chain, activity->number);
    activity->clock = order_clock_keep(*clock);
    WorkChain *own = &chains[*chain];
    *(own->first ? &own->last->next_in_chain : &own->first) = activity_keep(activity);
    own->last = activity;
    return activity;
}

Activity *activity_of_host(Activity *function) {
    Activity *activity = activity_new(ACTIVITY_HOST);
    activity->function = activity_keep(function);
    activity->retired_at = activity->number;
    return activity;
}

Activity *activity_keep(Activity *activity) {
    if (activity) activity->references++;
    return activity;
}

void activity_release(Activity *activity) {
    if (!activity || --activity->references) return;
    order_clock_release(activity->clock);
    order_clock_release(activity->before);
    activity_release(activity->function);
    free(activity);
}

void activity_end(Activity *activity) { activity->ended_at = ++last_number; }

uint64_t activities_now(void) { return last_number; }

uint64_t activities_of_work(void) { return work_count; }

bool activities_have_forked(void) { return arrlen(chains) > 1; }

// ---- Order ----

static void (*on_retiring)(Activity *activity);

static void retire_chain_up_to(uint32_t index, uint64_t number) {
    WorkChain *chain = &chains[index];
    while (chain->first && chain->first->number <= number) {
        Activity *activity = chain->first;
        chain->first = activity->next_in_chain;
        activity->retired_at = ++last_number;
        on_retiring(activity);
        activity_release(activity);
    }
    if (chain->first || chain->is_spare) return;
    chain->is_spare = true;
    arrput(spare_chains, index);
}

void activities_retire(OrderClock *clock, void (*visit)(Activity *activity)) {
    on_retiring = visit;
    order_clock_retire(clock, retire_chain_up_to);
}

bool activity_precedes(const Activity *a, const Activity *b) {
    if (a == b) return true;
    if (a->function) a = a->function;
    if (a->retired_at < b->number) return true;
    if (a->kind == ACTIVITY_HOST || a == b->function) return false;
    return order_clock_entry((b->function ?: b)->clock, a->chain) >= a->number;
}
