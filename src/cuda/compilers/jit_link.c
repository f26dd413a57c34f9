// nvJitLink's cubins carry the PTX of their inputs. Code for link-time optimisation has none, so
// that goes through a second link, which is asked for PTX.
#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "base/vec.h"
#include "binary/cubin_ptx.h"
#include "binary/ptx_inputs.h"
#include "cuda/compilers/wrapping.h"

// Each returns 0 for success.
static struct {
    int (*create)(void **link, uint32_t count, const char **options);
    int (*add_data)(void *link, int type, const void *data, size_t size, const char *name);
    int (*add_file)(void *link, int type, const char *path);
    int (*complete)(void *link), (*destroy)(void **link);
    int (*cubin_size)(void *link, size_t *size), (*ptx_size)(void *link, size_t *size);
    int (*cubin)(void *link, void *room), (*ptx)(void *link, char *room);
} jit_link;

typedef struct {
    int gpu;    // 90 for sm_90
    void *twin; // the second link, or NULL if the program did not ask for -lto
    bool twin_has_input;
    char **texts; // a vector
    Bytes cubin;  // with the texts, once the link is complete
} WatchedLink;

// The library lets one thread use a link at a time, so this guards only the map.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    void *key;
    WatchedLink *value;
} * links;

static WatchedLink *watched_link(void *link) {
    pthread_mutex_lock(&lock);
    WatchedLink *watched = hmget(links, link);
    pthread_mutex_unlock(&lock);
    return watched;
}

static int create_watched_link(void **link, uint32_t count, const char **options) {
    if (!link || !options) return jit_link.create(link, count, options);
    const char **all = NULL;
    bool optimises = false, has_lines = false;
    Target target = {0};
    for (uint32_t i = 0; i < count; i++) {
        arrput(all, options[i]);
        if (!options[i]) continue;
        optimises |= !strcmp(options[i], "-lto");
        has_lines |= !strcmp(options[i], "-lineinfo") || !strcmp(options[i], "-g");
        if (!strncmp(options[i], "-arch=", strlen("-arch=")))
            target_parse(strchr(options[i], '=') + 1, &target);
    }
    if (!has_lines) arrput(all, "-lineinfo");
    int result = jit_link.create(link, (uint32_t)arrlen(all), all);
    if (!result) {
        WatchedLink *watched = xcalloc(1, sizeof *watched);
        watched->gpu = target.number;
        arrput(all, "-ptx");
        if (optimises && jit_link.create(&watched->twin, (uint32_t)arrlen(all), all))
            watched->twin = NULL;
        pthread_mutex_lock(&lock);
        hmput(links, *link, watched);
        pthread_mutex_unlock(&lock);
    }
    arrfree(all);
    return result;
}

static void note_link_input(WatchedLink *watched, int type, Bytes input, const char *name) {
    PtxInput found = ptx_of_link_input(input, watched->gpu, watched->twin != NULL);
    arreach(text, found.texts) arrput(watched->texts, *text);
    arrfree(found.texts);
    if (found.is_for_optimiser && watched->twin)
        watched->twin_has_input |=
            !jit_link.add_data(watched->twin, type, input.data, input.size, name);
}

static int add_watched_data(void *link, int type, const void *data, size_t size, const char *name) {
    int result = jit_link.add_data(link, type, data, size, name);
    WatchedLink *watched = result ? NULL : watched_link(link);
    if (watched) note_link_input(watched, type, (Bytes){data, size}, name);
    return result;
}

static int add_watched_file(void *link, int type, const char *path) {
    int result = jit_link.add_file(link, type, path);
    WatchedLink *watched = result ? NULL : watched_link(link);
    Bytes file;
    if (!watched || !file_map(path, &file, &(Error){0})) return result;
    note_link_input(watched, type, file, path);
    file_unmap(&file);
    return result;
}

static void add_ptx_of_twin(WatchedLink *watched) {
    size_t size;
    if (!watched->twin_has_input || jit_link.complete(watched->twin) ||
        jit_link.ptx_size(watched->twin, &size))
        return;
    arrins(watched->texts, 0, xcalloc(size + 1, 1));
    jit_link.ptx(watched->twin, *watched->texts);
}

static int complete_watched_link(void *link) {
    int result = jit_link.complete(link);
    WatchedLink *watched = result ? NULL : watched_link(link);
    size_t size;
    if (!watched || watched->cubin.size || jit_link.cubin_size(link, &size) || !size) return result;
    add_ptx_of_twin(watched);
    uint8_t *cubin = xmalloc(size);
    if (watched->texts && !jit_link.cubin(link, cubin))
        watched->cubin = cubin_with_ptx((Bytes){cubin, size}, watched->texts);
    free(cubin);
    return result;
}

static int get_linked_size(void *link, size_t *size) {
    const WatchedLink *watched = watched_link(link);
    if (!watched || !watched->cubin.size || !size) return jit_link.cubin_size(link, size);
    *size = watched->cubin.size;
    return 0;
}

static int get_linked_cubin(void *link, void *room) {
    const WatchedLink *watched = watched_link(link);
    if (!watched || !watched->cubin.size || !room) return jit_link.cubin(link, room);
    memcpy(room, watched->cubin.data, watched->cubin.size);
    return 0;
}

static int destroy_watched_link(void **link) {
    WatchedLink *watched = link ? watched_link(*link) : NULL;
    if (!watched) return jit_link.destroy(link);
    pthread_mutex_lock(&lock);
    (void)hmdel(links, *link);
    pthread_mutex_unlock(&lock);
    if (watched->twin) jit_link.destroy(&watched->twin);
    arreach(text, watched->texts) free(*text);
    arrfree(watched->texts);
    free((void *)watched->cubin.data);
    free(watched);
    return jit_link.destroy(link);
}

const WrappedFunction jit_link_functions[] = {
    {"nvJitLinkCreate", &jit_link.create, create_watched_link},
    {"nvJitLinkAddData", &jit_link.add_data, add_watched_data},
    {"nvJitLinkAddFile", &jit_link.add_file, add_watched_file},
    {"nvJitLinkComplete", &jit_link.complete, complete_watched_link},
    {"nvJitLinkDestroy", &jit_link.destroy, destroy_watched_link},
    {"nvJitLinkGetLinkedCubinSize", &jit_link.cubin_size, get_linked_size},
    {"nvJitLinkGetLinkedCubin", &jit_link.cubin, get_linked_cubin},
    {"nvJitLinkGetLinkedPtxSize", &jit_link.ptx_size, NULL},
    {"nvJitLinkGetLinkedPtx", &jit_link.ptx, NULL},
    {0}};
