// Gives findings this machine's calibration, and this installation's examples.
#include "cli/local_findings.h"

#include <string.h>

#include "base/file.h"
#include "cli/calibration.h"

// The short name stands where it leads to the same file, as it does at the top of a checkout.
static const char *path_to_example(Arena *arena, const char *example) {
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

Findings local_findings_of(const Profile *profile, const Metrics *metrics, RuleSet named) {
    Calibration calibration = calibration_of(profile);
    Findings findings = findings_of(profile, metrics, &calibration, named);
    arreach(finding, findings.list) {
        if (finding->example) finding->example = path_to_example(&findings.arena, finding->example);
    }
    return findings;
}
