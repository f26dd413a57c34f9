// The kernels in an image of either kind, copied out of it.
#include "binary/inventory.h"

#include <ctype.h>
#include <string.h>

#include "base/vec.h"

static void find_ptx_entries(const char *ptx, Arena *arena, CubinKernel **kernels) {
    for (const char *at = ptx; (at = strpbrk(at, "./"));) {
        if (strncmp(at, "//", 2) == 0) {
            at += strcspn(at, "\n");
        } else if (strncmp(at, ".entry", 6) == 0 && isspace((unsigned char)at[6])) {
            at += 6 + strspn(at + 6, " \t\r\n");
            size_t length = strcspn(at, " \t\r\n({;");
            if (length) arrput(*kernels, ((CubinKernel){.name = arena_strndup(arena, at, length)}));
            at += length;
        } else {
            at++;
        }
    }
}

static bool read_cubin_kernels(Bytes cubin, Arena *arena, CubinKernel **kernels, Error *error) {
    size_t first = arrlenu(*kernels);
    bool read = cubin_kernels(cubin, kernels, error);
    for (size_t i = first; i < arrlenu(*kernels); i++)
        (*kernels)[i].name = arena_strdup(arena, (*kernels)[i].name);
    return read;
}

bool inventory_read(const Image *image, Arena *arena, CubinKernel **kernels, Error *error) {
    if (image->kind == CODE_OTHER) return true;
    if (image->kind == CODE_SASS && image->packing == PACKING_NONE)
        return read_cubin_kernels(image->stored, arena, kernels, error);
    void *unpacked = image_unpack(image, error);
    if (!unpacked) return false;
    bool read = true;
    if (image->kind == CODE_PTX)
        find_ptx_entries(unpacked, arena, kernels);
    else
        read = read_cubin_kernels((Bytes){unpacked, image->size}, arena, kernels, error);
    free(unpacked);
    return read;
}
