// Builds a .cu file with nvcc, with line information, and keeps the result for next time.
#pragma once

#include "runner/listener.h"
#include "runner/request.h"

// Builds the request's first word. Returns the executable's path, which the caller frees, or NULL.
char *build_source(const RunRequest *request, const RunListener *listener, Error *error);
