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
