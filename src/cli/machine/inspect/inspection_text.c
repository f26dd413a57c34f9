// Prints an inspection for a reader.
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "cli/console.h"
#include "cli/machine/inspect/inspection.h"
#include "cli/machine/query.h"

// The oldest GPU that nvcc 13 builds for.
enum { OLDEST_IN_CUDA_13 = 75, MIN_NAME_WIDTH = 24 };

static const char LIMITER_LETTERS[] = {
    [LIMITER_WARPS] = 'w',  [LIMITER_REGISTERS] = 'r', [LIMITER_SHARED] = 's',
    [LIMITER_BLOCKS] = 'b', [LIMITER_BARRIERS] = 'y',  [LIMITER_BLOCK_SIZE] = '-'};

static void print_targets(const char *label, const CodeModule *modules, CodeKind kind,
                          bool even_if_none) {
    Target *targets = code_modules_targets(modules, kind);
    if (targets || even_if_none) {
        printf("  %-5s", label);
        arreach(target, targets) printf(" %s", target_name(*target, kind).text);
        puts(targets ? "" : " none");
    }
    arrfree(targets);
}

static void print_contents(const Inspection *inspection) {
    const GpuCode *code = &inspection->code;
    char *path = text_clean(inspection->path, strlen(inspection->path));
    const char *remark = code->embedded ? ", with fat binaries in its data" : "";
    printf("%s: %s%s\n", path, code->format, code->modules ? remark : ", with no GPU code");
    free(path);
    if (!code->modules) return;
    Target *kept = code_modules_targets(code->link_inputs, CODE_PTX);
    print_targets("SASS", code->modules, CODE_SASS, true);
    print_targets("PTX", code->modules, CODE_PTX, !kept);
    print_targets("PTX, from before the device link:", code->link_inputs, CODE_PTX, false);
    print_targets("LTO", code->modules, CODE_OTHER, false);
    arrfree(kept);
}

static void print_module_mixture(const CodeVerdict *verdict) {
    const int *modules = verdict->modules;
    int all = modules[RUNS_NATIVELY] + modules[NEEDS_JIT] + modules[WILL_NOT_RUN];
    if (modules[verdict->fit] == all) return;
    printf("  Of its %d modules with kernels, %d have SASS for this GPU, %d only PTX and %d "
           "neither.\n",
           all, modules[RUNS_NATIVELY], modules[NEEDS_JIT], modules[WILL_NOT_RUN]);
    if (verdict->fit != WILL_NOT_RUN && modules[WILL_NOT_RUN])
        puts("  The verdict assumes that it loads only those that suit the GPU.");
}

static void print_verdict(const GpuVerdict *entry) {
    printf("\nOn sm_%d", entry->gpu);
    if (entry->gpu_name) printf(" (%s)", entry->gpu_name);
    printf(": %s", fit_name(entry->verdict.fit));
    if (entry->reason) printf(", because %s", entry->reason);
    puts(".");
    print_module_mixture(&entry->verdict);
    if (entry->flags)
        printf("  To mend it, build with: %s%s\n", entry->flags,
               entry->gpu < OLDEST_IN_CUDA_13 ? " (with a toolkit older than CUDA 13)" : "");
}

static void print_verdict_table(const Inspection *inspection) {
    bool mendable = false;
    arreach(entry, inspection->gpus) mendable |= entry->flags != NULL;
    printf("\n  %-18s %s\n", "GPU", mendable ? "Verdict        To mend it, build with" : "Verdict");
    arreach(entry, inspection->gpus) {
        printf("  sm_%-4d %-10s %-*s%s\n", entry->gpu,
               architecture_find(entry->gpu / 10, entry->gpu % 10)->name, entry->flags ? 15 : 0,
               fit_name(entry->verdict.fit), entry->flags ? entry->flags : "");
    }
    puts("There is no GPU here to ask about; name one with --arch, for the reason.");
}

// Returns the columns that it took.
static int print_occupancy_cell(const Occupancy *occupancy) {
    if (occupancy->limiter == LIMITER_BLOCK_SIZE) return printf("   - ");
    return printf(" %3.0f%c", 100 * occupancy->fraction,
                  occupancy->fraction < 1 ? LIMITER_LETTERS[occupancy->limiter] : ' ');
}

// On a terminal, a name is cut to its line unless there is little room for it anyway.
static void print_kernel_name(const char *name, int column, int width) {
    int room = width - column - 2;
    if (room < MIN_NAME_WIDTH || (int)strlen(name) <= room) {
        printf("  %s\n", name);
        return;
    }
    while (room > 3 && !text_starts_character(name[room - 3])) room--;
    printf("  %.*s...\n", room - 3, name);
}

static void print_kernel(const Inspection *inspection, const KernelGroup *group,
                         const ListedKernel *listed, int width) {
    const CubinKernel *kernel = &listed->code;
    int column = 0;
    OccupancyRow row;
    if (group->kind == CODE_SASS)
        column += printf("  %4d %6d %5d%c", kernel->registers, kernel->shared_bytes,
                         kernel->local_bytes, kernel->unbounded ? '+' : ' ');
    if (inspection_occupancy(inspection, group, kernel, &row)) {
        for (int i = 0; i < INSPECTION_BLOCK_SIZES; i++) column += print_occupancy_cell(&row.at[i]);
        column += row.best.blocks ? printf(" %5d", row.best.block_size) : printf("  none");
        column += print_occupancy_cell(&row.best);
    }
    print_kernel_name(listed->name, column, width);
}

static void print_group_heading(const KernelGroup *group) {
    const Architecture *sm = group->architecture;
    printf("\n%td kernel%s in the %s %s", arrlen(group->kernels),
           arrlen(group->kernels) == 1 ? "" : "s", target_name(group->target, group->kind).text,
           group->kind == CODE_SASS ? "SASS" : "PTX");
    if (group->kind != CODE_SASS) {
        puts(", whose registers are not known until it is compiled:");
    } else if (!sm) {
        printf("; the limits of that GPU are not known:\n  Regs Shared Local   Kernel\n");
    } else {
        printf(", with %soccupancy on sm_%d%d by block size:\n  Regs Shared Local ",
               group->estimated ? "estimated " : "", sm->major, sm->minor);
        for (int i = 0; i < INSPECTION_BLOCK_SIZES; i++)
            printf("%4d ", ARCHITECTURE_WARP_SIZE << i);
        puts(" Best block  Kernel");
    }
}

static void print_legend(const Inspection *inspection) {
    bool any = false, estimated = false;
    arreach(group, inspection->groups) {
        bool shown = group->kind == CODE_SASS && group->architecture;
        any |= shown;
        estimated |= shown && group->estimated;
    }
    if (!any) return;
    char *text = xasprintf(
        "Shared is bytes a block, and Local bytes a thread (+: more, by recursion). Occupancy is "
        "theoretical, in percent, "
        "with %d bytes of dynamic shared memory (--shared). Its limiter: r registers, s shared "
        "memory, b blocks per SM, w warps per SM, y barriers; - the block is past the kernel's "
        "launch bounds.%s",
        inspection->dynamic_shared,
        estimated ? " An estimate takes the register count of code for another GPU." : "");
    putchar('\n');
    query_print_wrapped(0, text);
    free(text);
}

void inspection_print_text(const Inspection *inspection) {
    print_contents(inspection);
    if (!inspection->has_kernels) {
        if (inspection->code.modules) puts("\nIt has no kernels, so no GPU is ruled out.");
        return;
    }
    if (inspection->chosen)
        arreach(entry, inspection->gpus) print_verdict(entry);
    else
        print_verdict_table(inspection);
    int width = inspection->filter ? 0 : console_width(stdout);
    arreach(group, inspection->groups) {
        print_group_heading(group);
        arreach(kernel, group->kernels) print_kernel(inspection, group, kernel, width);
    }
    if (!inspection->groups && !inspection->summary)
        puts(inspection->filter ? "\nNo kernel has that in its name." : "\nNo kernels to list.");
    print_legend(inspection);
}
