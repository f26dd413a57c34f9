// Notes each allocation's address. The driver tells later whether it is still one, and of what
// kind.
#include "collector/kernels/allocations.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "collector/kernels/first_use.h"
#include "collector/watchers.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_surfaces;
static struct { uint64_t key; } * starts;
static struct {
    char *key;
    bool value;
} * variable_names; // of all modules

// The first parameter of each is the address, or where it is returned.
static void on_allocating_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    if (!call_has_succeeded(call)) return;
    uint64_t start = text_starts_with(call->functionName, "cuMemAlloc") ||
                             text_starts_with(call->functionName, "cuMemHostAlloc")
                         ? **(const uint64_t *const *)call->functionParams
                         : *(const uint64_t *)call->functionParams;
    pthread_mutex_lock(&lock);
    hmputs(starts, ((__typeof__(*starts)){start}));
    pthread_mutex_unlock(&lock);
}

static void on_surface_call(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id, (void)call;
    has_surfaces = true;
}

void allocations_start(void) {
    static Watcher allocating = {
        .calls = "cuMemAlloc_v2$ cuMemAllocPitch_v2$ cuMemAllocHost_v2$ cuMemAllocManaged$ "
                 "cuMemAllocAsync cuMemAllocFromPoolAsync cuMemHostAlloc$ cuMemHostRegister "
                 "cuMemMap$",
        on_allocating_call};
    static Watcher surfaces = {.calls = "cuSurfObjectCreate$ cuSurfRefSetArray$", on_surface_call};
    watcher_add(&allocating);
    watcher_add(&surfaces);
}

void allocations_on_module(const Elf *cubin) {
    ElfSymbols symbols = elf_symbols(cubin, SHT_SYMTAB);
    pthread_mutex_lock(&lock);
    if (!variable_names) sh_new_arena(variable_names);
    for (size_t i = 0; i < symbols.count; i++) {
        ElfSymbol symbol = elf_symbol(&symbols, i);
        if (symbol.type == STT_OBJECT) shput(variable_names, symbol.name, true);
    }
    pthread_mutex_unlock(&lock);
}

Allocations allocations_list(void) {
    Allocations live = {0};
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED};
    pthread_mutex_lock(&lock);
    for (ptrdiff_t i = hmlen(starts) - 1; i >= 0; i--) {
        uint64_t start = starts[i].key, type = 0, is_managed = 0;
        driver.cuPointerGetAttributes(COUNT_OF(asked), asked, (void *[]){&type, &is_managed},
                                      start);
        if (!type)
            (void)hmdel(starts, start);
        else if (type == CU_MEMORYTYPE_HOST || is_managed)
            arrput(live.hosts, start);
        else
            arrput(live.devices, start);
    }
    pthread_mutex_unlock(&lock);
    return live;
}

// The driver may load a module meanwhile, so it is not asked under the lock.
void allocations_add_variables(const KernelLaunch *launch, uint64_t **addresses) {
    CUmodule module;
    const char **names = NULL;
    if (driver.cuFuncGetModule(&module, kernel_launch_function(launch))) return;
    pthread_mutex_lock(&lock);
    for (ptrdiff_t i = 0; i < shlen(variable_names); i++) arrput(names, variable_names[i].key);
    pthread_mutex_unlock(&lock);
    arreach(name, names) {
        CUdeviceptr address;
        if (!driver.cuModuleGetGlobal(&address, NULL, module, *name)) arrput(*addresses, address);
    }
    arrfree(names);
}

bool allocations_are_incomplete(void) { return has_surfaces || first_use_has_heap(); }
