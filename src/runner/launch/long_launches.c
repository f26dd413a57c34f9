// Reads the board of running launches for the listener.
#include "runner/launch/long_launches.h"

#include "base/units.h"

#define LONG_LAUNCH_NS INT64_C(2000000000)

LongLaunches long_launches_begin(const RunListener *listener, const char *spool_folder) {
    LongLaunches launches = {.listener = listener};
    if (listener->on_long_launch && spool_folder) launches.board = board_create(spool_folder);
    return launches;
}

static void stop_showing_launch(LongLaunches *launches) {
    if (!launches->is_showing) return;
    launches->listener->on_long_launch(NULL);
    board_mark_erased(&launches->board, &launches->shown);
    launches->is_showing = false;
}

void long_launches_tell(LongLaunches *launches, Profile *profile) {
    int64_t now = units_now_ns();
    PostedLaunch oldest;
    unsigned count = board_find_launches(&launches->board, now - LONG_LAUNCH_NS, &oldest);
    if (!count || oldest.slot != launches->shown.slot || oldest.turn != launches->shown.turn)
        stop_showing_launch(launches);
    if (!count) return;
    launches->shown = oldest;
    launches->is_showing = true;
    if (!board_mark_shown(&launches->board, &oldest)) return stop_showing_launch(launches);
    launches->listener->on_long_launch(&(LongLaunch){
        .kernel = profile_kernel_short_name(profile, profile_text_of(profile, oldest.symbol)),
        .blocks = oldest.blocks,
        .blocks_ended = oldest.blocks_ended,
        .elapsed_ns = now - oldest.started,
        .others = count - 1});
}

void long_launches_end(LongLaunches *launches) {
    stop_showing_launch(launches);
    board_close(&launches->board);
}
