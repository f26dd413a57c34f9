// The objects that the program holds.
#include "device/handle.h"

#include "base/memory.h"
#include "base/vec.h"

static struct {
    const void *key;
    HandleKind value;
} * handles;

void *handle_new(HandleKind kind, size_t size) {
    const void *object = xcalloc(1, size);
    hmput(handles, object, kind);
    return (void *)object;
}

bool handle_is(const void *object, HandleKind kind) { return hmget(handles, object) == kind; }

Status handle_check(const void *object, HandleKind kind) {
    static const struct {
        const char *name;
        cudaError_t code;
    } kinds[] = {[HANDLE_STREAM] = {"stream", cudaErrorInvalidResourceHandle},
                 [HANDLE_EVENT] = {"event", cudaErrorInvalidResourceHandle},
                 [HANDLE_BLAS] = {"cuBLAS handle", cudaErrorInvalidResourceHandle},
                 [HANDLE_KERNEL] = {"kernel", cudaErrorInvalidResourceHandle},
                 [HANDLE_ARRAY] = {"array", cudaErrorInvalidResourceHandle},
                 [HANDLE_MIPMAP] = {"mipmapped array", cudaErrorInvalidResourceHandle},
                 [HANDLE_POOL] = {"memory pool", cudaErrorInvalidValue},
                 [HANDLE_GRAPH] = {"graph", cudaErrorInvalidValue},
                 [HANDLE_NODE] = {"graph node", cudaErrorInvalidValue},
                 [HANDLE_GRAPH_EXEC] = {"executable graph", cudaErrorInvalidValue},
                 [HANDLE_USER_OBJECT] = {"user object", cudaErrorInvalidValue},
                 [HANDLE_CONTEXT] = {"context", cudaErrorDeviceUninitialized},
                 [HANDLE_LIBRARY] = {"library", cudaErrorInvalidResourceHandle},
                 [HANDLE_MODULE] = {"module", cudaErrorInvalidResourceHandle},
                 [HANDLE_FUNCTION] = {"function", cudaErrorInvalidResourceHandle},
                 [HANDLE_LINK] = {"link state", cudaErrorInvalidResourceHandle},
                 [HANDLE_PHYSICAL] = {"handle of memory", cudaErrorInvalidValue}};
    HandleKind found = hmget(handles, object);
    if (found == kind) return STATUS_OK;
    if (found)
        return FAIL(kinds[kind].code, NULL, "the handle given as the %s belongs to some %s",
                    kinds[kind].name, kinds[found].name);
    return FAIL(kinds[kind].code,
                "create it before this call, and destroy it only after its last use.", "the %s %s",
                kinds[kind].name, object ? "has been destroyed, or was never created" : "is null");
}

void handle_forget(const void *object) { (void)hmdel(handles, object); }
