// What lanes know beyond their block: keeping it, and making views of it for others.
#include "base/memory.h"
#include "soft/check/race/order.h"
#include "soft/run/state.h"

void knowledge_clear(Knowledge *knowledge) {
    view_drop(&knowledge->known);
    for (MemoryScope scope = 0; scope < SCOPES; scope++) {
        view_drop(&knowledge->seen[scope]);
        view_drop(&knowledge->fenced[scope]);
    }
}

static Knowledge *copy_knowledge(const Knowledge *original, Mask lanes) {
    Knowledge *copy = xmalloc(sizeof *copy);
    *copy = *original;
    copy->references = lane_count(lanes);
    view_keep(copy->known);
    for (MemoryScope scope = 0; scope < SCOPES; scope++) {
        view_keep(copy->seen[scope]);
        view_keep(copy->fenced[scope]);
    }
    return copy;
}

void knowledge_replace(WarpOrder *warp, Mask lanes, const Knowledge *knowledge) {
    if (!lanes) return;
    Knowledge *copy = knowledge ? copy_knowledge(knowledge, lanes) : NULL;
    EACH_LANE(lane, lanes) {
        Knowledge *old = warp->lanes[lane];
        warp->lanes[lane] = copy;
        if (!old || --old->references) continue;
        knowledge_clear(old);
        free(old);
    }
    warp->informed = copy ? warp->informed | lanes : warp->informed & ~lanes;
}

Mask knowledge_alike(const WarpOrder *warp, Mask rest) {
    const Knowledge *first = warp->lanes[first_lane(rest)];
    if (!first) return rest & ~warp->informed;
    Mask alike = 0;
    EACH_LANE(lane, rest) alike |= (Mask)(warp->lanes[lane] == first) << lane;
    return alike;
}

Knowledge *knowledge_to_change(WarpOrder *warp, Mask alike) {
    const Knowledge *shared = warp->lanes[first_lane(alike)];
    if (!shared || shared->references != lane_count(alike))
        knowledge_replace(warp, alike, shared ?: &(Knowledge){0});
    return warp->lanes[first_lane(alike)];
}

void knowledge_learn(WarpOrder *warp, Mask lanes, View *view) {
    for (Mask rest = view ? lanes : 0, alike; rest; rest &= ~alike)
        view_join(&knowledge_to_change(warp, alike = knowledge_alike(warp, rest))->known, view);
}

void knowledge_add_lanes(const BlockOrder *order, unsigned warp, Mask lanes, AgentKind kind,
                         Tick tick, View **into) {
    uint64_t block = order->block->number;
    if (!tick) return;
    if (lanes == warp_threads(&order->block->warps[warp]))
        return view_raise(into, agent_of(block, kind, warp), tick);
    View *own = NULL; // a small view grows faster than a large one
    EACH_LANE(lane, lanes)
    view_raise(&own, agent_of(block, kind + 1, warp * WARP_LANES + lane), tick);
    view_join(into, own);
    view_drop(&own);
}

static void add_own_knowledge(const BlockOrder *order, unsigned warp, Mask alike, View **into) {
    const Knowledge *own = order->warps[warp].lanes[first_lane(alike)];
    if (!own) return;
    view_join(into, own->known);
    knowledge_add_lanes(order, warp, alike, AGENT_WARP_COPIES, own->copied_before, into);
}

static void add_own_fences(const BlockOrder *order, unsigned warp, Mask alike, MemoryScope scope,
                           View **into) {
    const Knowledge *own = order->warps[warp].lanes[first_lane(alike)];
    if (!own) return;
    view_join(into, own->fenced[scope]);
    knowledge_add_lanes(order, warp, alike, AGENT_WARP, own->fenced_at[scope], into);
}

void knowledge_gather(const BlockOrder *order, unsigned warp, Mask lanes, Knowledge *into) {
    const WarpOrder *own = &order->warps[warp];
    for (Mask rest = lanes & own->informed, alike; rest; rest &= ~alike) {
        alike = knowledge_alike(own, rest);
        add_own_knowledge(order, warp, alike, &into->known);
        for (MemoryScope scope = 0; scope < SCOPES; scope++) {
            view_join(&into->seen[scope], own->lanes[first_lane(alike)]->seen[scope]);
            add_own_fences(order, warp, alike, scope, &into->fenced[scope]);
        }
    }
}

void knowledge_add_past(const BlockOrder *order, unsigned warp, Mask alike, View **into) {
    const WarpOrder *own = &order->warps[warp];
    uint64_t block = order->block->number;
    View *near = NULL;
    view_raise(&near, agent_of(block, AGENT_BLOCK, 0), order->barrier);
    if (own->synced > order->barrier)
        view_raise(&near, agent_of(block, AGENT_WARP, warp), own->synced);
    EACH_LANE(lane, own->has_pairs ? alike : 0) {
        for (unsigned other = 0; other < WARP_LANES; other++)
            view_raise(&near, agent_of(block, AGENT_THREAD, warp * WARP_LANES + other),
                       own->pairs[lane][other]);
    }
    view_join(into, order->all.known);
    add_own_knowledge(order, warp, alike, into);
    view_join(into, near);
    view_drop(&near);
}

void knowledge_add_all(BlockOrder *order, unsigned warp, Mask lanes, View **into) {
    for (Mask rest = lanes, alike; rest; rest &= ~alike)
        knowledge_add_past(order, warp, alike = knowledge_alike(&order->warps[warp], rest), into);
    knowledge_add_lanes(order, warp, lanes, AGENT_WARP, ++order->now, into);
}

void knowledge_add_fenced(const BlockOrder *order, unsigned warp, Mask lanes, MemoryScope scope,
                          View **into) {
    const WarpOrder *own = &order->warps[warp];
    view_join(into, order->all.fenced[scope]);
    for (Mask rest = lanes & own->informed, alike; rest; rest &= ~alike)
        add_own_fences(order, warp, alike = knowledge_alike(own, rest), scope, into);
}
