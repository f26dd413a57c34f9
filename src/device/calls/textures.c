// Calls that make and destroy arrays, mipmaps, and the texture and surface objects over them.
#include "device/calls/textures.h"

#include <string.h>

#include "base/vec.h"
#include "device/calls/memory.h"
#include "device/handle.h"
#include "device/races/guards.h"
#include "device/watch/paging.h"

Status array_create(DeviceCaller *caller, Context *context, Array wanted, Array **array) {
    size_t bytes;
    SoftAllocation *memory;
    TRY(array_measure(&wanted, &bytes));
    TRY(memory_allocate(caller, context, MEMORY_ARRAY, bytes, &memory));
    *array = array_new(&wanted, memory);
    return STATUS_OK;
}

// A reset of its context has freed the memory already.
static Status free_array(DeviceCaller *caller, Array *array) {
    SoftAllocation *memory = allocation_at(pointer_to(array->address));
    handle_forget(array);
    free(array);
    return memory && memory->kind == MEMORY_ARRAY ? memory_free(caller, memory) : STATUS_OK;
}

Status array_destroy(DeviceCaller *caller, Array *array) {
    TRY(handle_check(array, HANDLE_ARRAY));
    return array->is_level ? FAILED(cudaErrorInvalidResourceHandle) : free_array(caller, array);
}

Status mipmap_destroy(DeviceCaller *caller, Mipmap *mipmap) {
    TRY(handle_check(mipmap, HANDLE_MIPMAP));
    handle_forget(mipmap);
    Status result = STATUS_OK;
    for (unsigned i = 0; i < mipmap->level_count; i++)
        result = free_array(caller, mipmap->levels[i]);
    free(mipmap);
    return result;
}

Status mipmap_create(DeviceCaller *caller, Context *context, Array wanted, unsigned levels,
                     Mipmap **mipmap) {
    Mipmap *made = handle_new(HANDLE_MIPMAP, sizeof *made);
    wanted.is_level = true;
    do {
        Status status = array_create(caller, context, wanted, &made->levels[made->level_count]);
        if (status) return mipmap_destroy(caller, made), status;
    } while (++made->level_count < levels && array_halve(&wanted));
    *mipmap = made;
    return STATUS_OK;
}

// ---- Texture and surface objects ----

static TextureObject *objects; // a map

Status texture_object_create(const struct cudaResourceDesc *resource,
                             const struct cudaTextureDesc *sampling, unsigned long long *handle) {
    Texture texture;
    TRY(texture_describe(resource, sampling, &texture));
    TextureObject object = {.key = *handle = texture_create(&texture)};
    if (!object.key) return status_unsupported("so many texture and surface objects at once");
    memcpy(&object.resource, resource, RESOURCE_BYTES);
    if (sampling) object.sampling = *sampling;
    hmputs(objects, object);
    paging_expect_silent_reads(soft_find(address_of(texture.levels[0].data)));
    guard_expect_any_kernel(soft_find(texture.global_address));
    return STATUS_OK;
}

// Kernels that are queued may still use it.
Status texture_object_destroy(uint64_t handle) {
    if (!hmdel(objects, handle))
        return INVALID(NULL, "the object has been destroyed, or was never created");
    queues_wait_everywhere(NULL);
    texture_destroy(handle);
    return STATUS_OK;
}

const TextureObject *texture_object_find(uint64_t handle) { return hmgetp_null(objects, handle); }
