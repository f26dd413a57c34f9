// What a CUDA call does: see roles.h.
#include "findings/replay/roles.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

// Patterns for a name less its "cuda" or "cu". The first match decides.
static const struct {
    const char *pattern;
    Role role;
} roles[] = {
    {"blas[GS]etVectorAsync", ROLE_COPY_ASYNC},
    {"blas[GS]etMatrixAsync", ROLE_COPY_ASYNC},
    {"blas[GS]etVector", ROLE_COPY},
    {"blas[GS]etMatrix", ROLE_COPY},
    {"blas[GS]et*", ROLE_OTHER},
    {"blasCreate", ROLE_SETUP},
    {"blasDestroy", ROLE_SETUP},
    {"blas*", ROLE_LAUNCH},
    {"LaunchHostFunc*", ROLE_OTHER},
    {"Launch*", ROLE_LAUNCH},
    {"GraphLaunch", ROLE_GRAPH_LAUNCH},
    {"Memcpy*Async", ROLE_COPY_ASYNC},
    {"Memcpy*", ROLE_COPY},
    {"Memset*", ROLE_FILL},
    {"MemPrefetch*", ROLE_PREFETCH},
    {"*Async", ROLE_OTHER}, // allocation from a pool is cheap, and waits for nothing
    {"MallocHost", ROLE_PIN},
    {"MemAllocHost", ROLE_PIN},
    {"*HostAlloc", ROLE_PIN},
    {"*HostRegister", ROLE_PIN},
    {"*FreeHost", ROLE_UNPIN},
    {"*HostUnregister", ROLE_UNPIN},
    {"Malloc*", ROLE_ALLOCATE},
    {"MemAlloc*", ROLE_ALLOCATE},
    {"Free*", ROLE_RELEASE},
    {"MemFree", ROLE_RELEASE},
    {"DeviceSynchronize", ROLE_SYNC_DEVICE},
    {"ThreadSynchronize", ROLE_SYNC_DEVICE},
    {"CtxSynchronize", ROLE_SYNC_DEVICE},
    {"StreamSynchronize", ROLE_SYNC_STREAM},
    {"EventSynchronize", ROLE_SYNC_EVENT},
    {"StreamQuery", ROLE_QUERY},
    {"EventQuery", ROLE_QUERY},
    {"EventElapsedTime", ROLE_ELAPSED},
    {"StreamCreate*", ROLE_STREAM_LIFE},
    {"StreamDestroy", ROLE_STREAM_LIFE},
    {"GetLastError", ROLE_LAST_ERROR},
    {"PeekAtLastError", ROLE_LAST_ERROR},
    {"Init", ROLE_SETUP},
    {"InitDevice", ROLE_SETUP},
    {"SetDevice*", ROLE_SETUP},
    {"DeviceReset", ROLE_SETUP},
    {"ThreadExit", ROLE_SETUP},
    {"DevicePrimaryCtx*", ROLE_SETUP},
    {"CtxCreate", ROLE_SETUP},
    {"CtxDestroy", ROLE_SETUP},
    {"Profiler*", ROLE_SETUP},
    {"GetDeviceCount", ROLE_SETUP_INQUIRY},
    {"GetDeviceProperties", ROLE_SETUP_INQUIRY},
    {"ChooseDevice", ROLE_SETUP_INQUIRY},
    {"MemGetInfo", ROLE_INQUIRY},
    {"DeviceGet*MemPool", ROLE_OTHER},
    {"DeviceGet?*", ROLE_INQUIRY},
    {"DeviceTotalMem", ROLE_INQUIRY},
    {"DeviceCanAccessPeer", ROLE_INQUIRY},
    {"FuncGetAttribute*", ROLE_INQUIRY},
    {"Occupancy*", ROLE_INQUIRY},
};

Role role_of(const char *name) {
    if (!text_starts_with(name, "cu")) return ROLE_OTHER;
    const char *rest = name + strlen(text_starts_with(name, "cuda") ? "cuda" : "cu");
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (fnmatch(roles[i].pattern, rest, 0) == 0) return roles[i].role;
    return ROLE_OTHER;
}
