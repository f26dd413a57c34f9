// Gathers what `warpsight inspect` reports: a verdict for each GPU, and the kernels by target.
#include "cli/machine/inspect/inspection.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "machine/driver.h"

static const int COMMON_GPUS[] = {70, 75, 80, 86, 89, 90, 100, 103, 120};
// Real files have a few dozen.
enum { MAX_TARGETS = 256 };

static const char *why_image_cannot_run(Arena *arena, const Image *image, int gpu) {
    TargetName name = target_name(image->target, image->kind);
    if (image->kind == CODE_OTHER) return "it holds only intermediate code, for a -dlto link";
    if (image->target.suffix == 'a')
        return arena_printf(arena, "%s code is for sm_%d alone", name.text, image->target.number);
    if (image->target.number > gpu)
        return arena_printf(arena, "%s code is for newer GPUs", name.text);
    if (image->target.suffix == 'f')
        return arena_printf(arena, "%s code is for its own family of GPUs alone", name.text);
    return arena_printf(arena, "%s SASS does not run there, and no PTX can be compiled for it",
                        name.text);
}

static void explain_verdict(Inspection *inspection, GpuVerdict *entry) {
    const CodeVerdict *verdict = &entry->verdict;
    const Image *image = verdict->decisive;
    Arena *arena = &inspection->arena;
    if (verdict->fit == RUNS_NATIVELY) return;
    entry->flags =
        arena_printf(arena, "-gencode arch=compute_%d,code=sm_%d", entry->gpu, entry->gpu);
    if (verdict->ptx_too_new)
        entry->reason = arena_printf(
            arena, "its PTX is version %d.%d, too new for this driver (CUDA %s)",
            image->version / 10, image->version % 10, cuda_version_name(inspection->driver).text);
    else if (verdict->fit == NEEDS_JIT)
        entry->reason = arena_printf(arena, "the driver must first compile its %s PTX",
                                     target_name(image->target, CODE_PTX).text);
    else
        entry->reason = why_image_cannot_run(arena, image, entry->gpu);
}

static bool judge_each_gpu(Inspection *inspection, Error *error) {
    for (size_t i = 0; !inspection->chosen && i < COUNT_OF(COMMON_GPUS); i++)
        arrput(inspection->gpus, ((GpuVerdict){.gpu = COMMON_GPUS[i]}));
    arreach(entry, inspection->gpus) {
        if (!verdict_reach(&inspection->code, entry->gpu, inspection->driver, &entry->verdict,
                           error))
            return false;
        explain_verdict(inspection, entry);
    }
    return true;
}

static void list_kernel(Inspection *inspection, KernelGroup *group, const CubinKernel *kernel) {
    const char *filter = inspection->filter;
    char *demangled = text_demangle(kernel->name);
    char *name = text_clean(demangled, strlen(demangled));
    if (!filter || strstr(name, filter) || strstr(kernel->name, filter))
        arrput(group->kernels, ((ListedKernel){*kernel, arena_strdup(&inspection->arena, name)}));
    free(name);
    free(demangled);
}

// NULL if there would be too many.
static KernelGroup *kernel_group_of(Inspection *inspection, const Image *image, int gpu) {
    KernelGroup wanted = {.target = image->target,
                          .kind = image->kind,
                          .architecture = architecture_find(gpu / 10, gpu % 10),
                          .estimated = !target_runs_on(image->target, CODE_SASS, gpu)};
    arreach(group, inspection->groups) {
        if (target_compare(&group->target, &wanted.target) == 0 && group->kind == wanted.kind &&
            group->architecture == wanted.architecture)
            return group;
    }
    if (arrlen(inspection->groups) == MAX_TARGETS) return NULL;
    arrput(inspection->groups, wanted);
    return &arrlast(inspection->groups);
}

static bool list_image_kernels(Inspection *inspection, CodeModule *module, const Image *image,
                               int gpu, Error *error) {
    KernelGroup *group = kernel_group_of(inspection, image, gpu);
    if (!group) return error_set(error, "it has code for more than %d targets", MAX_TARGETS);
    CubinKernel *kernels = NULL;
    bool read = inventory_read(image, &inspection->arena, &kernels, error);
    if (kernels) module->content = MODULE_HAS_KERNELS;
    arreach(kernel, kernels) list_kernel(inspection, group, kernel);
    arrfree(kernels);
    return read;
}

static bool list_module_kernels(Inspection *inspection, CodeModule *module, Error *error) {
    if (inspection->chosen && !inspection->all_targets) {
        arreach(entry, inspection->gpus) {
            const Image *image = verdict_nearest_image(module, entry->gpu);
            if (image && !list_image_kernels(inspection, module, image, entry->gpu, error))
                return false;
        }
        return true;
    }
    // PTX is listed only where there is no SASS, which tells more.
    const Image *some = verdict_nearest_image(module, 0);
    arreach(image, module->images) {
        if (!some || image->kind != some->kind) continue;
        if (!list_image_kernels(inspection, module, image, image->target.number, error))
            return false;
    }
    return true;
}

static int by_kernel_name(const void *a, const void *b) {
    return strcmp(((const ListedKernel *)a)->name, ((const ListedKernel *)b)->name);
}

// The code that runs as it is comes first.
static int by_group_target(const void *a, const void *b) {
    const KernelGroup *left = a, *right = b;
    if (left->estimated != right->estimated) return COMPARE(left->estimated, right->estimated);
    if (left->kind != right->kind) return COMPARE(left->kind, right->kind);
    return target_compare(&left->target, &right->target);
}

static void sort_kernel_groups(Inspection *inspection) {
    for (ptrdiff_t g = arrlen(inspection->groups) - 1; g >= 0; g--) {
        arrsort(inspection->groups[g].kernels, by_kernel_name);
        if (!inspection->groups[g].kernels) arrdelswap(inspection->groups, g);
    }
    arrsort(inspection->groups, by_group_target);
}

static bool find_kernels(Inspection *inspection, Error *error) {
    GpuCode *code = &inspection->code;
    if (!verdict_has_kernels(code, &inspection->has_kernels, error)) return false;
    return inspection->has_kernels || (gpu_code_find_embedded(code, error) &&
                                       verdict_has_kernels(code, &inspection->has_kernels, error));
}

static bool examine_gpu_code(Inspection *inspection, Error *error) {
    if (!find_kernels(inspection, error)) return false;
    if (!inspection->has_kernels) return arrfree(inspection->gpus), true;
    inspection->chosen = inspection->gpus != NULL;
    // Listing first spares the verdicts from unpacking the modules again.
    arreach(module, inspection->code.modules) {
        if (!inspection->summary && !list_module_kernels(inspection, module, error)) return false;
    }
    sort_kernel_groups(inspection);
    return judge_each_gpu(inspection, error);
}

bool inspection_run(Inspection *inspection, Error *error) {
    if (!gpu_code_open(&inspection->code, inspection->path, error)) return false;
    return examine_gpu_code(inspection, error) || error_prefix(error, "%s", inspection->path);
}

void inspection_free(Inspection *inspection) {
    arreach(group, inspection->groups) arrfree(group->kernels);
    arrfree(inspection->groups);
    arrfree(inspection->gpus);
    gpu_code_close(&inspection->code);
    arena_free(&inspection->arena);
}

bool inspection_occupancy(const Inspection *inspection, const KernelGroup *group,
                          const CubinKernel *kernel, OccupancyRow *row) {
    if (group->kind != CODE_SASS || !group->architecture) return false;
    KernelNeeds needs = {.registers = kernel->registers,
                         .static_shared = kernel->shared_bytes,
                         .dynamic_shared = inspection->dynamic_shared,
                         .max_threads = kernel->max_threads,
                         .barriers = kernel->barriers};
    for (int i = 0; i < INSPECTION_BLOCK_SIZES; i++)
        row->at[i] = occupancy_at(group->architecture, needs, ARCHITECTURE_WARP_SIZE << i);
    row->best = occupancy_best(group->architecture, needs);
    return true;
}
