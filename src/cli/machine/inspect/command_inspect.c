// `warpsight inspect`: the GPU code in a file, and whether it runs on a GPU.
#include <string.h>

#include "base/vec.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/machine/inspect/inspection.h"
#include "cli/machine/query.h"
#include "cli/output/guard.h"
#include "machine/driver.h"

extern const Command command_inspect;

static const char ABOUT[] =
    "Lists the SASS and PTX targets in an executable, library, object, cubin, fat binary or PTX\n"
    "file, and says whether it runs natively, needs JIT or will not run on a GPU, with the flag\n"
    "that mends it. Gives each kernel's registers, shared and local memory, and its theoretical\n"
    "occupancy by block size. Needs no GPU and no toolkit.\n";

static void add_gpu(Inspection *inspection, int number, const char *name) {
    arreach(known, inspection->gpus) {
        if (known->gpu == number) return;
    }
    const char *kept = name ? arena_strdup(&inspection->arena, name) : NULL;
    arrput(inspection->gpus, ((GpuVerdict){.gpu = number, .gpu_name = kept}));
}

static void add_present_gpus(Inspection *inspection) {
    Gpu *gpus = NULL;
    Error unused;
    driver_gpus(&gpus, &unused);
    if (gpus) driver_open(&inspection->driver, &unused);
    arreach(gpu, gpus) add_gpu(inspection, gpu->major * 10 + gpu->minor, gpu->name);
    arrfree(gpus);
}

// A suffix belongs to code, not to a GPU: sm_90a names the same GPU as sm_90.
static Fault add_asked_gpu(const GivenOption *given, Error *error) {
    Target target;
    if (target_parse(given->value, &target))
        return add_gpu(given->member, target.number, NULL), FAULT_NONE;
    if (strcmp(given->value, "native") == 0) return FAULT_NONE;
    error_set(error, "--arch takes a GPU such as sm_90 or 8.6, not '%s'", given->value);
    return FAULT_BAD_VALUE;
}

typedef struct {
    Inspection inspection;
    int64_t dynamic_shared;
    // Vectors.
    Destination *json;
    const char **paths;
} InspectOptions;

#define IN(member) offsetof(InspectOptions, member)

static const Option OPTIONS[] = {
    {"arch", 0, "ARCH", add_asked_gpu, IN(inspection),
     .help = "the GPU to ask about, such as sm_90 or 8.6; may be repeated. The default is this "
             "machine's GPUs or, with none, every common kind"},
    {"all", 0, NULL, option_set_switch, IN(inspection.all_targets),
     .help = "list the kernels of every target, not only those that the GPU would run"},
    {"kernels", 0, "TEXT", option_keep_word, IN(inspection.filter),
     .help = "list only the kernels with TEXT in their name"},
    {"shared", 0, "BYTES", option_keep_whole, IN(dynamic_shared),
     "work out occupancy with this much dynamic shared memory a block", .most = 1 << 20,
     .unit = "bytes"},
    {"summary", 0, NULL, option_set_switch, IN(inspection.summary),
     .help = "give the targets and the verdict, and no kernels"},
    QUERY_OPTIONS(IN(json), "print JSON"),
};

static int inspect_and_print(Inspection *inspection, bool json) {
    Error error;
    if (!inspection->gpus) add_present_gpus(inspection);
    if (!inspection_run(inspection, &error))
        return console_error(EXIT_FAILURE, "%s", error.message);
    (json ? inspection_print_json : inspection_print_text)(inspection);
    return EXIT_SUCCESS;
}

static int run_inspect(int argc, char **argv) {
    InspectOptions options = {.inspection.driver = UNKNOWN(int)};
    Inspection *inspection = &options.inspection;
    int status;
    if (command_read_options(&command_inspect, argc, argv, &options, &status)) {
        inspection->path = options.paths[0];
        inspection->dynamic_shared = (int)options.dynamic_shared;
        guard_add_input(inspection->path);
        if (query_begin(options.json, false, &status))
            status = query_end(inspect_and_print(inspection, options.json != NULL));
    }
    inspection_free(inspection);
    arrfree(options.json);
    arrfree(options.paths);
    return status;
}

const Command command_inspect = {
    .syntax = {.command = "inspect",
               .options = OPTIONS,
               .operands = offsetof(InspectOptions, paths),
               .operand_count = 1,
               .lacking = "name a file to inspect"},
    .summary = "list the GPU code in a binary, its kernels, and the GPUs that it runs on",
    .operands = "FILE",
    .about = ABOUT,
    .run = run_inspect,
};
