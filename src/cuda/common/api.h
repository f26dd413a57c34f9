// The forms that the functions of the runtime API and of the driver API take. Where the two have a
// function with the same arguments, one line defines both.
#pragma once

// This leaves each of the driver's functions under its own name, and not a macro for the newest.
#define __CUDA_API_VERSION_INTERNAL // NOLINT(bugprone-reserved-identifier)
#include <cuda.h>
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

// ---- The driver's. Its codes are the runtime's numbers, and most of its types the runtime's
// types, so these differ from cuda.h's declarations, and have their names only in the object file
// ----

#define DRIVER_ENTRY_POINT(symbol, flags, parameters, ...)          \
    EXPORT cudaError_t driver_##symbol parameters __asm__(#symbol); \
    ENTRY_POINT(driver_##symbol, symbol, CALL_OF_DRIVER | (flags), parameters, __VA_ARGS__)
#define ON_OBJECT (CALL_NEEDS_CONTEXT | CALL_NAMES_ITS_CONTEXT)
#define PLUMBING (CALL_NEEDS_NO_INIT | CALL_KEEPS_LAST_ERROR | CALL_STARTS_NOTHING)
#define DRIVER_API(symbol, ...) DRIVER_ENTRY_POINT(symbol, CALL_NEEDS_CONTEXT, __VA_ARGS__)
#define DRIVER_OBJECT_API(symbol, ...) DRIVER_ENTRY_POINT(symbol, ON_OBJECT, __VA_ARGS__)
#define DRIVER_QUERY_API(symbol, ...) DRIVER_ENTRY_POINT(symbol, 0, __VA_ARGS__)
#define DRIVER_STREAM_API(symbol, ...)      \
    DRIVER_OBJECT_API(symbol, __VA_ARGS__); \
    DRIVER_ENTRY_POINT(symbol##_ptsz, ON_OBJECT | CALL_PER_THREAD_STREAM, __VA_ARGS__)
#define DRIVER_BLOCKING_API(symbol, ...) \
    DRIVER_API(symbol, __VA_ARGS__);     \
    DRIVER_ENTRY_POINT(symbol##_ptds, PER_THREAD, __VA_ARGS__)
// Another revision of a function of the same file, which takes the same arguments.
#define DRIVER_SYNONYM(symbol, other)                                  \
    EXPORT __typeof__(driver_##other) driver_##symbol __asm__(#symbol) \
        __attribute__((alias(#other)))

// ---- Both, by the runtime's name and then the driver's ----

#define TWINS(runtime_form, driver_form, name, symbol, ...) \
    runtime_form(name, __VA_ARGS__);                        \
    driver_form(symbol, __VA_ARGS__)
#define BOTH(...) TWINS(API, DRIVER_API, __VA_ARGS__)
#define BOTH_ON_OBJECT(...) TWINS(API, DRIVER_OBJECT_API, __VA_ARGS__)
// The driver's works with no context, and after a fault.
#define BOTH_BEYOND_CONTEXTS(...) TWINS(API, DRIVER_QUERY_API, __VA_ARGS__)
#define BOTH_QUERY(...) TWINS(QUERY_API, DRIVER_QUERY_API, __VA_ARGS__)
#define BOTH_IN_STREAM(...) TWINS(STREAM_API, DRIVER_STREAM_API, __VA_ARGS__)
#define BOTH_REVISED(...) TWINS(REVISED_API, DRIVER_OBJECT_API, __VA_ARGS__)
#define BOTH_CUDA12(...) TWINS(CUDA12_API, DRIVER_OBJECT_API, __VA_ARGS__)
#define BOTH_CUDA12_IN_STREAM(...) TWINS(CUDA12_STREAM_API, DRIVER_STREAM_API, __VA_ARGS__)
#define BOTH_REVISED_IN_STREAM(name, version, symbol, ...) \
    REVISED_STREAM_API(name, version, __VA_ARGS__);        \
    DRIVER_STREAM_API(symbol, __VA_ARGS__)

// The newest version of CUDA whose interface this library has.
enum { DRIVER_VERSION = 13000 };

// A parameter of the API. Every edge is a full dependency, which satisfies the weaker kinds.
#define IGNORED_EDGE_DATA const cudaGraphEdgeData *edge_data __attribute__((unused))

// The values of cudaSharedMemConfig, whose type is deprecated.
enum { FOUR_BYTE_BANKS = 1, EIGHT_BYTE_BANKS = 2 };
