// Ops that lanes of a warp do together (shuffles, votes, __syncwarp), whatever paths they came by.
#include <string.h>

#include "soft/code/lanes.h"
#include "soft/run/state.h"

Mask collective_members(const Warp *warp, const Run *run, Mask mask) {
    const uint32_t *named = op_lanes(warp, run->last, run->members);
    if (operand_is_constant(run->last->operands[run->members])) return *named & warp->live;
    Mask members = 0;
    EACH_LANE(lane, mask) members |= named[lane];
    return members & warp->live;
}

static void run_collective_op(Warp *warp, const Op *op, unsigned members, Mask mask) {
    const Observer *observer = warp->state->worker->grid->observer;
    if (observer)
        observer->warp_sync(observer->context, warp, op, mask, op_lanes(warp, op, members));
    if (op->run) op->run(warp, op, mask);
}

void collective_run(Warp *warp, const Run *run, Mask mask) {
    run_collective_op(warp, run->last, run->members, mask);
}

static void copy_lanes(void *to, const void *from, ValueKind kind, Mask mask) {
    if (kind == VALUE_PREDICATE)
        *(Mask *)to = (*(Mask *)to & ~mask) | (*(const Mask *)from & mask);
    else
        lanes_write(to, from, kind == VALUE_WIDE ? 8 : 4, mask);
}

// Paths at different copies of an op: runs one copy on operands gathered from all of them.
static void run_gathered_collective(Warp *warp, const Path *paths, unsigned count, Mask mask) {
    enum { SLOT_BYTES = 8 * WARP_LANES };
    LANES_ALIGNED uint8_t gathered[OP_MAX_OPERANDS][SLOT_BYTES] = {0};
    Op op = *paths->run->last;
    const OpOrigin *origin = &warp->state->worker->grid->code->origins[op.origin];
    for (const Path *path = paths; path < paths + count; path++) {
        warp_use_frame(warp, path->frame);
        for (unsigned i = 0; i < origin->operand_count; i++)
            copy_lanes(gathered[i], op_lanes(warp, path->run->last, i), origin->kinds[i],
                       path->mask);
    }
    for (unsigned i = 0; i < origin->operand_count; i++) op.operands[i] = i * SLOT_BYTES;
    warp->banks[0] = *gathered;
    run_collective_op(warp, &op, paths->run->members, mask);
    for (const Path *path = paths; path < paths + count; path++) {
        warp_use_frame(warp, path->frame);
        EACH_LANE(i, origin->written)
        copy_lanes(op_lanes(warp, path->run->last, i), gathered[i], origin->kinds[i], path->mask);
    }
}

static bool same_operation(const Warp *warp, const Path *a, const Path *b) {
    const OpOrigin *origins = warp->state->worker->grid->code->origins;
    const Op *x = a->run->last, *y = b->run->last;
    return b->state == PATH_AT_COLLECTIVE && x->run == y->run && x->detail == y->detail &&
           origins[x->origin].written == origins[y->origin].written &&
           memcmp(origins[x->origin].kinds, origins[y->origin].kinds, sizeof origins->kinds) == 0;
}

// The waiting lanes that a path needs, and that those need. `missing` gets the ones not there.
static Mask find_collective_group(Warp *warp, const Path *leader, Mask *missing) {
    const WarpState *state = warp->state;
    Mask group = 0, wanted = leader->mask;
    for (bool grew = true; grew;) {
        grew = false;
        for (const Path *path = state->paths; path < state->paths + state->path_count; path++) {
            if (!(path->mask & wanted & ~group) || !same_operation(warp, leader, path)) continue;
            warp_use_frame(warp, path->frame);
            Mask members = collective_members(warp, path->run, path->mask);
            if (group ? !(members & group) : path != leader) continue; // it is at an op of its own
            wanted |= members;
            group |= path->mask;
            grew = true;
        }
    }
    *missing = wanted & ~group;
    return group;
}

static void complete_collective_group(Warp *warp, Mask group) {
    WarpState *state = warp->state;
    Path paths[WARP_LANES];
    unsigned count = 0;
    for (unsigned i = state->path_count; i--;) {
        if (!(state->paths[i].mask & group)) continue;
        paths[count++] = state->paths[i];
        state->paths[i] = state->paths[--state->path_count];
    }
    if (!count) return;
    warp->active = group;
    warp_use_frame(warp, paths->frame);
    if (count == 1)
        collective_run(warp, paths->run, group);
    else
        run_gathered_collective(warp, paths, count, group);
    for (const Path *path = paths; path < paths + count; path++)
        paths_add(state, path->run->next, path->frame, path->mask, PATH_READY);
}

bool collective_complete(Warp *warp, bool forced) {
    const WarpState *state = warp->state;
    for (const Path *path = state->paths; path < state->paths + state->path_count; path++) {
        if (path->state != PATH_AT_COLLECTIVE) continue;
        Mask missing, group = find_collective_group(warp, path, &missing);
        if (missing && !forced) continue;
        complete_collective_group(warp, group);
        return true;
    }
    return false;
}
