// The table of texture and surface objects.
//
// Kernels look handles up without a lock, so a slot, once made, is reused but never freed.
#include "soft/texture.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"

enum { MAX_OBJECTS = 1 << 20 };

typedef struct TextureSlot {
    Texture texture;
    atomic_bool live;
    uint64_t handle;
    struct TextureSlot *next_free;
} TextureSlot;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TextureSlot *_Atomic slots[MAX_OBJECTS]; // by handle; 0 is none
static uint64_t last_handle;
static TextureSlot *free_slots;

uint64_t texture_create(const Texture *texture) {
    pthread_mutex_lock(&lock);
    TextureSlot *slot = free_slots;
    if (slot) {
        free_slots = slot->next_free;
    } else if (last_handle + 1 < MAX_OBJECTS) {
        slot = xcalloc(1, sizeof *slot);
        slot->handle = ++last_handle;
        slots[slot->handle] = slot;
    }
    if (slot) {
        slot->texture = *texture;
        slot->live = true;
    }
    pthread_mutex_unlock(&lock);
    return slot ? slot->handle : 0;
}

static TextureSlot *live_texture_slot(uint64_t handle) {
    TextureSlot *slot = handle < MAX_OBJECTS ? slots[handle] : NULL;
    return slot && slot->live ? slot : NULL;
}

bool texture_destroy(uint64_t handle) {
    pthread_mutex_lock(&lock);
    TextureSlot *slot = live_texture_slot(handle);
    if (slot) {
        slot->live = false;
        slot->next_free = free_slots;
        free_slots = slot;
    }
    pthread_mutex_unlock(&lock);
    return slot;
}

const Texture *texture_find(uint64_t handle) {
    const TextureSlot *slot = live_texture_slot(handle);
    return slot ? &slot->texture : NULL;
}
