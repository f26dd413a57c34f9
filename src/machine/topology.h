// Where the GPUs and network cards sit: PCIe and NUMA from sysfs, NVLink from NVML.
#pragma once

#include "base/arena.h"
#include "machine/nvml.h"

typedef enum { ENDPOINT_GPU, ENDPOINT_NIC } EndpointKind;

typedef struct {
    const char *bus_id; // of the other GPU; NULL for the NVSwitches
    int links;
} NvLinkBundle;

typedef struct {
    EndpointKind kind;
    const char *label;  // "GPU0", as nvidia-smi numbers them; "NIC0"
    const char *name;   // the model, or a network card's interfaces
    const char *bus_id; // empty if not known
    // From the CPU down: the root complex ("pci0000:00"), then each switch by the address of its
    // upstream port. Empty if sysfs does not show the device.
    const char **path;
    int numa_node;         // or unknown
    int generation, lanes; // of its link at best, or unknown
    bool iommu_translates; // its DMA addresses are not physical ones
    bool rdma;             // a network card with an InfiniBand or RoCE device
    nvmlDevice_t handle;   // of a GPU that NVML knows
    NvLinkBundle *nvlinks;
} Endpoint;

typedef struct {
    int id;
    const char *cpus; // "0-47,96-143"
} NumaNode;

typedef struct {
    Endpoint *endpoints; // the GPUs, then the network cards
    NumaNode *nodes;
    // The two ways for a network card to reach GPU memory.
    const char *peer_memory_module; // or NULL
    bool dma_buf;
    const char *nvml_failure; // why NVLinks cannot be seen, or NULL
    Arena arena;
} Topology;

void topology_read(Topology *topology);
void topology_free(Topology *topology);

// The active NVLinks from a GPU to another, or with NULL to the NVSwitches.
int topology_nvlinks(const Endpoint *gpu, const Endpoint *other);

// Whether the PCI device at that address is an NVIDIA GPU, with or without a driver.
bool topology_is_gpu(const char *bus_id);
