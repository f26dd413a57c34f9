// Measures the movement of data: to and from the host, within the card, to peers, and managed.
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "probe/probe.h"

enum { SMALLEST_COPY = 1 << 10, LARGEST_COPY = 64 << 20, MANAGED_BYTES = 32 << 20 };
enum { SMALLEST_PINNED = 256 << 10 };

typedef struct {
    void *to;
    const void *from;
    size_t bytes;
} Transfer;

static cudaError_t copy_transfer(const void *context) {
    const Transfer *transfer = context;
    return cudaMemcpy(transfer->to, transfer->from, transfer->bytes, cudaMemcpyDefault);
}

static double copy_rate(void *to, const void *from, size_t bytes) {
    return bytes / probe_time(copy_transfer, &(Transfer){to, from, bytes});
}

void measure_host_copies(const Card *card) {
    void *pinned, *pageable = malloc(LARGEST_COPY);
    probe_check(pageable ? cudaSuccess : cudaErrorMemoryAllocation, "malloc");
    MUST(cudaMallocHost(&pinned, LARGEST_COPY));
    MUST(copy_transfer(&(Transfer){pinned, card->from, LARGEST_COPY}));
    MUST(copy_transfer(&(Transfer){pageable, card->from, LARGEST_COPY}));
    for (size_t bytes = SMALLEST_COPY; bytes <= LARGEST_COPY; bytes *= 16) {
        probe_print("pageable_upload", bytes, copy_rate(card->to, pageable, bytes));
        probe_print("pinned_upload", bytes, copy_rate(card->to, pinned, bytes));
        probe_print("pageable_download", bytes, copy_rate(pageable, card->from, bytes));
        probe_print("pinned_download", bytes, copy_rate(pinned, card->from, bytes));
    }
    MUST(cudaFreeHost(pinned));
    free(pageable);
}

static cudaError_t pin_and_unpin(const void *bytes) {
    void *pinned;
    MUST(cudaMallocHost(&pinned, *(const size_t *)bytes));
    return cudaFreeHost(pinned);
}

void measure_pinning(void) {
    for (size_t bytes = SMALLEST_PINNED; bytes <= LARGEST_COPY; bytes *= 16)
        probe_print("pinning", bytes, probe_time(pin_and_unpin, &bytes));
}

static cudaError_t read_whole_array(const void *context) {
    const Card *card = context;
    return wsk_reduce(card->workspace, card->to, card->from, card->bytes / sizeof(float), WSK_FLOAT,
                      WSK_SUM, 0);
}

void measure_device_memory(const Card *card) {
    probe_print("device_copy", 0, 2 * copy_rate(card->to, card->from, card->bytes));
    probe_print("device_read", 0, card->bytes / probe_time(read_whole_array, card));
}

// A peer that is busy, full or closed to this process is left out.
static void measure_peer(const Card *card, int peer) {
    int direct = 0;
    void *remote = NULL;
    MUST(cudaDeviceCanAccessPeer(&direct, card->device, peer));
    bool usable =
        cudaSetDevice(peer) == cudaSuccess && cudaMalloc(&remote, LARGEST_COPY) == cudaSuccess;
    MUST(cudaSetDevice(card->device));
    direct = usable && direct && cudaDeviceEnablePeerAccess(peer, 0) == cudaSuccess;
    cudaGetLastError();
    if (!usable) return;
    probe_print(direct ? "peer_copy" : "peer_copy_through_host", peer,
                copy_rate(remote, card->from, LARGEST_COPY));
    if (direct) MUST(cudaDeviceDisablePeerAccess(peer));
    MUST(cudaFree(remote));
}

// A context on each peer takes up to a second, so a large machine is measured in part.
void measure_peers(const Card *card) {
    int devices;
    double deadline = probe_seconds() + 8;
    MUST(cudaGetDeviceCount(&devices));
    for (int peer = 0; peer < devices && probe_seconds() < deadline; peer++)
        if (peer != card->device) measure_peer(card, peer);
}

static cudaError_t prefetch_to_device(const void *context) {
    const Card *card = context;
#if CUDART_VERSION >= 13000
    struct cudaMemLocation location = {.type = cudaMemLocationTypeDevice, .id = card->device};
    return cudaMemPrefetchAsync(card->from, card->bytes, location, 0, 0);
#else
    return cudaMemPrefetchAsync(card->from, card->bytes, card->device, 0);
#endif
}

static cudaError_t prefetch_and_read(const void *card) {
    MUST(prefetch_to_device(card));
    return read_whole_array(card);
}

// Each sample starts with the pages on the host.
static double migration_rate(const Card *managed, TimedWork work) {
    double samples[5];
    size_t count = sizeof samples / sizeof *samples;
    for (size_t i = 0; i < count; i++) {
        memset(managed->from, (int)i + 1, managed->bytes);
        samples[i] = probe_time_once(work, managed);
    }
    return managed->bytes / probe_median(samples, count);
}

void measure_managed(const Card *card) {
    if (!probe_attribute(card, cudaDevAttrConcurrentManagedAccess)) return;
    Card managed = *card;
    managed.bytes = MANAGED_BYTES;
    MUST(cudaMallocManaged((void **)&managed.from, managed.bytes, cudaMemAttachGlobal));
    probe_print("managed_fault", 0, migration_rate(&managed, read_whole_array));
    probe_print("managed_prefetch", 0, migration_rate(&managed, prefetch_and_read));
    MUST(cudaFree(managed.from));
}
