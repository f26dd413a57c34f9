// usage: loader FILE. Runs the kernel `fill` of a cubin, or of CUDA C that NVRTC makes a cubin of,
// with 4 threads on 3 floats.
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// As nvrtc.h has them, which a toolkit may lack.
int nvrtcCreateProgram(void **program, const char *source, const char *name, int headers,
                       const char **texts, const char **names);
int nvrtcCompileProgram(void *program, int count, const char **options);
int nvrtcGetCUBINSize(void *program, size_t *size);
int nvrtcGetCUBIN(void *program, char *cubin);

static CUresult compile_and_load(CUmodule *module, const char *path) {
    static char source[4096], cubin[1 << 16];
    FILE *file = fopen(path, "r");
    if (!file || !fread(source, 1, sizeof source - 1, file) || fclose(file)) exit(2);
    void *program;
    size_t size;
    if (nvrtcCreateProgram(&program, source, path, 0, NULL, NULL) ||
        nvrtcCompileProgram(program, 1, (const char *[]){"-arch=sm_90"}) ||
        nvrtcGetCUBINSize(program, &size) || size > sizeof cubin || nvrtcGetCUBIN(program, cubin))
        exit(2);
    return cuModuleLoadData(module, cubin);
}

int main(int count, char **words) {
    CUcontext context;
    CUmodule module;
    CUfunction fill;
    CUdeviceptr floats;
    float last = 0;
    if (count != 2 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) ||
        cuCtxSetCurrent(context))
        return 2;
    if (strstr(words[1], ".cubin") ? cuModuleLoad(&module, words[1])
                                   : compile_and_load(&module, words[1]))
        return 3;
    if (cuModuleGetFunction(&fill, module, "fill") || cuMemAlloc(&floats, 3 * sizeof last) ||
        cuLaunchKernel(fill, 1, 1, 1, 4, 1, 1, 0, NULL, (void *[]){&floats}, NULL) ||
        cuMemcpyDtoH(&last, floats + 2 * sizeof last, sizeof last))
        return 4;
    printf("%g\n", last);
    return cuMemFree(floats) || cuModuleUnload(module);
}
