// Gives a program the driver's functions by name and version.
#include <dlfcn.h>
#include <string.h>

#include "base/memory.h"
#include "cuda/common/api.h"

// The revisions of a function come together, the oldest first.
static const struct {
    const char *name;
    unsigned since;
    const char *symbol, *per_thread;
} revisions[] = {
#define DRIVER_SYMBOL(symbol)
#define DRIVER_REVISION(name, since, symbol, per_thread) {#name, since, #symbol, #per_thread},
#include "driver_functions.h"
};

enum { PER_THREAD_SINCE = 7000 };

// This library is preloaded, so it comes ahead of any real driver.
static Status find_driver_function(const char *name, void **function, unsigned version,
                                   unsigned long long flags,
                                   enum cudaDriverEntryPointQueryResult *outcome) {
    TRY(NEEDS_PLACE(function));
    if (!name) return IS_NULL("the symbol");
    if (flags > (cudaEnableLegacyStream | cudaEnablePerThreadDefaultStream))
        return BAD_FLAGS(flags);
    if (version / 1000 > DRIVER_VERSION / 1000)
        return INVALID(NULL, "the version %u is newer than the driver's, %d", version,
                       DRIVER_VERSION);
    *function = NULL;
    bool per_thread = flags ? flags & cudaEnablePerThreadDefaultStream
                            : this_thread.call.flags & CALL_PER_THREAD_STREAM;
    enum cudaDriverEntryPointQueryResult found = cudaDriverEntryPointSymbolNotFound;
    for (size_t i = 0; i < COUNT_OF(revisions); i++) {
        if (strcmp(revisions[i].name, name) != 0) continue;
        bool has_twin = strcmp(revisions[i].symbol, revisions[i].per_thread) != 0;
        if (revisions[i].since <= version &&
            !(per_thread && has_twin && version < PER_THREAD_SINCE))
            *function =
                dlsym(RTLD_DEFAULT, per_thread ? revisions[i].per_thread : revisions[i].symbol);
        found = *function ? cudaDriverEntryPointSuccess : cudaDriverEntryPointVersionNotSufficent;
    }
    if (outcome) *outcome = found;
    return STATUS_OK;
}

#define OUTCOME enum cudaDriverEntryPointQueryResult *outcome
STREAM_API(cudaGetDriverEntryPoint,
           (const char *name, void **function, unsigned long long flags, OUTCOME),
           find_driver_function(name, function, DRIVER_VERSION, flags, outcome));
STREAM_API(cudaGetDriverEntryPointByVersion,
           (const char *name, void **function, unsigned version, unsigned long long flags, OUTCOME),
           find_driver_function(name, function, version, flags, outcome));

DRIVER_ENTRY_POINT(cuGetProcAddress_v2, PLUMBING,
                   (const char *name, void **function, unsigned version, uint64_t flags, OUTCOME),
                   find_driver_function(name, function, version, flags, outcome));
DRIVER_ENTRY_POINT(cuGetProcAddress, PLUMBING,
                   (const char *name, void **function, unsigned version, uint64_t flags),
                   find_driver_function(name, function, version, flags, NULL)
                       ?: *function ? STATUS_OK
                                    : FAILED(cudaErrorSymbolNotFound));
