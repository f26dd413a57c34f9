// Contexts, their settings, and access between devices.
#include "device/objects/context.h"

#include "base/vec.h"
#include "device/handle.h"
#include "device/platform.h"

static Context **contexts;
static Context *primaries[MAX_DEVICES];

static Context default_context(int device, uint32_t id) {
    return (Context){.device = device,
                     .id = id,
                     .limits = {[cudaLimitStackSize] = 1024,
                                [cudaLimitPrintfFifoSize] = 8 << 20,
                                [cudaLimitMallocHeapSize] = 8 << 20,
                                [cudaLimitDevRuntimePendingLaunchCount] = 2048,
                                [cudaLimitMaxL2FetchGranularity] = 64}};
}

Context *context_new(int device) {
    Context *context = handle_new(HANDLE_CONTEXT, sizeof *context);
    *context = default_context(device, (uint32_t)arrlen(contexts) + 1);
    arrput(contexts, context);
    if (!primaries[device]) primaries[device] = context;
    return context;
}

Context *context_primary(int device) { return primaries[device]; }

Context *const *contexts_all(void) { return contexts; }

void context_restore_defaults(Context *context) {
    Context old = *context;
    *context = default_context(old.device, old.id);
    context->queues = old.queues, context->holders = old.holders;
    if (context != primaries[context->device]) return;
    arreach(other, contexts)(*other)->peers &= ~(UINT64_C(1) << context->device);
}

Status context_check_limit(enum cudaLimit limit) {
    if ((unsigned)limit >= LIMIT_KINDS) return UNKNOWN_ENUM("a cudaLimit", limit);
    bool gone = limit == cudaLimitDevRuntimeSyncDepth && platform.model->major >= 9;
    return gone ? FAIL(cudaErrorUnsupportedLimit, "remove the call.",
                       "from compute capability 9.0 on, there is no cudaLimitDevRuntimeSyncDepth")
                : STATUS_OK;
}

Status context_set_peer_access(Context *context, int peer, bool enable) {
    TRY(device_check(peer));
    if (enable && peer == context->device)
        return FAIL(cudaErrorPeerAccessUnsupported, NULL,
                    "device %d is the current one, and cannot be its own peer", peer);
    uint64_t bit = UINT64_C(1) << peer, *peers = &context->peers;
    if (enable && *peers & bit) return FAILED(cudaErrorPeerAccessAlreadyEnabled);
    if (!enable && !(*peers & bit))
        return FAIL(cudaErrorPeerAccessNotEnabled, NULL,
                    "device %d has no access to device %d to disable", context->device, peer);
    *peers ^= bit;
    return STATUS_OK;
}

bool devices_are_peers(int one, int other) {
    arreach(entry, contexts) {
        const Context *context = *entry;
        if ((context->device == one && context->peers >> other & 1) ||
            (context->device == other && context->peers >> one & 1))
            return true;
    }
    return false;
}
