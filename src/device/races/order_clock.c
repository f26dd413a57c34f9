// Vector clocks, as persistent tries over the digits of a chain's index.
#include "device/races/order_clock.h"

#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

enum { DIGIT_BITS = 3, SLOTS = 1 << DIGIT_BITS };

// A child may be more than one level lower: the digits between are 0.
struct OrderClock {
    unsigned references;
    uint8_t level;
    bool retired;
    uint64_t latest;
    union {
        uint64_t numbers[SLOTS]; // at level 0
        OrderClock *children[SLOTS];
    };
};

OrderClock *order_clock_keep(OrderClock *clock) {
    if (clock) clock->references++;
    return clock;
}

static void release_children(OrderClock *clock) {
    for (unsigned i = 0; clock->level && i < SLOTS; i++) order_clock_release(clock->children[i]);
}

void order_clock_release(OrderClock *clock) {
    if (!clock || --clock->references) return;
    release_children(clock);
    free(clock);
}

static OrderClock *clock_node_new(const OrderClock *value) {
    OrderClock *node = memcpy(xmalloc(sizeof *node), value, sizeof *node);
    node->references = 1;
    return node;
}

// What a clock of that level or a lower one has in a slot of that level.
static OrderClock *child_in_slot(OrderClock *clock, unsigned level, unsigned slot) {
    return clock->level == level ? clock->children[slot] : slot ? NULL : clock;
}

// Where it can, this gives `b` itself, so that clocks which are equal soon become the same.
static OrderClock *joined_clocks(OrderClock *a, OrderClock *b) {
    if (!b || b->retired) return order_clock_keep(a);
    if (!a || a == b || a->retired) return order_clock_keep(b);
    OrderClock both = {.level = MAX(a->level, b->level), .latest = MAX(a->latest, b->latest)};
    for (unsigned i = 0; i < SLOTS; i++) {
        if (both.level)
            both.children[i] =
                joined_clocks(child_in_slot(a, both.level, i), child_in_slot(b, both.level, i));
        else
            both.numbers[i] = MAX(a->numbers[i], b->numbers[i]);
    }
    OrderClock *const known[] = {b, a};
    for (unsigned i = 0; i < COUNT_OF(known); i++) {
        if (known[i]->level != both.level ||
            memcmp(known[i]->numbers, both.numbers, sizeof both.numbers) != 0)
            continue;
        release_children(&both);
        return order_clock_keep(known[i]);
    }
    return clock_node_new(&both);
}

void order_clock_join(OrderClock **place, OrderClock *other) {
    OrderClock *joined = joined_clocks(*place, other);
    order_clock_release(*place);
    *place = joined;
}

void order_clock_raise(OrderClock **place, uint32_t chain, uint64_t number) {
    OrderClock *single = clock_node_new(&(OrderClock){.latest = number});
    single->numbers[chain % SLOTS] = number;
    for (uint8_t level = 1; chain /= SLOTS; level++) {
        OrderClock *parent = clock_node_new(&(OrderClock){.level = level, .latest = number});
        parent->children[chain % SLOTS] = single;
        single = parent;
    }
    order_clock_join(place, single);
    order_clock_release(single);
}

uint64_t order_clock_entry(const OrderClock *clock, uint32_t chain) {
    while (clock) {
        unsigned shift = DIGIT_BITS * clock->level, slot = chain >> shift;
        if (slot >= SLOTS) break;
        if (!clock->level) return clock->numbers[slot];
        clock = clock->children[slot];
        chain -= slot << shift;
    }
    return 0;
}

uint64_t order_clock_latest(const OrderClock *clock) { return clock ? clock->latest : 0; }

static void retire_clock_node(OrderClock *node, uint32_t first_chain,
                              void (*visit)(uint32_t chain, uint64_t number)) {
    if (!node || node->retired) return;
    node->retired = true;
    for (unsigned i = 0; i < SLOTS; i++) {
        uint32_t chain = first_chain + (i << DIGIT_BITS * node->level);
        if (node->level)
            retire_clock_node(node->children[i], chain, visit);
        else if (node->numbers[i])
            visit(chain, node->numbers[i]);
    }
}

void order_clock_retire(OrderClock *clock, void (*visit)(uint32_t chain, uint64_t number)) {
    retire_clock_node(clock, 0, visit);
}
