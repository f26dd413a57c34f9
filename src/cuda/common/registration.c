// The hooks through which nvcc's start-up code registers libraries, kernels and variables. They run
// before main, and start no device.
#include "cuda/common/registration.h"

#include "base/memory.h"
#include "base/vec.h"
#include "cuda/entry/process.h"
#include "device/objects/function.h"
#include "device/races/races.h"
#include "device/watch/paging.h"

typedef struct {
    Library *library;
    char *name;
    void **managed_pointer; // where host code keeps the address of a __managed__ variable
} RegisteredVariable;

static bool cuda12;
// By the address of the host's stub, or of its shadow of the variable.
static struct {
    const void *key;
    LibraryKernel *value;
} * kernels;
static struct {
    const void *key;
    RegisteredVariable *value;
} * variables;
// The __managed__ variables that have no memory yet.
static struct {
    Library *key;
    RegisteredVariable **value; // a vector
} * unplaced;

bool registered_with_cuda12(void) { return cuda12; }

Status registered_share_variable(Library *library, const char *name, SoftAllocation **allocation) {
    TRY(library_share_variable(library, name, allocation));
    if (!*allocation) return STATUS_OK;
    paging_follow(*allocation, thread_caller());
    races_watch_memory(*allocation);
    return STATUS_OK;
}

static Status place_managed_variables(Library *library) {
    RegisteredVariable **managed = hmget(unplaced, library);
    if (!managed) return STATUS_OK;
    arreach(entry, managed) {
        SoftAllocation *allocation;
        TRY(registered_share_variable(library, (*entry)->name, &allocation));
        if (!allocation) continue;
        const void *address = *(*entry)->managed_pointer = pointer_to(allocation->address);
        hmput(variables, address, *entry);
    }
    arrfree(managed);
    (void)hmdel(unplaced, library);
    return STATUS_OK;
}

LibraryKernel *registered_kernel(const void *stub) {
    if (handle_is(stub, HANDLE_FUNCTION)) return ((const Function *)stub)->kernel;
    return handle_is(stub, HANDLE_KERNEL) ? (LibraryKernel *)stub : hmget(kernels, stub);
}

Status registered_function(const void *stub, Context *context, Function **function) {
    LibraryKernel *kernel = registered_kernel(stub);
    if (!kernel && this_thread.call.flags & CALL_OF_DRIVER)
        return handle_check(stub, HANDLE_FUNCTION);
    if (!kernel)
        return FAIL(stub && !cuda12 ? cudaErrorInvalidResourceHandle
                                    : cudaErrorInvalidDeviceFunction,
                    "pass a __global__ function.", "the kernel is %s",
                    stub ? "not a __global__ function of the program" : "a null pointer");
    if (handle_is(stub, HANDLE_FUNCTION) && ((const Function *)stub)->context != context)
        return FAIL(cudaErrorInvalidResourceHandle,
                    "make the function's context current, or load its module in this one.",
                    "the function belongs to another context");
    TRY(place_managed_variables(kernel->library) ?: function_load(kernel, context, function));
    function_take_settings(*function);
    return STATUS_OK;
}

Status registered_function_anywhere(const void *stub, Function **function) {
    bool is_bound = handle_is(stub, HANDLE_FUNCTION);
    return registered_function(
        stub, is_bound ? ((const Function *)stub)->context : thread_context(), function);
}

Status registered_variable(const void *symbol, SoftAllocation **allocation) {
    const RegisteredVariable *variable = hmget(variables, symbol);
    if (!variable)
        return FAIL(cudaErrorInvalidSymbol,
                    "pass the variable itself: not its address, its name in quotes, or a pointer "
                    "from cudaMalloc.",
                    "the symbol is not a __device__, __constant__ or __managed__ variable");
    TRY(place_managed_variables(variable->library));
    return variable_load(variable->library, variable->name, thread_context(), allocation);
}

// ---- The hooks. Those that take more arguments than are declared here ignore the rest ----

EXPORT Library *__cudaRegisterFatBinary(const void *wrapper) {
    pthread_mutex_lock(&device_lock);
    Library *library = library_new(wrapper);
    pthread_mutex_unlock(&device_lock);
    return library;
}

EXPORT Library *__cudaRegisterFatBinary_cuda12(const void *wrapper) {
    cuda12 = true;
    return __cudaRegisterFatBinary(wrapper);
}
CUDA12_SYMBOL(__cudaRegisterFatBinary);

EXPORT void __cudaRegisterFatBinaryEnd(void) {}

// A library is being closed, or the process is ending. What is loaded stays, for the destructors
// that may still use it; if another library takes the same addresses, its names replace these.
EXPORT void __cudaUnregisterFatBinary(void) {}

EXPORT void __cudaRegisterFunction(Library *library, const void *stub, const char *unused,
                                   const char *name) {
    (void)unused;
    pthread_mutex_lock(&device_lock);
    LibraryKernel *kernel = library_kernel(library, name);
    kernel->stub = stub;
    hmput(kernels, stub, kernel);
    pthread_mutex_unlock(&device_lock);
}

static void register_variable(Library *library, const void *shadow, const char *name,
                              bool managed) {
    RegisteredVariable *variable = xmalloc(sizeof *variable);
    *variable = (RegisteredVariable){library, xstrdup(name), managed ? (void **)shadow : NULL};
    pthread_mutex_lock(&device_lock);
    hmput(variables, shadow, variable);
    if (managed) {
        RegisteredVariable **others = hmget(unplaced, library);
        arrput(others, variable);
        hmput(unplaced, library, others);
    }
    pthread_mutex_unlock(&device_lock);
}

EXPORT void __cudaRegisterVar(Library *library, const void *shadow, const char *unused,
                              const char *name) {
    (void)unused;
    register_variable(library, shadow, name, false);
}

EXPORT void __cudaRegisterManagedVar(Library *library, void **pointer, const char *unused,
                                     const char *name) {
    (void)unused;
    register_variable(library, (const void *)pointer, name, true);
}

// Host code calls this before it first uses a __managed__ variable.
EXPORT char __cudaInitModule(Library *library) {
    bool loaded = !process_enter() && !place_managed_variables(library);
    process_leave();
    return (char)loaded;
}

EXPORT cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *stub) {
    process_enter_to_record();
    *kernel = registered_kernel(stub);
    process_leave();
    return *kernel ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}
