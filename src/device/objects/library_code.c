// Chooses and unpacks the PTX and the cubin of GPU code.
#include "device/objects/library_code.h"

#include <dlfcn.h>
#include <string.h>

#include "base/debug.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/vec.h"
#include "binary/cubin_ptx.h"
#include "binary/elf.h"
#include "binary/fatbin.h"
#include "binary/kernel_sass.h"
#include "binary/loaded_code.h"
#include "binary/program.h"
#include "device/notice.h"
#include "device/platform.h"
#include "record/script_files.h"

static int model_number(void) { return model_sm_number(platform.model); }

static const Image *nearest_image(const Image *images, CodeKind kind) {
    const Image *best = image_choose(images, kind, model_number());
    if (best) return best;
    arreach(image, images) {
        if (image->kind == kind && (!best || abs(image->target.number - model_number()) <
                                                 abs(best->target.number - model_number())))
            best = image;
    }
    return best;
}

static bool some_model_runs(Target target) {
    const GpuModel *model;
    for (unsigned i = 0; (model = model_at(i)); i++)
        if (target_runs_on(target, CODE_PTX, model_sm_number(model))) return true;
    return false;
}

// The card would refuse code for a newer one. But where it would take the SASS, or where no model
// is new enough, that PTX is all there is to run.
static Status check_ptx_target(const Image *images, const Image *ptx) {
    if (target_runs_on(ptx->target, CODE_PTX, model_number()) ||
        image_choose(images, CODE_SASS, model_number()) || !some_model_runs(ptx->target))
        return STATUS_OK;
    notice_once(NOTICE_ERROR,
                "The program was built for %s, which the %s cannot run. Rebuild it with "
                "-arch=sm_%d, or choose a newer card with --gpu.",
                target_name(ptx->target, CODE_PTX).text, platform.model->name, model_number());
    return FAILED(cudaErrorNoKernelImageForDevice);
}

static Status refuse_unreadable_code(const Error *error, cudaError_t code) {
    notice_once(NOTICE_ERROR, "The software device cannot load the program's GPU code: %s",
                error->message);
    return FAIL(code, NULL, "%s", error->message);
}

// Takes over the text.
static void add_bare_ptx(char *text, PtxText **sources) {
    PtxHeading heading = ptx_heading(text);
    arrput(*sources, ((PtxText){.text = text,
                                .length = strlen(text),
                                .debug = heading.debug,
                                .is_specific = heading.target.suffix == 'a'}));
}

static void add_ptx_of_cubin(Bytes cubin, PtxText **sources) {
    char **texts = cubin_ptx_texts(cubin);
    arreach(text, texts) add_bare_ptx(*text, sources);
    arrfree(texts);
}

// Appends the fat binary's PTX, if it has any. The cubin of one that `is_linked` from others only
// repeats their PTX, without its lines.
static Status add_ptx_of_fatbin(Bytes fatbin, bool is_linked, PtxText **sources) {
    Error error;
    Image *images = NULL;
    Status result = fatbin_images(fatbin, &images, NULL, &error)
                        ? STATUS_OK
                        : refuse_unreadable_code(&error, cudaErrorInvalidKernelImage);
    const Image *ptx = result ? NULL : nearest_image(images, CODE_PTX);
    if (ptx && !(result = check_ptx_target(images, ptx))) {
        debug_log(DEBUG_MODULE, "chose %s, %zu bytes, of %td images",
                  target_name(ptx->target, CODE_PTX).text, ptx->size, arrlen(images));
        PtxText source = {.text = image_unpack(ptx, &error),
                          .length = ptx->size,
                          .most_registers = ptx->most_registers,
                          .debug = ptx->debug,
                          .is_specific = ptx->target.suffix == 'a'};
        if (source.text)
            arrput(*sources, source);
        else
            result = refuse_unreadable_code(&error, cudaErrorInvalidKernelImage);
    }
    const Image *sass =
        result || ptx || is_linked ? NULL : image_choose(images, CODE_SASS, model_number());
    void *cubin = sass ? image_unpack(sass, &error) : NULL;
    if (cubin) add_ptx_of_cubin((Bytes){cubin, sass->size}, sources);
    free(cubin);
    arrfree(images);
    return result;
}

static bool is_ptx_text(const char *code) { return code && ptx_starts_with(*code); }

static bool is_elf_image(const void *code) { return code && !strncmp(code, ELFMAG, SELFMAG); }

static Status collect_bare_ptx(const char *text, PtxText **sources) {
    Image image = {.kind = CODE_PTX, .target = ptx_heading(text).target};
    if (image.target.number)
        TRY(status_recoded(check_ptx_target(NULL, &image), cudaErrorInvalidPtx));
    add_bare_ptx(xstrdup(text), sources);
    return STATUS_OK;
}

static Status collect_ptx_of_cubin(Bytes cubin, PtxText **sources) {
    Target target;
    if (cubin_target(cubin, &target, &(Error){0}) &&
        !target_runs_on(target, CODE_SASS, model_number()))
        return FAIL(cudaErrorNoKernelImageForDevice,
                    "compile it for the device's compute capability, or load PTX.",
                    "the cubin is for %s, which the %s cannot run",
                    target_name(target, CODE_SASS).text, platform.model->name);
    add_ptx_of_cubin(cubin, sources);
    if (*sources) return STATUS_OK;
    if (!cubin_is(cubin))
        return FAIL(cudaErrorInvalidKernelImage, NULL, "the ELF image is not a cubin");
    notice_once(
        NOTICE_ERROR,
        "The program loads a cubin that holds no PTX, which is what the software device runs. "
        "Compile it with -lineinfo, or as PTX or a fat binary.");
    return status_for_our_lack(cudaErrorNoKernelImageForDevice);
}

static Status collect_ptx(const void *wrapper, PtxText **sources) {
    if (is_ptx_text(wrapper)) return collect_bare_ptx(wrapper, sources);
    if (is_elf_image(wrapper)) return collect_ptx_of_cubin(elf_in_memory(wrapper), sources);
    Error error;
    Bytes *fatbins = NULL;
    Status result = fatbin_unwrap(wrapper, &fatbins, &error)
                        ? STATUS_OK
                        : refuse_unreadable_code(&error, cudaErrorInvalidKernelImage);
    arreach(fatbin, fatbins) {
        if (!result)
            result = add_ptx_of_fatbin(*fatbin, fatbin == fatbins && arrlen(fatbins) > 1, sources);
    }
    arrfree(fatbins);
    if (result || *sources) return result;
    notice_once(NOTICE_ERROR, "Some of the program's GPU code " PROGRAM_NO_PTX);
    return FAILED(cudaErrorNoKernelImageForDevice);
}

Status library_code_keep(const void *code, const void **kept) {
    Bytes bytes;
    if (!loaded_code_extent(code, &bytes))
        return FAIL(cudaErrorInvalidKernelImage, NULL,
                    "the image is not PTX, a cubin or a fat binary");
    *kept = bytes.size ? memcpy(xmalloc(bytes.size), code, bytes.size) : code;
    return STATUS_OK;
}

Status library_code_check_whole(Bytes bytes) {
    Error error;
    Image *images = NULL;
    bool is_whole = is_ptx_text((const char *)bytes.data) ||
                    (elf_is(bytes) ? elf_open(&(Elf){0}, bytes, &error)
                                   : fatbin_images(bytes, &images, NULL, &error));
    arrfree(images);
    return is_whole ? STATUS_OK
                    : FAIL(cudaErrorInvalidKernelImage, NULL,
                           "it is no whole PTX text, cubin or fat binary: %s", error.message);
}

Status library_code_load(const void *code, int device, SoftProgram **program) {
    PtxText *texts = NULL;
    SoftSource *sources = NULL;
    Error error;
    Status status = collect_ptx(code, &texts);
    arreach(text, texts) arrput(sources, ((SoftSource){text->text, text->length}));
    if (!status && !(*program = soft_load(sources, arrlenu(sources), device, &error)))
        status = refuse_unreadable_code(&error, cudaErrorInvalidPtx);
    arreach(text, texts) free((void *)text->text);
    arrfree(texts);
    arrfree(sources);
    return status;
}

Status library_code_check_syntax(const void *code) {
    SoftProgram *program;
    TRY(library_code_load(code, 0, &program));
    soft_unload(program);
    return STATUS_OK;
}

Status library_code_check_links(const void *code, bool first_definition_wins) {
    SoftProgram *program;
    Error error;
    TRY(library_code_load(code, 0, &program));
    bool is_linked = soft_check_links(program, first_definition_wins, &error);
    soft_unload(program);
    return is_linked ? STATUS_OK
                     : FAIL(cudaErrorInvalidSource, "link it with one definition of each name.",
                            "%s", error.message);
}

// A program's own constants are in bank 3.
static size_t constant_bytes_in(Bytes cubin) {
    Elf elf;
    ElfSection bank;
    bool found =
        elf_open(&elf, cubin, &(Error){0}) && elf_find_section(&elf, ".nv.constant3", &bank);
    return found ? bank.size : 0;
}

CompiledCode library_code_compiled(const void *code) {
    Error ignored;
    Dl_info file;
    CompiledCode compiled = {.is_packages =
                                 dladdr(code, &file) && script_file_is_packages(file.dli_fname)};
    Bytes *fatbins = NULL;
    Image *images = NULL;
    collect_ptx(code, &compiled.texts);
    arreach(text, compiled.texts) text->hash = hash_bytes(HASH_START, text->text, text->length);
    Image bare = {.kind = CODE_SASS};
    if (is_elf_image(code)) {
        bare.stored = elf_in_memory(code), bare.size = bare.stored.size;
        if (cubin_target(bare.stored, &bare.target, &ignored)) arrput(images, bare);
    } else if (!is_ptx_text(code) && fatbin_unwrap(code, &fatbins, &ignored)) {
        fatbin_images(fatbins[0], &images, NULL, &ignored);
    }
    compiled.is_linked = arrlen(fatbins) > 1 || arrlen(compiled.texts) > 1 ||
                         (compiled.texts && strstr(compiled.texts->text, SOFT_RUNTIME_PREFIX));
    const Image *image = nearest_image(images, CODE_SASS);
    if (image && (compiled.cubin.data = image_unpack(image, &ignored))) {
        compiled.cubin.size = image->size;
        cubin_kernels(compiled.cubin, &compiled.kernels, &ignored);
        compiled.constant_bytes = constant_bytes_in(compiled.cubin);
        compiled.fits_model = target_runs_on(image->target, CODE_SASS, model_number());
        compiled.maps_to_ptx =
            arrlen(compiled.texts) == 1 && cubin_maps_to_ptx(compiled.cubin, compiled.texts->text);
    }
    arrfree(images);
    arrfree(fatbins);
    return compiled;
}
