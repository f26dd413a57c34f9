// Loads a kernel, and runs one of ours that uses the heap if that kernel does.
#include "collector/kernels/first_use.h"

#include <pthread.h>

#include "base/vec.h"
#include "binary/call_graph.h"
#include "collector/kernels/own_kernel.h"

#define HEAP_KERNEL OWN_KERNEL_PREFIX "first_malloc"

static const char PTX[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                          ".extern .func (.param .b64 block) malloc(.param .b64 bytes);\n"
                          ".extern .func free(.param .b64 block);\n"
                          ".visible .entry " HEAP_KERNEL "() {\n"
                          "  .reg .b64 address;\n"
                          "  { .param .b64 bytes, block;\n"
                          "    st.param.b64 [bytes], 8;\n"
                          "    call (block), malloc, (bytes);\n"
                          "    ld.param.b64 address, [block]; }\n"
                          "  { .param .b64 block;\n"
                          "    st.param.b64 [block], address;\n"
                          "    call free, (block); }\n"
                          "}\n";

enum { USES_HEAP = 1, LAUNCHES_OTHERS = 2 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    char *key;
    unsigned value;
} * needs;
static bool is_heap_in_use;

static void note_callers(const Elf *cubin, const char *callee, unsigned need) {
    const char **kernels = call_graph_kernels_calling(cubin, callee);
    arreach(kernel, kernels) {
        unsigned all = shget(needs, *kernel) | need;
        shput(needs, *kernel, all);
    }
    arrfree(kernels);
}

void first_use_on_module(const Elf *cubin) {
    pthread_mutex_lock(&lock);
    if (!needs) sh_new_arena(needs);
    note_callers(cubin, "malloc", USES_HEAP);
    note_callers(cubin, CALL_GRAPH_LAUNCH, LAUNCHES_OTHERS);
    pthread_mutex_unlock(&lock);
}

static unsigned needs_of_kernel(const char *symbol) {
    pthread_mutex_lock(&lock);
    unsigned need = needs && symbol ? shget(needs, symbol) : 0;
    pthread_mutex_unlock(&lock);
    if (need & USES_HEAP) is_heap_in_use = true;
    return need;
}

void first_use_note_launch(const char *symbol) { needs_of_kernel(symbol); }

bool first_use_has_heap(void) { return is_heap_in_use; }

bool first_use_prepare(const KernelLaunch *launch) {
    static uint32_t has_heap; // a context's id
    int registers;
    driver.cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS,
                              kernel_launch_function(launch));
    unsigned need = needs_of_kernel(launch->symbol);
    if (need & USES_HEAP && has_heap != launch->sample.context) {
        has_heap = launch->sample.context;
        CUfunction kernel = own_kernel_load(PTX, HEAP_KERNEL);
        if (kernel) driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, launch->stream, NULL, NULL);
    }
    return !(need & LAUNCHES_OTHERS);
}
