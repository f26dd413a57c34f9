// NVRTC compiles with line information, and its cubins carry their PTX.
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "binary/cubin_ptx.h"
#include "cuda/compilers/wrapping.h"

// Each returns 0 for success.
static struct {
    int (*compile)(void *program, int count, const char *const *options);
    int (*cubin_size)(void *program, size_t *size), (*ptx_size)(void *program, size_t *size);
    int (*cubin)(void *program, char *room), (*ptx)(void *program, char *room);
} nvrtc;

static int compile_with_lines(void *program, int count, const char *const *options) {
    if (count < 0 || (count && !options)) return nvrtc.compile(program, count, options);
    static const char *const marks[] = {"-G", "--device-debug", "-lineinfo",
                                        "--generate-line-info"};
    const char **all = NULL;
    bool has_lines = false;
    for (int i = 0; i < count; i++) {
        arrput(all, options[i]);
        for (size_t j = 0; options[i] && j < COUNT_OF(marks); j++)
            has_lines |= text_starts_with(options[i], marks[j]);
    }
    if (!has_lines) arrput(all, "-lineinfo");
    int result = nvrtc.compile(program, (int)arrlen(all), all);
    arrfree(all);
    return result;
}

// Empty if the program has no cubin, or no PTX. The caller frees the data.
static Bytes cubin_of_program(void *program) {
    size_t size = 0, ptx_size = 0;
    if (nvrtc.cubin_size(program, &size) || nvrtc.ptx_size(program, &ptx_size) || !size ||
        ptx_size <= 1)
        return (Bytes){0};
    char *cubin = xmalloc(size), **texts = NULL;
    arrput(texts, xcalloc(ptx_size + 1, 1));
    Bytes whole = {0};
    if (!nvrtc.cubin(program, cubin) && !nvrtc.ptx(program, *texts))
        whole = cubin_with_ptx((Bytes){(uint8_t *)cubin, size}, texts);
    free(*texts);
    arrfree(texts);
    free(cubin);
    return whole;
}

static int get_size_with_ptx(void *program, size_t *size) {
    Bytes cubin = size ? cubin_of_program(program) : (Bytes){0};
    if (!cubin.size) return nvrtc.cubin_size(program, size);
    *size = cubin.size;
    free((void *)cubin.data);
    return 0;
}

static int get_cubin_with_ptx(void *program, char *room) {
    Bytes cubin = room ? cubin_of_program(program) : (Bytes){0};
    if (!cubin.size) return nvrtc.cubin(program, room);
    memcpy(room, cubin.data, cubin.size);
    free((void *)cubin.data);
    return 0;
}

const WrappedFunction nvrtc_functions[] = {
    {"nvrtcCompileProgram", &nvrtc.compile, compile_with_lines},
    {"nvrtcGetCUBINSize", &nvrtc.cubin_size, get_size_with_ptx},
    {"nvrtcGetCUBIN", &nvrtc.cubin, get_cubin_with_ptx},
    {"nvrtcGetPTXSize", &nvrtc.ptx_size, NULL},
    {"nvrtcGetPTX", &nvrtc.ptx, NULL},
    {0}};
