// Puts the software device under a program, by preloading it. That also reaches a program that a
// script, env or mpirun starts; the library then judges that program itself.
#include "runner/launch/backend_soft.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "binary/program.h"
#include "binary/verdict.h"
#include "cli/console.h"
#include "gpu/model.h"
#include "version.h"

#define RUNTIME WARPSIGHT_PRIVATE_DIR "/libwarpsight-soft.so"
#define RUNTIME_12 WARPSIGHT_PRIVATE_DIR "/libwarpsight-soft12.so"
#define NO_DRIVER WARPSIGHT_PRIVATE_DIR "/libwarpsight-nodriver.so"

// Only where all of the program's GPU code lacks it. With -rdc=true, the PTX is in a section of its
// own, so that is left to the runtime.
static bool check_ptx(const Elf *elf, const char *path, Error *error) {
    GpuCode code;
    ElfSection section;
    if (elf_find_section(elf, "__nv_relfatbin", &section) ||
        !gpu_code_read(&code, elf->bytes, error))
        return true;
    Target *sass = gpu_code_targets(&code, CODE_SASS), *ptx = gpu_code_targets(&code, CODE_PTX);
    // nvcc links an empty cubin into a program that only calls the runtime.
    bool kernels = false;
    if (sass && !ptx) verdict_has_kernels(&code, &kernels, error);
    bool runs = !kernels || error_set(error, "%s " PROGRAM_NO_PTX, path);
    arrfree(sass);
    arrfree(ptx);
    gpu_code_close(&code);
    return runs;
}

// False if it is no ELF file, as a script is not. Else the caller unmaps `elf->bytes`.
static bool open_executable(const char *path, Elf *elf) {
    Error ignored;
    Bytes bytes;
    if (!file_map(path, &bytes, &ignored)) return false;
    return elf_open(elf, bytes, &ignored) || (file_unmap(&bytes), false);
}

bool soft_backend_can_run(const char *path, const char *name, Error *error) {
    Elf elf;
    if (!open_executable(path, &elf)) return true;
    bool runs = program_can_run(&elf, name, error) && check_ptx(&elf, name, error);
    file_unmap(&elf.bytes);
    return runs;
}

// Many makefiles say -lcuda for a program that never calls the driver.
static bool is_linked_with_driver(const char *path) {
    Elf elf;
    if (!open_executable(path, &elf)) return false;
    bool linked = program_needs(&elf, DRIVER_SONAME);
    file_unmap(&elf.bytes);
    return linked;
}

// If we were built with a sanitizer, so was the library. The sanitizer has to be loaded first, and
// to leave the program's crashes and forks alone.
static void prepare_sanitizers(Launch *launch) {
    Dl_info info;
    void *start = dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace");
    if (start && dladdr(start, &info)) {
        launch_preload(launch, info.dli_fname);
        launch_prepend(launch, "ASAN_OPTIONS", "detect_leaks=0:handle_segv=0");
        launch_prepend(launch, "TSAN_OPTIONS", "die_after_fork=0:handle_segv=0");
    } else {
        // A program built with AddressSanitizer would refuse to come after us.
        launch_prepend(launch, "ASAN_OPTIONS", "verify_asan_link_order=0");
    }
}

static bool preload(Launch *launch, const char *name, bool takes_nvtx, Error *error) {
    char *path = file_installed_path(name);
    bool installed = access(path, R_OK) == 0 ||
                     error_errno(error, "the software device is not installed: %s", path);
    launch_preload(launch, path);
    if (takes_nvtx) launch_set(launch, "NVTX_INJECTION64_PATH", "%s", path);
    free(path);
    return installed;
}

bool soft_backend_prepare(Launch *launch, const char *path, Error *error) {
    const GpuModel *model;
    int count;
    // Each library goes ahead of those before it.
    if (!model_from_environment(&model, &count, error) ||
        !soft_backend_can_run(path, path, error) ||
        (is_linked_with_driver(path) && !preload(launch, NO_DRIVER, false, error)) ||
        !preload(launch, RUNTIME_12, false, error) || !preload(launch, RUNTIME, true, error))
        return false;
    prepare_sanitizers(launch);
    return true;
}
