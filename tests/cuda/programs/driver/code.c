// Modules, libraries and linking.
#include "show.h"

#define HEAD ".version 8.0\n.target sm_75\n.address_size 64\n"
#define ENTRY ".visible .entry k() { ret; }\n"

static const char garbage[256] = "this is no program";
static const char bad_syntax[] = HEAD ".visible .entry k() { ret }}\n";
static const char bad_opcode[] = HEAD ".visible .entry k() { frobnicate.u32 0; ret; }\n";
static const char bad_register[] = HEAD ".visible .entry k() { mov.u32 %r1, 0; ret; }\n";
static const char future_ptx[] = ".version 99.0\n.target sm_75\n.address_size 64\n" ENTRY;
static const char newer_card[] = ".version 8.7\n.target sm_120\n.address_size 64\n" ENTRY;
static const char no_kernels[] = HEAD;
static const char caller[] = HEAD ".extern .func (.param .b32 r) twice(.param .b32 x);\n"
                                  ".extern .global .u32 base;\n"
                                  ".visible .entry k(.param .u64 to) {\n"
                                  ".reg .b32 v; .reg .b64 p; .param .b32 a; .param .b32 b;\n"
                                  "ld.global.u32 v, [base]; st.param.b32 [a], v;\n"
                                  "call (b), twice, (a); ld.param.b32 v, [b];\n"
                                  "ld.param.u64 p, [to]; st.u32 [p], v; ret; }\n";
static const char callee[] = HEAD ".visible .global .u32 base = 21;\n"
                                  ".visible .func (.param .b32 r) twice(.param .b32 x) {\n"
                                  ".reg .b32 v; ld.param.b32 v, [x]; add.u32 v, v, v;\n"
                                  "st.param.b32 [r], v; ret; }\n";
// Two of these can be linked, since each keeps its variable to itself.
#define PRIVATE(name, value)                                                             \
    HEAD ".global .u32 own = " #value ";\n.visible .entry " #name "(.param .u64 to) {\n" \
         ".reg .b32 v; .reg .b64 p; ld.global.u32 v, [own];\n"                           \
         "ld.param.u64 p, [to]; st.u32 [p], v; ret; }\n"

static char error_log[1024], info_log[1024];
static CUjit_option log_options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                                     CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES};
static void *log_values[4];

static void **fresh_logs(void) {
    strcpy(error_log, "?"), strcpy(info_log, "?");
    log_values[0] = error_log, log_values[1] = (void *)sizeof error_log;
    log_values[2] = info_log, log_values[3] = (void *)sizeof info_log;
    return log_values;
}

static void show_error_log(void) {
    size_t length = strlen(error_log), given = (size_t)log_values[1];
    printf("  log: %s, size %s\n",
           length > 1 ? "written"
           : length   ? "untouched"
                      : "empty",
           given == sizeof error_log ? "untouched"
           : given                   ? "set"
                                     : "0");
}

// What the kernel writes to its one argument.
static int result_of(CUmodule from, const char *name) {
    CUfunction function = NULL;
    MUST(cuModuleGetFunction(&function, from, name));
    MUST(run(function, NULL, ARGS(&cells)));
    return peek(cells);
}

GROUP(module_images) {
    CUmodule m;
    start();
    GET(result_of(m, "count"), cuModuleLoad(&m, "kernels.ptx"));
    GET(result_of(m, "count"), cuModuleLoad(&m, "kernels.cubin"));
    GET(result_of(m, "count"), cuModuleLoadData(&m, file_bytes("kernels.ptx")));
    GET(result_of(m, "count"), cuModuleLoadData(&m, file_bytes("kernels.cubin")));
    GET(result_of(m, "count"), cuModuleLoadData(&m, file_bytes("kernels.fatbin")));
    GET(result_of(m, "count"), cuModuleLoadFatBinary(&m, file_bytes("kernels.fatbin")));
    GET(result_of(m, "count"), cuModuleLoadFatBinary(&m, file_bytes("kernels.ptx")));
    for (int i = 0; i < 2; i++) {
        void *image = file_bytes(i ? "kernels.ptx" : "kernels.fatbin");
        MUST(cuModuleLoadData(&m, image));
        memset(image, 0, file_size);
        VALUE(result_of(m, "count"));
    }
    SHOW(cuModuleLoad(&m, "missing.ptx"));
    SHOW(cuModuleLoad(&m, "/dev/null"));
    SHOW(cuModuleLoad(&m, "."));
    SHOW(cuModuleLoad(&m, NULL));
    SHOW(cuModuleLoad(NULL, "kernels.ptx"));
    SHOW(cuModuleLoadData(NULL, no_kernels));
    SHOW(cuModuleLoadData(&m, NULL));
    SHOW(cuModuleLoadData(&m, ""));
    SHOW(cuModuleLoadData(&m, garbage));
    SHOW(cuModuleLoadFatBinary(&m, garbage));
    SHOW(cuModuleLoadData(&m, (char[256]){"\177ELF"}));
    SHOW(cuModuleLoadData(&m, bad_syntax));
    SHOW(cuModuleLoadData(&m, bad_opcode));
    SHOW(cuModuleLoadData(&m, bad_register));
    SHOW(cuModuleLoadData(&m, future_ptx));
    SHOW(cuModuleLoadData(&m, newer_card));
    SHOW(cuModuleLoadData(&m, caller));
    SHOW(cuModuleLoadData(&m, no_kernels));
    SHOW(cuModuleLoadData(&m, ".version 1.4\n.target sm_10\n.entry k { exit; }\n"));
    SHOW(cuModuleLoadData(&m, "\n// a comment\n" HEAD ENTRY));
    SHOW(cuModuleLoad(&m, "older.cubin"));
    SHOW(cuModuleLoadDataEx(&m, bad_syntax, 4, log_options, fresh_logs()));
    show_error_log();
    SHOW(cuModuleLoadDataEx(&m, callee, 4, log_options, fresh_logs()));
    show_error_log();
    SHOW(cuModuleLoadDataEx(&m, callee, 1, NULL, NULL));
    SHOW(cuModuleLoadDataEx(&m, callee, 1, (CUjit_option[]){999}, ARGS(NULL)));
    SHOW(cuModuleLoadDataEx(&m, callee, 1, (CUjit_option[]){CU_JIT_MAX_REGISTERS},
                            ARGS((void *)32)));
}

GROUP(module_contents) {
    CUfunction f, again, all[32];
    CUmodule m;
    start();
    SHOW(cuModuleGetFunction(&f, module, "nothing"));
    SHOW(cuModuleGetFunction(&f, module, "counter"));
    SHOW(cuModuleGetFunction(&f, module, ""));
    SHOW(cuModuleGetFunction(&f, module, NULL));
    SHOW(cuModuleGetFunction(NULL, module, "empty"));
    SHOW(cuModuleGetFunction(&f, NULL, "empty"));
    MUST(cuModuleGetFunction(&f, module, "empty"));
    GET(f == again, cuModuleGetFunction(&again, module, "empty"));
    GET(m == module, cuFuncGetModule(&m, f));
    GET(flags, cuModuleGetFunctionCount(&flags, module));
    SHOW(cuModuleGetFunctionCount(NULL, module));
    SHOW(cuModuleEnumerateFunctions(all, 1, module));
    SHOW(cuModuleEnumerateFunctions(NULL, flags, module));
    SHOW(cuModuleEnumerateFunctions(all, 32, module));
    SHOW(cuModuleEnumerateFunctions(all, flags, module));
    size = 0;
    for (unsigned i = 0; i < flags; i++) MUST(cuFuncGetName(&text, all[i])), size += strlen(text);
    VALUE(size);
    SHOW(cuModuleGetGlobal(&address, &size, module, "nothing"));
    SHOW(cuModuleGetGlobal(&address, &size, module, "empty"));
    SHOW(cuModuleGetGlobal(&address, &size, module, NULL));
    SHOW(cuModuleGetGlobal(&address, &size, NULL, "counter"));
    SHOW(cuModuleGetGlobal(NULL, NULL, module, "counter"));
    GET(size, cuModuleGetGlobal(NULL, &size, module, "weights"));
    GET(peek(address), cuModuleGetGlobal(&address, NULL, module, "weights"));
    SHOW(cuMemcpyHtoD(address + 4, &(float){100}, 4));
    GET(*(int *)address, cuModuleGetGlobal(&address, &size, module, "shared_with_host"));
    *(int *)address = 1000;
    GET(peek(address), cuModuleGetGlobal(&address, &size, module, "counter"));
    VALUE(result_of(module, "count"));
    VALUE(peek(address));
    SHOW(cuMemFree(address));
    MUST(cuModuleLoadData(&m, callee));
    SHOW(cuModuleGetFunction(&f, m, "twice"));
    GET(flags, cuModuleGetFunctionCount(&flags, m));
    SHOW(cuModuleUnload(NULL));
    SHOW(run(kernel("store"), NULL, ARGS(&cells, &(int){9})));
    GET(peek(cells), cuModuleUnload(module));
    SHOW(cuMemcpyDtoH(&number, address, 4));
    SHOW(cuModuleUnload(module));
    SHOW(cuModuleGetFunction(&f, module, "empty"));
    SHOW(run(again, NULL, NULL));
}

static CUresult load_library(CUlibrary *library, const void *image) {
    return cuLibraryLoadData(library, image, NULL, NULL, 0, NULL, NULL, 0);
}

GROUP(libraries) {
    CUlibrary library, owner;
    CUkernel k, again, all[32];
    CUfunction f, other;
    CUmodule m;
    CUcontext second;
    start();
    SHOW(load_library(NULL, callee));
    SHOW(load_library(&library, NULL));
    if (SHOW(load_library(&library, garbage))) SHOW(cuLibraryGetModule(&m, library));
    if (SHOW(load_library(&library, bad_syntax))) SHOW(cuLibraryGetKernel(&k, library, "k"));
    if (SHOW(load_library(&library, newer_card))) SHOW(cuLibraryGetKernel(&k, library, "k"));
    if (SHOW(load_library(&library, file_bytes("older.cubin"))))
        SHOW(cuLibraryGetKernel(&k, library, "k"));
    SHOW(cuLibraryLoadFromFile(&library, "missing.ptx", 0, 0, 0, 0, 0, 0));
    SHOW(cuLibraryLoadData(&library, callee, 0, 0, 0, (CUlibraryOption[]){99}, ARGS(NULL), 1));
    SHOW(load_library(&library, file_bytes("kernels.ptx")));
    SHOW(load_library(&library, file_bytes("kernels.cubin")));
    SHOW(cuLibraryGetKernel(&k, library, "nothing"));
    SHOW(cuLibraryGetKernel(&k, library, NULL));
    SHOW(cuLibraryGetKernel(NULL, library, "count"));
    SHOW(cuLibraryGetKernel(&k, NULL, "count"));
    SHOW(cuLibraryGetKernel(&k, library, "count"));
    GET(k == again, cuLibraryGetKernel(&again, library, "count"));
    GET(owner == library, cuKernelGetLibrary(&owner, k));
    GET(strcmp(text, "count"), cuKernelGetName(&text, k));
    GET(flags, cuLibraryGetKernelCount(&flags, library));
    SHOW(cuLibraryEnumerateKernels(all, 1, library));
    SHOW(cuLibraryEnumerateKernels(all, flags, library));
    GET((void *)f == k, cuKernelGetFunction(&f, k));
    SHOW(cuKernelGetFunction(&other, NULL));
    SHOW(cuLibraryGetModule(&m, library));
    GET(f == other, cuModuleGetFunction(&other, m, "count"));
    SHOW(cuModuleUnload(m));
    GET(peek(cells), run((CUfunction)k, NULL, ARGS(&cells)));
    GET(peek(cells), run(f, NULL, ARGS(&cells)));
    GET(peek(address), cuLibraryGetGlobal(&address, &size, library, "counter"));
    SHOW(cuLibraryGetGlobal(&address, &size, library, "nothing"));
    SHOW(cuLibraryGetGlobal(NULL, NULL, library, "counter"));
    SHOW(cuLibraryGetGlobal(&address, &size, library, "shared_with_host"));
    SHOW(cuLibraryGetManaged(&address, &size, library, "counter"));
    SHOW(cuLibraryGetManaged(&address, &size, library, "nothing"));
    GET(*(int *)address, cuLibraryGetManaged(&address, &size, library, "shared_with_host"));
    SHOW(cuLibraryGetUnifiedFunction(&pointer, library, "nothing"));
    MUST(cuCtxCreate(&second, NULL, 0, 0));
    GET(f == other, cuKernelGetFunction(&other, k));
    GET(peek(address), cuLibraryGetGlobal(&address, &size, library, "counter"));
    GET(*(int *)address, cuLibraryGetManaged(&address, &size, library, "shared_with_host"));
    MUST(cuCtxDestroy(second));
    SHOW(cuLibraryUnload(NULL));
    SHOW(cuLibraryUnload(library));
}

static CUlinkState state;

static void begin_link(void) {
    if (state) MUST(cuLinkDestroy(state));
    MUST(cuLinkCreate(4, log_options, fresh_logs(), &state));
}

static CUresult add(CUjitInputType type, const void *data, size_t bytes) {
    return cuLinkAddData(state, type, (void *)data, bytes, "input", 0, NULL, NULL);
}

static CUresult add_ptx(const char *ptx) { return add(CU_JIT_INPUT_PTX, ptx, strlen(ptx) + 1); }

// Completes the link, and loads a copy of the image, as a cache on disk would.
static CUresult finish_link(CUmodule *linked) {
    CUresult result = cuLinkComplete(state, &pointer, &size);
    return result ? result : cuModuleLoadData(linked, memcpy(malloc(size), pointer, size));
}

GROUP(linking) {
    CUmodule m;
    start();
    SHOW(cuLinkCreate(0, NULL, NULL, NULL));
    SHOW(cuLinkCreate(1, (CUjit_option[]){999}, ARGS(NULL), &state));
    state = NULL;
    SHOW(cuLinkDestroy(NULL));
    SHOW(cuLinkComplete(NULL, &pointer, &size));
    SHOW(add_ptx(caller));
    begin_link();
    SHOW(add_ptx(caller));
    SHOW(add(CU_JIT_INPUT_PTX, callee, strlen(callee)));
    GET(result_of(m, "k"), finish_link(&m));
    VALUE(memcmp(pointer, "\177ELF", 4) == 0);
    show_error_log();
    GET(peek(address), cuModuleGetGlobal(&address, &size, m, "base"));
    begin_link();
    SHOW(add_ptx(HEAD
                 ".extern .func absent();\n.visible .func unused() { call absent; ret; }\n" ENTRY));
    SHOW(finish_link(&m));
    begin_link();
    MUST(add_ptx(PRIVATE(a, 1))), MUST(add_ptx(PRIVATE(b, 2)));
    GET(result_of(m, "a") * 10 + result_of(m, "b"), finish_link(&m));
    begin_link();
    SHOW(add_ptx(caller));
    SHOW(cuLinkComplete(state, &pointer, &size));
    VALUE(strstr(error_log, "twice") != NULL);
    begin_link();
    SHOW(add_ptx(callee));
    SHOW(add_ptx(callee));
    SHOW(cuLinkComplete(state, &pointer, &size));
    show_error_log();
    begin_link();
    SHOW(add_ptx(bad_syntax));
    show_error_log();
    begin_link();
    SHOW(add_ptx(garbage));
    begin_link();
    SHOW(add_ptx(newer_card));
    begin_link();
    SHOW(add(CU_JIT_INPUT_CUBIN, garbage, sizeof garbage));
    begin_link();
    SHOW(add(CU_JIT_INPUT_FATBINARY, garbage, sizeof garbage));
    begin_link();
    SHOW(add(99, callee, sizeof callee));
    SHOW(add(CU_JIT_INPUT_PTX, NULL, 4));
    SHOW(add(CU_JIT_INPUT_PTX, callee, 0));
    SHOW(cuLinkAddFile(state, CU_JIT_INPUT_PTX, "missing.ptx", 0, NULL, NULL));
    begin_link();
    SHOW(finish_link(&m));
    begin_link();
    SHOW(cuLinkAddFile(state, CU_JIT_INPUT_PTX, "kernels.ptx", 0, NULL, NULL));
    GET(result_of(m, "count"), finish_link(&m));
    begin_link();
    MUST(add_ptx(callee));
    SHOW(cuLinkComplete(state, &pointer, NULL));
    SHOW(cuLinkDestroy(state));
}

// What nvcc -dc makes of callee.cu, as each kind of input.
GROUP(linking_files) {
    static const struct {
        CUjitInputType type;
        const char *path;
    } inputs[] = {{CU_JIT_INPUT_CUBIN, "callee.cubin"},
                  {CU_JIT_INPUT_FATBINARY, "callee.fatbin"},
                  {CU_JIT_INPUT_OBJECT, "callee.o"},
                  {CU_JIT_INPUT_LIBRARY, "callee.a"}};
    CUmodule m;
    start();
    for (size_t i = 0; i < COUNT(inputs); i++) {
        puts(inputs[i].path);
        begin_link();
        MUST(add_ptx(caller));
        SHOW(cuLinkAddFile(state, inputs[i].type, inputs[i].path, 0, NULL, NULL));
        GET(result_of(m, "k"), finish_link(&m));
    }
}
