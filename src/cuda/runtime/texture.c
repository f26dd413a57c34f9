// The API functions that make texture and surface objects, and tell how one was made.
#include <string.h>

#include "cuda/common/api.h"
#include "device/calls/textures.h"

// `sampling` is NULL for a surface.
static Status create_texture_object(unsigned long long *handle,
                                    const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *sampling) {
    if (!handle || !resource || (!sampling && resource->resType != cudaResourceTypeArray))
        return FAILED(cudaErrorInvalidValue);
    return texture_object_create(resource, sampling, handle);
}

static Status get_texture_resource(struct cudaResourceDesc *resource, uint64_t handle) {
    const TextureObject *description = texture_object_find(handle);
    if (!description || !resource) return FAILED(cudaErrorInvalidValue);
    memcpy(resource, &description->resource, RESOURCE_BYTES);
    return STATUS_OK;
}

static Status get_texture_sampling(struct cudaTextureDesc *sampling, uint64_t handle) {
    const TextureObject *description = texture_object_find(handle);
    return description ? PUT(sampling, description->sampling) : FAILED(cudaErrorInvalidValue);
}

API(cudaCreateTextureObject,
    (cudaTextureObject_t * handle, const struct cudaResourceDesc *resource,
     const struct cudaTextureDesc *sampling, const struct cudaResourceViewDesc *view),
    view       ? status_unsupported("a resource view in cudaCreateTextureObject")
    : sampling ? create_texture_object(handle, resource, sampling)
               : FAILED(cudaErrorInvalidValue));
API(cudaCreateSurfaceObject,
    (cudaSurfaceObject_t * handle, const struct cudaResourceDesc *resource),
    create_texture_object(handle, resource, NULL));
API(cudaDestroyTextureObject, (cudaTextureObject_t handle),
    handle ? texture_object_destroy(handle) : STATUS_OK);
API(cudaDestroySurfaceObject, (cudaSurfaceObject_t handle),
    handle ? texture_object_destroy(handle) : STATUS_OK);
API(cudaGetTextureObjectResourceDesc,
    (struct cudaResourceDesc * resource, cudaTextureObject_t handle),
    get_texture_resource(resource, handle));
API(cudaGetSurfaceObjectResourceDesc,
    (struct cudaResourceDesc * resource, cudaSurfaceObject_t handle),
    get_texture_resource(resource, handle));
API(cudaGetTextureObjectTextureDesc,
    (struct cudaTextureDesc * sampling, cudaTextureObject_t handle),
    get_texture_sampling(sampling, handle));
