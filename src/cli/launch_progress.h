// The line that says how far a long launch is.
#pragma once

#include "runner/listener.h"

// Shows it on the status line, a few times a second at most. NULL erases it.
void launch_progress_show(const LongLaunch *launch);
