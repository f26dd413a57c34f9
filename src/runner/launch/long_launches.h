// Tells the listener how far a launch is, once it has taken two seconds.
#pragma once

#include "record/launch_board.h"
#include "runner/listener.h"

typedef struct {
    const RunListener *listener;
    LaunchBoard board;
    bool is_showing;
    PostedLaunch shown;
} LongLaunches;

// Before the program starts. It does nothing if the listener shows no launches, or with no folder.
LongLaunches long_launches_begin(const RunListener *listener, const char *spool_folder);
// Often: the end of a launch that is shown waits for it.
void long_launches_tell(LongLaunches *launches, Profile *profile);
void long_launches_end(LongLaunches *launches);
