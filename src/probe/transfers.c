// Measures the movement of data: to and from the host, within the card, to peers, and managed.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probe/probe.h"
#include "probe/workloads.h"

enum { SMALLEST_COPY = 1 << 10, LARGEST_COPY = 64 << 20, MANAGED_BYTES = 32 << 20 };
enum { QUEUED_COPIES = 100, MANAGED_SAMPLES = 15 };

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

static cudaError_t queue_transfer(const void *context) {
    const Transfer *transfer = context;
    return cudaMemcpyAsync(transfer->to, transfer->from, transfer->bytes, cudaMemcpyDefault, 0);
}

static void measure_copies(const char *name, void *to, const void *from) {
    char constant[64];
    double rate = 0;
    for (size_t bytes = SMALLEST_COPY; bytes <= LARGEST_COPY; bytes *= 16)
        probe_print(name, bytes, rate = copy_rate(to, from, bytes));
    snprintf(constant, sizeof constant, "%s_byte_rate", name);
    probe_constant(constant, rate);
    snprintf(constant, sizeof constant, "%s_ns", name);
    probe_constant(constant, 1e9 * probe_time_on_host(copy_transfer, &(Transfer){to, from, 4}));
}

typedef struct {
    Transfer transfers[2];
    cudaStream_t streams[2];
} Duplex;

static cudaError_t copy_both_ways(const void *context) {
    const Duplex *duplex = context;
    for (int way = 0; way < 2; way++) {
        const Transfer *transfer = &duplex->transfers[way];
        MUST(cudaMemcpyAsync(transfer->to, transfer->from, transfer->bytes, cudaMemcpyDefault,
                             duplex->streams[way]));
    }
    return cudaSuccess;
}

static void measure_duplex(const Card *card, char *pinned) {
    size_t half = LARGEST_COPY / 2;
    Duplex duplex = {.transfers = {{card->to, pinned, half}, {pinned + half, card->from, half}}};
    for (int way = 0; way < 2; way++) MUST(cudaStreamCreate(&duplex.streams[way]));
    probe_constant("pinned_duplex_byte_rate", LARGEST_COPY / probe_time(copy_both_ways, &duplex));
    for (int way = 0; way < 2; way++) MUST(cudaStreamDestroy(duplex.streams[way]));
}

void measure_host_copies(const Card *card) {
    void *pinned, *pageable = malloc(LARGEST_COPY);
    probe_check(pageable ? cudaSuccess : cudaErrorMemoryAllocation, "malloc");
    MUST(cudaMallocHost(&pinned, LARGEST_COPY));
    MUST(copy_transfer(&(Transfer){pinned, card->from, LARGEST_COPY}));
    MUST(copy_transfer(&(Transfer){pageable, card->from, LARGEST_COPY}));
    measure_copies("pageable_upload", card->to, pageable);
    measure_copies("pinned_upload", card->to, pinned);
    measure_copies("pageable_download", pageable, card->from);
    measure_copies("pinned_download", pinned, card->from);
    measure_duplex(card, pinned);
    Transfer word = {card->to, pinned, 4};
    probe_constant("copy_call_ns", 1e9 * probe_time_on_host(queue_transfer, &word));
    probe_constant("queued_copy_ns",
                   1e9 * probe_time_queued(queue_transfer, &word, QUEUED_COPIES) / QUEUED_COPIES);
    MUST(cudaFreeHost(pinned));
    free(pageable);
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
    double rate = copy_rate(remote, card->from, LARGEST_COPY);
    probe_print(direct ? "peer_copy" : "peer_copy_through_host", peer, rate);
    if (direct) probe_print("peer_byte_rate", peer, rate);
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
static double migration_seconds(const Card *managed, TimedWork work) {
    double samples[MANAGED_SAMPLES];
    for (int i = 0; i < MANAGED_SAMPLES; i++) {
        memset(managed->from, i + 1, managed->bytes);
        samples[i] = probe_time_once(work, managed);
    }
    return probe_median(samples, MANAGED_SAMPLES);
}

static cudaError_t read_first_word(const void *context) {
    const Card *card = context;
    return workload_read_word(card->from, card->to);
}

static double host_fault_seconds(const Card *managed) {
    double samples[MANAGED_SAMPLES];
    for (int i = 0; i < MANAGED_SAMPLES; i++) {
        MUST(prefetch_to_device(managed));
        MUST(cudaDeviceSynchronize());
        double start = probe_seconds();
        for (size_t at = 0; at < managed->bytes; at += 4096)
            (void)((volatile char *)managed->from)[at];
        samples[i] = probe_seconds() - start;
    }
    return probe_median(samples, MANAGED_SAMPLES);
}

static cudaError_t fill_whole_array(const void *context) {
    const Card *card = context;
    return workload_fill(card->from, card->bytes / sizeof(float));
}

static double first_touch_seconds(Card fresh) {
    double samples[MANAGED_SAMPLES];
    for (int i = 0; i < MANAGED_SAMPLES; i++) {
        MUST(cudaMallocManaged((void **)&fresh.from, fresh.bytes, cudaMemAttachGlobal));
        samples[i] = probe_time_once(fill_whole_array, &fresh);
        MUST(cudaFree(fresh.from));
    }
    return probe_median(samples, MANAGED_SAMPLES);
}

void measure_managed(const Card *card) {
    if (!probe_attribute(card, cudaDevAttrConcurrentManagedAccess)) return;
    Card managed = *card;
    managed.bytes = MANAGED_BYTES;
    MUST(cudaMallocManaged((void **)&managed.from, managed.bytes, cudaMemAttachGlobal));
    double fault = managed.bytes / migration_seconds(&managed, read_whole_array);
    double prefetch = managed.bytes / migration_seconds(&managed, prefetch_and_read);
    probe_print("managed_fault", 0, fault);
    probe_print("managed_prefetch", 0, prefetch);
    probe_constant("managed_fault_byte_rate", fault);
    probe_constant("managed_prefetch_byte_rate", prefetch);
    probe_constant("managed_host_fault_byte_rate", managed.bytes / host_fault_seconds(&managed));
    probe_constant("managed_first_touch_byte_rate", managed.bytes / first_touch_seconds(managed));
    managed.bytes = sizeof(float);
    double with_fault = migration_seconds(&managed, read_first_word);
    managed.bytes = 0; // so the page stays on the card
    probe_constant("managed_fault_ns",
                   1e9 * (with_fault - migration_seconds(&managed, read_first_word)));
    MUST(cudaFree(managed.from));
}
