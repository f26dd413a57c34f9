// See kernel_cubin.h.
#include "device/objects/kernel_cubin.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/debug.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/process.h"
#include "base/vec.h"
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

static char *cache_path_of(const PtxasJob *job) {
    uint64_t hash = hash_file_status(job->ptx->hash, job->ptxas);
    arreach(option, job->options) hash = hash_bytes(hash, *option, strlen(*option) + 1);
    char name[64];
    snprintf(name, sizeof name, "cubins/%016" PRIx64, hash);
    return file_cache_path(name, &(Error){0});
}

static bool write_whole_file(const char *path, Bytes bytes, Error *error) {
    FILE *file = fopen(path, "wbe");
    bool written = file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
    return (file && fclose(file) == 0 && written) || error_errno(error, "cannot write %s", path);
}

static bool run_ptxas_in(const char *folder, const PtxasJob *job, Bytes *cubin, Error *error) {
    char *input = xasprintf("%s/module.ptx", folder),
         *output = xasprintf("%s/module.cubin", folder), *said = NULL;
    const char **words = NULL;
    arrput(words, job->ptxas);
    arreach(option, job->options) arrput(words, *option);
    const char *const rest[] = {input, "-o", output, NULL};
    for (size_t i = 0; i < COUNT_OF(rest); i++) arrput(words, rest[i]);
    int status = 0;
    bool made =
        write_whole_file(input, (Bytes){(const uint8_t *)job->ptx->text, strlen(job->ptx->text)},
                         error) &&
        (said = process_output(words, &status, error)) &&
        (!status || error_set(error, "ptxas failed: %.*s", (int)strcspn(said, "\n"), said)) &&
        file_map(output, cubin, error);
    arrfree(words);
    free(said);
    free(input);
    free(output);
    return made;
}

// A cubin that cannot be kept is made again on the next run.
static bool cubin_of_job(const PtxasJob *job, Bytes *cubin, Error *error) {
    char *kept = cache_path_of(job),
         *folder = xasprintf("%s/warpsight-XXXXXX", file_temporary_folder());
    bool found = kept && file_map(kept, cubin, error);
    if (!found && (mkdtemp(folder) || error_errno(error, "cannot create %s", folder))) {
        found = run_ptxas_in(folder, job, cubin, error);
        debug_log(DEBUG_MODULE, "ran %s %s: %s", job->ptxas, job->options[0],
                  found ? "done" : error->message);
        file_remove_tree(folder);
        Replacement file;
        if (found && kept && file_replace_begin(&file, kept, error)) {
            if (write_whole_file(file.temporary, *cubin, error))
                file_replace_commit(&file, error);
            else
                file_replace_discard(&file);
        }
    }
    free(kept);
    free(folder);
    return found;
}

// Code for one architecture only, as compute_90a is, needs a target of that kind.
static bool compile_for_model(const CompiledCode *compiled, const PtxText *ptx, const char *kernel,
                              Bytes *cubin, Error *error) {
    PtxasJob job = {getenv(SETTING_PTXAS), ptx, NULL};
    if (!job.ptxas || !*job.ptxas) return error_set(error, "there is no CUDA toolkit");
    char target[32], registers[32];
    snprintf(target, sizeof target, "-arch=sm_%d%s", model_sm_number(platform.model),
             ptx->is_specific ? "a" : "");
    snprintf(registers, sizeof registers, "-maxrregcount=%d", ptx->most_registers);
    arrput(job.options, target);
    arrput(job.options, ptx->debug ? "-g" : "-lineinfo");
    if (ptx->most_registers) arrput(job.options, registers);
    if (compiled->is_linked) arrput(job.options, "-c");
    if (ptx->length > MOST_PTX_COMPILED_WHOLE)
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
    if (!platform.checking)
        notice_once(
            NOTICE_NOTE,
            "Times and instruction counts are rougher than usual: they come from %s, since the "
            "program has no machine code with line tables for the %s, and %s. Build it with "
            "-arch=sm_%d -lineinfo.",
            own.sass ? "another card's machine code" : "PTX", platform.model->name, why.message,
            model_sm_number(platform.model));
    return own;
}
