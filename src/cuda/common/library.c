// Opens the GPU code that a program hands over, and the API functions for libraries.
#include "cuda/common/library.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/vec.h"
#include "binary/cubin_ptx.h"
#include "cuda/common/registration.h"
#include "device/objects/library_code.h"
#include "device/schedule/timeline.h"

static void write_jit_log(JitOptions options, CUjit_option buffer, CUjit_option size,
                          const char *text) {
    char *log = NULL;
    void **room = NULL;
    for (unsigned i = 0; i < options.count; i++) {
        if (options.names[i] == buffer) log = options.values[i];
        if (options.names[i] == size) room = &options.values[i];
    }
    if (!log || !room || !(unsigned)address_of(*room)) return;
    snprintf(log, (unsigned)address_of(*room), "%s", text);
    *room = pointer_to(strlen(log));
}

Status jit_options_check(JitOptions options) {
    // Later toolkits have more than this one's CU_JIT_NUM_OPTIONS.
    enum { MOST_OPTIONS = 64 };
    if (options.count && (!options.names || !options.values)) return IS_NULL("the list of options");
    for (unsigned i = 0; i < options.count; i++)
        if ((unsigned)options.names[i] >= MOST_OPTIONS)
            return UNKNOWN_ENUM("a CUjit_option", options.names[i]);
    return STATUS_OK;
}

Status jit_options_answer(JitOptions options, Status status) {
    if (!options.names || !options.values) return status;
    write_jit_log(options, CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    write_jit_log(options, CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                  status && status->reason ? status->reason : "");
    for (unsigned i = 0; i < options.count; i++)
        if (options.names[i] == CU_JIT_WALL_TIME) options.values[i] = NULL;
    return status;
}

Status library_read_file(const char *path, Bytes *bytes) {
    Error error;
    Bytes file;
    if (!path) return IS_NULL("the path");
    if (!file_map(path, &file, &error))
        return FAIL(access(path, R_OK) ? cudaErrorFileNotFound : cudaErrorInvalidKernelImage, NULL,
                    "%s", error.message);
    uint8_t *copy = xcalloc(file.size + 1, 1);
    *bytes = (Bytes){file.size ? memcpy(copy, file.data, file.size) : copy, file.size};
    file_unmap(&file);
    return STATUS_OK;
}

Status library_open(const void *image, Library **library) {
    if (!image || !library) return IS_NULL("the image, or the place for the result,");
    const void *code;
    TRY(library_code_keep(image, &code));
    if (ptx_starts_with(*(const char *)code) && strstr(code, ".extern .func"))
        TRY(status_recoded(library_code_check_links(code, true), cudaErrorInvalidPtx));
    Library *opened = library_new(code);
    const char **managed = NULL;
    Status status = library_list_managed(opened, thread_context(), &managed);
    arreach(name, managed) {
        SoftAllocation *allocation;
        if (!status) status = registered_share_variable(opened, *name, &allocation);
    }
    arrfree(managed);
    if (status) library_close(opened, true);
    return status ?: PUT(library, opened);
}

Status library_open_file(const char *path, Library **library) {
    Bytes bytes;
    TRY(library_read_file(path, &bytes));
    Status status = library_code_check_whole(bytes) ?: library_open(bytes.data, library);
    free((void *)bytes.data);
    return status;
}

Status library_unload(Library *library) {
    TRY(handle_check(library, HANDLE_LIBRARY));
    if (tasks_are_all_done()) timeline_catch_up();
    library_close(library, tasks_are_all_done());
    return STATUS_OK;
}

static Status list_kernels(Library *library, LibraryKernel *const **kernels) {
    return handle_check(library, HANDLE_LIBRARY)
               ?: library_list_kernels(library, thread_context(), kernels);
}

Status library_find_kernel(Library *library, const char *name, LibraryKernel **kernel) {
    LibraryKernel *const *kernels;
    TRY(list_kernels(library, &kernels) ?: REQUIRE(name && *name));
    arreach(each, kernels) {
        if (strcmp((*each)->name, name) == 0) return PUT(kernel, *each);
    }
    return FAIL(cudaErrorSymbolNotFound,
                "declare the kernel extern \"C\", or give its mangled name.",
                "the code has no kernel named %.200s", name);
}

Status library_count_kernels(Library *library, unsigned *count) {
    LibraryKernel *const *kernels;
    return list_kernels(library, &kernels) ?: PUT(count, (unsigned)arrlen(kernels));
}

static Status enumerate_kernels(LibraryKernel **room, unsigned most, Library *library) {
    LibraryKernel *const *kernels;
    TRY(list_kernels(library, &kernels) ?: NEEDS_PLACE(room));
    for (size_t i = 0; i < most && i < arrlenu(kernels); i++) room[i] = kernels[i];
    return STATUS_OK;
}

Status library_find_variable(Library *library, Context *context, const char *name, void **pointer,
                             size_t *bytes) {
    TRY(handle_check(library, HANDLE_LIBRARY) ?: REQUIRE(name && (pointer || bytes)));
    SoftAllocation *variable;
    LibraryKernel *kernel;
    if (variable_load(library, name, context, &variable))
        return !library_find_kernel(library, name, &kernel)
                   ? INVALID(NULL, "%.200s is a kernel", name)
                   : FAIL(cudaErrorSymbolNotFound,
                          "declare it extern \"C\", or give its mangled name.",
                          "the code has no variable named %.200s", name);
    if (pointer) *pointer = pointer_to(variable->address);
    if (bytes) *bytes = variable->bytes;
    return STATUS_OK;
}

static Status find_managed_variable(Library *library, const char *name, void **pointer,
                                    size_t *bytes) {
    void *found;
    TRY(library_find_variable(library, thread_context(), name, &found, bytes));
    if (soft_is_device_address(address_of(found)))
        return FAIL(cudaErrorSymbolNotFound, NULL, "the variable %.200s is not __managed__", name);
    return pointer ? PUT(pointer, found) : STATUS_OK;
}

// They are hints.
static Status check_library_options(const CUlibraryOption *options, unsigned count) {
    TRY(REQUIRE(options || !count));
    for (unsigned i = 0; i < count; i++)
        if (options[i] >= CU_LIBRARY_NUM_OPTIONS)
            return UNKNOWN_ENUM("an option of a library", options[i]);
    return STATUS_OK;
}

#define JIT_OPTIONS                                                                       \
    const CUjit_option *names, void **values, unsigned count, const CUlibraryOption *own, \
        void **own_values __attribute__((unused)), unsigned own_count
#define WITH_LOGS(...) check_library_options(own, own_count) ?: WITH_JIT_OPTIONS(__VA_ARGS__)

BOTH_BEYOND_CONTEXTS(cudaLibraryLoadData, cuLibraryLoadData,
                     (Library * *library, const void *image, JIT_OPTIONS),
                     WITH_LOGS(library_open(image, library)));
BOTH_BEYOND_CONTEXTS(cudaLibraryLoadFromFile, cuLibraryLoadFromFile,
                     (Library * *library, const char *path, JIT_OPTIONS),
                     WITH_LOGS(library_open_file(path, library)));
BOTH_QUERY(cudaLibraryUnload, cuLibraryUnload, (Library * library), library_unload(library));
BOTH_BEYOND_CONTEXTS(cudaLibraryGetKernel, cuLibraryGetKernel,
                     (LibraryKernel * *kernel, Library *library, const char *name),
                     library_find_kernel(library, name, kernel));
BOTH_BEYOND_CONTEXTS(cudaLibraryGetKernelCount, cuLibraryGetKernelCount,
                     (unsigned *count, Library *library), library_count_kernels(library, count));
BOTH_BEYOND_CONTEXTS(cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels,
                     (LibraryKernel * *kernels, unsigned most, Library *library),
                     enumerate_kernels(kernels, most, library));
BOTH(cudaLibraryGetGlobal, cuLibraryGetGlobal,
     (void **pointer, size_t *bytes, Library *library, const char *name),
     library_find_variable(library, thread_context(), name, pointer, bytes));
BOTH_BEYOND_CONTEXTS(cudaLibraryGetManaged, cuLibraryGetManaged,
                     (void **pointer, size_t *bytes, Library *library, const char *name),
                     find_managed_variable(library, name, pointer, bytes));
