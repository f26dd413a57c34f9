// GPU code that the program loads itself, as a library or as a module.
#pragma once

#include "base/file.h"
#include "cuda/common/api.h"
#include "device/objects/module.h"

// The options of a load or a link. Only the logs matter here.
typedef struct {
    unsigned count;
    const CUjit_option *names;
    void **values;
} JitOptions;

Status jit_options_check(JitOptions options);
// Writes the logs, and returns the status.
Status jit_options_answer(JitOptions options, Status status);
// Both, round a load, in a function whose parameters have the members' names.
#define WITH_JIT_OPTIONS(...)                              \
    (jit_options_check((JitOptions){count, names, values}) \
         ?: jit_options_answer((JitOptions){count, names, values}, __VA_ARGS__))

// A file's bytes, with a NUL after them. The caller frees the data.
Status library_read_file(const char *path, Bytes *bytes);
// These copy the image, and parse it for the current context.
Status library_open(const void *image, Library **library);
Status library_open_file(const char *path, Library **library);
Status library_unload(Library *library);

Status library_find_kernel(Library *library, const char *name, LibraryKernel **kernel);
Status library_count_kernels(Library *library, unsigned *count);
// Either place may be NULL.
Status library_find_variable(Library *library, Context *context, const char *name, void **pointer,
                             size_t *bytes);
