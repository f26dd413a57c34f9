// Prints an inspection as JSON.
#include "base/unknown.h"
#include "base/vec.h"
#include "cli/machine/inspect/inspection.h"
#include "cli/machine/query.h"

static void write_targets(JsonWriter *json, const char *key, const CodeModule *modules,
                          CodeKind kind) {
    Target *targets = code_modules_targets(modules, kind);
    json_begin_array(json, key);
    arreach(target, targets) json_string(json, NULL, target_name(*target, kind).text);
    json_end_array(json);
    arrfree(targets);
}

static void write_modules(JsonWriter *json, const CodeModule *modules) {
    json_begin_array(json, "modules");
    arreach(module, modules) {
        json_begin_array(json, NULL);
        arreach(image, module->images)
            json_string(json, NULL, target_name(image->target, image->kind).text);
        json_end_array(json);
    }
    json_end_array(json);
}

static void write_verdict(JsonWriter *json, const GpuVerdict *entry) {
    json_begin_object(json, NULL);
    json_string(json, "arch", target_name((Target){.number = entry->gpu}, CODE_SASS).text);
    json_string(json, "gpu", entry->gpu_name);
    json_string(json, "verdict", fit_name(entry->verdict.fit));
    json_string(json, "reason", entry->reason);
    json_string(json, "flags", entry->flags);
    json_integer(json, "native_modules", entry->verdict.modules[RUNS_NATIVELY]);
    json_integer(json, "jit_modules", entry->verdict.modules[NEEDS_JIT]);
    json_integer(json, "unusable_modules", entry->verdict.modules[WILL_NOT_RUN]);
    json_end_object(json);
}

static void write_occupancy_point(JsonWriter *json, const char *key, const Occupancy *occupancy) {
    json_begin_object(json, key);
    json_integer(json, "block_size", occupancy->block_size);
    json_integer(json, "blocks_per_sm", occupancy->blocks);
    json_number(json, "occupancy", occupancy->fraction);
    json_string(json, "limiter", limiter_name(occupancy->limiter));
    json_end_object(json);
}

static void write_occupancy(JsonWriter *json, const KernelGroup *group, const OccupancyRow *row) {
    Target gpu = {.number = group->architecture->major * 10 + group->architecture->minor};
    json_begin_object(json, "occupancy");
    json_string(json, "arch", target_name(gpu, CODE_SASS).text);
    json_bool(json, "estimated", group->estimated);
    write_occupancy_point(json, "best", &row->best);
    json_begin_array(json, "by_block_size");
    for (int i = 0; i < INSPECTION_BLOCK_SIZES; i++) write_occupancy_point(json, NULL, &row->at[i]);
    json_end_array(json);
    json_end_object(json);
}

static void write_kernel(JsonWriter *json, const Inspection *inspection, const KernelGroup *group,
                         const ListedKernel *listed) {
    const CubinKernel *kernel = &listed->code;
    bool known = group->kind == CODE_SASS;
    OccupancyRow row;
    json_begin_object(json, NULL);
    json_string(json, "name", listed->name);
    query_json_text(json, "symbol", kernel->name);
    json_string(json, "target", target_name(group->target, group->kind).text);
    json_amount(json, "registers", known ? kernel->registers : UNKNOWN(int));
    json_amount(json, "shared_bytes", known ? kernel->shared_bytes : UNKNOWN(int));
    json_amount(json, "reserved_shared_bytes", known ? kernel->reserved_bytes : UNKNOWN(int));
    json_amount(json, "local_bytes",
                known && !kernel->unbounded ? kernel->local_bytes : UNKNOWN(int));
    json_amount(json, "max_threads", kernel->max_threads ? kernel->max_threads : UNKNOWN(int));
    if (inspection_occupancy(inspection, group, kernel, &row))
        write_occupancy(json, group, &row);
    else
        json_null(json, "occupancy");
    json_end_object(json);
}

void inspection_print_json(const Inspection *inspection) {
    const GpuCode *code = &inspection->code;
    JsonWriter *json = query_json_begin(JSON_COMPACT);
    query_json_text(json, "file", inspection->path);
    json_string(json, "format", code->format);
    json_bool(json, "embedded", code->embedded);
    write_targets(json, "sass", code->modules, CODE_SASS);
    write_targets(json, "ptx", code->modules, CODE_PTX);
    write_targets(json, "ptx_before_link", code->link_inputs, CODE_PTX);
    write_targets(json, "lto", code->modules, CODE_OTHER);
    write_modules(json, code->modules);
    json_begin_array(json, "verdicts");
    arreach(entry, inspection->gpus) write_verdict(json, entry);
    json_end_array(json);
    json_begin_array(json, "kernels");
    arreach(group, inspection->groups) {
        arreach(kernel, group->kernels) write_kernel(json, inspection, group, kernel);
    }
    json_end_array(json);
    query_json_end(json);
}
