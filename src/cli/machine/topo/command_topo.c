// `warpsight topo`: how the GPUs and network cards are joined, and where GPUDirect can work.
#include <stdlib.h>

#include "cli/command.h"
#include "cli/machine/query.h"
#include "cli/machine/topo/topo.h"

extern const Command command_topo;

static const char ABOUT[] =
    "Shows the GPUs, network cards, PCIe switches, root complexes, NUMA nodes and NVLinks as a "
    "tree\n"
    "and as a matrix. Says for each pair whether GPUDirect P2P or RDMA can work, and if not, why.\n"
    "GPUs are numbered as in nvidia-smi.\n";

typedef struct {
    Destination *json;
} TopoOptions;

static const Option OPTIONS[] = {QUERY_OPTIONS(offsetof(TopoOptions, json), "print JSON")};

static int show_topology(bool json) {
    Topology topology;
    topology_read(&topology);
    (json ? topo_print_json : topo_print_text)(&topology);
    topology_free(&topology);
    return EXIT_SUCCESS;
}

static int run_topo(int argc, char **argv) {
    TopoOptions options = {0};
    int status;
    if (command_read_options(&command_topo, argc, argv, &options, &status) &&
        query_begin(options.json, false, &status))
        status = query_end(show_topology(options.json != NULL));
    arrfree(options.json);
    return status;
}

const Command command_topo = {
    .syntax = {.command = "topo", .options = OPTIONS},
    .summary = "show how GPUs and network cards are joined, and where GPUDirect works",
    .about = ABOUT,
    .run = run_topo,
};
