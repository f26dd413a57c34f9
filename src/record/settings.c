// Reads the settings from the environment.
#include "record/settings.h"

#include <errno.h>
#include <stdlib.h>

#include "base/unknown.h"

bool setting_on(const char *name) { return getenv(name) != NULL; }

int64_t setting_number(const char *name, int64_t fallback) {
    const char *text = getenv(name);
    if (!text) return fallback;
    int saved = errno;
    char *end;
    int64_t value = strtoll(text, &end, 10);
    errno = saved;
    return end == text || *end ? fallback : value;
}

int setting_rank(void) {
    // The innermost launcher first: srun may start mpirun, and either may start torchrun.
    static const char *const variables[] = {"RANK",     "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                            "PMI_RANK", "MV2_COMM_WORLD_RANK",  "SLURM_PROCID"};
    // RANK is a common word; torchrun sets WORLD_SIZE beside it.
    for (size_t i = !setting_on("WORLD_SIZE"); i < sizeof variables / sizeof *variables; i++) {
        int64_t rank = setting_number(variables[i], UNKNOWN(int64_t));
        if (is_known(rank) && rank <= INT32_MAX) return (int)rank;
    }
    return UNKNOWN(int);
}
