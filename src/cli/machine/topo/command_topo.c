// `warpsight topo`: how the GPUs and network cards are joined, and where GPUDirect can work.
#include <stdlib.h>

#include "cli/command.h"
#include "cli/machine/query.h"
#include "cli/machine/topo/topo.h"

static const char HELP[] =
    "Usage: warpsight topo [OPTIONS]\n"
    "\n"
    "Shows the GPUs, network cards, PCIe switches, root complexes, NUMA nodes and NVLinks as a "
    "tree\n"
    "and as a matrix. Says for each pair whether GPUDirect P2P or RDMA can work, and if not, why.\n"
    "GPUs are numbered as in nvidia-smi.\n"
    "\n"
    "Options:\n"
    "  --json   print JSON\n"
    "  -f       let --json FILE.json replace any file\n";

static int run(int argc, char **argv) {
    Query query = {.argc = argc, .argv = argv};
    int status = query_begin(&query);
    if (status) return status;
    Topology topology;
    topology_read(&topology);
    (query.json ? topo_print_json : topo_print_text)(&topology);
    topology_free(&topology);
    return query_end(EXIT_SUCCESS);
}

const Command command_topo = {
    "topo", "show how GPUs and network cards are joined, and where GPUDirect works", HELP, run};
