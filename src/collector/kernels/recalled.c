// Keeps launches' counters by what decides their addresses.
#include "collector/kernels/recalled.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "collector/kernels/kernel_code.h"

enum { MOST_KEPT = 1 << 16 };

static struct {
    uint64_t key;
    double *value;
} * kept;

// To change sets costs as much as six launches with the whole one. So it takes a streak of launches
// that could do with less, and twice as long a one after each change back.
static uint64_t streak, streak_needed = 2;

bool recalled_can_give(const char *counter) {
    return text_starts_with(counter, "smsp__sass_") && strstr(counter, "data_bytes") &&
           (text_ends_with(counter, ".pct") || text_ends_with(counter, ".sum") ||
            text_ends_with(counter, ".ratio"));
}

static uint64_t key_of_addresses(const KernelLaunch *launch, const CounterSet *set) {
    const KernelFacts *facts = kernel_code_facts(launch);
    uint8_t *arguments =
        facts && facts->is_steered_by_arguments ? kernel_code_arguments(launch, facts) : NULL;
    if (!arguments) return 0;
    const Sample *shape = &launch->sample;
    const uint64_t fixed[] = {(uintptr_t)facts,   (uintptr_t)set,     shape->grid_x,
                              shape->grid_y,      shape->grid_z,      shape->block_x,
                              shape->block_y,     shape->block_z,     launch->cluster[0],
                              launch->cluster[1], launch->cluster[2], launch->dynamic_shared_bytes};
    uint64_t key = hash_bytes(HASH_START, fixed, sizeof fixed);
    arreach(span, facts->steering) key = hash_bytes(key, arguments + span->offset, span->bytes);
    free(arguments);
    return key;
}

Recall recalled_look_up(const KernelLaunch *launch, const CounterSet *set,
                        const CounterSet *configured) {
    if (!set->lean) return (Recall){.set = set};
    Recall recall = {set, key_of_addresses(launch, set), NULL};
    const double *values = hmget(kept, recall.key);
    streak = values ? streak + 1 : 0;
    if (!values && configured == set->lean) streak_needed *= 2;
    if (streak >= streak_needed) recall.values = values;
    return recall;
}

double *recalled_complete(const Recall *recall, const double *read) {
    size_t count = arrlenu(recall->set->names), bytes = count * sizeof *read;
    double *whole = xmalloc(bytes);
    for (size_t i = 0; i < count; i++)
        whole[i] = recall->values && recalled_can_give(recall->set->names[i]) ? recall->values[i]
                                                                              : *read++;
    uint64_t key = recall->key;
    if (key && hmgeti(kept, key) < 0 && hmlen(kept) < MOST_KEPT) {
        double *copy = memcpy(xmalloc(bytes), whole, bytes);
        hmput(kept, key, copy);
    }
    return whole;
}
