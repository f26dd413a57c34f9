// The lanes of a warp that are not running.
#include "soft/run/state.h"

static bool path_can_go(PathState state) { return state <= PATH_YIELDED; }

void paths_add(WarpState *state, const Run *run, Frame *frame, Mask mask, PathState waiting) {
    if (!mask) return;
    for (Path *other = state->paths; other < state->paths + state->path_count; other++) {
        if (other->run != run || other->frame != frame) continue;
        if (other->state != waiting && !(path_can_go(other->state) && path_can_go(waiting)))
            continue;
        other->mask |= mask;
        if (waiting < other->state) other->state = waiting;
        return;
    }
    state->paths[state->path_count++] = (Path){run, frame, mask, waiting};
}

const Run *paths_horizon(const WarpState *state, const Frame *frame) {
    const Run *horizon = NULL;
    for (const Path *path = state->paths; path < state->paths + state->path_count; path++)
        if (path->frame == frame && path_can_go(path->state) && (!horizon || path->run < horizon))
            horizon = path->run;
    return horizon;
}

bool paths_wake(WarpState *state) {
    bool any = false;
    for (Path *path = state->paths; path < state->paths + state->path_count; path++) {
        if (path->state != PATH_YIELDED) continue;
        path->state = PATH_READY;
        any = true;
    }
    return any;
}

// Whether lanes may come from one run to a later one, by way of none that is later still. Too far
// apart to tell, they may.
static bool run_leads_to(const Run *from, const Run *to) {
    enum { FARTHEST = 256 };
    if (to - from >= FARTHEST) return true;
    const Run *pending[FARTHEST] = {from};
    bool seen[FARTHEST] = {false};
    seen[to - from] = true;
    for (size_t count = 1; count;) {
        const Run *run = pending[--count];
        for (uint32_t i = 0; i < run->table_size + 2; i++) {
            const Run *next = i == 0 ? run->next : i == 1 ? run->target : run->table[i - 2];
            if (!next || next > to) continue;
            if (next == to || to - next >= FARTHEST) return true;
            if (!seen[to - next]) pending[count++] = next;
            seen[to - next] = true;
        }
    }
    return false;
}

// Mostly the lanes that ran last, so that one side of a branch can get well ahead.
static Path *path_by_chance(WarpState *state) {
    enum { CHANGE_ONE_IN = 16 };
    Chance *chance = &state->worker->chance;
    for (Path *path = state->paths; path < state->paths + state->path_count; path++)
        if (path->mask == state->preemption.last_chosen && !chance_one_in(chance, CHANGE_ONE_IN))
            return path;
    return &state->paths[chance_below(chance, state->path_count)];
}

// Lanes still meet where they would, as a GPU's do, and so count the same.
static bool path_may_go_early(const WarpState *state, const Path *chosen) {
    for (const Path *path = state->paths; path < state->paths + state->path_count; path++)
        if (path->frame == chosen->frame && path->run < chosen->run &&
            run_leads_to(path->run, chosen->run))
            return false;
    return true;
}

Path *paths_choose_by_chance(WarpState *state, Path *earliest) {
    Path *chosen = path_by_chance(state);
    if (chosen->state != PATH_READY || chosen->frame != earliest->frame ||
        !path_may_go_early(state, chosen))
        chosen = earliest;
    state->preemption.last_chosen = chosen->mask;
    return chosen;
}
