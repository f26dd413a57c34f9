// Prints a topology for a reader: a tree, a matrix, and what GPUDirect can do.
#include <string.h>

#include "base/vec.h"
#include "cli/machine/query.h"
#include "cli/machine/topo/topo.h"

typedef const Endpoint *EndpointRef;

// ---- The tree ----

static int by_place_in_tree(const void *left, const void *right) {
    EndpointRef a = *(const EndpointRef *)left, b = *(const EndpointRef *)right;
    if (a->numa_node != b->numa_node)
        return COMPARE((unsigned)a->numa_node, (unsigned)b->numa_node);
    for (ptrdiff_t i = 0; i < arrlen(a->path) && i < arrlen(b->path); i++)
        if (strcmp(a->path[i], b->path[i]) != 0) return strcmp(a->path[i], b->path[i]);
    if (arrlen(a->path) != arrlen(b->path)) return COMPARE(arrlen(a->path), arrlen(b->path));
    return COMPARE(a, b);
}

static void print_endpoint(const Topology *topology, const Endpoint *endpoint) {
    printf("%s %s", endpoint->label, endpoint->name);
    if (*endpoint->bus_id) printf("  %s", endpoint->bus_id);
    if (is_known(endpoint->generation) && is_known(endpoint->lanes))
        printf("  PCIe %d x%d", endpoint->generation, endpoint->lanes);
    if (endpoint->rdma) printf("  RDMA");
    if (endpoint->kind == ENDPOINT_GPU && !endpoint->handle && !topology->nvml_failure)
        printf("  (not available here)");
    arreach(bundle, endpoint->nvlinks) {
        const char *remote = bundle->bus_id ? bundle->bus_id : "NVSwitch";
        arreach(other, topology->endpoints) {
            if (strcmp(other->bus_id, remote) == 0) remote = other->label;
        }
        printf("%s x%d to %s", bundle == endpoint->nvlinks ? "  NVLink" : ",", bundle->links,
               remote);
    }
    putchar('\n');
}

// `members` are sorted, and share the first `depth` steps of their paths.
static void print_branches(const Topology *topology, const EndpointRef *members, ptrdiff_t count,
                           ptrdiff_t depth, const char *indent) {
    for (ptrdiff_t first = 0, end; first < count; first = end) {
        const char *step =
            depth < arrlen(members[first]->path) ? members[first]->path[depth] : NULL;
        for (end = first + 1; step && end < count; end++)
            if (strcmp(members[end]->path[depth], step) != 0) break;
        printf("%s%s", indent, end < count ? "|- " : "`- ");
        if (!step) {
            print_endpoint(topology, members[first]);
            continue;
        }
        printf("%s %s\n", depth ? "PCIe switch" : "Root complex",
               depth ? step : step + strlen("pci"));
        char deeper[256];
        snprintf(deeper, sizeof deeper, "%s%s", indent, end < count ? "|  " : "   ");
        print_branches(topology, members + first, end - first, depth + 1, deeper);
    }
}

static void print_tree(const Topology *topology) {
    EndpointRef *sorted = NULL;
    arreach(endpoint, topology->endpoints) arrput(sorted, endpoint);
    arrsort(sorted, by_place_in_tree);
    ptrdiff_t first = 0, end = 0;
    arreach(node, topology->nodes) {
        while (end < arrlen(sorted) && sorted[end]->numa_node == node->id) end++;
        printf("NUMA node %d, %s%s\n", node->id, *node->cpus ? "CPUs " : "no CPUs", node->cpus);
        if (end > first) print_branches(topology, sorted + first, end - first, 0, "");
        first = end;
    }
    // Those left may be on several nodes that sysfs does not list.
    for (; first < arrlen(sorted); first = end) {
        int node = sorted[first]->numa_node;
        while (end < arrlen(sorted) && sorted[end]->numa_node == node) end++;
        !is_known(node) ? printf("NUMA node unknown\n") : printf("NUMA node %d\n", node);
        print_branches(topology, sorted + first, end - first, 0, "");
    }
    arrfree(sorted);
}

// ---- The matrix ----

static void print_matrix(const Topology *topology) {
    bool used[PATH_UNKNOWN + 1] = {0};
    printf("\n%5s", "");
    arreach(column, topology->endpoints) printf(" %5s ", column->label);
    printf(" NUMA\n");
    arreach(gpu, topology->endpoints) {
        if (gpu->kind != ENDPOINT_GPU) break;
        printf("%-5s", gpu->label);
        arreach(other, topology->endpoints) {
            if (other == gpu) {
                printf(" %5s ", "X");
                continue;
            }
            Pair pair = gpudirect_judge(topology, gpu, other);
            printf(" %5s%c", pair.code, pair.direct == DIRECT_YES ? '*' : ' ');
            used[pair.path] = true;
        }
        !is_known(gpu->numa_node) ? printf(" %4s\n", "?") : printf(" %4d\n", gpu->numa_node);
    }
    printf("\n  %-5s GPUDirect can work\n", "*");
    for (PathKind path = 0; path <= PATH_UNKNOWN; path++)
        if (used[path]) printf("  %-5s %s\n", path_code(path), path_meaning(path));
}

// ---- GPUDirect: the pairs, grouped by their reason ----

typedef struct {
    EndpointRef gpu, other;
    Pair pair;
} JudgedPair;

static JudgedPair *judge_all_pairs(const Topology *topology, EndpointKind kind) {
    JudgedPair *all = NULL;
    arreach(gpu, topology->endpoints) arreach(other, topology->endpoints) {
        if (gpu->kind == ENDPOINT_GPU && other > gpu && other->kind == kind)
            arrput(all, ((JudgedPair){gpu, other, gpudirect_judge(topology, gpu, other)}));
    }
    return all;
}

static bool have_same_reason(const JudgedPair *a, const JudgedPair *b) {
    return strcmp(a->pair.reason, b->pair.reason) == 0;
}

// As "GPU0 with GPU1 GPU2; GPU1 with GPU2".
static void print_pairs_like(const JudgedPair *all, const JudgedPair *model) {
    char *text = NULL;
    size_t length = 0, count = 0;
    FILE *list = open_memstream(&text, &length);
    EndpointRef previous = NULL;
    arreach(entry, all) {
        if (!have_same_reason(entry, model)) continue;
        if (entry->gpu != previous)
            fprintf(list, "%s%s with", previous ? "; " : "", entry->gpu->label);
        fprintf(list, " %s", entry->other->label);
        previous = entry->gpu;
        count++;
    }
    fclose(list);
    query_print_wrapped(printf("%11s", ""),
                        count > 1 && count == arrlenu(all) ? "every pair" : text);
    free(text);
}

static void print_verdicts(const JudgedPair *all) {
    static const char *const words[] = {"yes", "no", "unknown"};
    for (Direct direct = DIRECT_YES; direct <= DIRECT_UNKNOWN; direct++) {
        arreach(entry, all) {
            const JudgedPair *first = all;
            while (!have_same_reason(first, entry)) first++;
            if (first != entry || entry->pair.direct != direct) continue;
            query_print_wrapped(printf("  %-9s", words[direct]), entry->pair.reason);
            print_pairs_like(all, entry);
        }
    }
}

static void print_gpudirect(const Topology *topology) {
    JudgedPair *peers = judge_all_pairs(topology, ENDPOINT_GPU),
               *cards = judge_all_pairs(topology, ENDPOINT_NIC);
    printf("\nGPUDirect P2P%s\n", peers ? ":" : " needs a second GPU.");
    print_verdicts(peers);
    if (cards)
        printf("\nGPUDirect RDMA (peer-memory module: %s; DMA-BUF: %s):\n",
               topology->peer_memory_module ? topology->peer_memory_module : "none",
               topology->dma_buf ? "yes" : "no");
    else
        puts("\nGPUDirect RDMA needs a network card, and sysfs shows none.");
    print_verdicts(cards);
    arrfree(peers);
    arrfree(cards);
}

void topo_print_text(const Topology *topology) {
    print_tree(topology);
    if (!topology->endpoints || topology->endpoints->kind != ENDPOINT_GPU) {
        printf("%sNo NVIDIA GPU is on the PCI bus, and %s.\n",
               topology->endpoints || topology->nodes ? "\n" : "", topology->nvml_failure);
        return;
    }
    if (arrlen(topology->endpoints) > 1) print_matrix(topology);
    print_gpudirect(topology);
    if (topology->nvml_failure) printf("\nNVLinks cannot be seen: %s.\n", topology->nvml_failure);
}
