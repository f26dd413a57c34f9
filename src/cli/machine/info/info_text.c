// Prints the machine's GPUs, and the software device's models, for a reader.
#include <stdarg.h>
#include <string.h>

#include "base/units.h"
#include "base/vec.h"
#include "cli/machine/info/info.h"
#include "cli/machine/query.h"
#include "record/settings.h"

static const char UNAVAILABLE[] = "unavailable";

PRINTF_LIKE(2) static void print_info_row(const char *label, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    query_print_wrapped(printf("%-18s", label), text);
}

static Quantity unavailable_if_unknown(int64_t amount, Quantity known) {
    if (!is_known(amount)) strcpy(known.text, UNAVAILABLE);
    return known;
}

static Quantity format_count(int64_t amount) {
    return unavailable_if_unknown(amount, units_count(amount));
}
static Quantity format_bytes(int64_t amount) {
    return unavailable_if_unknown(amount, units_bytes(amount));
}
static Quantity format_rate(int64_t amount) {
    return unavailable_if_unknown(amount, units_rate(amount));
}

static Quantity format_scaled(int64_t amount, double unit, int decimals, const char *name) {
    Quantity quantity;
    snprintf(quantity.text, sizeof quantity.text, "%.*f %s", decimals, (double)amount / unit, name);
    return unavailable_if_unknown(amount, quantity);
}

static const char *word_for_switch(long flag, const char *yes, const char *no) {
    return !is_known(flag) ? UNAVAILABLE : (flag ? yes : no);
}

static const char *describe_unified_memory(const Properties *p) {
    if (p->managed_memory <= 0) return word_for_switch(p->managed_memory, "", "not supported");
    if (p->concurrent_managed_access <= 0)
        return "managed memory, moved whole at each launch; the CPU must not touch it meanwhile";
    if (p->pageable_memory_access <= 0) return "managed memory, paged on demand";
    return "managed memory, paged on demand; kernels can use malloc's memory too";
}

static void print_limits(const Properties *p) {
    print_info_row("  Limits per SM", "%s threads, %s blocks, %s registers, %s shared",
                   format_count(p->threads_per_sm).text, format_count(p->blocks_per_sm).text,
                   format_count(p->registers_per_sm).text,
                   format_bytes(p->shared_bytes_per_sm).text);
    print_info_row("  Per block", "%s threads, %s registers, %s shared (%s by opting in)",
                   format_count(p->threads_per_block).text,
                   format_count(p->registers_per_block).text,
                   format_bytes(p->shared_bytes_per_block).text,
                   format_bytes(p->shared_bytes_per_block_optin).text);
    print_info_row("  Largest block", "%s x %s x %s, in warps of %s",
                   format_count(p->max_block_x).text, format_count(p->max_block_y).text,
                   format_count(p->max_block_z).text, format_count(p->warp_size).text);
    print_info_row("  Largest grid", "%s x %s x %s", format_count(p->max_grid_x).text,
                   format_count(p->max_grid_y).text, format_count(p->max_grid_z).text);
}

static void print_properties(const Properties *p) {
    const Architecture *sm = p->architecture;
    print_info_row("  Architecture", "%s%scompute capability %d.%d (sm_%d%d)", sm ? sm->name : "",
                   sm ? ", " : "", p->major, p->minor, p->major, p->minor);
    if (sm)
        print_info_row("  SMs", "%s, each with %d FP32 and %d FP64 lanes",
                       format_count(p->sm_count).text, sm->fp32_lanes, sm->fp64_lanes);
    else
        print_info_row("  SMs", "%s", format_count(p->sm_count).text);
    print_info_row("  Top clocks", "SM %s, memory %s",
                   format_scaled(p->clock_khz, 1e3, 0, "MHz").text,
                   format_scaled(p->memory_clock_khz, 1e3, 0, "MHz").text);
    print_info_row("  Peak", "FP32 %s, FP64 %s, without tensor cores",
                   format_scaled(p->fp32_flops, 1e12, 1, "TFLOP/s").text,
                   format_scaled(p->fp64_flops, 1e12, 2, "TFLOP/s").text);
    print_info_row(
        "  Memory", "%s%s, bandwidth %s, bus %s, ECC %s", format_bytes(p->memory_bytes).text,
        p->integrated > 0 ? " shared with the CPU" : "",
        format_rate(p->memory_bytes_per_second).text,
        format_scaled(p->memory_bus_bits, 1, 0, "bits").text, word_for_switch(p->ecc, "on", "off"));
    print_info_row("  L2 cache", "%s", format_bytes(p->l2_bytes).text);
    print_limits(p);
    print_info_row("  Copy engines", "%s%s", format_count(p->copy_engines).text,
                   p->copy_engines > 1    ? ": copies in both directions can overlap kernels"
                   : p->copy_engines == 1 ? ": one copy at a time can overlap kernels"
                                          : "");
    print_info_row("  Unified memory", "%s", describe_unified_memory(p));
    if (p->kernel_time_limit > 0)
        print_info_row("  Time limit",
                       "it drives a display, so a kernel that runs for seconds is stopped");
}

static void print_link(const GpuInfo *info) {
    const PcieLink *link = &info->link;
    const char *bus = *info->gpu.bus_id ? info->gpu.bus_id : UNAVAILABLE;
    if (!is_known(link->bytes_per_second)) {
        print_info_row("  PCIe", "address %s, link %s", bus, UNAVAILABLE);
        return;
    }
    char now[64] = "";
    if (link->generation > 0 && link->lanes > 0 &&
        (link->generation != link->max_generation || link->lanes != link->max_lanes))
        snprintf(now, sizeof now, " (now generation %ld x%ld)", link->generation, link->lanes);
    print_info_row("  PCIe", "address %s, generation %ld x%ld%s, %s each way", bus,
                   link->max_generation, link->max_lanes, now,
                   format_rate(link->bytes_per_second).text);
}

static void print_gpu(const GpuInfo *info) {
    const Gpu *gpu = &info->gpu;
    printf("\nGPU %d: %s", gpu->ordinal, gpu->name);
    if (is_known(info->smi_index) && info->smi_index != gpu->ordinal)
        printf(" (GPU %ld in nvidia-smi)", info->smi_index);
    putchar('\n');
    print_properties(&info->properties);
    print_link(info);
    print_info_row("  Power limit", "%s",
                   format_scaled(info->power_limit_milliwatts, 1e3, 0, "W").text);
    if (compute_mode_name(gpu->compute_mode))
        print_info_row("  Compute mode", "%s: %s", compute_mode_name(gpu->compute_mode),
                       compute_mode_meaning(gpu->compute_mode));
    else
        print_info_row("  Compute mode", "%s", UNAVAILABLE);
    print_info_row(
        "  Persistence", "%s",
        word_for_switch(info->persistence, "on", "off: an idle GPU takes longer to start"));
    if (info->mig == MIG_ON)
        print_info_row("  MIG", "on, with %td instances; the figures above are one instance's",
                       arrlen(info->mig_instances));
    else
        print_info_row("  MIG", "%s", info->mig == MIG_OFF ? "off" : UNAVAILABLE);
    arreach(instance, info->mig_instances)
        print_info_row("", "%s %s", instance->name, instance->uuid);
    print_info_row("  UUID", "%s", *gpu->uuid ? gpu->uuid : UNAVAILABLE);
}

static void print_driver_and_toolkit(const MachineInfo *info) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (is_known(info->driver_cuda_version))
        print_info_row("Driver", "%s, for CUDA up to %s",
                       *info->driver_version ? info->driver_version : "version unavailable",
                       cuda_version_name(info->driver_cuda_version).text);
    else
        print_info_row("Driver", "none");
    if (is_known(info->toolkit_version))
        print_info_row("Toolkit", "CUDA %s in %s", cuda_version_name(info->toolkit_version).text,
                       info->toolkits->root);
    else
        print_info_row("Toolkit", "%s", info->toolkits ? "its nvcc does not run" : "none found");
    if (!info->gpus)
        print_info_row("GPUs", "none: %s. `warpsight doctor` gives the remedy.", info->why.message);
    else if (visible && is_known(info->gpus_present))
        print_info_row("GPUs", "%td of %ld, by CUDA_VISIBLE_DEVICES=%s", arrlen(info->gpus),
                       info->gpus_present, visible);
}

static void print_models(const GpuModel *in_use) {
    puts("\nModels of the software device (* in use; choose with --gpu ID):");
    printf("  %-8s %-24s %-7s %4s %9s %11s %10s\n", "ID", "Name", "Arch", "SMs", "Memory",
           "Threads/SM", "Shared/SM");
    const GpuModel *model;
    for (unsigned i = 0; (model = model_at(i)); i++) {
        Properties p = properties_of_model(model);
        printf("%c %-8s %-24s sm_%-4d %4d %9s %11s %10s\n", model == in_use ? '*' : ' ', model->id,
               model->name, p.major * 10 + p.minor, p.sm_count, format_bytes(p.memory_bytes).text,
               format_count(p.threads_per_sm).text, format_bytes(p.shared_bytes_per_sm).text);
    }
}

void info_print_text(const MachineInfo *info) {
    print_driver_and_toolkit(info);
    arreach(gpu, info->gpus) print_gpu(gpu);
    print_models(info->soft_model);
}

void info_print_model(const GpuModel *model) {
    Properties properties = properties_of_model(model);
    printf("Software device %s: %s\n", model->id, model->name);
    print_properties(&properties);
}
