// Where the GPUs and network cards sit: PCIe and NUMA from sysfs, NVLink from NVML.
#include "machine/topology.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"
#include "machine/system.h"

#define PCI "/sys/bus/pci/devices/%s"

// Classes are a base class and a subclass.
enum { VENDOR_NVIDIA = 0x10de, BASE_NETWORK = 0x02, BASE_DISPLAY = 0x03 };
enum { CLASS_INFINIBAND = 0x0c06, CLASS_NVSWITCH = 0x0680 };
enum { MAX_NVLINKS = 36 };

static const char *keep_clean_text(Topology *topology, const char *text) {
    char *clean = text_clean(text, strlen(text));
    const char *kept = arena_strdup(&topology->arena, clean);
    free(clean);
    return kept;
}

static long pci_class(const char *bus_id) { return system_number(PCI "/class", bus_id) >> 8; }

bool topology_is_gpu(const char *bus_id) {
    return pci_class(bus_id) >> 8 == BASE_DISPLAY &&
           system_number(PCI "/vendor", bus_id) == VENDOR_NVIDIA;
}

// sysfs nests a device below its bridges: pci0000:00/ROOT PORT/UPSTREAM/DOWNSTREAM/.../DEVICE. A
// switch is an upstream port and its downstream ports. A virtual machine may have no bridges.
static void read_pci_path(Topology *topology, Endpoint *endpoint) {
    SystemText place = system_resolve(PCI, endpoint->bus_id);
    int bridges = 0;
    char *rest = NULL;
    for (char *part = strtok_r(place.text, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
        bool is_root = text_starts_with(part, "pci") && strchr(part, ':');
        if (is_root) arrfree(endpoint->path), bridges = 0;
        bool is_bridge = !is_root && endpoint->path && strcmp(part, endpoint->bus_id) != 0;
        if (is_root || (is_bridge && bridges++ % 2))
            arrput(endpoint->path, keep_clean_text(topology, part));
    }
}

// The link's best is that of its slower end.
static double link_limit(const char *bus_id, const char *file) {
    double own = strtod(system_read(PCI "/%s", bus_id, file).text, NULL);
    double port = strtod(system_read(PCI "/../%s", bus_id, file).text, NULL);
    return port > 0 && port < own ? port : own;
}

static void read_pcie_link(Endpoint *endpoint) {
    static const double gigatransfers[] = {2.5, 5, 8, 16, 32, 64};
    double speed = link_limit(endpoint->bus_id, "max_link_speed");
    double lanes = link_limit(endpoint->bus_id, "max_link_width");
    for (size_t i = 0; i < COUNT_OF(gigatransfers); i++)
        if (speed == gigatransfers[i]) endpoint->generation = (int)i + 1;
    if (lanes >= 1 && lanes <= 32) endpoint->lanes = (int)lanes;
}

static Endpoint *add_endpoint(Topology *topology, EndpointKind kind, const char *bus_id) {
    Endpoint endpoint = {.kind = kind,
                         .bus_id = keep_clean_text(topology, bus_id),
                         .numa_node = UNKNOWN(int),
                         .generation = UNKNOWN(int),
                         .lanes = UNKNOWN(int)};
    if (*bus_id) {
        read_pci_path(topology, &endpoint);
        read_pcie_link(&endpoint);
        endpoint.numa_node = (int)system_number(PCI "/numa_node", bus_id);
        endpoint.iommu_translates =
            text_starts_with(system_read(PCI "/iommu_group/type", bus_id).text, "DMA");
    }
    if (!is_known(endpoint.numa_node) && arrlen(topology->nodes) == 1)
        endpoint.numa_node = topology->nodes->id;
    int number = 0;
    arreach(other, topology->endpoints) number += other->kind == kind;
    endpoint.label =
        arena_printf(&topology->arena, "%s%d", kind == ENDPOINT_GPU ? "GPU" : "NIC", number);
    arrput(topology->endpoints, endpoint);
    return &arrlast(topology->endpoints);
}

static bool is_same_link_end(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static void count_nvlink(Topology *topology, Endpoint *gpu, const char *remote) {
    arreach(bundle, gpu->nvlinks) {
        if (!is_same_link_end(bundle->bus_id, remote)) continue;
        bundle->links++;
        return;
    }
    arrput(gpu->nvlinks, ((NvLinkBundle){remote ? keep_clean_text(topology, remote) : NULL, 1}));
}

static void read_nvlinks(Topology *topology, Endpoint *gpu) {
    for (unsigned link = 0; link < MAX_NVLINKS; link++) {
        if (NVML_AMOUNT(nvmlDeviceGetNvLinkState, gpu->handle, link) <= 0) continue;
        nvmlPciInfo_t pci;
        char remote[32] = "";
        if (NVML(nvmlDeviceGetNvLinkRemotePciInfo_v2, gpu->handle, link, &pci) == NVML_SUCCESS)
            nvml_format_bus_id(&pci, remote);
        long type = NVML_AMOUNT(nvmlDeviceGetNvLinkRemoteDeviceType, gpu->handle, link);
        if (type == NVML_NVLINK_DEVICE_TYPE_SWITCH || pci_class(remote) == CLASS_NVSWITCH)
            count_nvlink(topology, gpu, NULL);
        else if (*remote)
            count_nvlink(topology, gpu, remote);
    }
}

static const char *name_by_ids(Topology *topology, const char *bus_id) {
    return arena_printf(&topology->arena, "device %04lx:%04lx",
                        system_number(PCI "/vendor", bus_id) & 0xffff,
                        system_number(PCI "/device", bus_id) & 0xffff);
}

static void add_managed_gpu(Topology *topology, const NvmlGpu *gpu) {
    Endpoint *endpoint = add_endpoint(topology, ENDPOINT_GPU, gpu->bus_id);
    endpoint->name = keep_clean_text(topology, *gpu->name ? gpu->name : "(does not answer)");
    endpoint->handle = gpu->handle;
    if (!gpu->handle) return;
    PcieLink link = nvml_pcie_link(gpu);
    if (is_known(link.bytes_per_second))
        endpoint->generation = (int)link.max_generation, endpoint->lanes = (int)link.max_lanes;
    read_nvlinks(topology, endpoint);
}

// One that has no driver, or that a container is not given.
static void add_other_gpu(Topology *topology, const char *bus_id) {
    SystemText facts = system_read("/proc/driver/nvidia/gpus/%s/information", bus_id);
    SystemText model = system_field(facts.text, "Model");
    const char *name =
        *model.text ? keep_clean_text(topology, model.text) : name_by_ids(topology, bus_id);
    add_endpoint(topology, ENDPOINT_GPU, bus_id)->name = name;
}

static const char *join_names(Topology *topology, const char *joined, char **names) {
    arreach(name, names) {
        const char *own = keep_clean_text(topology, *name);
        joined = joined ? arena_printf(&topology->arena, "%s, %s", joined, own) : own;
    }
    system_list_free(names);
    return joined;
}

static void add_if_nic(Topology *topology, const char *bus_id) {
    long class = pci_class(bus_id);
    if (class >> 8 != BASE_NETWORK && class != CLASS_INFINIBAND) return;
    const char *rdma = join_names(topology, NULL, system_list(PCI "/infiniband/*", bus_id));
    const char *name = join_names(topology, rdma, system_list(PCI "/net/*", bus_id));
    name = join_names(topology, name, system_list(PCI "/virtio*/net/*", bus_id));
    // A card may have hundreds of virtual functions that belong to others.
    if (!name && system_access(F_OK, PCI "/physfn", bus_id)) return;
    Endpoint *nic = add_endpoint(topology, ENDPOINT_NIC, bus_id);
    nic->name = name ? name : name_by_ids(topology, bus_id);
    nic->rdma = rdma != NULL;
}

static void read_numa_nodes(Topology *topology) {
    char **names = system_list("/sys/devices/system/node/node[0-9]*");
    arreach(name, names) {
        SystemText cpus = system_read("/sys/devices/system/node/%s/cpulist", *name);
        int id = (int)strtol(*name + strlen("node"), NULL, 10);
        arrput(topology->nodes, ((NumaNode){id, keep_clean_text(topology, cpus.text)}));
    }
    system_list_free(names);
}

// DMA-BUF takes the driver's open kernel modules, and Linux 5.12.
static void read_rdma_support(Topology *topology) {
    static const char *const modules[] = {"nv_peer_mem", "nvidia_peermem", "efa_nv_peermem"};
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        if (system_access(F_OK, "/sys/module/%s", modules[i]))
            topology->peer_memory_module = modules[i];
    topology->dma_buf = strstr(system_read("/proc/driver/nvidia/version").text, "Open Kernel") &&
                        strverscmp(system_read("/proc/sys/kernel/osrelease").text, "5.12") >= 0;
}

void topology_read(Topology *topology) {
    *topology = (Topology){0};
    read_numa_nodes(topology);
    read_rdma_support(topology);
    NvmlGpu *gpus = NULL;
    Error why;
    if (!nvml_gpus(&gpus, &why)) topology->nvml_failure = keep_clean_text(topology, why.message);
    arreach(gpu, gpus) add_managed_gpu(topology, gpu);
    char **devices = system_list(PCI, "*");
    arreach(device, devices) {
        if (topology_is_gpu(*device) && !nvml_find(gpus, "", *device))
            add_other_gpu(topology, *device);
    }
    arreach(device, devices) add_if_nic(topology, *device);
    system_list_free(devices);
    arrfree(gpus);
}

void topology_free(Topology *topology) {
    arreach(endpoint, topology->endpoints) {
        arrfree(endpoint->path);
        arrfree(endpoint->nvlinks);
    }
    arrfree(topology->endpoints);
    arrfree(topology->nodes);
    arena_free(&topology->arena);
}

int topology_nvlinks(const Endpoint *gpu, const Endpoint *other) {
    arreach(bundle, gpu->nvlinks) {
        if (is_same_link_end(bundle->bus_id, other ? other->bus_id : NULL)) return bundle->links;
    }
    return 0;
}
