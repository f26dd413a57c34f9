// Names files as a SARIF log does.
#pragma once

#include "base/arena.h"

// The folder as a file: URI that ends in a slash.
const char *uri_of_folder(Arena *arena, const char *folder);

// A reference relative to the folder if the file is below it, which sets `is_relative`, and else a
// file: URI. `folder` is absolute and has no links, or is NULL.
const char *uri_of_file(Arena *arena, const char *path, const char *folder, bool *is_relative);
