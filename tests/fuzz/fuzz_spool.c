// The spool's reader. The profiled program can write anything there.
#include <stdio.h>

#include "base/file.h"
#include "base/memory.h"
#include "fuzz.h"
#include "profile/spool_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *folder = xasprintf("%s/warpsight-fuzz-XXXXXX", file_temporary_folder());
    if (!mkdtemp(folder)) abort();
    char *path = xasprintf("%s/1", folder);
    FILE *spool = fopen(path, "w");
    if (!spool || fwrite(data, 1, size, spool) != size || fclose(spool) != 0) abort();
    Profile *profile = profile_new(size % 2 ? BACKEND_SOFT : BACKEND_GPU);
    spool_reader_finish(&(SpoolReader){.profile = profile, .folder = folder});
    file_remove_tree(folder);
    free(path);
    free(folder);
    profile_finish(profile);
    fuzz_report(profile, data, size);
    profile_free(profile);
    return 0;
}
