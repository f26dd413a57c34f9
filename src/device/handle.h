// The objects that the program holds, so that a stale or wild handle is an error and not a crash.
#pragma once

#include <stddef.h>

#include "device/status.h"

typedef enum {
    HANDLE_STREAM = 1,
    HANDLE_EVENT,
    HANDLE_BLAS,
    HANDLE_KERNEL,
    HANDLE_ARRAY,
    HANDLE_MIPMAP,
    HANDLE_POOL,
    HANDLE_GRAPH,
    HANDLE_NODE,
    HANDLE_GRAPH_EXEC,
    HANDLE_USER_OBJECT,
    HANDLE_CONTEXT,
    HANDLE_LIBRARY,
    HANDLE_MODULE,
    HANDLE_FUNCTION,
    HANDLE_LINK,
    HANDLE_PHYSICAL,
} HandleKind;

// A zeroed object.
void *handle_new(HandleKind kind, size_t size);
bool handle_is(const void *object, HandleKind kind);
// Fails unless it is, with the code that CUDA gives for that kind.
Status handle_check(const void *object, HandleKind kind);
// The object stays the caller's to free.
void handle_forget(const void *object);
