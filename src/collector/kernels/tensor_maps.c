// Remembers the latest calls of cuTensorMapEncodeTiled.
#include "collector/kernels/tensor_maps.h"

#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "collector/watchers.h"

enum { MAP_ALIGNMENT = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint8_t bytes[sizeof(CUtensorMap)];
    CapturedTensorMap made_of;
} latest[256];
static size_t encoded;

static void on_tensor_map(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    if (!call_has_succeeded(call)) return;
    const cuTensorMapEncodeTiled_params *given = call->functionParams;
    CapturedTensorMap map = {.address = (uintptr_t)given->globalAddress,
                             .type = given->tensorDataType,
                             .rank = given->tensorRank,
                             .interleave = given->interleave,
                             .swizzle = given->swizzle,
                             .promotion = given->l2Promotion,
                             .fill = given->oobFill};
    for (uint32_t i = 0; i < map.rank && i < CAPTURED_MOST_RANK; i++) {
        map.sizes[i] = given->globalDim[i];
        map.box[i] = given->boxDim[i];
        map.steps[i] = given->elementStrides[i];
        if (i) map.strides[i - 1] = given->globalStrides[i - 1];
    }
    pthread_mutex_lock(&lock);
    size_t place = encoded++ % COUNT_OF(latest);
    memcpy(latest[place].bytes, given->tensorMap, sizeof latest->bytes);
    latest[place].made_of = map;
    pthread_mutex_unlock(&lock);
}

void tensor_maps_start(void) {
    static Watcher maps = {.calls = "cuTensorMapEncodeTiled$", on_tensor_map};
    watcher_add(&maps);
}

// CUTLASS and Triton change a bit of the second word, to get round a fault of some drivers.
static bool is_same_tensor_map(const uint8_t *a, const uint8_t *b) {
    enum { CHANGED_BYTE = 10 };
    return !memcmp(a, b, CHANGED_BYTE) && !memcmp(a + CHANGED_BYTE + 1, b + CHANGED_BYTE + 1,
                                                  sizeof(CUtensorMap) - CHANGED_BYTE - 1);
}

CapturedTensorMap *tensor_maps_among(const uint8_t *arguments, size_t size) {
    CapturedTensorMap *maps = NULL;
    pthread_mutex_lock(&lock);
    for (uint32_t at = 0; at + sizeof(CUtensorMap) <= size; at += MAP_ALIGNMENT) {
        for (size_t age = 1; age <= encoded && age <= COUNT_OF(latest); age++) {
            size_t place = (encoded - age) % COUNT_OF(latest);
            if (!is_same_tensor_map(latest[place].bytes, arguments + at)) continue;
            arrput(maps, latest[place].made_of);
            arrlast(maps).offset = at;
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    return maps;
}
