// `warpsight inspect`: the GPU code in a file, and whether it runs on a GPU.
#include <string.h>

#include "base/vec.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/machine/inspect/inspection.h"
#include "cli/machine/query.h"
#include "machine/driver.h"

static const char HELP[] =
    "Usage: warpsight inspect [OPTIONS] FILE\n"
    "\n"
    "Lists the SASS and PTX targets in an executable, library, object, cubin, fat binary or PTX\n"
    "file, and says whether it runs natively, needs JIT or will not run on a GPU, with the flag\n"
    "that mends it. Gives each kernel's registers, shared and local memory, and its theoretical\n"
    "occupancy by block size. Needs no GPU and no toolkit.\n"
    "\n"
    "Options:\n"
    "  --arch ARCH      the GPU to ask about, such as sm_90 or 8.6; may be repeated. The default "
    "is\n"
    "                   this machine's GPUs or, with none, every common kind\n"
    "  --all            list the kernels of every target, not only those that the GPU would run\n"
    "  --kernels TEXT   list only the kernels with TEXT in their name\n"
    "  --shared BYTES   work out occupancy with this much dynamic shared memory a block\n"
    "  --summary        give the targets and the verdict, and no kernels\n"
    "  --json           print JSON\n"
    "  -f               let --json FILE.json replace any file\n";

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
static void take_arch(Query *query, Inspection *inspection) {
    Target target;
    if (target_parse(optarg, &target))
        add_gpu(inspection, target.number, NULL);
    else if (strcmp(optarg, "native") != 0)
        query_reject(query, "--arch takes a GPU such as sm_90 or 8.6, not '%s'", optarg);
}

static void read_options(Query *query, Inspection *inspection) {
    static const struct option options[] = {
        {"arch", required_argument, NULL, 'a'},    {"all", no_argument, NULL, 'A'},
        {"kernels", required_argument, NULL, 'k'}, {"shared", required_argument, NULL, 's'},
        {"summary", no_argument, NULL, 'S'},       {0}};
    query->options = options;
    for (int option; (option = query_next_option(query));) {
        if (option == 'a') take_arch(query, inspection);
        if (option == 'A') inspection->all_targets = true;
        if (option == 'k') inspection->filter = optarg;
        if (option == 's')
            inspection->dynamic_shared = (int)query_number(query, "--shared", 0, 1 << 20);
        if (option == 'S') inspection->summary = true;
    }
    inspection->path = query->operand;
    if (!query->failed && !inspection->path) query_reject(query, "name a file to inspect");
}

static int inspect(Inspection *inspection, bool json) {
    Error error;
    if (!inspection->gpus) add_present_gpus(inspection);
    if (!inspection_run(inspection, &error))
        return console_error(EXIT_FAILURE, "%s", error.message);
    (json ? inspection_print_json : inspection_print_text)(inspection);
    return query_end(EXIT_SUCCESS);
}

static int run(int argc, char **argv) {
    Query query = {.argc = argc, .argv = argv, .max_operands = 1};
    Inspection inspection = {0};
    read_options(&query, &inspection);
    int status = query_begin(&query);
    if (!status) status = inspect(&inspection, query.json);
    inspection_free(&inspection);
    return status;
}

const Command command_inspect = {
    "inspect", "list the GPU code in a binary, its kernels, and the GPUs that it runs on", HELP,
    run};
