// See kernel_cubin.h.
#include "device/objects/kernel_cubin.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/debug.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/vec.h"
#include "binary/cubin_ptx.h"
#include "binary/kernel_sass.h"
#include "device/notice.h"
#include "device/platform.h"
#include "record/settings.h"

// Of a module larger than this, only the kernels that run are compiled.
enum { MOST_PTX_COMPILED_WHOLE = 128 << 10 };

typedef struct {
    const char *ptxas;
    const PtxText *ptx;
    const char **options; // a vector
} PtxasJob;

static const PtxText *text_with_kernel(const CompiledCode *compiled, const char *kernel) {
    char *entry = xasprintf(".entry %s(", kernel);
    const PtxText *text = compiled->texts;
    while (text < &arrlast(compiled->texts) && !strstr(text->text, entry)) text++;
    free(entry);
    return text;
}

static uint64_t hash_of_job(const PtxasJob *job) {
    uint64_t hash = hash_file_status(job->ptx->hash, job->ptxas);
    arreach(option, job->options) hash = hash_bytes(hash, *option, strlen(*option) + 1);
    return hash;
}

static bool write_ptx(const char *path, const char *text, Error *error) {
    FILE *file = fopen(path, "we");
    bool written = file && fputs(text, file) >= 0;
    return (file && fclose(file) == 0 && written) || error_errno(error, "cannot write %s", path);
}

static bool run_ptxas(const PtxasJob *job, const char *input, const char *output, Error *error) {
    const char **words = NULL, *const files[] = {input, "-o", output, NULL};
    arrput(words, job->ptxas);
    arreach(option, job->options) arrput(words, *option);
    for (size_t i = 0; i < COUNT_OF(files); i++) arrput(words, files[i]);
    int status = 0;
    char *said = process_output(words, &status, error);
    bool ran =
        said && (!status || error_set(error, "ptxas failed: %.*s", (int)strcspn(said, "\n"), said));
    debug_log(DEBUG_MODULE, "ran %s %s: %s", job->ptxas, job->options[0],
              ran ? "done" : error->message);
    arrfree(words);
    free(said);
    return ran;
}

// It works in a folder of its own within `parent`. The cubin then moves to `kept`, if that is set.
static bool make_cubin_in(const char *parent, const PtxasJob *job, const char *kept, Bytes *cubin,
                          Error *error) {
    char *folder = xasprintf("%s/warpsight-XXXXXX", parent);
    bool made = mkdtemp(folder) || error_errno(error, "cannot create a folder in %s", parent);
    if (made) {
        char *input = xasprintf("%s/module.ptx", folder),
             *output = xasprintf("%s/module.cubin", folder);
        made = write_ptx(input, job->ptx->text, error) && run_ptxas(job, input, output, error) &&
               file_map(output, cubin, error);
        if (made && kept) rename(output, kept);
        file_remove_tree(folder);
        free(input);
        free(output);
    }
    free(folder);
    return made;
}

// With no cache, a cubin is made again on each run.
static bool cubin_of_job(const PtxasJob *job, Bytes *cubin, Error *error) {
    char *cache = file_cache_path("cubins", error);
    char *kept = cache && file_make_folder(cache, error) && access(cache, W_OK) == 0
                     ? xasprintf("%s/%016" PRIx64, cache, hash_of_job(job))
                     : NULL;
    bool found = (kept && file_map(kept, cubin, error)) ||
                 make_cubin_in(kept ? cache : file_temporary_folder(), job, kept, cubin, error);
    free(kept);
    free(cache);
    return found;
}

// Code for one architecture only, as compute_90a is, needs a target of that kind.
static bool compile_for_model(const CompiledCode *compiled, const PtxText *ptx, const char *kernel,
                              Bytes *cubin, Error *error) {
    PtxasJob job = {getenv(SETTING_PTXAS), ptx, NULL};
    if (!job.ptxas || !*job.ptxas) return error_set(error, "there is no CUDA toolkit");
    // ptxas would refuse it, but only once it was written out, and a library's has tens of MB.
    if (ptx_heading(ptx->text).target.number > model_sm_number(platform.model))
        return error_set(error, "its PTX is for a newer card");
    char target[32], registers[32];
    snprintf(target, sizeof target, "-arch=sm_%d%s", model_sm_number(platform.model),
             ptx->is_specific ? "a" : "");
    snprintf(registers, sizeof registers, "-maxrregcount=%d", ptx->most_registers);
    arrput(job.options, target);
    arrput(job.options, ptx->debug ? "-g" : "-lineinfo");
    if (ptx->most_registers) arrput(job.options, registers);
    if (compiled->is_linked) arrput(job.options, "-c");
    // For a debugger, ptxas compiles every kernel anyway.
    if (ptx->length > MOST_PTX_COMPILED_WHOLE && !ptx->debug)
        arrput(job.options, "-e"), arrput(job.options, kernel);
    bool made = cubin_of_job(&job, cubin, error);
    arrfree(job.options);
    return made;
}

static KernelCubin read_made_cubin(Bytes cubin, const char *kernel) {
    KernelCubin found = {.sass = kernel_sass_read(cubin, kernel)};
    CubinKernel *kernels = NULL;
    cubin_kernels(cubin, &kernels, &(Error){0});
    arreach(each, kernels) {
        if (strcmp(each->name, kernel) == 0) found.needs = *each;
    }
    found.needs.name = NULL;
    arrfree(kernels);
    return found;
}

KernelCubin kernel_cubin_find(CompiledCode *compiled, const char *kernel) {
    const PtxText *ptx = text_with_kernel(compiled, kernel);
    KernelCubin own = {.sass = compiled->maps_to_ptx ? kernel_sass_read(compiled->cubin, kernel)
                                                     : NULL};
    if (own.sass && compiled->fits_model) return own;
    Bytes cubin;
    Error why;
    if (compile_for_model(compiled, ptx, kernel, &cubin, &why)) {
        KernelCubin made = read_made_cubin(cubin, kernel);
        file_unmap(&cubin);
        if (made.sass) return arrfree(own.sass), made;
        error_set(&why, "ptxas gave no lines for it");
    }
    if (platform.checking) return own;
    if (compiled->is_packages)
        notice_once(NOTICE_NOTE,
                    "The times of the kernels that are built into a Python package are rougher "
                    "than usual: it has no machine code with line tables for the %s.",
                    platform.model->name);
    else
        notice_once(
            NOTICE_NOTE,
            "Times and instruction counts are rougher than usual: they come from %s, since the "
            "program has no machine code with line tables for the %s, and %s. Build it with "
            "-arch=sm_%d -lineinfo.",
            own.sass ? "another card's machine code" : "PTX", platform.model->name, why.message,
            model_sm_number(platform.model));
    return own;
}
