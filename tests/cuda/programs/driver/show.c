// Asks the driver API one group of questions. ../../recorded/driver has what an H200 answered.
#include "show.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

int number;
unsigned flags;
size_t size, file_size;
CUdeviceptr address, cells;
void *pointer;
const char *text;
CUcontext primary;
CUmodule module;
const CUmemLocation on_device = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
const CUmemLocation on_host = {CU_MEM_LOCATION_TYPE_HOST, 0};
const CUmemLocation on_no_device = {CU_MEM_LOCATION_TYPE_DEVICE, 99};

static struct {
    const char *name;
    void (*ask)(void);
} groups[64];
static int group_count;
static atomic_bool gate_open;

const char *result_name(int result) {
    const char *name;
    if (!result) return "ok";
    return cuGetErrorName(result, &name) ? "unnamed" : name + strlen("CUDA_ERROR_");
}

bool show(const char *call, int result) {
    printf("%s: %s\n", call, result_name(result));
    return !result;
}

void show_value(const char *name, long long value) { printf("  %s = %lld\n", name, value); }

void must(const char *call, int result) {
    if (result) show(call, result);
}

void add_group(const char *name, void (*ask)(void)) {
    groups[group_count].name = name;
    groups[group_count++].ask = ask;
}

void *file_bytes(const char *name) {
    FILE *file = fopen(name, "rb");
    if (!file) perror(name), exit(2);
    char *bytes = calloc(MIB, 1);
    file_size = fread(bytes, 1, MIB - 1, file);
    fclose(file);
    return bytes;
}

void start(void) {
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&primary, 0));
    MUST(cuCtxSetCurrent(primary));
    MUST(cuModuleLoad(&module, "kernels.fatbin"));
    MUST(cuMemAlloc(&cells, 4096));
    MUST(cuMemsetD8(cells, 0, 4096));
    MUST(cuCtxSynchronize());
}

CUfunction kernel(const char *name) {
    CUfunction function = NULL;
    MUST(cuModuleGetFunction(&function, module, name));
    return function;
}

CUresult run(CUfunction function, CUstream stream, void **arguments) {
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

int peek(CUdeviceptr from) {
    int value = -1;
    MUST(cuCtxSynchronize());
    MUST(cuMemcpyDtoH(&value, from, sizeof value));
    return value;
}

static void wait_at_gate(void *unused __attribute__((unused))) {
    while (!gate_open) usleep(100);
}

void close_gate(CUstream stream) {
    gate_open = false;
    MUST(cuLaunchHostFunc(stream, wait_at_gate, NULL));
}

void open_gate(void) { gate_open = true; }

static void *call_function(void *function) {
    ((void (*)(void))function)();
    return NULL;
}

void in_thread(void (*function)(void)) {
    pthread_t thread;
    pthread_create(&thread, NULL, call_function, (void *)function);
    pthread_join(thread, NULL);
}

void increment(void *cell) { ++*(int *)cell; }

// With no argument, lists the groups.
int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 0; i < group_count; i++) {
        if (argc < 2)
            puts(groups[i].name);
        else if (!strcmp(argv[1], groups[i].name))
            groups[i].ask();
    }
    return 0;
}
