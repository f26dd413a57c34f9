// The forms that the functions of the runtime API take.
#pragma once

#include <surface_types.h>
#include <texture_types.h>

#include "cuda/entry/call.h"

#define API(name, ...) ENTRY_POINT(name, name, CALL_NEEDS_CONTEXT, __VA_ARGS__)
// Works with no context, and after a fault.
#define QUERY_API(name, ...) ENTRY_POINT(name, name, 0, __VA_ARGS__)
// Functions that use a default stream have a twin for --default-stream per-thread.
#define PER_THREAD (CALL_NEEDS_CONTEXT | CALL_PER_THREAD_STREAM)
#define STREAM_API(name, ...) \
    API(name, __VA_ARGS__);   \
    ENTRY_POINT(name##_ptsz, name, PER_THREAD, __VA_ARGS__)
#define BLOCKING_API(name, ...) \
    API(name, __VA_ARGS__);     \
    ENTRY_POINT(name##_ptds, name, PER_THREAD, __VA_ARGS__)

// CUDA 13 gave the plain name to what 12 calls NAME_v2. These define both of those, and
// NAME_cuda12, which programs linked with CUDA 12 get for the plain name. Such names are also
// listed in versions.map.
#define CUDA12_SYMBOL(name) __asm__(".symver " #name "_cuda12, " #name "@libcudart.so.12")
#define CUDA12_ENTRY_POINT(symbol, name, flags, ...)        \
    ENTRY_POINT(symbol##_cuda12, name, flags, __VA_ARGS__); \
    CUDA12_SYMBOL(symbol)
#define CUDA12_API(name, ...) CUDA12_ENTRY_POINT(name, name, CALL_NEEDS_CONTEXT, __VA_ARGS__)
#define CUDA12_STREAM_API(name, ...) \
    CUDA12_API(name, __VA_ARGS__);   \
    CUDA12_ENTRY_POINT(name##_ptsz, name, PER_THREAD, __VA_ARGS__)
#define REVISED_API(name, ...) \
    API(name, __VA_ARGS__);    \
    ENTRY_POINT(name##_v2, name, CALL_NEEDS_CONTEXT, __VA_ARGS__)
#define REVISED_STREAM_API(name, version, ...)                         \
    STREAM_API(name, __VA_ARGS__);                                     \
    ENTRY_POINT(name##version, name, CALL_NEEDS_CONTEXT, __VA_ARGS__); \
    ENTRY_POINT(name##version##_ptsz, name, PER_THREAD, __VA_ARGS__)

// A parameter of the API. Every edge is a full dependency, which satisfies the weaker kinds.
#define IGNORED_EDGE_DATA const cudaGraphEdgeData *edge_data __attribute__((unused))

// The values of cudaSharedMemConfig, whose type is deprecated.
enum { FOUR_BYTE_BANKS = 1, EIGHT_BYTE_BANKS = 2 };
