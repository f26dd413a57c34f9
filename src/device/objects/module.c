// Libraries of GPU code, and the loading of each into a context at its first use there.
#include "device/objects/module.h"

#include <string.h>

#include "base/debug.h"
#include "base/memory.h"
#include "base/vec.h"
#include "device/handle.h"
#include "device/notice.h"
#include "device/objects/kernel_cubin.h"
#include "device/platform.h"
#include "soft/timing.h"

typedef struct {
    const Context *key;
    SoftProgram *value;
} LoadedModule;

struct CUlib_st {
    const void *code;
    struct {
        char *key;
        LibraryKernel *value;
    } * kernels;
    LoadedModule *modules; // a map
    SoftProgram *home;     // holds the shared variables
    struct {
        char *key;
        SoftAllocation *value;
    } * shared;
    CompiledCode compiled;
    LibraryKernel **listed; // a vector of all its kernels, once they are asked for
};

static Library **libraries;

Library *library_new(const void *code) {
    Library *library = handle_new(HANDLE_LIBRARY, sizeof *library);
    library->code = code;
    arrput(libraries, library);
    return library;
}

LibraryKernel *library_kernel(Library *library, const char *name) {
    LibraryKernel *kernel = shget(library->kernels, name);
    if (kernel) return kernel;
    kernel = handle_new(HANDLE_KERNEL, sizeof *kernel);
    *kernel = (LibraryKernel){.library = library, .name = xstrdup(name)};
    shput(library->kernels, kernel->name, kernel);
    return kernel;
}

Status library_share_variable(Library *library, const char *name, SoftAllocation **allocation) {
    if (!library->home) TRY(library_code_load(library->code, 0, &library->home));
    if (!library->shared) sh_new_arena(library->shared);
    if ((*allocation = soft_variable(library->home, name)))
        shput(library->shared, name, *allocation);
    return STATUS_OK;
}

static Status load_module(Library *library, const Context *context, SoftProgram **program) {
    if ((*program = hmget(library->modules, context))) return STATUS_OK;
    TRY(library_code_load(library->code, context->device, program));
    for (ptrdiff_t i = 0; i < shlen(library->shared); i++)
        soft_bind_variable(*program, library->shared[i].key, library->shared[i].value);
    hmput(library->modules, context, *program);
    debug_log(DEBUG_MODULE, "loaded the code at %p in context %u", library->code, context->id);
    return STATUS_OK;
}

Status library_list_managed(Library *library, const Context *context, const char ***names) {
    SoftProgram *program;
    TRY(library_code_load(library->code, context->device, &program));
    *names = soft_managed_names(program);
    // Most have none, and then this is the module.
    if (*names)
        library->home = program;
    else
        hmput(library->modules, context, program);
    return STATUS_OK;
}

Status library_list_kernels(Library *library, const Context *context,
                            LibraryKernel *const **kernels) {
    if ((*kernels = library->listed)) return STATUS_OK;
    SoftProgram *program;
    TRY(load_module(library, context, &program));
    const char **names = soft_kernel_names(program);
    arreach(name, names) arrput(library->listed, library_kernel(library, *name));
    arrfree(names);
    *kernels = library->listed;
    return STATUS_OK;
}

static void take_kernel_needs(LibraryKernel *kernel, const CubinKernel *compiled) {
    kernel->needs.registers = compiled->registers;
    kernel->needs.static_shared = compiled->shared_bytes;
    kernel->needs.barriers = compiled->barriers;
    kernel->local_bytes = compiled->local_bytes;
    kernel->registers_are_real = true;
}

// The program's own cubin has the last word if the card would run it.
static void fit_kernel_to_model(LibraryKernel *kernel, const SoftKernel *code) {
    Library *library = kernel->library;
    if (!library->compiled.texts) library->compiled = library_code_compiled(library->code);
    kernel->needs = (KernelNeeds){.registers = (int)code->estimated_registers,
                                  .static_shared = (int)code->static_shared_bytes,
                                  .max_threads = (int)code->max_threads};
    kernel->local_bytes = (int)code->local_bytes;
    kernel->constant_bytes = library->compiled.constant_bytes;
    arreach(compiled, library->compiled.kernels) {
        if (strcmp(compiled->name, kernel->name) != 0) continue;
        take_kernel_needs(kernel, compiled);
        kernel->registers_are_the_models = library->compiled.fits_model;
    }
    if (platform.untimed)
        return notice_once(
            NOTICE_WARNING,
            "The time model is off: kernels take no time, and instructions are those of PTX.");
    KernelCubin cubin = kernel_cubin_find(&library->compiled, kernel->name);
    if (cubin.needs.registers && !kernel->registers_are_the_models && !library->compiled.is_linked)
        take_kernel_needs(kernel, &cubin.needs);
    soft_kernel_target(code, platform.model, cubin.sass, (uint32_t)kernel->local_bytes);
    arrfree(cubin.sass);
}

static Function *function_in_context(LibraryKernel *kernel, Context *context) {
    arreach(function, kernel->functions) {
        if ((*function)->context == context) return *function;
    }
    arrput(kernel->functions, handle_new(HANDLE_FUNCTION, sizeof(Function)));
    *arrlast(kernel->functions) = (Function){.kernel = kernel, .context = context};
    return arrlast(kernel->functions);
}

Status function_load(LibraryKernel *kernel, Context *context, Function **function) {
    static uint64_t loads;
    if ((*function = function_in_context(kernel, context))->code) return STATUS_OK;
    SoftProgram *program;
    TRY(load_module(kernel->library, context, &program));
    Error error;
    const SoftKernel *code = soft_kernel(program, kernel->name, &error);
    if (!code) {
        notice_once(NOTICE_ERROR, "The software device cannot load a kernel: %s", error.message);
        return FAILED(cudaErrorInvalidPtx);
    }
    fit_kernel_to_model(kernel, code);
    const uint32_t *cluster = code->required_cluster;
    **function = (Function){.kernel = kernel,
                            .context = context,
                            .code = code,
                            .load_number = ++loads,
                            .max_dynamic_shared =
                                ARCHITECTURE_SHARED_PER_BLOCK - kernel->needs.static_shared,
                            .carveout = cudaSharedmemCarveoutDefault,
                            .cluster = {cluster[0], cluster[1], cluster[2]},
                            .module = (*function)->module};
    debug_log(
        DEBUG_MODULE, "decoded %s in context %u: %d registers (%s), %d bytes of shared memory",
        kernel->name, context->id, kernel->needs.registers,
        kernel->registers_are_real ? "from a cubin" : "estimated", kernel->needs.static_shared);
    return STATUS_OK;
}

Status function_load_by_address(const Function *neighbour, uint64_t address, Function **function) {
    Library *library = neighbour->kernel->library;
    const char *name = soft_kernel_name_at(hmget(library->modules, neighbour->context), address);
    if (!name)
        return FAIL(cudaErrorInvalidDeviceFunction,
                    "take the kernel's address in device code: the host's is another.",
                    "the address is that of no kernel");
    return function_load(library_kernel(library, name), neighbour->context, function);
}

Status variable_load(Library *library, const char *name, Context *context,
                     SoftAllocation **allocation) {
    SoftProgram *program;
    TRY(load_module(library, context, &program));
    return (*allocation = soft_variable(program, name)) ? STATUS_OK
                                                        : FAILED(cudaErrorInvalidSymbol);
}

static void unload_module(Library *library, const Context *context) {
    SoftProgram *program = hmget(library->modules, context);
    if (!program) return;
    soft_unload(program);
    (void)hmdel(library->modules, context);
    for (ptrdiff_t i = 0; i < shlen(library->kernels); i++) {
        arreach(function, library->kernels[i].value->functions) {
            if ((*function)->context == context) (*function)->code = NULL;
        }
    }
    debug_log(DEBUG_MODULE, "unloaded the code at %p from context %u", library->code, context->id);
}

void library_close(Library *library, bool release) {
    handle_forget(library);
    for (ptrdiff_t i = 0; i < shlen(library->kernels); i++) {
        handle_forget(library->kernels[i].value);
        arreach(function, library->kernels[i].value->functions) handle_forget(*function);
    }
    while (release && hmlen(library->modules)) unload_module(library, library->modules->key);
}

void modules_unload(const Context *context) {
    arreach(library, libraries) unload_module(*library, context);
}
