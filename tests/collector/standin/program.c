// program STEP...: loads the collector as the driver would, and has the stand-in for CUPTI play the
// steps. One is SYMBOL THREADS LAUNCHES, or a word of play_step.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "../host_side.h"
#include "machine/cupti.h"
#include "standin.h"

// The stand-in for the driver takes high addresses for the device's.
#define ON_DEVICE (1ULL << 40)
#define CALL(name, ...) standin_call(CUPTI_DRIVER_TRACE_CBID_##name, &(name##_params){__VA_ARGS__})

static void *driver_library;

static void copy_in_every_way(void) {
    CALL(cuMemcpyHtoD_v2, ON_DEVICE, (void *)0x1000, 10);
    CALL(cuMemcpyDtoHAsync_v2_ptsz, (void *)0x2000, ON_DEVICE, 20, NULL);
    CALL(cuMemcpy, 0x3000, ON_DEVICE, 30);
    CALL(cuMemcpyAsync, ON_DEVICE, 0x4000, 40, NULL);
    CALL(cuMemcpyHtoA_v2, NULL, 7, (void *)0x5000, 50);
    CALL(cuMemcpy2D_v2, &(CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                                         .srcHost = (void *)0x6000,
                                         .srcPitch = 0x100,
                                         .srcY = 2,
                                         .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                         .WidthInBytes = 8,
                                         .Height = 3});
    CALL(cuMemcpy3D_v2, &(CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                                         .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                                         .dstDevice = 0x7000,
                                         .dstPitch = 0x10,
                                         .dstHeight = 4,
                                         .dstZ = 1,
                                         .WidthInBytes = 8,
                                         .Height = 2,
                                         .Depth = 2});
    // From pinned memory, within the device, and within the host.
    CALL(cuMemcpyHtoD_v2, ON_DEVICE, (void *)(2 * ON_DEVICE), 1);
    CALL(cuMemcpy, ON_DEVICE, 2 * ON_DEVICE, 1);
    CALL(cuMemcpy, 0x8000, 0x9000, 1);
}

// Whether `words` starts with a step of one word. "--exec" runs the words after it.
static bool play_step(char **words) {
    const char *step = *words;
    if (!strcmp(step, "--copies")) copy_in_every_way();
    if (!strcmp(step, "--wait")) standin_call(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, NULL);
    if (!strcmp(step, "--managed")) CALL(cuMemAllocManaged, NULL, 4096, 0);
    if (!strcmp(step, "--faults")) standin_fill_fault_queue();
    if (!strcmp(step, "--clock")) time(NULL);
    if (!strcmp(step, "--switch")) standin_switch_context();
    if (!strcmp(step, "--reset")) standin_destroy_context(), standin_create_context();
    if (!strcmp(step, "--loads")) printf("%d\n", *(int *)dlsym(driver_library, "module_loads"));
    if (!strcmp(step, "--_exit")) _exit(0);
    if (!strcmp(step, "--_Exit")) _Exit(0);
    if (!strcmp(step, "--quick_exit")) quick_exit(0);
    if (!strcmp(step, "--exec")) execv(words[1], words + 1);
    if (!strcmp(step, "--execlp")) execlp("/bin/echo", "echo", "a", "b", NULL);
    if (!strcmp(step, "--execle")) execle("/usr/bin/env", "env", NULL, (char *[]){"a=b", NULL});
    if (!strcmp(step, "--failed-exec")) execl("/absent", "absent", NULL);
    if (!strcmp(step, "--no-files")) setrlimit(RLIMIT_NOFILE, &(struct rlimit){0});
    if (!strcmp(step, "--term")) raise(SIGTERM);
    if (!strcmp(step, "--kill")) raise(SIGKILL);
    return *step == '-';
}

int main(int argc, char **argv) {
    if (argc == 2 && !strcmp(argv[1], "--can-count")) return cupti_lacks_its_driver(RTLD_DEFAULT);
    int (*initialize)(void) =
        dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection");
    driver_library = dlopen("libcuda.so.1", RTLD_NOW);
    int (*start_driver)(unsigned) = dlsym(driver_library, "cuInit");
    if (start_driver(0) || !initialize()) return EXIT_FAILURE;
    standin_create_context();
    for (int i = 1; i < argc; i++) {
        if (play_step(argv + i)) continue;
        for (int left = atoi(argv[i + 2]); left > 0; left--)
            standin_launch(argv[i], (unsigned)atoi(argv[i + 1]));
        i += 2;
    }
    puts("done");
    return EXIT_SUCCESS;
}
