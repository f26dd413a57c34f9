// The hooks through which nvcc's start-up code registers modules, kernels and variables, and the
// loading of each at its first use. The hooks run before main, and do not start the runtime.
#include "device/objects/module.h"

#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "cuda/entry/process.h"
#include "device/handle.h"
#include "device/objects/library_code.h"
#include "device/watch/paging.h"

typedef struct {
    struct Module *module;
    char *name;
    void **managed_pointer; // where host code keeps the address of a __managed__ variable
    SoftAllocation *managed;
} Variable;

typedef struct Module {
    const void *wrapper;
    Function **functions;
    Variable **managed;
    // Holds the __managed__ variables, which all devices share and which outlive a reset.
    SoftProgram *home;
    SoftProgram *programs[MAX_DEVICES];
    bool cubin_read;
    Cubin cubin;
} Module;

static Module **modules;
// By the address of the host's stub, or of its shadow of the variable.
static struct {
    const void *key;
    Function *value;
} * functions;
static struct {
    const void *key;
    Variable *value;
} * variables;

// ---- Loading ----

static cudaError_t load_managed_variables(Module *module) {
    if (module->home || !module->managed) return cudaSuccess;
    TRY(module_code_load(module->wrapper, 0, &module->home));
    arreach(entry, module->managed) {
        Variable *variable = *entry;
        if (!(variable->managed = soft_variable(module->home, variable->name))) continue;
        managed_adopt(variable->managed);
        const void *address = *variable->managed_pointer = pointer_to(variable->managed->address);
        hmput(variables, address, variable);
    }
    return cudaSuccess;
}

static cudaError_t load(Module *module, int device) {
    if (module->programs[device]) return cudaSuccess;
    TRY(load_managed_variables(module));
    TRY(module_code_load(module->wrapper, device, &module->programs[device]));
    arreach(entry, module->managed) {
        if ((*entry)->managed)
            soft_bind_variable(module->programs[device], (*entry)->name, (*entry)->managed);
    }
    return cudaSuccess;
}

static void find_needs(Function *function, const SoftKernel *kernel) {
    Module *module = function->module;
    if (!module->cubin_read) module->cubin = module_code_cubin(module->wrapper);
    module->cubin_read = true;
    function->needs = (KernelNeeds){.registers = (int)kernel->estimated_registers,
                                    .static_shared = (int)kernel->static_shared_bytes,
                                    .max_threads = (int)kernel->max_threads};
    function->local_bytes = (int)kernel->local_bytes;
    function->constant_bytes = module->cubin.constant_bytes;
    arreach(compiled, module->cubin.kernels) {
        if (strcmp(compiled->name, function->name) != 0) continue;
        function->needs.registers = compiled->registers;
        function->needs.static_shared = compiled->shared_bytes;
        function->needs.barriers = compiled->barriers;
        function->local_bytes = compiled->local_bytes;
        function->registers_are_real = true;
        function->registers_are_the_models = module->cubin.fits_model;
    }
}

Function *function_find(const void *stub) {
    return handle_is(stub, HANDLE_FUNCTION) ? (Function *)stub : hmget(functions, stub);
}

cudaError_t function_load(const void *stub, const Context *context, Function **found) {
    Function *function = *found = function_find(stub);
    if (!function)
        return FAIL(stub && !runtime.cuda12 ? cudaErrorInvalidResourceHandle
                                            : cudaErrorInvalidDeviceFunction,
                    "pass a __global__ function.", "the kernel is %s",
                    stub ? "not a __global__ function of the program" : "a null pointer");
    int device = context->device;
    if (function->on[device].kernel) return cudaSuccess;
    TRY(load(function->module, device));

    Error error;
    const SoftKernel *kernel =
        soft_kernel(function->module->programs[device], function->name, &error);
    if (!kernel) {
        notice_once(NOTICE_ERROR, "The software device cannot load a kernel: %s", error.message);
        return cudaErrorInvalidPtx;
    }
    find_needs(function, kernel);
    function->on[device].kernel = kernel;
    const uint32_t *cluster = kernel->required_cluster;
    function->on[device].cluster = (dim3){cluster[0], cluster[1], cluster[2]};
    function->on[device].large_clusters = false;
    function->on[device].cache_preference = cudaFuncCachePreferNone;
    function->on[device].carveout = cudaSharedmemCarveoutDefault;
    function->on[device].max_dynamic_shared =
        ARCHITECTURE_SHARED_PER_BLOCK - function->needs.static_shared;
    return cudaSuccess;
}

cudaError_t variable_find(const void *symbol, SoftAllocation **allocation) {
    Variable *variable = hmget(variables, symbol);
    if (!variable)
        return FAIL(cudaErrorInvalidSymbol,
                    "pass the variable itself: not its address, its name in quotes, or a pointer "
                    "from cudaMalloc.",
                    "the symbol is not a __device__, __constant__ or __managed__ variable");
    TRY(load(variable->module, this_thread.device));
    *allocation = soft_variable(variable->module->programs[this_thread.device], variable->name);
    return *allocation ? cudaSuccess : cudaErrorInvalidSymbol;
}

void modules_unload(int device) {
    arreach(entry, modules) {
        Module *module = *entry;
        if (module->programs[device]) soft_unload(module->programs[device]);
        module->programs[device] = NULL;
        arreach(function, module->functions) { (*function)->on[device].kernel = NULL; }
    }
}

// ---- The hooks. Those that take more arguments than are declared here ignore the rest ----

EXPORT Module *__cudaRegisterFatBinary(const void *wrapper) {
    Module *module = xcalloc(1, sizeof *module);
    module->wrapper = wrapper;
    pthread_mutex_lock(&runtime_lock);
    arrput(modules, module);
    pthread_mutex_unlock(&runtime_lock);
    return module;
}

EXPORT Module *__cudaRegisterFatBinary_cuda12(const void *wrapper) {
    runtime.cuda12 = true;
    return __cudaRegisterFatBinary(wrapper);
}
CUDA12_SYMBOL(__cudaRegisterFatBinary);

EXPORT void __cudaRegisterFatBinaryEnd(void) {}

// A library is being closed, or the process is ending. What is loaded stays, for the destructors
// that may still use it; if another library takes the same addresses, its names replace these.
EXPORT void __cudaUnregisterFatBinary(void) {}

EXPORT void __cudaRegisterFunction(Module *module, const void *stub, const char *unused,
                                   const char *name) {
    (void)unused;
    pthread_mutex_lock(&runtime_lock);
    Function *function = handle_new(HANDLE_FUNCTION, sizeof *function);
    *function = (Function){.module = module, .stub = stub, .name = xstrdup(name)};
    arrput(module->functions, function);
    hmput(functions, stub, function);
    pthread_mutex_unlock(&runtime_lock);
}

static void add_variable(Module *module, const void *shadow, const char *name, bool managed) {
    Variable *variable = xmalloc(sizeof *variable);
    *variable = (Variable){module, xstrdup(name), managed ? (void **)shadow : NULL, NULL};
    pthread_mutex_lock(&runtime_lock);
    hmput(variables, shadow, variable);
    if (managed) arrput(module->managed, variable);
    pthread_mutex_unlock(&runtime_lock);
}

EXPORT void __cudaRegisterVar(Module *module, const void *shadow, const char *unused,
                              const char *name) {
    (void)unused;
    add_variable(module, shadow, name, false);
}

EXPORT void __cudaRegisterManagedVar(Module *module, void **pointer, const char *unused,
                                     const char *name) {
    (void)unused;
    add_variable(module, (const void *)pointer, name, true);
}

// Host code calls this before it first uses a __managed__ variable.
EXPORT char __cudaInitModule(Module *module) {
    bool loaded = !process_enter() && !load_managed_variables(module);
    process_leave();
    return (char)loaded;
}

EXPORT cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *stub) {
    pthread_mutex_lock(&runtime_lock);
    *kernel = function_find(stub);
    pthread_mutex_unlock(&runtime_lock);
    return *kernel ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}
