// Offers stand-ins for cuBLAS. They would hide a real one, whose private functions NVIDIA's other
// libraries need, so they are offered only where none is found.
#include "runner/launch/absent_blas.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/phrase.h"
#include "machine/toolkit.h"
#include "version.h"

static bool loader_knows_library(const char *soname) {
    Bytes cache;
    if (!file_map("/etc/ld.so.cache", &cache, &(Error){0})) return false;
    bool knows = memmem(cache.data, cache.size, soname, strlen(soname) + 1) != NULL;
    file_unmap(&cache);
    return knows;
}

void absent_blas_supply(Environment *environment) {
    for (int version = 12; version <= 13; version++) {
        Phrase soname = phrase_printf("libcublas.so.%d", version);
        char *real = toolkit_find_library(soname.text);
        char *folder =
            file_installed_path(phrase_printf(WARPSIGHT_PRIVATE_DIR "/cublas%d", version).text);
        if (!real && !loader_knows_library(soname.text))
            environment_append(environment, "LD_LIBRARY_PATH", folder);
        free(folder);
        free(real);
    }
}
