// The driver's modules: a library in one context.
#include "base/vec.h"
#include "cuda/common/library.h"
#include "cuda/common/registration.h"

typedef struct CUmod_st {
    Library *library;
    Context *context;
    bool owns_library; // else it is the program's library, and cannot be unloaded as a module
} ProgramModule;

static ProgramModule *module_new(Library *library, Context *context, bool owns_library) {
    ProgramModule *module = handle_new(HANDLE_MODULE, sizeof *module);
    *module = (ProgramModule){library, context, owns_library};
    return module;
}

// Takes an expression that opens `library`.
#define LOAD_MODULE(...)                                                                                  \
    ({                                                                                                    \
        Library *library;                                                                                 \
        NEEDS_PLACE(module) ?: (__VA_ARGS__) ?: PUT(module, module_new(library, thread_context(), true)); \
    })

static Status check_module(const ProgramModule *module) {
    TRY(handle_check(module, HANDLE_MODULE) ?: handle_check(module->library, HANDLE_LIBRARY));
    return module->context->destroyed ? FAIL(cudaErrorInvalidResourceHandle, NULL,
                                             "the module's context has been destroyed")
                                      : STATUS_OK;
}

static Status unload_program_module(ProgramModule *module) {
    TRY(check_module(module));
    if (!module->owns_library)
        return FAIL(cudaErrorNotPermitted, "call cuLibraryUnload.",
                    "the module is part of a library");
    handle_forget(module);
    queues_wait_everywhere(NULL);
    return library_unload(module->library);
}

static ProgramModule *module_of_library(Library *library, Context *context) {
    static struct {
        struct LibraryInContext {
            Library *library;
            Context *context;
        } key;
        ProgramModule *value;
    } * modules;
    struct LibraryInContext key = {library, context};
    if (hmgeti(modules, key) < 0) hmput(modules, key, module_new(library, context, false));
    return hmget(modules, key);
}

static Status function_in_module(ProgramModule *module, LibraryKernel *kernel,
                                 Function **function) {
    TRY(NEEDS_PLACE(function) ?: registered_function(kernel, module->context, function));
    (*function)->module = module;
    return STATUS_OK;
}

static Status find_function(Function **function, ProgramModule *module, const char *name) {
    LibraryKernel *kernel;
    TRY(check_module(module) ?: library_find_kernel(module->library, name, &kernel));
    return function_in_module(module, kernel, function);
}

static Status enumerate_functions(Function **room, unsigned most, ProgramModule *module) {
    LibraryKernel *const *kernels;
    TRY(check_module(module) ?: NEEDS_PLACE(room) ?: library_list_kernels(module->library, module->context, &kernels));
    for (size_t i = 0; i < most && i < arrlenu(kernels); i++)
        TRY(function_in_module(module, kernels[i], &room[i]));
    return STATUS_OK;
}

DRIVER_API(cuModuleLoad, (ProgramModule * *module, const char *path),
           LOAD_MODULE(library_open_file(path, &library)));
DRIVER_API(cuModuleLoadData, (ProgramModule * *module, const void *image),
           LOAD_MODULE(library_open(image, &library)));
DRIVER_API(cuModuleLoadFatBinary, (ProgramModule * *module, const void *image),
           LOAD_MODULE(library_open(image, &library)));
DRIVER_API(cuModuleLoadDataEx,
           (ProgramModule * *module, const void *image, unsigned count, const CUjit_option *names,
            void **values),
           WITH_JIT_OPTIONS(LOAD_MODULE(library_open(image, &library))));
DRIVER_OBJECT_API(cuModuleUnload, (ProgramModule * module), unload_program_module(module));
DRIVER_OBJECT_API(cuModuleGetFunction,
                  (Function * *function, ProgramModule *module, const char *name),
                  find_function(function, module, name));
DRIVER_OBJECT_API(cuModuleGetFunctionCount, (unsigned *count, ProgramModule *module),
                  check_module(module) ?: library_count_kernels(module->library, count));
DRIVER_OBJECT_API(cuModuleEnumerateFunctions,
                  (Function * *functions, unsigned most, ProgramModule *module),
                  enumerate_functions(functions, most, module));
DRIVER_OBJECT_API(cuModuleGetGlobal_v2,
                  (void **pointer, size_t *bytes, ProgramModule *module, const char *name),
                  check_module(module)
                      ?: library_find_variable(module->library, module->context, name, pointer,
                                               bytes));
DRIVER_QUERY_API(cuModuleGetLoadingMode, (CUmoduleLoadingMode * mode),
                 PUT(mode, CU_MODULE_LAZY_LOADING));
DRIVER_API(cuLibraryGetModule, (ProgramModule * *module, Library *library),
           handle_check(library, HANDLE_LIBRARY)
               ?: PUT(module, module_of_library(library, thread_context())));
DRIVER_OBJECT_API(cuFuncGetModule, (ProgramModule * *module, Function *function),
                  handle_check(function, HANDLE_FUNCTION)
                      ?: PUT(module, function->module
                                         ?: module_of_library(function->kernel->library,
                                                              function->context)));
