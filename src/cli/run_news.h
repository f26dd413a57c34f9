// Shows on the console what the runner has to tell.
#pragma once

#include "runner/listener.h"

// It also gives the guard the files that a program is built from. The caller may add `on_built`,
// `on_start` and `context`.
RunListener run_news_listener(void);
