// The path between two devices, and whether GPUDirect can use it. The conditions are those of
// NVIDIA's GPUDirect RDMA guide and of the CUDA programming guide.
#include "machine/gpudirect.h"

#include <stdio.h>
#include <string.h>

#include "base/vec.h"

static const char *const PATHS[][2] = {
    [PATH_NVLINK] = {"NV#", "over # NVLinks"},
    [PATH_PIX] = {"PIX", "through one PCIe switch"},
    [PATH_PXB] = {"PXB", "through several PCIe switches"},
    [PATH_PHB] = {"PHB", "through a root complex"},
    [PATH_NODE] = {"NODE", "between root complexes of one NUMA node"},
    [PATH_SYS] = {"SYS", "between NUMA nodes"},
    [PATH_UNKNOWN] = {"?", "sysfs does not show where one of them sits"},
};

const char *path_code(PathKind path) { return PATHS[path][0]; }
const char *path_meaning(PathKind path) { return PATHS[path][1]; }

static PathKind pcie_path(const Endpoint *a, const Endpoint *b) {
    ptrdiff_t shared = 0, a_length = arrlen(a->path), b_length = arrlen(b->path);
    if (!a_length || !b_length) return PATH_UNKNOWN;
    while (shared < a_length && shared < b_length && strcmp(a->path[shared], b->path[shared]) == 0)
        shared++;
    if (shared == 0)
        return is_known(a->numa_node) && a->numa_node == b->numa_node ? PATH_NODE : PATH_SYS;
    if (shared == 1) return PATH_PHB;
    return shared == a_length && shared == b_length ? PATH_PIX : PATH_PXB;
}

static int count_nvlinks(const Endpoint *a, const Endpoint *b) {
    int a_switched = topology_nvlinks(a, NULL), b_switched = topology_nvlinks(b, NULL);
    return topology_nvlinks(a, b) + (a_switched < b_switched ? a_switched : b_switched);
}

static Pair pair_with_verdict(Pair pair, Direct direct, const char *reason) {
    pair.direct = direct;
    pair.reason = reason;
    return pair;
}

static bool crosses_roots(PathKind path) { return path == PATH_NODE || path == PATH_SYS; }

static const char IOMMU_REASON[] =
    "the IOMMU translates their addresses; boot with iommu=pt, or turn it off";

static const char *driver_refusal(long status, PathKind path) {
    switch (status) {
    case NVML_P2P_STATUS_GPU_NOT_SUPPORTED: return "the driver does not offer it on this model";
    case NVML_P2P_STATUS_DISABLED_BY_REGKEY: return "an option of the nvidia module turns it off";
    case NVML_P2P_STATUS_CHIPSET_NOT_SUPPORTED:
    case NVML_P2P_STATUS_IOH_TOPOLOGY_NOT_SUPPORTED:
    case NVML_P2P_STATUS_NOT_SUPPORTED:
        return crosses_roots(path)
                   ? "they are under different root complexes, and the driver refuses"
                   : "the driver does not support it on this chipset";
    default: return NULL;
    }
}

// The driver has the last word. Without it, the place of the two GPUs decides.
static Pair judge_peers(Pair pair, const Endpoint *a, const Endpoint *b) {
    long status = UNKNOWN(long);
    if (a->handle && b->handle)
        status =
            NVML_AMOUNT(nvmlDeviceGetP2PStatus, a->handle, b->handle, NVML_P2P_CAPS_INDEX_READ);
    const char *refusal = driver_refusal(status, pair.path);
    if (refusal) return pair_with_verdict(pair, DIRECT_NO, refusal);
    if (pair.path == PATH_NVLINK) return pair_with_verdict(pair, DIRECT_YES, "NVLink joins them");
    if (a->iommu_translates || b->iommu_translates)
        return pair_with_verdict(pair, DIRECT_NO, IOMMU_REASON);
    if (status == NVML_P2P_STATUS_OK)
        return pair_with_verdict(
            pair, DIRECT_YES,
            crosses_roots(pair.path)
                ? "the driver allows it, but it crosses root complexes and may be slow"
                : "the driver allows it over PCIe");
    if (pair.path == PATH_UNKNOWN)
        return pair_with_verdict(pair, DIRECT_UNKNOWN, path_meaning(pair.path));
    if (crosses_roots(pair.path))
        return pair_with_verdict(pair, DIRECT_NO, "they are under different root complexes");
    return pair_with_verdict(pair, DIRECT_YES,
                             "they share a root complex; the driver could not be asked");
}

static Pair judge_rdma(Pair pair, const Topology *topology, const Endpoint *gpu,
                       const Endpoint *nic) {
    if (!nic->rdma)
        return pair_with_verdict(pair, DIRECT_NO, "the network card has no RDMA device");
    if (strstr(gpu->name, "GeForce"))
        return pair_with_verdict(pair, DIRECT_NO, "GeForce cards do not offer GPUDirect RDMA");
    if (crosses_roots(pair.path))
        return pair_with_verdict(pair, DIRECT_NO, "they are under different root complexes");
    if (!topology->peer_memory_module && !topology->dma_buf)
        return pair_with_verdict(
            pair, DIRECT_NO,
            "there is no peer-memory module and no DMA-BUF; run `modprobe "
            "nvidia-peermem`, or use the open kernel modules on Linux 5.12 or later");
    if (gpu->iommu_translates || nic->iommu_translates)
        return pair_with_verdict(pair, DIRECT_NO, IOMMU_REASON);
    if (pair.path == PATH_UNKNOWN)
        return pair_with_verdict(pair, DIRECT_UNKNOWN, path_meaning(pair.path));
    return pair_with_verdict(pair, DIRECT_YES,
                             pair.path == PATH_PHB
                                 ? "they share a root complex, but no switch, so it may be slow"
                                 : "they share a PCIe switch");
}

Pair gpudirect_judge(const Topology *topology, const Endpoint *gpu, const Endpoint *other) {
    Pair pair = {.path = pcie_path(gpu, other), .nvlinks = count_nvlinks(gpu, other)};
    snprintf(pair.code, sizeof pair.code, "%s", path_code(pair.path));
    if (pair.nvlinks) {
        pair.path = PATH_NVLINK;
        snprintf(pair.code, sizeof pair.code, "NV%d", pair.nvlinks);
    }
    return other->kind == ENDPOINT_GPU ? judge_peers(pair, gpu, other)
                                       : judge_rdma(pair, topology, gpu, other);
}
