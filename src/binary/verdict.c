// Whether a file's GPU code runs on a given GPU.
#include "binary/verdict.h"

#include <string.h>

#include "base/unknown.h"
#include "base/vec.h"
#include "binary/inventory.h"

// A library with SASS for this many generations chooses among its modules at run time.
enum { BROAD_LIBRARY_GENERATIONS = 3 };

// The first release of CUDA whose driver takes a PTX version: 12030 for 8.3.
static int release_of_ptx(int version) {
    int minor = version % 10;
    if (version >= 86 && version < 90) minor++; // 12.5 and 12.6 both have PTX 8.5
    return (version / 10 + 4) * 1000 + minor * 10;
}

static int target_distance(const Image *image, int gpu) {
    int newer_by = image->target.number - gpu;
    return newer_by > 0 ? 1000 + newer_by : -newer_by;
}

static const Image *nearest_image_of_kind(const Image *images, CodeKind kind, int gpu) {
    const Image *best = image_choose(images, kind, gpu);
    if (best) return best;
    arreach(image, images) {
        if (image->kind == kind &&
            (!best || target_distance(image, gpu) < target_distance(best, gpu)))
            best = image;
    }
    return best;
}

const Image *verdict_nearest_image(const CodeModule *module, int gpu) {
    const Image *sass = nearest_image_of_kind(module->images, CODE_SASS, gpu);
    return sass ? sass : nearest_image_of_kind(module->images, CODE_PTX, gpu);
}

static CodeVerdict judge_module(const CodeModule *module, int gpu, int driver) {
    if (image_choose(module->images, CODE_SASS, gpu)) return (CodeVerdict){.fit = RUNS_NATIVELY};
    const Image *ptx = image_choose(module->images, CODE_PTX, gpu);
    bool too_new = ptx && is_known(driver) && release_of_ptx(ptx->version) > driver;
    if (ptx)
        return (CodeVerdict){
            .fit = too_new ? WILL_NOT_RUN : NEEDS_JIT, .decisive = ptx, .ptx_too_new = too_new};
    const Image *other = verdict_nearest_image(module, gpu);
    return (CodeVerdict){.fit = WILL_NOT_RUN, .decisive = other ? other : module->images};
}

static bool look_for_kernels(CodeModule *module, const Image *image, Error *error) {
    Arena names = {0};
    CubinKernel *kernels = NULL;
    bool read = inventory_read(image, &names, &kernels, error);
    // What intermediate code holds cannot be told.
    if (kernels || image->kind == CODE_OTHER) module->content = MODULE_HAS_KERNELS;
    arrfree(kernels);
    arena_free(&names);
    return read;
}

static bool examine_module(CodeModule *module, Error *error) {
    if (module->content != MODULE_UNEXAMINED) return true;
    module->content = MODULE_EMPTY;
    const Image *oldest = verdict_nearest_image(module, 0); // and so the smallest
    if (oldest && !look_for_kernels(module, oldest, error)) return false;
    arreach(image, module->images) {
        if (module->content == MODULE_HAS_KERNELS) break;
        if (image != oldest && !look_for_kernels(module, image, error)) return false;
    }
    return true;
}

// The best fit that `share` of the modules with kernels reach, and at least one of them.
static bool judge_modules(CodeModule *modules, int gpu, int driver, double share,
                          CodeVerdict *verdict, Error *error) {
    CodeVerdict first[FITS] = {[WILL_NOT_RUN].fit = WILL_NOT_RUN};
    int counts[FITS] = {0}, all = 0;
    arreach(module, modules) {
        if (!examine_module(module, error)) return false;
        if (module->content == MODULE_EMPTY) continue;
        CodeVerdict own = judge_module(module, gpu, driver);
        if (!counts[own.fit]++) first[own.fit] = own;
        all++;
    }
    Fit fit = RUNS_NATIVELY;
    for (int reached = counts[fit]; fit < WILL_NOT_RUN && (!reached || reached < share * all);)
        reached += counts[++fit];
    *verdict = first[fit];
    memcpy(verdict->modules, counts, sizeof counts);
    return true;
}

static bool is_broad_library(const GpuCode *code) {
    Target *targets = gpu_code_targets(code, CODE_SASS);
    int generations = 0;
    arreach(target, targets) {
        generations += target == targets || target->number / 10 != target[-1].number / 10;
    }
    arrfree(targets);
    return code->is_library && generations >= BROAD_LIBRARY_GENERATIONS;
}

// A program needs all its modules. A broad library keeps some for particular GPUs, and embedded
// ones are alternatives, of which the program loads the one that suits.
static double share_of_modules_needed(const GpuCode *code) {
    if (code->embedded) return 0;
    return is_broad_library(code) ? 0.25 : 1;
}

bool verdict_has_kernels(GpuCode *code, bool *has_kernels, Error *error) {
    *has_kernels = false;
    for (ptrdiff_t i = 0; i < arrlen(code->modules) && !*has_kernels; i++) {
        if (!examine_module(&code->modules[i], error)) return false;
        *has_kernels = code->modules[i].content == MODULE_HAS_KERNELS;
    }
    return true;
}

bool verdict_reach(GpuCode *code, int gpu, int driver, CodeVerdict *verdict, Error *error) {
    if (!judge_modules(code->modules, gpu, driver, share_of_modules_needed(code), verdict, error))
        return false;

    // A device link makes one module, so it can account for one failure.
    if (verdict->fit != WILL_NOT_RUN || verdict->modules[WILL_NOT_RUN] != 1 || !code->link_inputs)
        return true;
    CodeVerdict relinked;
    if (!judge_modules(code->link_inputs, gpu, driver, 1, &relinked, error)) return false;
    if (relinked.fit != NEEDS_JIT && !relinked.ptx_too_new) return true;
    verdict->modules[WILL_NOT_RUN]--, verdict->modules[relinked.fit]++;
    verdict->fit = relinked.fit;
    verdict->decisive = relinked.decisive;
    verdict->ptx_too_new = relinked.ptx_too_new;
    return true;
}

const char *fit_name(Fit fit) {
    static const char *const names[] = {"runs natively", "needs JIT", "will not run"};
    return names[fit];
}
