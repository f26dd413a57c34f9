// Views as radix trees over the bits of their agents, with no node that has only one child.
#include "soft/check/race/view.h"

#include <stdbool.h>

#include "base/memory.h"

struct View {
    // A leaf's agent. Of a branch, the bits that its agents share, and then the one that parts
    // them.
    Agent key;
    uint32_t references;
    Tick tick;      // 0 for a branch
    View *sides[2]; // of a branch
};

static uint64_t parting_bit(const View *view) { return view->tick ? 0 : view->key & -view->key; }

static bool branch_covers(const View *branch, Agent key) {
    return (key ^ branch->key) < 2 * parting_bit(branch);
}

View *view_keep(View *view) {
    if (view) view->references++;
    return view;
}

void view_drop(View **place) {
    View *view = *place;
    *place = NULL;
    if (!view || --view->references) return;
    view_drop(&view->sides[0]);
    view_drop(&view->sides[1]);
    free(view);
}

Tick view_tick(const View *view, Agent agent) {
    while (view && !view->tick) view = view->sides[(agent & parting_bit(view)) != 0];
    return view && view->key == agent ? view->tick : 0;
}

static View *view_new(View contents) {
    View *view = xmalloc(sizeof *view);
    *view = contents;
    view->references = 1;
    return view;
}

// Takes over the two sides. It is `like` or `other` again if that has them.
static View *branch_like(View *like, View *other, View *low, View *high) {
    bool is_other = other && other->sides[0] == low && other->sides[1] == high;
    if (!is_other && (like->sides[0] != low || like->sides[1] != high))
        return view_new((View){.key = like->key, .sides = {low, high}});
    view_drop(&low);
    view_drop(&high);
    return view_keep(is_other ? other : like);
}

// Where both are the same, the result is made of `b`, so that later joins with it end early.
static View *union_of_views(View *a, View *b) {
    if (!a || !b || a == b) return view_keep(a ?: b);
    uint64_t bit = parting_bit(a);
    if (bit < parting_bit(b)) return union_of_views(b, a);
    if (bit == parting_bit(b) && a->key == b->key) {
        if (!bit) return view_keep(a->tick > b->tick ? a : b);
        View *low = union_of_views(a->sides[0], b->sides[0]);
        return branch_like(a, b, low, union_of_views(a->sides[1], b->sides[1]));
    }
    if (branch_covers(a, b->key)) {
        bool high = b->key & bit;
        View *grown = union_of_views(a->sides[high], b), *kept = view_keep(a->sides[!high]);
        return branch_like(a, NULL, high ? kept : grown, high ? grown : kept);
    }
    uint64_t parting = UINT64_C(1) << (63 - __builtin_clzll(a->key ^ b->key));
    bool b_is_high = b->key & parting;
    return view_new((View){.key = (a->key & -parting) | parting,
                           .sides = {view_keep(b_is_high ? a : b), view_keep(b_is_high ? b : a)}});
}

void view_join(View **into, View *other) {
    if (!other || other == *into) return;
    View *joined = union_of_views(*into, other);
    view_drop(into);
    *into = joined;
}

void view_raise(View **into, Agent agent, Tick tick) {
    if (view_tick(*into, agent) >= tick) return;
    View *leaf = view_new((View){.key = agent, .tick = tick});
    view_join(into, leaf);
    view_drop(&leaf);
}
