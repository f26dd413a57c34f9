// soft-card IMAGE CASE...: a program whose "GPU" is the software device, preloaded, so that its
// launches have real code and memory to capture. It loads the collector as a driver would, and
// tells the stand-in for CUPTI of each call. IMAGE has the kernels of hardware/awkward.cu.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "machine/cupti.h"
#include "record/settings.h"
#include "standin.h"

enum { N = 1 << 14, BLOCK = 256, GRID = N / BLOCK, STRIDE = 8, BYTES = N * STRIDE * 4 };

static CUmodule module;

#define DRIVER(name, ...) \
    (((__typeof__(name) *)dlsym(RTLD_DEFAULT, SYMBOL_OF(name)))(__VA_ARGS__) ? abort() : (void)0)
#define TELL(name, ...) standin_call(CUPTI_DRIVER_TRACE_CBID_##name, &(name##_params){__VA_ARGS__})
#define CALL(name, ...) (DRIVER(name, __VA_ARGS__), TELL(name, __VA_ARGS__))

static CUfunction function_named(const char *name) {
    CUfunction function;
    CALL(cuModuleGetFunction, &function, module, name);
    return function;
}

static void launch(const char *name, unsigned grid, void **arguments) {
    cuLaunchKernel_params call = {
        function_named(name), grid, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL};
    standin_launch_as(&call, name);
    DRIVER(cuLaunchKernel, call.f, grid, 1, 1, BLOCK, 1, 1, 0, NULL, arguments, NULL);
}

static CUdeviceptr allocate(size_t bytes) {
    CUdeviceptr address;
    DRIVER(cuMemAlloc, &address, bytes);
    return address;
}

static void set_variable(const char *name, const void *value) {
    CUdeviceptr address;
    size_t bytes;
    DRIVER(cuModuleGetGlobal, &address, &bytes, module, name);
    DRIVER(cuMemcpyHtoD, address, value, bytes);
}

static CUdeviceptr strided_places(void) {
    CUdeviceptr places = allocate(BYTES);
    launch("number", GRID, (void *[]){&places, &(int){STRIDE}});
    return places;
}

static void follow_pointers(CUdeviceptr data) {
    CUdeviceptr table[] = {data, strided_places()}, copy = allocate(sizeof table);
    DRIVER(cuMemcpyHtoD, copy, table, sizeof table);
    set_variable("global_table", &copy);
    set_variable("constant_stride", &(int){STRIDE});
    launch("bump_table", GRID, NULL);
    launch("bump_constant", GRID, (void *[]){&data});
}

static CUgraphNode add_kernel(CUgraph graph, CUgraphNode *after, const char *name,
                              void **arguments) {
    CUgraphNode node;
    CUDA_KERNEL_NODE_PARAMS kernel = {function_named(name),     GRID, 1, 1, BLOCK, 1, 1,
                                      .kernelParams = arguments};
    DRIVER(cuGraphAddKernelNode, &node, graph, after, after != NULL, &kernel);
    return node;
}

// Its first kernel's stride becomes 2 once it is instantiated.
static void launch_graph(CUdeviceptr data) {
    CUdeviceptr places = strided_places();
    CUgraph graph;
    CUgraphExec exec;
    DRIVER(cuGraphCreate, &graph, 0);
    CUgraphNode first = add_kernel(graph, NULL, "bump", (void *[]){&data, &(int){1}});
    add_kernel(graph, &first, "bump_places", (void *[]){&data, &places});
    CALL(cuGraphInstantiateWithFlags, &exec, graph, 0);
    CUDA_KERNEL_NODE_PARAMS changed = {function_named("bump"),
                                       GRID,
                                       1,
                                       1,
                                       BLOCK,
                                       1,
                                       1,
                                       .kernelParams = (void *[]){&data, &(int){2}}};
    CALL(cuGraphExecKernelNodeSetParams_v2, exec, first, &changed);
    DRIVER(cuGraphDestroy, graph);
    TELL(cuGraphLaunch, exec, NULL);
    DRIVER(cuGraphLaunch, exec, NULL);
}

// These are only told of: the software device would refuse them.
static void tell_of_kernel_without_ptx(void) {
    standin_launch_as(&(cuLaunchKernel_params){NULL, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL},
                      "bare");
}

static void tell_of_launch(const char *name, void **arguments) {
    standin_launch_as(
        &(cuLaunchKernel_params){function_named(name), 1, 1, 1, 32, 1, 1, 0, NULL, arguments, NULL},
        name);
}

static void describe_captures(void) {
    struct stat file;
    if (stat(getenv(SETTING_CAPTURES), &file)) abort();
    printf("mode %o, names %d, bytes %lld\n", file.st_mode & 0777, (int)file.st_nlink,
           (long long)file.st_size);
}

static void play_case(const char *name, CUdeviceptr data) {
    void *pinned;
    if (!strcmp(name, "pointers")) follow_pointers(data);
    if (!strcmp(name, "graph")) launch_graph(data);
    if (!strcmp(name, "strided")) launch("bump", GRID, (void *[]){&data, &(int){STRIDE}});
    if (!strcmp(name, "large"))
        launch("bump", GRID, (void *[]){&(CUdeviceptr){allocate(1 << 28)}, &(int){1}});
    if (!strcmp(name, "bare")) tell_of_kernel_without_ptx();
    if (!strcmp(name, "texture")) tell_of_launch("fetch", (void *[]){&data, &(CUtexObject){1}});
    if (!strcmp(name, "wild")) tell_of_launch("bump", (void *[]){&(CUdeviceptr){16}, &(int){1}});
    for (int i = 0; !strcmp(name, "repeats") && i < 8; i++)
        launch("gather_pairs", GRID, (void *[]){&data, &data, &(int){i == 5 ? ~1 : ~0}});
    for (int i = 0; !strcmp(name, "indexed") && i < 4; i++)
        launch("bump_places", GRID, (void *[]){&data, &(CUdeviceptr){allocate(BYTES)}});
    if (!strcmp(name, "small-files")) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 19, 1 << 19});
    if (!strcmp(name, "shared")) TELL(cuIpcGetMemHandle, NULL, 0);
    if (!strcmp(name, "surface")) TELL(cuSurfObjectCreate, NULL, NULL);
    if (!strcmp(name, "pinned")) CALL(cuMemHostAlloc, &pinned, BYTES, 0);
    if (!strcmp(name, "hang")) pause();
    if (!strcmp(name, "describe")) describe_captures();
    if (!strcmp(name, "kill-launcher")) kill(getppid(), SIGKILL);
}

// The software device is to record nothing.
static void start_device(void) {
    char *spool = strdup(getenv(SETTING_SPOOL));
    CUcontext context;
    unsetenv(SETTING_SPOOL);
    DRIVER(cuInit, 0);
    DRIVER(cuDevicePrimaryCtxRetain, &context, 0);
    DRIVER(cuCtxSetCurrent, context);
    setenv(SETTING_SPOOL, spool, true);
    free(spool);
}

int main(int argc, char **argv) {
    if (argc < 2) return EXIT_FAILURE;
    start_device();
    int (*initialize)(void) =
        dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection");
    initialize();
    standin_retain_context();
    CALL(cuModuleLoad, &module, argv[1]);
    CUdeviceptr data = allocate(BYTES);
    for (int i = 2; i < argc; i++) play_case(argv[i], data);
    float first;
    DRIVER(cuMemcpyDtoH, &first, data, sizeof first);
    printf("%g\n", first);
    return EXIT_SUCCESS;
}
