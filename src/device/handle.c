// The objects that the program holds.
#include "device/handle.h"

#include "base/memory.h"
#include "base/vec.h"
#include "cuda/entry/call.h"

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

bool handle_check(const void *object, HandleKind kind) {
    static const char *const names[] = {[HANDLE_STREAM] = "stream",
                                        [HANDLE_EVENT] = "event",
                                        [HANDLE_FUNCTION] = "kernel",
                                        [HANDLE_ARRAY] = "array",
                                        [HANDLE_MIPMAP] = "mipmapped array",
                                        [HANDLE_POOL] = "memory pool",
                                        [HANDLE_GRAPH] = "graph",
                                        [HANDLE_NODE] = "graph node",
                                        [HANDLE_GRAPH_EXEC] = "executable graph"};
    HandleKind found = hmget(handles, object);
    if (found == kind) return true;
    if (found)
        explain_failure(NULL, "the handle given as the %s belongs to some %s", names[kind],
                        names[found]);
    else
        explain_failure("create it before this call, and destroy it only after its last use.",
                        "the %s %s", names[kind],
                        object ? "has been destroyed, or was never created" : "is null");
    return false;
}

void handle_forget(const void *object) { (void)hmdel(handles, object); }
