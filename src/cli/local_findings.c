// Finds the examples in this installation.
#include "cli/local_findings.h"

#include <string.h>

#include "base/file.h"

// The short name stands where it leads to the same file, as it does at the top of a checkout.
static const char *openable(Arena *arena, const char *example) {
    char *installed = file_installed_path(arena_printf(arena, "share/warpsight/%s", example));
    char *real = realpath(installed, NULL), *here = realpath(example, NULL);
    const char *path = !real                             ? NULL
                       : here && strcmp(here, real) == 0 ? example
                                                         : arena_strdup(arena, real);
    free(here);
    free(real);
    free(installed);
    return path;
}

void example_paths_resolve(Findings *findings) {
    arreach(finding, findings->list) {
        if (finding->example) finding->example = openable(&findings->arena, finding->example);
    }
}
