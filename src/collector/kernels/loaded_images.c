// Follows the driver's handles from the call that loads an image to the kernels in it.
#include "collector/kernels/loaded_images.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "binary/loaded_code.h"
#include "collector/watchers.h"

typedef struct {
    const void *code; // NULL once it is unloaded
    void *copy;       // unless it lies in one of the program's files
} LoadedImage;

// The parameters of each call that loads an image, or gives one handle for another, start so.
typedef struct {
    void **made;
    const void *from;
    const char *name; // only where a kernel is asked for by it
} HandleCall;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LoadedImage *images; // a vector, by number less 1
static struct {
    const void *key;
    uint32_t value;
} * by_handle;
// A graph's node may have a handle that no call gave.
static struct {
    char *key;
    uint32_t value;
} * by_name;

// With a NUL after it, for PTX.
static LoadedImage copied_image(Bytes bytes) {
    void *copy = memcpy(xcalloc(bytes.size + 1, 1), bytes.data, bytes.size);
    return (LoadedImage){copy, copy};
}

static LoadedImage image_in_file(const char *path) {
    Bytes bytes;
    if (!file_map(path, &bytes, &(Error){0})) return (LoadedImage){0};
    LoadedImage image = copied_image(bytes);
    file_unmap(&bytes);
    return image;
}

static LoadedImage image_in_memory(const void *code) {
    Bytes bytes;
    if (!loaded_code_extent(code, &bytes)) return (LoadedImage){0};
    // A library's own may be hundreds of megabytes. A small one may be in a buffer that is reused.
    enum { LARGE_BYTES = 4 << 20 };
    bool lasts = !bytes.size || (bytes.size > LARGE_BYTES && dladdr(code, &(Dl_info){0}));
    return lasts ? (LoadedImage){code, NULL} : copied_image(bytes);
}

static void on_image_load(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    if (!call_has_succeeded(call)) return;
    const HandleCall *load = call->functionParams;
    bool is_file = id == CUPTI_DRIVER_TRACE_CBID_cuModuleLoad ||
                   id == CUPTI_DRIVER_TRACE_CBID_cuLibraryLoadFromFile;
    LoadedImage image = is_file ? image_in_file(load->from) : image_in_memory(load->from);
    const void *handle = *load->made;
    pthread_mutex_lock(&lock);
    arrput(images, image);
    hmput(by_handle, handle, (uint32_t)arrlenu(images));
    pthread_mutex_unlock(&lock);
}

static void on_derived_handle(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    if (!call_has_succeeded(call)) return;
    const HandleCall *lookup = call->functionParams;
    const void *from = lookup->from, *made = *lookup->made;
    pthread_mutex_lock(&lock);
    uint32_t image = hmget(by_handle, from);
    hmput(by_handle, made, image);
    if (id == CUPTI_DRIVER_TRACE_CBID_cuModuleGetFunction ||
        id == CUPTI_DRIVER_TRACE_CBID_cuLibraryGetKernel)
        shput(by_name, lookup->name, image);
    pthread_mutex_unlock(&lock);
}

static void on_image_unload(CUpti_CallbackId id, const CUpti_CallbackData *call) {
    (void)id;
    if (!call_has_succeeded(call)) return;
    const void *handle = *(const void *const *)call->functionParams;
    pthread_mutex_lock(&lock);
    uint32_t image = hmget(by_handle, handle);
    if (image) free(images[image - 1].copy), images[image - 1] = (LoadedImage){0};
    (void)hmdel(by_handle, handle);
    pthread_mutex_unlock(&lock);
}

static Watcher image_watchers[] = {
    {.calls = "cuModuleLoad cuLibraryLoad", on_image_load},
    {.calls = "cuLibraryGetModule$ cuLibraryGetKernel$ cuModuleGetFunction$ cuKernelGetFunction$",
     on_derived_handle},
    {.calls = "cuModuleUnload cuLibraryUnload", on_image_unload},
};

void loaded_images_start(void) {
    sh_new_arena(by_name);
    for (size_t i = 0; i < COUNT_OF(image_watchers); i++) watcher_add(&image_watchers[i]);
}

uint32_t loaded_image_of(const KernelLaunch *launch) {
    const void *handle = launch->function;
    pthread_mutex_lock(&lock);
    uint32_t image = hmget(by_handle, handle);
    if (!image || !images[image - 1].code) image = shget(by_name, launch->symbol);
    if (image && !images[image - 1].code) image = 0;
    pthread_mutex_unlock(&lock);
    return image;
}

Bytes loaded_image_with_ptx(uint32_t image, int gpu) {
    pthread_mutex_lock(&lock);
    const void *code = images[image - 1].code;
    Bytes bytes = code ? loaded_code_with_ptx(code, gpu) : (Bytes){0};
    pthread_mutex_unlock(&lock);
    return bytes;
}
