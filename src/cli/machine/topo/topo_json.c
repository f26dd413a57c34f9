// Prints a topology as JSON.
#include "base/vec.h"
#include "cli/machine/query.h"
#include "cli/machine/topo/topo.h"

static void write_nodes(JsonWriter *json, const Topology *topology) {
    json_begin_array(json, "numa_nodes");
    arreach(node, topology->nodes) {
        json_begin_object(json, NULL);
        json_integer(json, "id", node->id);
        json_string(json, "cpus", node->cpus);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_nvlinks(JsonWriter *json, const Endpoint *gpu) {
    json_begin_array(json, "nvlinks");
    arreach(bundle, gpu->nvlinks) {
        json_begin_object(json, NULL);
        json_string(json, "to", bundle->bus_id ? bundle->bus_id : "NVSwitch");
        json_integer(json, "links", bundle->links);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_endpoint(JsonWriter *json, const Endpoint *endpoint) {
    json_begin_object(json, NULL);
    json_string(json, "label", endpoint->label);
    json_string(json, "name", endpoint->name);
    query_json_text(json, "bus_id", endpoint->bus_id);
    json_amount(json, "numa_node", endpoint->numa_node);
    json_string(json, "root_complex", endpoint->path ? endpoint->path[0] : NULL);
    json_begin_array(json, "switches");
    for (ptrdiff_t i = 1; i < arrlen(endpoint->path); i++)
        json_string(json, NULL, endpoint->path[i]);
    json_end_array(json);
    json_amount(json, "pcie_max_generation", endpoint->generation);
    json_amount(json, "pcie_max_lanes", endpoint->lanes);
    if (endpoint->kind == ENDPOINT_GPU)
        write_nvlinks(json, endpoint);
    else
        json_bool(json, "rdma", endpoint->rdma);
    json_end_object(json);
}

static void write_endpoints(JsonWriter *json, const char *key, const Topology *topology,
                            EndpointKind kind) {
    json_begin_array(json, key);
    arreach(endpoint, topology->endpoints) {
        if (endpoint->kind == kind) write_endpoint(json, endpoint);
    }
    json_end_array(json);
}

static void write_pair(JsonWriter *json, const Endpoint *gpu, const Endpoint *other, Pair pair) {
    json_begin_object(json, NULL);
    json_string(json, "a", gpu->label);
    json_string(json, "b", other->label);
    json_string(json, "path", pair.path == PATH_UNKNOWN ? NULL : pair.code);
    json_string(json, "gpudirect", other->kind == ENDPOINT_GPU ? "p2p" : "rdma");
    if (pair.direct == DIRECT_UNKNOWN)
        json_null(json, "possible");
    else
        json_bool(json, "possible", pair.direct == DIRECT_YES);
    json_string(json, "reason", pair.reason);
    json_end_object(json);
}

void topo_print_json(const Topology *topology) {
    JsonWriter *json = query_json_begin(JSON_INDENTED);
    write_nodes(json, topology);
    write_endpoints(json, "gpus", topology, ENDPOINT_GPU);
    write_endpoints(json, "nics", topology, ENDPOINT_NIC);
    json_string(json, "peer_memory_module", topology->peer_memory_module);
    json_bool(json, "dma_buf", topology->dma_buf);
    json_string(json, "no_driver_reason", topology->nvml_failure);
    json_begin_array(json, "pairs");
    arreach(gpu, topology->endpoints) arreach(other, topology->endpoints) {
        if (gpu->kind == ENDPOINT_GPU && other > gpu)
            write_pair(json, gpu, other, gpudirect_judge(topology, gpu, other));
    }
    json_end_array(json);
    query_json_end(json);
}
