// Chooses and unpacks the PTX and the cubin of a registered fat binary.
#include "device/objects/library_code.h"

#include "base/vec.h"
#include "binary/elf.h"
#include "binary/fatbin.h"
#include "cuda/entry/process.h"

static int gpu(void) { return runtime.model->major * 10 + runtime.model->minor; }

static const Image *nearest(const Image *images, CodeKind kind) {
    const Image *best = image_choose(images, kind, gpu());
    if (best) return best;
    arreach(image, images) {
        if (image->kind == kind &&
            (!best || abs(image->target.number - gpu()) < abs(best->target.number - gpu())))
            best = image;
    }
    return best;
}

static bool some_model_runs(Target target) {
    const GpuModel *model;
    for (unsigned i = 0; (model = model_at(i)); i++)
        if (target_runs_on(target, CODE_PTX, model->major * 10 + model->minor)) return true;
    return false;
}

// The card would refuse code for a newer one. But where it would take the SASS, or where no model
// is new enough, that PTX is all there is to run.
static cudaError_t check_target(const Image *images, const Image *ptx) {
    if (target_runs_on(ptx->target, CODE_PTX, gpu()) || image_choose(images, CODE_SASS, gpu()) ||
        !some_model_runs(ptx->target))
        return cudaSuccess;
    notice_once(NOTICE_ERROR,
                "The program was built for %s, which the %s cannot run. Rebuild it with "
                "-arch=sm_%d, or set WARPSIGHT_SOFT_MODEL to a newer card.",
                target_name(ptx->target, CODE_PTX).text, runtime.model->name, gpu());
    return cudaErrorNoKernelImageForDevice;
}

static cudaError_t unreadable(const Error *error, cudaError_t code) {
    notice_once(NOTICE_ERROR, "The software device cannot load the program's GPU code: %s",
                error->message);
    return code;
}

// Appends the fat binary's PTX, if it has any.
static cudaError_t add_source(Bytes fatbin, SoftSource **sources) {
    Error error;
    Image *images = NULL;
    cudaError_t result = fatbin_images(fatbin, &images, NULL, &error)
                             ? cudaSuccess
                             : unreadable(&error, cudaErrorInvalidKernelImage);
    const Image *ptx = result ? NULL : nearest(images, CODE_PTX);
    if (ptx && !(result = check_target(images, ptx))) {
        SoftSource source = {image_unpack(ptx, &error), ptx->size};
        if (source.text)
            arrput(*sources, source);
        else
            result = unreadable(&error, cudaErrorInvalidKernelImage);
    }
    arrfree(images);
    return result;
}

static cudaError_t collect_sources(const void *wrapper, SoftSource **sources) {
    Error error;
    Bytes *fatbins = NULL;
    cudaError_t result = fatbin_unwrap(wrapper, &fatbins, &error)
                             ? cudaSuccess
                             : unreadable(&error, cudaErrorInvalidKernelImage);
    arreach(fatbin, fatbins) {
        if (!result) result = add_source(*fatbin, sources);
    }
    arrfree(fatbins);
    if (result || *sources) return result;
    notice_once(NOTICE_ERROR, "Some of the program's GPU code " PROGRAM_NO_PTX);
    return cudaErrorNoKernelImageForDevice;
}

cudaError_t module_code_load(const void *wrapper, int device, SoftProgram **program) {
    Error error;
    SoftSource *sources = NULL;
    cudaError_t result = collect_sources(wrapper, &sources);
    if (!result && !(*program = soft_load(sources, arrlenu(sources), device, &error)))
        result = unreadable(&error, cudaErrorInvalidPtx);
    arreach(source, sources) free((void *)source->text);
    arrfree(sources);
    return result;
}

// A program's own constants are in bank 3.
static size_t constant_bytes_in(Bytes cubin) {
    Elf elf;
    ElfSection bank;
    bool found =
        elf_open(&elf, cubin, &(Error){0}) && elf_find_section(&elf, ".nv.constant3", &bank);
    return found ? bank.size : 0;
}

Cubin module_code_cubin(const void *wrapper) {
    Error ignored;
    Cubin cubin = {0};
    Bytes *fatbins = NULL;
    Image *images = NULL;
    if (fatbin_unwrap(wrapper, &fatbins, &ignored))
        fatbin_images(fatbins[0], &images, NULL, &ignored);
    const Image *image = nearest(images, CODE_SASS);
    if (image && (cubin.bytes = image_unpack(image, &ignored))) {
        cubin_kernels((Bytes){cubin.bytes, image->size}, &cubin.kernels, &ignored);
        cubin.constant_bytes = constant_bytes_in((Bytes){cubin.bytes, image->size});
        cubin.fits_model = target_runs_on(image->target, CODE_SASS, gpu());
    }
    arrfree(images);
    arrfree(fatbins);
    return cubin;
}
